import collections

def word_counts(text):
    counts = collections.defaultdict(int)
    for word in text.lower().split(" "):
        if word:
            counts[word] += 1
    return counts
