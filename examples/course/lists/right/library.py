import bisect, heapq, operator

def search(x, seq):
    return bisect.bisect_left(seq, x)

def remove_extras(items):
    return sorted(set(items), key=items.index)

def top_k(numbers, k):
    return heapq.nlargest(k, numbers)

def oldest_first(people):
    return sorted(people, key=operator.itemgetter(1))[::-1]

def double_all(numbers):
    numbers[:] = [2 * n for n in numbers]
    return numbers
