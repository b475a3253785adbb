def search(x, seq):
    for i in range(len(seq)):
        if x <= seq[i]:
            return i
    return len(seq)

def remove_extras(lst):
    result = []
    for item in lst:
        if item not in result:
            result.append(item)
    return result

def top_k(lst, k):
    result = []
    while len(result) < k:
        biggest = 0
        for item in lst:
            if item > biggest:
                biggest = item
        lst.remove(biggest)
        result.append(biggest)
    return result

def oldest_first(lst):
    for end in range(len(lst), 1, -1):
        for i in range(end - 1):
            if lst[i][1] < lst[i + 1][1]:
                lst[i], lst[i + 1] = lst[i + 1], lst[i]
    return lst

def double_all(lst):
    for i in range(len(lst)):
        lst[i] = lst[i] * 2
