def add_digits(n, total):
    return add_digits(n // 10, total + n % 10) if n else total

def digit_sum(n):
    "Adds without str."
    return add_digits(n, 0)
