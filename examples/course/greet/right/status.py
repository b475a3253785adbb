from sys import argv, stderr

if len(argv) == 2:
    print(f"Hello, {argv[1]}")
elif len(argv) == 1:
    print("Too few arguments")
    exit(1)
else:
    print("Too many arguments", file=stderr)
    raise SystemExit(2)
