import math

def mean_and_spread(values):
    mean = 0
    for value in values:
        mean += value / len(values)
    squares = 0
    for value in values:
        squares += (value - mean) * (value - mean)
    return mean, squares / len(values)

def with_tax(price):
    if price < 100:
        return round(price + price * 8 / 100, 2)
    return round(price + price / 10, 2)
