def passes(marks):
    count = 0
    for mark in marks:
        if mark >= 50:
            count += 1
    return count


def spread(marks):
    return max(marks) - min(marks)
