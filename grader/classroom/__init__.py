"""A whole class: grade each student, then write the gradebook and the overview."""
