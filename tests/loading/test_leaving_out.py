"""Working functions never score zero because of how they are graded."""

import sys
import textwrap

import pytest

from grader.feedback.reports.text import render
from tests.corpus import BASE
from tests.helpers import FULL, ROOT, failures, graded, run, scores, table

STAR = "from battleship import *"
# What stands above a correct solution, and the lines that are left out of it.
OPENINGS = {
    "import numpy as np": [1],
    "import colorama\ncolorama.init()\nRED = colorama.Fore.RED": [1, 2, 3],
    "from symbol import return_stmt": [1],
    "from collections import Iterable": [1],
    "from . import helpers": [1],
    'name = input("Your name: ")\nprint("Hello",\n  name)': [1, 3],
    "while True:\n    try: n = int(input()); break\n    except Exception: pass": [None],
    'import logging\nlogging.basicConfig(filename="debug.log")': [],
    'import logging; logging.basicConfig(filename="debug.log"); logging.debug(1)': [],
    'log = open("debug.txt", "w")': [],
    'with open("notes.txt") as notes:\n    text = notes.read()': [1],
    "from course_project_driver import *": [1],
    "from helpers import inside, outside": [1],
    'from google.colab import drive\ndrive.mount("/content/drive")': [1, 2],
    'get_ipython().run_line_magic("matplotlib", "inline")': [1],
    "import importlib, battleship\nimportlib.reload(battleship)": [],
    "import inspect, battleship\nprint(inspect.getsource(battleship))": [],
    "import sys\nlevel = sys.argv[1]": [2],
    'import os\nhome = os.environ["USER"]': [2],
    "import time\ntime.sleep(10)": [2],
    "try:\n    import numpy\nexcept ImportError:\n    raise SystemExit('get numpy')": [4],
    "import numpy\ndef helper(a: numpy.ndarray) -> numpy.ndarray: pass": [1],
}


@pytest.mark.parametrize(("opening", "lines"), OPENINGS.items())
def test_a_line_that_fails_only_under_grading_is_left_out(opening, lines, confined, short_limits):
    record = graded(f"{opening}\n{BASE}", examples_only=True)
    assert record["score"] == 30
    warnings = [it for it in record["warnings"] if "was left out" in it]
    assert len(warnings) == len(lines)
    for warning, line in zip(warnings, lines, strict=True):
        assert warning.startswith(f"Line {line or ''}")


def test_the_rest_of_an_import_line_stays(runner):
    source = "import nowhere, math, elsewhere\n" + BASE.replace(
        "if row >= 1", "if math.e < row + 2"
    )
    assert graded(source, part=1, runner=runner)["score"] == 10


def test_a_function_that_needs_what_was_left_out_fails_with_that_cause():
    record = graded(f"import numpy as np\n{BASE}\ndef attack(*args): return np.any(args)\n")
    assert scores(record) == [10, 20, 0, 10, 20, 20]
    for failure in failures(record):
        assert "np comes from line 1, which was left out" in failure["hint"]["text"]


@pytest.mark.parametrize(
    "opening",
    ["1 / 0", "print(nothing)", "import sys; sys.exit()", "from battleship import Bord", "[][0]"],
)
def test_what_python_can_run_nowhere_keeps_its_0(opening):
    record = graded(f"import numpy\n{opening}\n{BASE}")
    assert (record["status"], record["problem"]["line"]) == ("did_not_load", 2)


@pytest.mark.parametrize("inside", [STAR, "def is_valid_location", "def air_strike"])
def test_functions_inside_the_main_block_are_graded(inside, runner):
    before, _, rest = BASE.partition(inside)
    body = textwrap.indent(f"{inside}{rest}\nboard = Board(1, 1)\ninput()\n", "    ")
    record = graded(f'{before}if __name__ == "__main__":\n{body}', runner=runner)
    assert scores(record) == FULL
    assert ["Only the main block" in it for it in record["warnings"]] == [True]


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="these lines are valid here")
@pytest.mark.parametrize("line", ['print(f"{"x"}")', "type Cell = str", "def first[T](a: T): pass"])
def test_a_file_for_a_newer_python_has_no_score(line):
    record = graded(f"{line}\n{BASE}")
    assert (record["status"], record["score"]) == ("needs_newer_python", None)
    assert record["python_version"].startswith("3.11.")
    assert "Line 1 needs a newer Python: 3.12" in render(record)
    assert graded(f"{line}\n{BASE}\nx = (")["status"] == "did_not_load"


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="the line is valid here")
def test_a_class_run_leaves_that_students_cell_alone(tmp_path, confined):
    (tmp_path / "ssample.py").write_text(f"type Cell = str\n{BASE}")
    (tmp_path / "mmadeup.py").write_text(f"import numpy\n{BASE}")
    book = ROOT / "examples" / "gradebook.csv"
    assert run("class", tmp_path, "--out", tmp_path / "out", "--gradebook", book).returncode == 0
    cells = {
        it["Username"]: [*it.values()][-1] for it in table(tmp_path / "out/gradebook_filled.csv")
    }
    assert (cells["ssample"], cells["mmadeup"]) == ("", "100")
    assert "needs a newer Python" in (tmp_path / "out" / "index.html").read_text()


def test_a_last_call_that_sets_a_global_is_not_cut_off():
    set_up = "FIRST = 99\ndef set_up():\n    global FIRST\n    FIRST = 1\nset_up()\n"
    source = BASE.replace("if row >= 1", "if row >= FIRST")
    assert source != BASE and graded(f"{source}\n{set_up}", part=1)["score"] == 10
