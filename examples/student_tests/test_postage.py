import pytest
from postage import heavy, price


@pytest.mark.parametrize(
    ("grams", "cents"), [(1, 150), (100, 150), (101, 400), (2000, 400), (2001, 900)]
)
def test_each_band_to_its_limits(grams, cents):
    assert price(grams) == cents


@pytest.mark.parametrize("grams", [0, -5])
def test_no_weight(grams):
    with pytest.raises(ValueError):
        price(grams)


def test_heavy():
    assert heavy([5000, 2000, 30, 2001]) == [2001, 5000]
