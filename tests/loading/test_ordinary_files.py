"""Files as students really write and save them score as clean ones do."""

import re

import pytest

from grader.feedback.reports.text import render
from grader.sandbox.runner.in_process import InProcessRunner
from tests.corpus import BASE
from tests.helpers import FULL, REFERENCE, ROOT, graded, scores, text

STAR = "from battleship import *"
SUPPORT = text(ROOT / "reference" / "battleship.py")
HANDOUT_CLASSES = """
EMPTY = u"\\u25A1"; FOG = u"\\u25A0"; EXPLORED = u"\\u2612"; BOMB = u"\\u25CE"; SHIP = u"\\u26F5"
PLAYER_LOST = 100
COMPUTER_LOST = 200
class Board:
    def __init__(self, num_rows, num_cols):
        self.num_rows, self.num_cols, self.air_strike = num_rows, num_cols, True
    def has_row(self, row):
        return isinstance(self, Board) and 1 <= row <= self.num_rows
"""


def starting_each_function(statement):
    return re.sub(r"(?m)^def .*\n", lambda line: f"{line[0]}    {statement}\n", BASE)


CLEAN = {
    "bom": BASE.encode("utf-8-sig"),
    "utf-16": BASE.replace("\n", "\r\n").encode("utf-16"),
    "windows-1252": (BASE + "# caf\xe9 \u2019\n").encode("cp1252"),
    "shift-jis": ('# coding: shift_jis\nTITLE = "\u4e88\u5b9a\u8868"\n' + BASE).encode("shift_jis"),
    "big5": (BASE + "# \u8a31\u529f\u84cb\n").encode("big5"),
    "cr": BASE.replace("\n", "\r"),
    "tabs": BASE.replace("    ", "\t"),
    "coding line": "# -*- coding: latin-1 -*-\n" + BASE,
    "import battleship": BASE.replace(
        STAR, "import battleship\nglobals().update(vars(battleship))"
    ),
    "support pasted": BASE.replace(STAR, SUPPORT).replace("== SHIP", "is SHIP"),
    "handout pasted": BASE.replace(STAR, HANDOUT_CLASSES).replace(
        "row >= 1 and row <= board.num_rows", "board.has_row(row)"
    ),
    "pasted class compared": BASE.replace(STAR, HANDOUT_CLASSES).replace(
        "if row >= 1 and", "if type(board) is Board and row >= 1 and"
    ),
    "pasted class with slots": BASE + "class Board:\n    __slots__ = ('cells', 'num_rows')\n",
    "changes folder": "import os\nos.chdir(os.path.dirname(os.path.abspath(__file__)))\n" + BASE,
    "slow tests at the end": BASE + "for _ in range(3_000_000): is_valid_location(Board, 0, 0)\n",
    "imports itself": BASE.replace(STAR, f"{STAR}\nfrom course_project import attack, Board"),
    "imports only itself": BASE.replace(STAR, "from course_project import *"),
    "prints boards": starting_each_function("print(locals()); print('x' * 100_000)"),
    "prints often": starting_each_function("for _ in range(300): print('debug')"),
    "prints to stderr": starting_each_function(
        "import os, sys; os.write(1, b'[]\\n'); print(1, file=sys.stderr)"
    ),
    "pauses": starting_each_function("import time; time.sleep(0.5)"),
    "closes stdout": starting_each_function("import os, sys; sys.stdout.close()")
    + "import os; os.close(1)\n",
    "rewraps stdout": "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer)\n" + BASE,
    "unguarded main": text(REFERENCE).replace('if __name__ == "__main__":', "if True:"),
    "broken main": BASE + '\nif __name__ == "__main__":\n    input()\n    1 / 0\n',
    "standard library": "import dataclasses, decimal, hashlib, ssl, threading, unittest, zlib\n"
    + "t = threading.Thread(target=int); t.start(); t.join()\n"
    + BASE
    + "@dataclasses.dataclass\nclass Point:\n    row: 'int'\n",
}
TOUCH_THE_PROCESS = {"changes folder", "closes stdout", "prints to stderr"}


@pytest.mark.parametrize("source", CLEAN.values(), ids=CLEAN)
def test_an_ordinary_file_scores_100(source):
    assert scores(graded(source)) == FULL


@pytest.mark.parametrize("name", sorted(CLEAN.keys() - TOUCH_THE_PROCESS))
def test_an_ordinary_file_scores_100_in_process_too(name):
    assert scores(graded(CLEAN[name], runner=InProcessRunner)) == FULL


@pytest.mark.parametrize(
    "name", ["course_project (1).py", "course_project.py.txt", "battleship.py"]
)
def test_the_name_does_not_matter(name):
    assert graded(BASE, name=name, part=3)["score"] == 20


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("exit()", "end the program"),
        ("board = Board(2, 2)\nprint(board.cells[5])\nboard = 3\ndef main(): pass", "IndexError"),
        ("while True: pass", "still running"),
        ("row = input('Row? ')", "input()"),
        ("import os; os._exit(0)", "ended the Python process"),
        ("import numpy", "numpy"),
    ],
)
def test_code_that_stops_after_the_definitions_earns_a_warning(ending, cause, short_limits):
    record = graded(f"{BASE}\n{ending}\n")
    assert record["score"] == 100
    assert [cause in warning for warning in record["warnings"]] == [True]


@pytest.mark.parametrize(
    ("old", "new", "cause", "salvaged"),
    [
        (
            "    board.cells[row - 1][col - 1] = SHIP",
            "    print(\u201chi\u201d)",
            "curly quote",
            80,
        ),
        ("    board.cells[row - 1][col - 1] = SHIP", "\tpass", "tabs", 80),
        ("    board.cells[row - 1][col - 1] = SHIP", "    print 'hi'", "Python 2", 80),
        ("    board.cells[row - 1][col - 1] = SHIP", "    x = (1,", "never closed", 80),
        ("# Sample Student", "Sample Student", "starts with #", 100),
        ("[col - 1] == SHIP:", "[col - 1] = SHIP:", "write ==", 80),
        ("def attack(", "def unfinished():\ndef attack(", "indented line", 100),
        ("def attack(", "print(1 / 0)\ndef attack(", "ZeroDivisionError", 100),
        ("def attack(", "while True: pass\ndef attack(", "still running", 100),
    ],
)
@pytest.mark.slow
def test_a_file_that_does_not_load_scores_0_until_salvaged(old, new, cause, salvaged, short_limits):
    source = BASE.replace(old, new, 1)
    record = graded(source)
    problem = record["problem"]
    assert (record["status"], scores(record)) == ("did_not_load", [0] * 6)
    assert cause in problem["message"] + " ".join(problem["advice"])
    assert problem["code"] == source.split("\n")[problem["line"] - 1].strip()
    assert "--salvage" not in str(problem)  # the advice is for the terminal, not for pages

    record = graded(source, salvage=True)
    assert (record["status"], record["score"], record["salvaged"]) == ("graded", salvaged, True)


def test_slow_set_up_after_the_definitions_is_kept():
    source = starting_each_function("TABLE[0]")
    source += "TABLE = []\nTABLE.append(sum(range(12_000_000)))\n"
    assert graded(source, part=1, examples_only=True)["score"] == 3


def test_a_misspelt_import_of_the_support_module_is_named():
    record = graded(BASE.replace(STAR, "from Battleship import *"))
    assert STAR in record["problem"]["advice"][0]


def test_a_helper_defined_after_a_crash_is_a_definition_that_did_not_run():
    source = starting_each_function("helper()") + "1 / 0\ndef helper(): pass\n"
    assert graded(source)["status"] == "did_not_load"


@pytest.mark.parametrize(("data", "kind"), [(b"%PDF-1.7\n", "PDF"), (b"(" * 9000, "Python cannot")])
def test_what_is_not_python_is_named(data, kind):
    record = graded(data)
    assert (record["status"], record["score"]) == ("did_not_load", 0)
    assert kind in record["problem"]["message"]


def test_an_unfilled_header_earns_a_warning():
    record = graded(BASE.replace("# sample\n", "# Your NetID\n"), part=1)
    assert record["score"] == 10
    assert record["warnings"] == ["Fill in these comment lines at the top of the file: Your NetID."]


def test_a_file_that_python_cannot_decode_is_told_so():
    record = graded(('TITLE = "\u4e88\u5b9a\u8868"\n' + BASE).encode("shift_jis"))
    assert "course_project.py is not saved as UTF-8" in render(record)
