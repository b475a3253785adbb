class BadMark(ValueError):
    pass

def letter(mark):
    if mark not in range(101):
        raise BadMark
    return "FCBA"[(mark >= 60) + (mark >= 75) + (mark >= 90)]
