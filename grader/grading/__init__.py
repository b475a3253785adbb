"""The stages put together: for one file, and for many at once."""
