import sys

if len(sys.argv) < 2:
    print("Too few arguments")
    sys.exit()
if len(sys.argv) > 2:
    sys.exit("Too many arguments")
print("Hello,", sys.argv[1])
