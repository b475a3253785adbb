from shopping import affordable, total


def test_total():
    assert total(["milk 1.5", "bread 2.25"]) == 3.75


def test_affordable():
    assert affordable(["milk 1.5", "cheese 6.0", "bread 2.25"], 3) == ["milk 1.5", "bread 2.25"]
