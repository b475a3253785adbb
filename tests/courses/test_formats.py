"""Each tool's tests give the points that the tool gives."""

import json
import shutil

import pytest

from grader.core.errors import InputError
from grader.core.record import checks_of
from grader.sandbox.runner.in_process import InProcessRunner
from tests.courses.helpers import (
    HOMEWORK,
    advice,
    by_name,
    made,
    notebook,
    passed,
    record_of,
    told,
    write,
)
from tests.helpers import scores, text


def test_weights_numbers_and_partial_credit_count_as_on_gradescope(weighted):
    record = record_of(weighted, HOMEWORK)
    assert [(it["title"], it["score"]) for it in record["parts"]] == [
        ("Question 1", 6.5),
        ("Question 2", 9),
    ]
    kinds = [(it["kind"], it["hidden"], it["max_score"]) for it in record["parts"][0]["checks"]]
    assert kinds == [
        ("test", False, 2),
        ("test", False, 1.5),
        ("test", True, 3),
        ("added", False, 0),
    ]
    wrong = HOMEWORK.replace("return best", "return max(numbers)").replace("aeiou", "aeou")
    record = record_of(weighted, wrong)
    assert (scores(record), record["score"]) == ([5, 8], 13)
    assert by_name(record)["test_vowels"]["outcome"] == "failed"


def test_a_failed_test_has_its_own_words_with_the_call_the_line_and_the_steps(weighted):
    check = by_name(record_of(weighted, HOMEWORK.replace("> best", "< best")))["test_largest"]
    failure = check["failure"]
    assert check["title"] == "The largest of three"
    assert failure["message"] == "13 != 59 : Look at every item"
    shown = (failure["call"], failure["expected"], failure["returned"])
    assert shown == ("largest([13, 59, 24])", "59", "13")
    assert failure["where"][0]["line"] == 7 and len(failure["steps"]) > 3


def test_an_exception_shows_only_the_students_lines(weighted):
    record = record_of(weighted, "import math\nmath.sqrt(-1)\n" + HOMEWORK)
    failure = by_name(record)["test_no_max"]["failure"]
    assert failure["message"].startswith("ValueError: ")
    assert [(it["file"], it["line"]) for it in failure["traceback"]] == [("hw.py", 2)]
    assert record["score"] == 0


def test_a_syntax_error_is_told_once_and_a_newer_python_is_no_zero(weighted):
    record = record_of(weighted, HOMEWORK.replace("> best:", "> best"))
    assert (record["status"], record["score"], record["problem"]["line"]) == ("did_not_load", 0, 7)
    hinted = HOMEWORK + "class Point:\n    def gap(self, other: Point): pass\n"
    assert record_of(weighted, hinted)["score"] in (None, 15.5)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
def test_a_file_in_another_encoding_scores_the_same(weighted, encoding):
    data = f"# Zoë's café\n{HOMEWORK}".replace("\n", "\r\n").encode(encoding)
    assert record_of(weighted, data, "hw (1).py")["score"] == 15.5


def test_the_page_s_runner_gives_the_same_points(weighted):
    wrong = HOMEWORK.replace("aeiou", "aeou")
    record = record_of(weighted, wrong, runner=InProcessRunner, examples_only=True)
    assert scores(record) == scores(record_of(weighted, wrong, examples_only=True)) == [3.5, 3]


PYTEST = """
import pytest
from hw import largest

@pytest.mark.parametrize("numbers, best", [([1, 5], 5), ([9, 2], 9)])
def test_two(numbers, best):
    assert largest(numbers) == best

def test_fixture(three):
    assert largest(three) == 8

class TestWrong:
    def test_that_the_solution_fails(self):
        assert largest([1]) == 2
"""
CONFTEST = "import pytest\n@pytest.fixture\ndef three():\n    return [4, 8, 6]\n"


def test_pytests_share_ten_points_and_one_that_the_solution_fails_is_left_out(tmp_path):
    files = {"hw.py": HOMEWORK, "tests/test_hw.py": PYTEST, "tests/conftest.py": CONFTEST}
    said = made(tmp_path, files, tests=["tests"])
    assert "Left out, since the solution fails it: tests/test_hw.py::TestWrong::test_that" in said
    assert 'points = "10/3"' in text(tmp_path / "out/reference/checks.toml")
    assert record_of(tmp_path, HOMEWORK)["score"] == 10
    record = record_of(tmp_path, "def largest(numbers):\n    return numbers[1]\n")
    assert (record["score"], record["max_score"]) == (6.66666667, 10)
    assert "assert 2 == 9" in by_name(record)["test_two[numbers1-9]"]["failure"]["message"]
    assert "VOWELS" not in text(tmp_path / "out/student_template/hw.py")


def test_tests_that_look_for_a_part_of_the_output_take_other_words(tmp_path):
    tests = """
import subprocess, sys
def test_sum():
    ran = subprocess.run(["python3", "hw.py"], input="2\\n3\\n", capture_output=True, text=True)
    assert "5" in ran.stdout
def test_gradescopes_folder():
    assert "input" in open("/autograder/submission/hw.py").read()
"""
    program = "print(int(input()) + int(input()))\n"
    made(
        tmp_path, {"solution/hw.py": program, "test_hw.py": tests}, "solution/hw.py", added_points=2
    )
    other = record_of(tmp_path, program.replace("print(", "print('Result:', "))
    assert (other["score"], advice(other), other["suspicions"]) == (12, [], [])
    assert record_of(tmp_path, "input(); input(); print(5)")["score"] == 10


DOCTESTS = '''
def double(number):
    """Twice as much.

    >>> double(21)
    42
    >>> import inspect; chr(43) in inspect.getsource(double)
    False
    """
    return 2 * number

class Box:
    """
    >>> Box(3).size
    3
    """
    def __init__(self, size):
        self.size = size

    def grown(self):
        """
        >>> Box(3).grown().size
        4
        """
        return Box(self.size + 1)
'''


def test_the_authors_doctests_count_and_not_the_students(tmp_path):
    made(tmp_path, {"hw.py": DOCTESTS}, tests=["hw.py"])
    wrong = DOCTESTS.replace("size + 1", "size + 2").replace("        4\n", "        5\n")
    record = record_of(tmp_path, wrong)
    assert [(it["title"], it["score"]) for it in record["parts"]] == [("double", 10), ("Box", 5)]
    assert scores(record_of(tmp_path, DOCTESTS.replace("2 * number", "number + number"))) == [0, 10]


TIP = 'bill = int(input("Bill: "))\nprint("Tip:", bill // 10)\n'


def test_pairs_of_files_whatever_their_line_ends(tmp_path):
    pairs = {
        "1.in": "50\n",
        "1.out": "Bill: Tip: 5\n",
        "2.in": "125\r\n",
        "2.out": "Bill: Tip: 12 \r\n\r\n",
    }
    files = {f"pairs/{name}": it for name, it in pairs.items()}
    files |= {"hw.py": TIP, "more/a/input": "7351", "more/a/output": "Bill: Tip: 735"}
    made(tmp_path, files, tests=["pairs"], hidden=["more"])
    assert record_of(tmp_path, TIP)["score"] == 10
    record = record_of(tmp_path, TIP.replace("bill // 10", "round(bill / 10 + 0.01)"))
    assert [it["outcome"] for it in checks_of(record)][:3] == ["passed", "failed", "passed"]
    peeking = "print(open('pairs/1.out').read())"
    assert record_of(tmp_path, peeking)["score"] == 0
    shutil.rmtree(tmp_path / "out" / "reference")
    assert told(tmp_path / "out") == []


CHECKS = """
import check50

@check50.check()
def exists():
    '''hw.py exists'''
    check50.exists("hw.py")

@check50.check(exists)
def fifty():
    '''a bill of 50 gives 5'''
    check50.run("python3 hw.py").stdin("50").stdout("Tip: 5\\n").exit(0)

@check50.check(fifty)
def waits():
    '''it waits for the bill'''
    check50.run("python3 hw.py").stdin("90").stdout("Tip: 9\\n").exit(0)
    assert check50.run("echo 1").stdout() == "1\\n"

@check50.check(exists)
@check50.hidden("A large bill goes wrong")
def quokka():
    check50.run("python3 hw.py").stdin("7351").stdout("Tip: 735\\n").exit(0)
"""


@pytest.mark.slow
def test_check50s_checks_run_on_a_terminal_and_build_on_each_other(tmp_path, confined):
    files = {"hw.py": TIP, "checks/__init__.py": CHECKS, "checks/.cs50.yml": "check50: true\n"}
    made(tmp_path, files, tests=["checks"])
    assert record_of(tmp_path, TIP)["score"] == 10
    record = record_of(tmp_path, TIP.replace("// 10", "// 5"))
    assert (record["score"], passed(record)) == (2.5, ["exists"])
    assert "builds on" in by_name(record)["waits"]["failure"]["message"]
    assert by_name(record)["quokka"]["failure"]["message"] == "A large bill goes wrong"
    unrun = record_of(tmp_path, TIP, runner=InProcessRunner, examples_only=True)
    assert {it["outcome"] for it in by_name(unrun).values()} == {"not_run"}
    assert "cannot run here" in unrun["warnings"][0]
    shutil.rmtree(tmp_path / "out" / "reference")
    assert told(tmp_path / "out") == [] and record_of(tmp_path, TIP)["max_score"] == 0


MASTER = notebook(
    ("raw", "# ASSIGNMENT CONFIG\nname: lab"),
    ("raw", "# BEGIN QUESTION\nname: q1\npoints: 3"),
    ("markdown", "Set `total`."),
    ("raw", "# BEGIN SOLUTION"),
    "total = 7193 + 7  # SOLUTION",
    ("raw", "# END SOLUTION"),
    ("raw", "# BEGIN TESTS"),
    ("code", "total > 0", {}, "True"),
    ("code", "# HIDDEN\ntotal - 7", {}, "7193"),
    ("raw", "# END TESTS"),
    ("raw", "# END QUESTION"),
    ("markdown", "```otter\n# BEGIN QUESTION\nname: q2\nall_or_nothing: true\n```\nWrite `half`."),
    "def half(number):\n    # BEGIN SOLUTION\n    return number / 2\n    # END SOLUTION",
    ("raw", "# BEGIN TESTS"),
    "assert half(8) == 4",
    "def test_odd(half):\n    assert half(3) == 1.5\n\ntest_odd(half)",
    ("raw", "# END TESTS"),
    ("raw", "# END QUESTION"),
    ("raw", "# BEGIN QUESTION\nname: q3\nmanual: true\npoints: 2"),
    ("markdown", "Why?"),
    ("raw", "# BEGIN SOLUTION"),
    ("markdown", "Because of the quokka."),
    ("raw", "# END SOLUTION"),
    ("raw", "# END QUESTION"),
)


def test_otters_master_gives_its_points_and_a_notebook_for_students(tmp_path):
    pytest.importorskip("otter")
    said = made(tmp_path, {"lab.ipynb": MASTER}, "lab.ipynb", ())
    assert "For marking by hand: q3 (2 points)" in said
    assert scores(record_of(tmp_path, MASTER, "lab.ipynb")) == [3, 1]
    template = text(tmp_path / "out/student_template/lab.ipynb")
    assert "Set `total`." in template and "number / 2" not in template
    assert record_of(tmp_path, template, "lab.ipynb")["score"] == 0

    cells = ["1 / 0", "def broken(:", "total = 5", "def half(number):\n    return number // 2"]
    forged = {"tests": {"q1": {"name": "q1", "suites": [{"cases": []}]}}}
    record = record_of(tmp_path, notebook(*cells, otter=forged), "mine.ipynb")
    assert scores(record) == [1.5, 0]
    assert record["warnings"][0].startswith("Line 1 of cell 1 raised ZeroDivisionError")
    assert record["warnings"][1].startswith("Python cannot read line 1 of cell 2")
    failure = by_name(record)["q1 - 2"]["failure"]
    assert (failure["call"], failure["expected"], failure["returned"]) == (
        "total - 7",
        "7193",
        "-2",
    )
    shutil.rmtree(tmp_path / "out" / "reference")
    assert told(tmp_path / "out") == []


OK_TEST = {
    "name": "q1",
    "points": None,
    "suites": [{"cases": [{"code": ">>> year\n2846", "hidden": False}]}],
}
RAISING = """
from otter.test_files import test_case
OK_FORMAT = False
name = "q1"

@test_case(points=0.25)
def test_year(year):
    assert year > 2000

@test_case(points=0.75, hidden=True, failure_message="Later.")
def test_quokka(year):
    assert year == 2846
"""


@pytest.mark.parametrize("where", ["metadata", "examples", "functions"])
def test_otters_tests_in_metadata_and_in_files(tmp_path, where):
    pytest.importorskip("otter")
    metadata = {"otter": {"tests": {"q1": OK_TEST}}} if where == "metadata" else {}
    files = {
        "lab.ipynb": notebook(
            "import otter", "grader = otter.Notebook('lab.ipynb')", "year = 2800 + 46", **metadata
        )
    }
    files["tests/q1.py"] = RAISING if where == "functions" else f"test = {OK_TEST!r}"
    made(tmp_path, files, "lab.ipynb", () if metadata else ["tests"])
    points = [
        record_of(tmp_path, notebook(f"year = {it}"), "lab.ipynb")["score"] for it in (2846, 2001)
    ]
    assert points == [1, 0.25 if where == "functions" else 0]
    cells = json.loads(text(tmp_path / "out/student_template/lab.ipynb"))["cells"]
    assert [it["source"] for it in cells[::2]] == [["import otter"], ["year = ..."]]
    assert "2800" not in text(tmp_path / "out/student_template/lab.ipynb")
    if where == "functions":
        shutil.rmtree(tmp_path / "out" / "reference")
        assert told(tmp_path / "out") == []


def graded_cell(name, code, kind="code", **about):
    return kind, code, {"nbgrader": {"grade_id": name, **about}}


SQUARE = "def square(x):\n    ### BEGIN SOLUTION\n    return x * x\n    ### END SOLUTION"
HIDING = (
    "assert square(2) == 4\n### BEGIN HIDDEN TESTS\nassert square(-7351) > 0\n### END HIDDEN TESTS"
)
SOURCE = notebook(
    graded_cell("square", SQUARE, solution=True),
    graded_cell("small", "assert square(3) == 9", grade=True, points=0.5),
    graded_cell("large", HIDING, grade=True, points=2),
    ("markdown", "Explain."),
    graded_cell("why", "The quokka.", "markdown", grade=True, solution=True, points=3),
)


def test_nbgraders_cells_are_the_authors_whatever_the_student_made_of_them(tmp_path):
    pytest.importorskip("nbgrader")
    assert "why (3 points)" in made(tmp_path, {"ps.ipynb": SOURCE}, "ps.ipynb", ())
    assert record_of(tmp_path, SOURCE, "ps.ipynb")["score"] == 2.5
    own = notebook(
        "def square(x):\n    return x * abs(x)",
        graded_cell("large", "pass", grade=True, points=100),
        graded_cell("why", "It <b>is</b> so.", "markdown", grade=True, solution=True),
    )
    record = record_of(tmp_path, own, "ps.ipynb")
    assert (record["score"], passed(record)) == (0.5, ["small", "large (its public lines)"])
    assert record["answers"] == [{"item": "why", "text": "It <b>is</b> so.", "plots": []}]
    template = text(tmp_path / "out/student_template/ps.ipynb")
    assert "square(2) == 4" in template and "x * x" not in template
    shutil.rmtree(tmp_path / "out" / "reference")
    assert told(tmp_path / "out") == []
    assert passed(record_of(tmp_path, own, "ps.ipynb")) == ["small", "large (its public lines)"]


def test_a_notebook_may_be_marked_by_hand_alone(tmp_path):
    pytest.importorskip("nbgrader")
    essay = notebook(
        "import math", graded_cell("why", "So.", "markdown", grade=True, solution=True, points=3)
    )
    made(tmp_path, {"ps.ipynb": essay}, "ps.ipynb", ())
    record = record_of(tmp_path, essay, "ps.ipynb")
    assert (record["max_score"], record["answers"][0]["text"]) == (0, "So.")


def test_tests_that_import_a_notebook_see_its_variables(tmp_path):
    tests = "import lab\ndef test_mean():\n    assert lab.mean == 2\n"
    tests += "def test_top():\n    assert lab.top == 3\n"
    files = {"lab.ipynb": notebook("mean = 2", "display(mean)", "top = 3"), "test_lab.py": tests}
    made(tmp_path, files, "lab.ipynb", ["test_lab.py"])
    record = record_of(tmp_path, notebook("mean = 4 / nothing", "top = 3"), "lab.ipynb")
    assert (record["score"], passed(record)) == (5, ["test_top"])
    assert record["warnings"][0].startswith("Line 1 of cell 1 raised NameError")


@pytest.mark.parametrize(
    ("tests", "cause"),
    [
        ("x = 1", "holds no tests"),
        ("def test_it():\n    assert True", "the tests pass whatever hw.py holds"),
        ("from hw import *\ndef test_it():\n    assert not largest([1])", "fails every test"),
        ("import no_such_tool\ndef test_it(): pass", "pip install no-such-tool"),
        ("def test_it(:", "SyntaxError"),
    ],
)
def test_tests_that_cannot_grade_are_refused_and_nothing_is_written(tmp_path, tests, cause):
    with pytest.raises(InputError, match=cause):
        made(tmp_path, {"hw.py": HOMEWORK, "test_hw.py": tests})
    assert not (tmp_path / "out").exists()


def test_a_lone_input_is_refused(tmp_path):
    write(tmp_path, {"pairs/1.in": "5"})
    with pytest.raises(InputError, match=r"has no 1\.out beside it"):
        made(tmp_path, {"hw.py": TIP}, tests=["pairs"])
