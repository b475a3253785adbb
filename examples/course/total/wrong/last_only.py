total = 0
while True:
    try:
        total = int(input("Price: "))
    except EOFError:
        break
print()
print("Total:", total)
