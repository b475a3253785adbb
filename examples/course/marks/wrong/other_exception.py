def letter(mark):
    if mark < 0 or mark > 100:
        raise TypeError("bad mark")
    if mark >= 90:
        return "A"
    elif mark >= 75:
        return "B"
    elif mark >= 60:
        return "C"
    return "F"
