def fahrenheit(celsius):
    return celsius * 1.8 + 32


def frosts(days):
    count = 0
    for day in days:
        if day < 0:
            count += 1
    return count
