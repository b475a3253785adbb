"""The added check is modest: in what it costs, in the input that it makes, and in what it says."""

import itertools
import json
import sys
import time

import pytest

from grader.authoring.making import make
from grader.authoring.recipe import Recipe
from grader.classroom.groups.witness import Action, Witness
from grader.feedback.reports.findings import findings
from grader.feedback.reports.text import render
from tests.courses.helpers import HOMEWORK, advice, made, record_of, write
from tests.helpers import run, text

pytestmark = pytest.mark.slow

SECOND = HOMEWORK.replace("numbers[0]", "numbers[1]")
DIFFERS = "Your code passes the tests. On this input it differs from the solution:"


def test_the_time_that_tests_take_changes_nothing(tmp_path, monkeypatch):
    solution = "def odd(numbers):\n    return [n for n in numbers if n % 2]\n"
    test = "from hw import odd\ndef test_odd():\n    assert sorted(odd([5, 2, 3])) == [3, 5]\n"
    write(tmp_path, {"hw.py": solution, "test_hw.py": test})
    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as patch:  # for whatever in grader.authoring looks at the clock
        real, minutes = time.monotonic, itertools.count(0, 60)
        patch.setattr(time, "monotonic", lambda: real() + next(minutes) * is_called_by_a_tool())
        recipe = Recipe([tmp_path / "hw.py"], [tmp_path / "test_hw.py"], added_points=10)
        make(tmp_path / "out", recipe)
    record = record_of(
        tmp_path, "def odd(numbers):\n    return sorted(n for n in numbers if n % 2)"
    )
    assert record["score"] == record["max_score"] == 20


def is_called_by_a_tool():
    return sys._getframe(2).f_globals["__name__"].startswith("grader.authoring")


BUSY = {
    "many uses": "def test_it():\n    assert all(double(n) == 2 * n for n in range(300_001))\n",
    "drawn input": (
        "from hypothesis import given, settings, strategies\n"
        "@settings(max_examples=3)\n@given(strategies.integers())\n"
        "def test_it(n):\n    assert double(n) == 2 * n\n"
    ),
}


@pytest.mark.parametrize("test", BUSY.values(), ids=BUSY)
def test_tests_that_are_too_busy_to_watch_get_no_added_check(tmp_path, test):
    solution = "def double(n):\n    return n + n\n"
    said = made(tmp_path, {"hw.py": solution, "test_hw.py": f"from hw import double\n{test}"})
    assert "No check was added" in said


def test_a_difference_is_worded_as_one_and_comes_after_each_failure(weighted):
    record = record_of(weighted, SECOND.replace("aeiou", "aeou"))
    assert [found.shown.check["kind"] for found in findings(record)][-2:] == ["test", "added"]
    said = " ".join(render(record).split())
    assert said.index(DIFFERS) < said.index("If the task allows this input, that is a bug.")


def test_only_the_instructor_sees_a_difference_that_most_files_share(weighted, tmp_path):
    files = {name: SECOND.replace("best", name) for name in ("ann", "bob", "cyd")}
    files["dee"] = HOMEWORK.replace("in numbers:", "in numbers[:3]:")
    write(tmp_path, {f"class/{name}/hw.py": code for name, code in files.items()})
    out = tmp_path / "results"
    said = run("class", tmp_path / "class", "-a", weighted / "out", "--out", out).stdout
    assert "3 students pass your tests and raise IndexError" in said
    assert DIFFERS in text(out / "students/dee.html")
    assert DIFFERS not in text(out / "students/ann.html")
    assert advice(json.loads(text(out / "students/ann.json"))) == []

    write(tmp_path, {f"class/{name}/hw.py": HOMEWORK for name in ("eve", "fay")})
    run("class", "--out", out)
    assert DIFFERS in text(out / "students/ann.html")


def test_a_long_story_is_told_by_its_last_call():
    story = "; ".join(["bag = Bag()", *["bag.add(3)"] * 30, "bag.total()"])
    brief = Witness(story, Action("return", "90"), Action("return", "9" * 300)).brief
    assert brief.call == "...; bag.total()" and len(brief.got.rest) < 30


BOOKS = """\
def to_borrow(reader):
    return [book for book in reader["library"] if book not in reader["owned"]]


def pages(name):
    with open(name) as file:
        next(file)
        return sum(int(line.split(";")[1]) for line in file)
"""
BOOK_TESTS = """\
from hw import pages, to_borrow

EMMA, IVAN, KIM = ({"name": n, "year": y} for n, y in [("Emma", 15), ("Ivan", 19), ("Kim", 1)])

def test_borrow():
    assert to_borrow({"owned": [EMMA, IVAN], "library": [IVAN, KIM]}) == [KIM]
    assert to_borrow({"owned": [], "library": [EMMA]}) == [EMMA]

def test_pages():
    assert pages("books.csv") == 1010
"""
BOOKS_BY_NAME = """\
import csv

def to_borrow(reader):
    owned = [book["name"] for book in reader["owned"]]
    return [book for book in reader["library"] if book["name"] not in owned]

def pages(name):
    return sum(int(row["pages"]) for row in csv.DictReader(open(name), delimiter=";"))
"""


def test_new_input_keeps_the_keys_and_the_header_and_still_shows_bugs(tmp_path):
    rows = "title;pages\nemma;474\nivan;168\nkim;368\n"
    files = {"hw.py": BOOKS, "test_hw.py": BOOK_TESTS, "books.csv": rows}
    made(tmp_path, files, given=["books.csv"])
    assert advice(record_of(tmp_path, BOOKS_BY_NAME)) == []
    for old, new in [('"library"]', '"library"][:2]'), ("in file)", "in [*file][:3])")]:
        assert advice(record_of(tmp_path, BOOKS.replace(old, new)))
