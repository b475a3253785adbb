"""Without tests: what is graded is the task, and not all that the solution happens to do."""

import click
import pytest

from grader.authoring.deriving.sources.docstrings import demands_in, in_words
from grader.feedback.reports.text import render
from tests.deriving.helpers import derived, share, shares, unit_of
from tests.helpers import graded

pytestmark = pytest.mark.slow

EVEN = """
while not (text := input("Number: ")).isdigit():
    pass
n = int(text)
if n % 2 == 0:
    print(f"{n} is even.")
else:
    print(f"{n} is odd.")
# end
"""


def test_other_wording_costs_a_tenth_and_other_meaning_more(tmp_path):
    derived(tmp_path, EVEN, ["4\n", "x\n7\n"])
    worded = [
        ("even.", "even"),
        ("is odd", "Is Odd"),
        ("n = int", "print()\nn = int"),
        ("while not", "print('Welcome to CS 101!')\nwhile not"),
        ("# end", "input('Press Enter to quit')"),
        ("    pass", "    print('Try again')"),
    ]
    assert shares(tmp_path, EVEN, worded) == [0.9] * len(worded)
    assert shares(tmp_path, EVEN, [("is odd.", "is an odd number"), (" is odd.", "")]) == [0.7, 0.7]
    assert shares(tmp_path, EVEN, [("== 0", "== 1"), ("{n} is", "{n + 1} is")]) == [0, 0.1]


def test_a_slip_in_one_message_keeps_half(tmp_path):
    source = (
        "a, b = float(input()), float(input())\nprint('Sum:', a + b)\nprint('Product:', a * b)\n"
    )
    derived(tmp_path, source, ["3\n4\n"])
    found = shares(tmp_path, source, [("a * b", "a * a"), ("a + b", "a - b"), ("float", "int")])
    assert min(found[:2]) >= 0.5 and max(found) < 1


def test_where_the_layout_is_the_task_it_is_what_is_said(tmp_path):
    source = "n = int(input())\nfor i in range(n):\n    print(' ' * (n - i) + '#' * (i + 1))\n"
    derived(tmp_path, source, ["3\n"])
    assert shares(tmp_path, source, [("' ' * (n - i) + ", "")])[0] <= 0.2


def test_a_forgotten_lower_is_caught(tmp_path):
    source = "print('Great' if input().lower() == 'yes' else 'A pity')\n"
    derived(tmp_path, source, ["yes\n", "no\n"])
    assert shares(tmp_path, source, [(".lower()", "")])[0] < 1


def test_a_class_gets_its_points_by_method(tmp_path):
    source = """
class Card:
    def __init__(self, cents: int): self.cents = cents
    def add(self, cents: int): self.cents += cents
    def halve(self): self.cents //= 2
    def total(self): return self.cents
    def __str__(self): return f"Card: {self.cents} cents"
"""
    derived(tmp_path, source)
    spaced, slipped = shares(tmp_path, source, [("Card: ", "Card:"), ("//= 2", "//= 3")])
    assert spaced == 0.9 and 0.5 <= slipped < 1


def test_input_on_which_the_solution_crashes_is_dropped_and_named(tmp_path):
    said = derived(tmp_path, "def mean(xs: list[int]): return sum(xs) / len(xs)")
    assert "Dropped, as outside the task: mean([]) crashes with ZeroDivisionError" in said
    assert share(tmp_path, "def mean(xs): return sum(xs) / len(xs) if xs else 0") == 1


def test_examples_stand_in_for_hints_and_a_failed_check_says_what_is_wrong(tmp_path):
    doc = '"""\n    >>> without([1, 2, 3], 2)\n    [1, 3]\n    """'
    derived(tmp_path, f"def without(items, x):\n    {doc}\n    return [i for i in items if i != x]")
    looping = "def without(a, x):\n    for i in a:\n        if i == x: a.remove(i)\n    return a"
    record = graded(looping, str(tmp_path / "out"))
    assert 4 <= record["score"] < 10 and "the loop skips some" in " ".join(
        click.unstyle(render(record)).split()
    )


def test_the_docstring_is_honoured_and_helpers_are_named(tmp_path):
    source = """
def divides(d: int, n: int): return d != 0 and n % d == 0
def divisors(n: int):
    "Return the divisors of n, in any order. n is not negative."
    return [d for d in range(1, n + 1) if divides(d, n)]
"""
    said = derived(tmp_path, source)
    for words in ("n is not negative", "in any order", "itself calls divides"):
        assert words in said
    assert shares(tmp_path, source, [("range(1, n + 1)", "range(abs(n), 0, -1)")]) == [1]


@pytest.mark.parametrize(
    ("sentence", "taken"),
    [
        ("Assume that `n` is positive.", ["n is positive"]),
        ("Takes a non-empty list.", ["the input is not empty"]),
        ("Return the positive numbers.", []),
        ("Return 0 if n is not negative.", []),
        ("Return a positive number.", []),
        ("Raise ValueError unless n is positive.", []),
    ],
)
def test_only_a_promise_is_taken_for_one(sentence, taken):
    unit = unit_of(f"def f(n: int):\n    {sentence!r}")
    assert list(in_words(demands_in(unit))) == taken


def test_a_generator_is_judged_by_its_first_items(tmp_path):
    source = "def evens(n: int):\n    while True:\n        yield 2 * n\n        n += 1\n"
    derived(tmp_path, source)
    assert share(tmp_path, "import itertools\ndef evens(n): return itertools.count(2 * n, 2)") == 1
    assert shares(tmp_path, source, [("n += 1", "n += 2")])[0] < 1
