from shapes import area, perimeter as around


def main():
    w, h = int(input("w? ")), int(input("h? "))
    print(f"Area: {area(w, h)}\nPerimeter: {around(w, h)}")


if __name__ == "__main__":
    main()
