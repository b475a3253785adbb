"""Read the task from a solution, and from its tests, examples, typed samples and type hints."""
