total = 0
while True:
    try:
        total += int(input("Price: "))
    except ValueError:
        break
print()
print("Total:", total)
