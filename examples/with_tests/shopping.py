"""A shopping list."""


def price_of(line):
    return float(line.split()[-1])


def total(lines):
    """Return the sum of the prices. Each line is a name, a space and a price."""
    return sum(price_of(line) for line in lines)


def affordable(lines, most):
    """Return the lines whose price is at most `most`, in their order."""
    return [line for line in lines if price_of(line) <= most]
