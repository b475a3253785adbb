def passes(marks):
    count = 0
    for mark in marks[:3]:
        if mark >= 50:
            count += 1
    return count


def spread(marks):
    ordered = sorted(marks)
    return ordered[-1] - ordered[0]
