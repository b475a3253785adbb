"""What the tests never meant costs a right file nothing. All code here is model-written."""

import pytest

from tests.deriving.helpers import derived, shares

pytestmark = pytest.mark.slow

GUARDS = """
def mean_pass(marks):
    passed = [it for it in marks if it >= 50]
    if not len(passed):
        return 0
    return sum(passed) / len(passed)

def mean_fail(marks):
    count = sum(it < 50 for it in marks)
    if count == 0:
        return 0
    return sum(it for it in marks if it < 50) / count

def widest(points):
    best = (None, None, 0)
    for one, other in zip(points, points[1:]):
        if abs(one - other) > best[2]:
            best = (one, other, abs(one - other))
    return best
"""
GUARDS_TESTS = """
from task import *

def test_them():
    assert mean_pass([60, 20, 80]) == 70 and mean_pass([55, 30]) == 55
    assert mean_fail([10, 70, 30]) == 20 and mean_fail([40, 90]) == 40
    assert widest([1, 9, 7]) == (1, 9, 8) and widest([3, 5]) == (3, 5, 2)
"""


def test_a_guard_or_a_placeholder_that_no_test_meets_is_an_open_question(tmp_path):
    derived(tmp_path, GUARDS, tests=GUARDS_TESTS)
    right = [("not len(passed)", "False"), ("count == 0", "False"), ("None, None", "0, 0")]
    assert shares(tmp_path, GUARDS, right) == [1, 1, 1]
    wrong = [(">= 50", "> 50"), ("if it < 50", "if it <= 50"), ("points[1:]", "points[1:3]")]
    assert max(shares(tmp_path, GUARDS, wrong)) < 1


BEST = """
def best():
    laps = {name: [] for name in open("runners.txt").read().split()}
    for row in open("laps.txt"):
        name, seconds = row.split(";")
        laps[name].append(int(seconds))
    return {name: min(own, default=999) for name, own in laps.items()}
"""


def test_a_shortened_data_file_keeps_a_row_for_each_key(tmp_path):
    names = [f"runner{letter}" for letter in "abcdefghij"]
    rows = [f"{names[at % 10]};{100 + at}\n" for at in range(300)]
    (tmp_path / "runners.txt").write_text("\n".join(names) + "\n")
    (tmp_path / "laps.txt").write_text("".join(rows))
    tests = "from task import *\ndef test_it():\n    assert best()['runnerb'] == 101\n"
    derived(tmp_path, BEST, tests=tests)
    right, wrong = shares(tmp_path, BEST, [(", default=999", ""), ("min(", "max(")])
    assert right == 1 > wrong
