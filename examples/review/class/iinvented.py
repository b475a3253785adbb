def passes(marks):
    # Everyone, less those who fail.
    failed = 0
    for i in range(len(marks)):
        if marks[i] < 50:
            failed = failed + 1
    return len(marks) - failed


def spread(marks):
    return max(marks) - min(marks)
