from collections import namedtuple
from statistics import fmean, pstdev

Summary = namedtuple("Summary", "mean spread")

def mean_and_spread(values):
    return Summary(fmean(values), pstdev(values))

def with_tax(price):
    return float(f"{price * (108 + 2 * (price >= 100)) / 100:.2f}")
