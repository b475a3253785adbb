def passes(marks):
    return 0


def spread(marks):
    return max(marks) - min(marks)
