from random import random


def main():
    print("I am thinking of a number between 1 and 100.")
    number = int(random() * 100) + 1
    guess = None
    while guess != number:
        guess = int(input("> "))
        if guess != number:
            print("Too low, try again!" if guess < number else "Too high, try again!")
    print("Correct!")


if __name__ == "__main__":
    main()
