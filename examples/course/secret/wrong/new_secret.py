import random

while True:
    secret = random.randint(1, 100)
    guess = int(input("Your guess: "))
    if guess < secret:
        print("Too low")
    elif guess > secret:
        print("Too high")
    else:
        print("Correct")
        break
