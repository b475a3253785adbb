count = 1
number = int(input("Number? "))
while number != 42:
    if number < 42:
        print("Too low")
    else:
        print("Too high")
    number = int(input("Again? "))
    count = count + 1
print("Right! Guesses: ", count)
