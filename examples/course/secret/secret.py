"""Think of a number from 1 to 100, and ask for guesses until one is right.

Answer each with "Too low", "Too high" or "Correct".
"""

import random

secret = random.randint(1, 100)
while True:
    guess = int(input("Your guess: "))
    if guess < secret:
        print("Too low")
    elif guess > secret:
        print("Too high")
    else:
        print("Correct")
        break
