import sys

if len(sys.argv) < 2:
    sys.exit(1)
if len(sys.argv) > 2:
    sys.exit("Too many arguments")
print("Hello,", sys.argv[1])
