"""Sort a unit's cases into checks, one for each behaviour, and share out the points."""
