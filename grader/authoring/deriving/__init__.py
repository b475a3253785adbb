"""Derive frozen cases from a solution.

`sources/` reads the task, and `inputs/` draws cases for it. The oracle asks the solution about each
one, and `checks/` sorts them by behaviour. `derive.py` has the whole way, from top to bottom.
"""
