import random

secret = 10 * random.randrange(10) + random.randint(1, 10)
guess = int(input())
while guess != secret:
    print("too high" if guess > secret else "too low")
    guess = int(input())
print("correct")
