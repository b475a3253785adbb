"""Make input for a unit, from its type hints and from its samples."""
