"""The code that runs beside the student's, and reports what happened but never a verdict.

These modules are piped into a bare interpreter, so they import only each other,
`grader.core.values`, `grader.core.arguments` and the quickest parts of the standard library.
"""
