from collections import Counter

def word_counts(text):
    return Counter(sorted(text.casefold().split()))
