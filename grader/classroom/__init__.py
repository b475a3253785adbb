"""Grades a whole class. `run.py` leads through these rooms, in this order:

instructor/  the files in which people decide things
lms/         the download or the repositories, and the gradebook that goes back
records/     grading each file once, and keeping its record
scores/      from records and decisions to each student's grade
groups/      who behaves alike
similar/     the copy check
outputs/     the tables and pages

Two more rooms start such runs:

review/      the local page that edits the instructor's files
course/      a class for each assignment, and the term that they add up to
"""
