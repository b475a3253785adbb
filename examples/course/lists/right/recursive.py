def search(x, seq):
    return 0 if not seq or x <= seq[0] else 1 + search(x, seq[1:])

def remove_extras(items):
    return items[:1] + remove_extras([it for it in items if it != items[0]]) if items else []

def top_k(numbers, k):
    print("looking for", k)
    return [numbers.pop(numbers.index(max(numbers)))] + top_k(numbers, k - 1) if k else []

def oldest_first(people):
    if not people:
        return []
    first = max(people, key=lambda person: person[1])
    return [first] + oldest_first([it for it in people if it != first])

def double_all(numbers, start=0):
    if start < len(numbers):
        numbers[start] += numbers[start]
        double_all(numbers, start + 1)
