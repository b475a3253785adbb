def triangle(height):
    print("".join(("*" * row).rjust(height) + " \n" for row in range(1, height + 1)))
