def area(w, h):
    return h * w


def perimeter(w, h):
    return w + h + w + h


if __name__ == "__main__":
    print(area(2, 3))
