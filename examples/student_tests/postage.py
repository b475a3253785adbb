"""Postage for parcels."""


def price(grams: int) -> int:
    """Return the price in cents: 150 up to 100 g, 400 up to 2,000 g, and 900 above that.

    Raise ValueError for 0 g or less.
    """
    if grams <= 0:
        raise ValueError("a parcel has a weight")
    if grams <= 100:
        return 150
    if grams <= 2000:
        return 400
    return 900


def heavy(weights: list[int]) -> list[int]:
    """Return the weights over 2,000 g, the lightest first."""
    return sorted(grams for grams in weights if grams > 2000)
