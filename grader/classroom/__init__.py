"""A whole class. `run.py` leads through the rooms in this order:

instructor/  the files in which people decide things
records/     grading each file once, and keeping its record
groups/      who behaves alike
scores/      from records and decisions to each student's grade
outputs/     the tables and pages
"""
