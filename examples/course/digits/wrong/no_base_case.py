def digit_sum(n):
    # No str(n) here.
    return n % 10 + digit_sum(n // 10)
