"""The autograder of a Classroom 50 assignment, which a plain workflow can run too."""
