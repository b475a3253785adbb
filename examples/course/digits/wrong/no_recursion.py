def digit_sum(n):
    # No str(n) here.
    total = 0
    while n:
        total += n % 10
        n //= 10
    return total
