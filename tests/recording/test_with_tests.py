"""The check that is added to a course's tests. Every solution and test here is model-written."""

import json

import pytest

from grader.core.record import checks_of
from tests.deriving.helpers import derived, share, shares
from tests.helpers import graded, run, started, text

pytestmark = pytest.mark.slow

LISTS = """
def show_menu():
    print("menu")

def longest(words):
    print("working")
    words.sort(key=len, reverse=True)
    return words[0]

def bounds(numbers):
    return (min(numbers), max(numbers))

def double(numbers):
    return [2 * it for it in numbers] if numbers else show_menu()
"""
LISTS_TESTS = """
import random
from task import *

def test_longest():
    assert longest(["pear", "fig", "banana"]) == "banana"
    assert longest(words=["kiwi", "melon"]) == "melon"

def test_bounds():
    numbers = [random.randint(1, 99) for _ in range(5)]
    low, high = bounds(list(numbers))
    assert (low, high) == (min(numbers), max(numbers))

def test_double():
    numbers = [1, 5, 2]
    assert double(numbers) == [2, 10, 4] and numbers == [1, 5, 2]

def test_wrong():
    assert double([-3]) == [6]
"""


@pytest.fixture(scope="module")
def lists(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lists")
    return folder, derived(folder, LISTS, tests=LISTS_TESTS)


def test_the_added_check_asks_only_for_what_the_tests_insist_on(lists):
    other = """
def longest(words): return sorted(words, key=len)[-1]
def bounds(numbers): return [min(numbers), max(numbers)]
def double(numbers): return [it + it for it in numbers if it > 0]
"""
    record = graded(other, str(lists[0] / "out"))
    assert (record["score"], record["max_score"]) == (20, 20)
    assert checks_of(record)[-1]["cases"] > 300
    assert shares(lists[0], LISTS, [("for it in numbers]", "for it in numbers[:3]]")]) == [0.5]


def test_the_same_command_gives_the_same_assignment_and_leaves_no_trace(lists, tmp_path):
    for name in ("task.py", "test_task.py"):
        (tmp_path / name).write_text(text(lists[0] / name))
    options = ("--from", "task.py", "--tests", ".", "--added-points", 10)
    run("new", "out", *options, cwd=tmp_path, PYTHONHASHSEED="5")
    assert {it.name for it in tmp_path.iterdir()} == {"task.py", "test_task.py", "out"}
    for name in ("plan.json", "cases.json", "reference/checks.toml"):
        assert text(tmp_path / "out" / name) == text(lists[0] / "out" / name)
    (tmp_path / "test_task.py").unlink()
    solution, on = tmp_path / "out" / "reference" / "task.py", ("-a", tmp_path / "out")
    assert "up to date" in started("freeze", solution, *on).stdout
    assert json.loads(run(solution, "--json", "--seed", 3, *on).stdout)["score"] == 20


PROGRAM = """
name = input("File: ")
with open(name) as file:
    total = sum(int(line) for line in file)
print(f"The total is {total}")
"""
RUNS = {
    "reloaded": """
import importlib, unittest
from unittest.mock import mock_open, patch
class Test(unittest.TestCase):
    def test_it(self):
        with patch("builtins.input", return_value="a.txt"), patch("builtins.print") as printed:
            with patch("builtins.open", mock_open(read_data="1\\n5\\n20\\n")):
                importlib.reload(importlib.import_module("task"))
        printed.assert_called_with("The total is 26")
""",
    "in a subprocess": """
import pathlib, subprocess, sys
def test_it(tmp_path):
    (tmp_path / "a.txt").write_text("1\\n5\\n20\\n")
    script = pathlib.Path(__file__).with_name("task.py")
    said = subprocess.check_output([sys.executable, script], input=f"{tmp_path}/a.txt", text=True)
    assert "is 26" in said
""",
}


@pytest.mark.parametrize("tests", RUNS.values(), ids=RUNS)
def test_a_program_is_recorded_however_the_tests_run_it(tmp_path, tests):
    derived(tmp_path, PROGRAM, tests=tests)
    changes = [("File: ", ""), ("(name)", "('a.txt')"), ("in file", "in list(file)[:3]")]
    same, fixed_name, wrong = shares(tmp_path, PROGRAM, changes)
    assert (same, wrong) == (1, 0.5) and fixed_name <= 0.5


SHOP = """
class Thing:
    def __init__(self, name): self.name = name

class Book(Thing):
    def __init__(self, name, pages):
        super().__init__(name)
        self.pages, self.cache = pages, []

class Shelf:
    def __init__(self): self.books = []
    def add(self, book): self.books.append(book)
    def note_in(self, names): names.extend(it.name for it in self.books)
    def where(self, test): return (it.name for it in self.books if test(it.pages))
    def __iter__(self): return iter([it.pages for it in self.books])
"""
SHOP_TESTS = """
from task import Book, Shelf, Thing

def test_book():
    book = Book("Emma", 300)
    assert issubclass(Book, Thing) and book.pages == 300

def test_shelf():
    shelf, names, least = Shelf(), ["x"], 100
    shelf.add(Book("Emma", 300))
    shelf.add(Book("Dune", 50))
    shelf.note_in(names)
    assert names == ["x", "Emma", "Dune"]
    assert list(shelf.where(lambda pages: pages > least)) == ["Emma"]
    assert [it for it in shelf] == [300, 50]
"""


def test_classes_are_held_to_what_the_tests_ask_of_them(tmp_path):
    derived(tmp_path, SHOP, tests=SHOP_TESTS)
    free = [("self.books", "self._kept"), ("self.cache", "self.other")]
    assert shares(tmp_path, SHOP, free) == [1, 1]
    wrong = [
        ("names.extend(it.name for it in self.books)", "pass"),
        (
            "(Thing):\n    def __init__(self, name, pages):\n        super().__init__(name)",
            ":\n    def __init__(self, name, pages):\n        self.name = name",
        ),
        (".pages", "._pages"),
        ("if test(", "if not test("),
        ("it.pages for it in self.books]", "it.pages for it in self.books[:2]]"),
    ]
    assert max(shares(tmp_path, SHOP, wrong)) <= 0.75


def test_how_functions_keep_their_data_is_their_own_business(tmp_path):
    source = (
        "def add(db, name, n): db[name] = db.get(name, 0) + n\ndef get(db, name): return db[name]\n"
    )
    tests = """
import inspect, task
def test_it():
    db = {}
    task.add(db, "ann", 2), task.add(db, "ann", 5)
    assert task.get(db, "ann") == 7
def test_tidy():
    assert "\\nprint" not in inspect.getsource(task)
"""
    derived(tmp_path, source, tests=tests)
    other = "def add(d, k, n): d.setdefault(k, []).append(n)\ndef get(d, k): return sum(d[k])\n"
    assert share(tmp_path, other) == 1
    assert share(tmp_path, other.replace("sum(", "max(")) < 1
    assert share(tmp_path, f"{other}print('trying')\n") == 0.75


def test_a_data_file_of_megabytes_is_stored_once(tmp_path):
    (tmp_path / "words.dat").write_text("".join(f"word{n}\n" for n in range(250_000)))
    source = "def known(word):\n    return word in open('words.dat').read().split()\n"
    tests = "from task import *\ndef test_it(): assert known('word7') and not known('other')"
    derived(tmp_path, source, tests=tests)
    assert (tmp_path / "out" / "cases.json").stat().st_size < 3_500_000
    looping = "def known(word): return any(it.strip() == word for it in open('words.dat'))"
    assert share(tmp_path, looping) == 1
