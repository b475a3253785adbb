def triangle(height):
    for row in range(1, height + 1):
        for space in range(height - row + 1):
            print(" ", end="")
        for star in range(row):
            print("*", end="")
        print()
