"""Guess the number.

The secret is 42. Ask for guesses, and print "Too low" or "Too high" after each wrong one.
After the right one print "Right! Guesses: 3", with the number of guesses.
"""

guesses = 0
while True:
    guess = int(input("Your guess: "))
    guesses += 1
    if guess == 42:
        break
    print("Too low" if guess < 42 else "Too high")
print(f"Right! Guesses: {guesses}")
