"""Without tests, a check is one behaviour, and a bug costs the behaviour that it is in."""

import re

import pytest

from grader.authoring.freezing import freeze
from grader.core.errors import InputError
from tests.deriving.helpers import derived
from tests.helpers import scores, suite, text, unexplained

pytestmark = pytest.mark.slow

LEAP = (
    "def is_leap(year: int):\n    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)\n"
)
VOWELS = 'def count(text: str):\n    return sum(1 for it in text.lower() if it in "aeiou")\n'
TIP = """bill = float(input("Bill: "))
percent = int(input("Percent: "))
print(f"Tip: ${bill * percent / 100:.2f}")
print(f"Total: ${bill + bill * percent / 100:.2f}")
people = int(input("People: "))
print(f"Each pays: ${(bill + bill * percent / 100) / people:.2f}")
"""
COMPARE = """a, b = int(input()), int(input())
if a > b:
    print(f"{a} is greater than {b}")
elif a == b:
    print("They are equal")
else:
    print(f"{b} is greater than {a}")
"""
PASSWORD = """word = input("Password: ")
if len(word) < 8:
    print("Invalid password")
elif word.isalpha():
    print("The password is weak")
else:
    print("The password is valid")
"""
TABLE = """def save(rows: list[tuple[str, int]], path: str):
    with open(path, "w") as file:
        file.write("name,score\\n")
        for name, score in rows:
            file.write(f"{name},{score}\\n")
"""
JSON = """import json
def save(counts: dict[str, int], path: str):
    with open(path, "w") as file:
        json.dump(counts, file)
"""
FACTORIAL = """def factorial(n: int):
    result = 1
    for factor in range(2, n + 1):
        result *= factor
    return result
"""
NEVER_NEGATIVE = """def total(prices):
    '''The result is never negative.

    >>> total([1, 2, 5])
    8
    '''
    return max(0, sum(prices))
"""
TRACE = """import numpy as np
def trace(m):
    '''
    >>> trace(np.array([[1, 2], [3, 4]]))
    5
    '''
    return int(np.trace(m))
"""
FIND = """def find(items: list[int], x: int):
    '''
    >>> find([4, 5], 5)
    1
    '''
    for place, item in enumerate(items):
        if item == x:
            return place
    return -1
"""
RANKED = """def ranked(names: list[str]):
    return sorted(names)
def listing(names: list[str]):
    return ", ".join(ranked(names))
"""
PAY = 'print(f"Pay: {float(input()) * float(input()):.2f}")\n'
PICK = "import random\ndef pick():\n    return random.randint(1, 1000)\n"

# A solution, its typed samples, and for each change to it the least and most that it may score.
TASKS = {
    "centuries": (
        LEAP,
        [],
        {
            (" and (year % 100 != 0 or year % 400 == 0)", ""): (7.5, 7.5),
            ("(year % 100 != 0 or year % 400 == 0)", "year != 1900"): (7.5, 7.5),
        },
    ),
    "capitals": (VOWELS, [], {(".lower()", ""): (6, 8)}),
    "outputs": (
        TIP,
        ["50\n20\n4\n", "84.60\n15\n3\n"],
        {
            (TIP[TIP.index("people =") :], ""): (5.5, 6.5),
            ("/ people", "/ peple"): (5.5, 6.5),
            ("float(", "int("): (7, 8.5),
        },
    ),
    "bare values": (
        "n = int(input())\ntwice, square, cube = 2 * n, n * n, n**3\n"
        "print(twice)\nprint(square)\nprint(cube)\n",
        ["3\n", "7\n"],
        {
            ("print(cube)", ""): (5.5, 7),
            ("print(twice)", "print(n + 1, twice)\nprint(twice)"): (7, 9),
        },
    ),
    "other words": (
        COMPARE,
        ["8\n3\n", "2\n2\n", "1\n5\n"],
        {
            ("greater", "smaller"): (7, 7),
            ("They are equal", "they are EQUAL!"): (9, 9),
            ("equal", "eqaul"): (9, 9),
            ("a > b", "a >= b"): (6, 7),
        },
    ),
    "another message": (
        PASSWORD,
        ["secret123\n", "abc\n", "elephants\n"],
        {
            ("Invalid password", "The password is invalid"): (7, 7),
            ("is valid", "is weak"): (5, 6.5),
            ('print("The password is weak")', "pass"): (5, 6.5),
        },
    ),
    "a heading": (
        TABLE,
        [],
        {('file.write("name,score\\n")', "pass"): (5, 6.5), ("name,score", "Name,Score"): (9, 9)},
    ),
    "thousands": (PAY, ["50\n25.05\n", "10\n12\n"], {(":.2f", ":,.2f"): (9, 9)}),
    "json": (JSON, [], {("file)", "file, indent=4)"): (10, 10), ("(counts,", "([],"): (0, 0)}),
    "ends": (
        PICK,
        [],
        {
            ("randint", "randrange"): (6, 6),
            ("(1,", "(0,"): (6, 6),
            ("random.randint(1, 1000)", "1000 - int(random.random() * 1000)"): (10, 10),
            ("randint(1, 1000)", "getrandbits(32) % 1000 + 1"): (10, 10),
        },
    ),
    "falling through": (
        FACTORIAL,
        [],
        {
            ("result = 1", "return n * factorial(n - 1) if n else 1"): (10, 10),
            ("= 1", "= n"): (0, 2),
        },
    ),
    "a phrase": (NEVER_NEGATIVE, [], {("max(0, sum(prices))", "sum(prices)"): (10, 10)}),
    "one sample": (TRACE, [], {("np.trace(m)", "m[0, 0] + m[1, 1]"): (0, 8)}),
    "branches": (
        FIND,
        [],
        {
            ("return -1", "return None"): (4, 6),
            ("return place", "return place + 1"): (4, 6),
            ("for place", "return 1 if items == [4, 5] else -1\n    for place"): (0, 1),
        },
    ),
}


def points_of(folder, source):
    return scores(unexplained(source, str(folder / "out")))


@pytest.mark.parametrize(("source", "typed", "changes"), TASKS.values(), ids=TASKS)
def test_a_change_costs_its_behaviour(tmp_path, source, typed, changes):
    derived(tmp_path, source, typed)
    for (old, new), (least, most) in changes.items():
        assert old in source
        (score,) = points_of(tmp_path, source.replace(old, new))
        assert least <= score <= most, (old, new)
    titles = [check.title for check in suite(str(tmp_path / "out")).assignment.checks]
    assert [title for title in titles if re.search(r"set \d|^(Further|The other)", title)] == []


def test_a_branch_is_named_in_words(tmp_path):
    derived(tmp_path, LEAP)
    assert {check.title for check in suite(str(tmp_path / "out")).assignment.checks} == {
        "When year is not a multiple of 4",
        "When year is a multiple of 4 and not a multiple of 100",
        "When year is a multiple of 100 and not a multiple of 400",
        "When year is a multiple of 100 and a multiple of 400",
    }


def test_a_bug_in_a_helper_is_charged_to_the_helper_alone(tmp_path):
    derived(tmp_path, RANKED)
    unsorted = RANKED.replace("sorted(", "list(")
    helper, caller = points_of(tmp_path, unsorted)
    assert helper < 10 == caller
    assert max(points_of(tmp_path, unsorted.replace('", "', '","'))) < 10
    without_the_helper = unsorted.replace("ranked(names))", "names)")
    assert max(points_of(tmp_path, without_the_helper)) < 10
    assert unexplained(unsorted, str(tmp_path / "out"), part=2)["score"] == 10


def test_the_instructions_show_every_message_and_point_to_nothing_absent(tmp_path):
    derived(tmp_path, PASSWORD, ["secret123\n", "abc\n"])
    instructions = text(tmp_path / "out" / "student_template" / "INSTRUCTIONS.md")
    assert "Password: abc\n    Invalid password" in instructions
    assert "The password is valid" in instructions
    assert "docstring" not in instructions and "expected_" not in instructions


def test_a_freeze_says_when_a_checks_cases_are_gone(tmp_path):
    derived(tmp_path, "def double(n: int):\n    return 2 * n\n")
    solution = tmp_path / "out" / "reference" / "task.py"
    solution.write_text(text(solution).replace("    return", "    assert n >= 0\n    return"))
    with pytest.raises(InputError, match=r"double\.negative has no cases.*out of rules\.py"):
        freeze(str(tmp_path / "out"), solution, 0)


def test_with_tests_words_are_learnt_from_passing_runs_and_strange_ones_are_free(tmp_path):
    source = "def tell(n):\n    print(f'Twice: {2 * n}' if n < 9 else 'Too large')\n"
    tests = """from task import tell
def test_it(capsys):
    tell(2), tell(7)
    assert [word for word in capsys.readouterr().out.split() if word.isdigit()] == ["4", "14"]
"""
    derived(tmp_path, source, tests=tests)
    reworded = source.replace("Twice: ", "You get ").replace("Too large", "No way")
    assert points_of(tmp_path, reworded) == [20]
    assert points_of(tmp_path, reworded.replace("2 * n", "2 * n + (n == 5)")) == [10]


def test_a_loop_costs_its_behaviour_and_not_the_words(tmp_path):
    derived(tmp_path, COMPARE, ["8\n3\n", "2\n2\n", "1\n5\n"])
    looping = COMPARE.replace("elif a == b:\n", "elif a == b:\n    while True: pass\n")
    assert 4 <= unexplained(looping, str(tmp_path / "out"))["score"] < 10
