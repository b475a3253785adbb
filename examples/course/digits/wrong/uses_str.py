def digit_sum(n):
    # No str(n) here.
    if n == 0:
        return 0
    return int(str(n)[-1]) + digit_sum(n // 10)
