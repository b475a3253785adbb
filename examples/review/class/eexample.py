def passes(marks):
    return len([mark for mark in marks if mark > 49])


def spread(marks):
    ordered = sorted(marks)
    return ordered[-1] - ordered[0]
