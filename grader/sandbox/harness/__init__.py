"""The code that runs a course's own tests, in a process that the student's code shares.

Each tool has one module, with a function `run(request, report)`. They import only each other,
`grader.sandbox.child` and their tool. `defences` sets up what catches forged passes, whichever tool
runs.
"""
