"""Note the calls that a course's tests make of its solution, and how much they tolerate."""
