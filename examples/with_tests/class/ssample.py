def total(lines):
    result = 0
    for line in lines:
        name, price = line.split()
        result += float(price)
    return result


def affordable(lines, most):
    return [line for line in lines if float(line.split()[1]) <= most]
