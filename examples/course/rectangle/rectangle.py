"""Ask for a rectangle's width and height, and print its area and perimeter."""

import shapes

width = int(input("Width: "))
height = int(input("Height: "))
print("Area:", shapes.area(width, height))
print("Perimeter:", shapes.perimeter(width, height))
