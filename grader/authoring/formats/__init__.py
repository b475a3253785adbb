"""Find the tests that were written for another tool, with their names, points and visibility.

Each format has one module. None runs anything: `grader.sandbox.harness` does, with the real tool.
"""
