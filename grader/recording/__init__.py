"""Run a course's own tests against its solution, and learn from them what the task is."""
