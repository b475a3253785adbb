"""Means and spreads."""


def mean_and_spread(values: list[float]) -> tuple[float, float]:
    """Return the mean and the population standard deviation.

    >>> mean_and_spread([1.0, 3.0])
    (2.0, 1.0)
    """
    assert values
    mean = sum(values) / len(values)
    return mean, (sum((value - mean) ** 2 for value in values) / len(values)) ** 0.5


def with_tax(price: float) -> float:
    """Return the price with 8% tax, rounded to cents. From 100 on, the tax is 10%."""
    assert price >= 0
    return round(price * (1.1 if price >= 100 else 1.08), 2)
