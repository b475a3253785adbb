from postage import heavy, price


def test_prices():
    assert price(50) == 150
    assert price(500) == 400
    assert price(5000) == 900


def test_limit():
    assert price(100) == 400


def test_heavy():
    assert heavy([3000, 10]) == [3000]
