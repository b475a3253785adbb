def passes(marks):
    return sum(mark >= 50 for mark in marks)


def spread(marks):
    return marks[-1] - marks[0]
