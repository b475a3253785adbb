def total(lines):
    return sum(float(line.split()[1]) for line in lines)


def affordable(lines, most):
    for line in lines:
        if float(line.split()[1]) > most:
            lines.remove(line)
    return lines
