import sys

print(f"Total: {sum(int(line) for line in sys.stdin)}")
