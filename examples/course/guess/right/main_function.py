import sys

def main():
    for count in range(1, 1000):
        print("Type a number:")
        number = int(sys.stdin.readline())
        if number == 42:
            print("Right! Guesses: %d " % count)
            sys.exit()
        print(["Too low", "Too high"][number > 42])

if __name__ == "__main__":
    main()
