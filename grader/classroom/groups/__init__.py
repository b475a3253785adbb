"""Students who behave alike, and what that says of the assignment."""
