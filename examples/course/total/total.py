"""Read prices, one a line, up to the end of the input. Then print "Total: " and their sum."""

total = 0
while True:
    try:
        total += int(input("Price: "))
    except EOFError:
        break
print()
print("Total:", total)
