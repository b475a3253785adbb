"""The assignments that ship with the grader. Nothing else knows what they are about."""
