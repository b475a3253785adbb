def price(grams):
    if grams < 1:
        raise ValueError("no weight")
    return 150 if grams <= 100 else 400 if grams <= 2000 else 900


def heavy(weights):
    return sorted(w for w in weights if w > 2000)
