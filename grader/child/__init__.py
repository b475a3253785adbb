"""The program that runs in the student's process.

These modules are piped into a bare interpreter, so they import only each other and the
quickest parts of the standard library. They report what happened and never a verdict.
"""
