def write_passes(source, target):
    out = open(target, "w")
    count = 0
    for line in open(source).readlines():
        name, score = line.split(",")
        if int(score) >= 50:
            out.write(name + "\n")
            count += 1
    out.close()
    return count
