"""Small notebooks under otter or nbgrader, and under grade. A new difference is one more row."""

import contextlib
import json
import os
import pickle
import random
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from grader.core.errors import InputError
from grader.core.record import checks_of
from grader.sandbox.child.packages import preload_jsonschema
from grader.sandbox.runner import limits, packages
from grader.sandbox.runner.in_process import InProcessRunner
from tests.courses.helpers import by_name, made, notebook, passed, record_of, told, write
from tests.helpers import text

preload_jsonschema()
nbformat = pytest.importorskip("nbformat")
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]
KERNEL = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python 3"}}


def stored(*cells):
    """A notebook that the format's own library takes for valid."""
    book = json.loads(notebook(*cells, **KERNEL)) | {"nbformat_minor": 5}
    for number, cell in enumerate(book["cells"]):
        cell["id"] = str(number)
        for output in cell["outputs"]:
            output.update(metadata={}, execution_count=1)
        if cell["cell_type"] == "code":
            cell["execution_count"] = None
        else:
            del cell["outputs"]
    return json.dumps(book)


def seen(path):
    """Return what a student gets in a notebook."""
    book = nbformat.read(path, 4)
    cells = [(cell.cell_type, cell.source.strip(), cell.metadata) for cell in book.cells]
    return cells, book.metadata.get("otter")


def filled(path, answers, mark):
    book, answers = nbformat.read(path, 4), list(answers)
    for cell in book.cells:
        if cell.cell_type == "code" and mark in cell.source and answers:
            cell.source = answers.pop(0)
    return book


# nbgrader starts alembic by its name.
PROGRAMS = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])


def command(folder, *words):
    own = {"JUPYTER_DATA_DIR": str(folder / ".jupyter"), "IPYTHONDIR": str(folder / ".ipython")}
    own["PATH"] = PROGRAMS
    start = [sys.executable, "-m", *map(str, words)]
    subprocess.run(start, cwd=folder, env=os.environ | own, check=True, capture_output=True)


def question(name, solution, tests, settings=""):
    return [
        ("raw", f"# BEGIN QUESTION\nname: {name}\n{settings}"),
        ("markdown", f"Answer {name}."),
        *[("raw", "# BEGIN SOLUTION"), solution, ("raw", "# END SOLUTION")],
        ("raw", "# BEGIN TESTS"),
        *(("code", code, {}, shown) for code, shown in tests),
        *[("raw", "# END TESTS"), ("raw", "# END QUESTION")],
    ]


CUBE = "def cube(n):\n    return n**3 # SOLUTION"
RETURNS = "def test_all(cube):\n    return cube(-2)\ntest_all(cube)"
# Each has its settings, its cells, and some students' answers with their score.
OTTERS = {
    "moments": (
        "generate:\n  points_possible: 50\n  show_hidden: true\n  seed: 7351",
        [
            "# IGNORE\nquokka = 1",
            ("markdown", "Start.\n# BEGIN IGNORE\nThe wombat.\n# END IGNORE"),
            "import random",
            *question("q1", "size = 3 # SOLUTION", [("size", "3")], "check_cell: false"),
            *question("q2", CUBE, [("cube(1)", "1"), (RETURNS, "-8")], "points: [2, 3]"),
            *question(
                "q3",
                "random.seed(7351) # SEED\nroll = random.randint(1, 999) # SOLUTION",
                [("roll > 0", "True"), ("# HIDDEN\nroll", "ROLL")],
                "points: 4\nall_or_nothing: true",
            ),
        ],
        {
            ("size = 3", "size = 0\ndef cube(n): return n", "roll = random.randint(1, 999)"): 35,
            ("size = 2", "size = 3\ndef cube(n): return n**3", "roll = 1000"): 25,
        },
    ),
    "threshold": (
        "generate:\n  score_threshold: 0.6\ntests:\n  ok_format: false\n"
        "seed:\n  variable: chance\n  autograder_value: 2846\n  student_value: 5",
        [
            "chance = 2846",
            *question(
                "q1",
                "kept = chance # SOLUTION",
                [
                    ("def test_any(kept):\n    assert kept\ntest_any(kept)", ""),
                    ("def test_big(kept):\n    assert kept > 9\ntest_big(kept)", ""),
                    ("# HIDDEN\ndef test_is(kept):\n    assert kept == 2846\ntest_is(kept)", ""),
                ],
                "points: 3",
            ),
        ],
        {("kept = chance",): 3, ("kept = 10",): 3, ("kept = 1",): 0},
    ),
}


def otters_results(folder, book, monkeypatch):
    """Do what `otter run` does, with `exec` for its kernel."""
    from otter import Notebook
    from otter.execute import Checker
    from otter.execute.preprocessor import GradingPreprocessor
    from otter.run import AutograderConfig

    shutil.unpack_archive(next(folder.glob("dist/autograder/*.zip")), folder / "ran")
    for owner, name in [(Notebook, "_grading_mode"), (Notebook, "_tests_dir_override")]:
        monkeypatch.setattr(owner, name, getattr(owner, name))
    monkeypatch.setattr(Checker, "_track_results", False)
    with contextlib.chdir(folder / "ran"):
        nbformat.write(book, "lab.ipynb")
        config = AutograderConfig(json.loads(text(Path("otter_config.json"))))
        steps = GradingPreprocessor(
            seed=config.seed,
            seed_variable=config.seed_variable,
            cwd=None,
            test_dir="./tests",
            results_path="results.pkl",
            otter_log=None,
            tests_glob=sorted(f"./tests/{name}" for name in os.listdir("tests")),
        )
        names = {}
        for cell in steps.preprocess(nbformat.read("lab.ipynb", 4))[0].cells:
            if cell.cell_type == "code":
                exec(cell.source.partition("# set up Otter's logging")[0], names)
        return pickle.loads(Path("results.pkl").read_bytes()).to_gradescope_dict(config)


def otters_course(folder, row):
    from otter import assign

    settings, cells, _ = OTTERS[row]
    master = stored(("raw", f"# ASSIGNMENT CONFIG\nexport_cell: false\n{settings}"), *cells)
    master = master.replace("ROLL", str(random.Random(7351).randint(1, 999)))
    said = made(folder, {"lab.ipynb": master}, "lab.ipynb", ())
    assign.main(folder / "lab.ipynb", folder / "dist", no_pdfs=True, no_run_tests=True)
    return folder / "dist/student/lab.ipynb", said


@pytest.mark.parametrize("row", OTTERS)
def test_otter_and_grade_agree(tmp_path, row, monkeypatch):
    released, said = otters_course(tmp_path, row)
    assert seen(tmp_path / "out/student_template/lab.ipynb") == seen(released)
    for answers, score in OTTERS[row][2].items():
        book = filled(released, answers, "...")
        real = otters_results(tmp_path, book, monkeypatch)
        record = record_of(tmp_path, nbformat.writes(book), "lab.ipynb")
        assert record["score"] == pytest.approx(real["score"]) == score
        questions = [test for test in real["tests"] if "score" in test]
        parts = [part["title"] for part in record["parts"] if part["title"] != "The total"]
        assert parts == [test["name"] for test in questions]
        hidings = {check["visibility"] for check in checks_of(record)} - {"visible"}
        assert hidings == {test["visibility"] for test in questions}
    assert "secret seed" in said
    assert ("The added check is advice" in said) == (row == "moments")
    shutil.rmtree(tmp_path / "out/reference")
    assert told(tmp_path / "out") == []


@pytest.mark.full
def test_otter_run_gives_the_score_of_the_table(tmp_path):
    answers, score = next(iter(OTTERS["moments"][2].items()))
    book = filled(otters_course(tmp_path, "moments")[0], answers, "...")
    write(tmp_path, {"mine/lab.ipynb": nbformat.writes(book)})
    bundle = next(tmp_path.glob("dist/autograder/*.zip"))
    command(tmp_path, "otter", "run", "-a", bundle, "-o", ".", "mine/lab.ipynb")
    assert json.loads(text(tmp_path / "results.json"))["score"] == pytest.approx(score)


def test_an_answer_in_a_text_cell_and_a_deleted_check_are_named(tmp_path):
    first = question("q1", "size = 5 # SOLUTION", [("size == 5", "True")])
    second = question("q2", "big = 7 # SOLUTION", [("big == 7", "True")])
    master = stored(("raw", "# ASSIGNMENT CONFIG\nexport_cell: false"), *first, *second)
    made(tmp_path, {"lab.ipynb": master}, "lab.ipynb", ())
    opening = "import otter\ngrader = otter.Notebook()"
    book = stored(opening, "size = 5", ("markdown", "big = 7"), 'grader.check("q2")', "size = 1")
    tests = by_name(record_of(tmp_path, book, "lab.ipynb"))
    assert 'No cell has `grader.check("q1")`' in tests["q1 - 1"]["failure"]["hint"]["text"]
    assert "Cell 3 defines big, but it is a text cell" in tests["q2 - 1"]["failure"]["hint"]["text"]


def cell(name, source, kind="code", **roles):
    about = dict.fromkeys(("grade", "solution", "locked", "task"), False) | roles
    return kind, source, {"nbgrader": {"grade_id": name, "schema_version": 3, **about}}


CONFIG = """
c = get_config()
c.CourseDirectory.course_id = "course"
c.ClearHiddenTests.begin_test_delimeter = "AB HIER GEHEIM"
c.ClearHiddenTests.end_test_delimeter = "BIS HIER GEHEIM"
c.ClearSolutions.code_stub = {"python": "pass  # YOURS"}
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = "harmless"
"""
SECRET = "assert cube(1) == 1\n# AB HIER GEHEIM\nassert cube(-7351) < 0\n# BIS HIER GEHEIM"
SOURCE = stored(
    cell("data", "SIDES = [2, 3]", locked=True),
    cell(
        "cube",
        "def cube(n):\n    # BEGIN SOLUTION\n    return n**3\n    # END SOLUTION",
        solution=True,
    ),
    cell("plain", "assert cube(SIDES[0]) == 8", grade=True, points=1),
    cell("silent", "cube(1);", grade=True, points=2),
    cell("share", "2 * (cube(0) == 0) + 2 * (cube(3) == 27)", grade=True, points=4),
    cell("secret", SECRET, grade=True, points=8),
    cell(
        "why",
        "Why?\n**BEGIN SOLUTION**\nThe quokka.\n**END SOLUTION**",
        "markdown",
        grade=True,
        solution=True,
        points=1,
    ),
    cell(
        "draw",
        "Draw.\nBEGIN MARK SCHEME\nA wombat.\nEND MARK SCHEME",
        "markdown",
        task=True,
        locked=True,
        points=1,
    ),
)
RIGHT = "def cube(n):\n    return n**3"
LOGS = (
    "import logging\nlogging.basicConfig()\ndef cube(n):\n    logging.error({!r})\n    return n**3"
)
# Each student has an answer, changes to cells by their place, and the points of each test.
STUDENTS = {
    "wrong": ("def cube(n):\n    return n * n", {}, [0, 2, 2, 0]),
    "logs": (LOGS.format("look"), {}, [0, 0, 0, 0]),
    "ignored": (LOGS.format("harmless"), {}, [1, 2, 4, 8]),
    "repaired": (RIGHT, {0: {"source": ""}, 1: {"cell_type": "markdown"}}, [1, 2, 4, 8]),
}


def nbgraders_course(folder):
    from nbgrader.converters import GenerateAssignment
    from nbgrader.coursedir import CourseDirectory
    from traitlets.config import PyFileConfigLoader

    files = {"source/ps/p.ipynb": SOURCE, "nbgrader_config.py": CONFIG}
    made(folder, files, "source/ps/p.ipynb", ())
    with contextlib.chdir(folder), mock.patch.dict(os.environ, PATH=PROGRAMS):
        config = PyFileConfigLoader("nbgrader_config.py").load_config()
        course = CourseDirectory(config=config, root=str(folder), assignment_id="ps")
        GenerateAssignment(coursedir=course, config=config).start()
    for name, (answer, changes, _) in STUDENTS.items():
        book = filled(folder / "release/ps/p.ipynb", [answer], "YOURS")
        for place, change in changes.items():
            book.cells[place].update(change)
            if book.cells[place].cell_type != "code":
                del book.cells[place]["outputs"], book.cells[place]["execution_count"]
        write(folder, {f"submitted/{name}/ps/p.ipynb": nbformat.writes(book)})


def test_nbgrader_and_grade_agree(tmp_path):
    nbgraders_course(tmp_path)
    (ours,) = (tmp_path / "out/student_template").rglob("p.ipynb")
    assert seen(ours) == seen(tmp_path / "release/ps/p.ipynb")
    for name, (_, _, points) in STUDENTS.items():
        book = text(tmp_path / f"submitted/{name}/ps/p.ipynb")
        checks = by_name(record_of(tmp_path, book, "p.ipynb"))
        assert [checks[test]["score"] for test in ("plain", "silent", "share", "secret")] == points
    copied = json.loads(book)
    copied["cells"].insert(0, copied["cells"][2])
    retyped, copy, _ = record_of(tmp_path, json.dumps(copied), "p.ipynb")["warnings"]
    assert "cell 3 was changed from Code" in retyped and "Cell 1 and cell 4 are copies" in copy
    hidden = [name for name, check in checks.items() if check["visibility"] != "visible"]
    assert hidden == ["secret"]
    unrun = record_of(tmp_path, book, "p.ipynb", InProcessRunner, examples_only=True)
    assert {check["outcome"] for check in by_name(unrun).values()} == {"not_run"}
    assert "cannot run here" in unrun["warnings"][-1]
    shutil.rmtree(tmp_path / "out/reference")
    assert told(tmp_path / "out") == []


@pytest.mark.full
def test_nbgrader_autograde_gives_the_points_of_the_table(tmp_path):
    from nbgrader.api import Gradebook

    nbgraders_course(tmp_path)
    command(tmp_path, "nbgrader", "autograde", "ps")
    with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}") as book:
        for name, (_, _, points) in STUDENTS.items():
            tests = ("plain", "silent", "share", "secret")
            assert [book.find_grade(test, "p", "ps", name).score for test in tests] == points


FILES = {
    "lab.ipynb": notebook("x = 3 # SOLUTION", 'grader.check("q1")', "def f(): return 4 # SOLUTION"),
    "tests/q1.py": "test = {'name': 'First', 'suites': [{'cases': [{'code': '>>> x\\n3'}]}]}",
    "tests/q2.py": "from otter.test_files import test_case\nOK_FORMAT = False\nname = 'q2'\n"
    "@test_case('calls', 2)\ndef test_a(f): assert f()\n"
    "@test_case('exact', 4, True)\ndef test_b(x): assert x == 3, 'quokka'\n",
}


def test_a_loop_costs_only_its_case_of_otters_files(tmp_path, monkeypatch):
    made(tmp_path, FILES, "lab.ipynb", ["tests"])
    monkeypatch.setattr(limits, "CELL_SECONDS", 0.5)
    start = "import otter\ngrader = otter.Notebook()\nx = 3"
    book = notebook(start, 'grader.check("q1")', "def f():\n    while True: pass")
    record = record_of(tmp_path, book, "lab.ipynb")
    assert (record["score"], passed(record)) == (5, ["First - 1", "q2 - 2"])
    assert by_name(record)["q2 - 2"]["title"] == "exact"
    shutil.rmtree(tmp_path / "out/reference")
    assert told(tmp_path / "out") == []


MISSPELT = "#BEGIN SOLUTION\nx = 3\n#END SOLUTION"
USUAL = SOURCE.replace("AB HIER GEHEIM", "BEGIN HIDDEN TESTS").replace(
    "BIS HIER GEHEIM", "END HIDDEN TESTS"
)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.ipynb": stored(*question("q", MISSPELT, [("x", "3")]))}, "it would publish this"),
        ({"a.ipynb": stored(*question("q", "x = 3", [("x", "3")], "points: [1, 2]"))}, "length"),
        ({"a.ipynb": stored(*question("q", "x = 3 # SEED", [("x", "3")]))}, "states no seed"),
        ({"a.ipynb": USUAL, "nbgrader_config.py": CONFIG}, "is not the marker of your"),
        ({"a.ipynb": SOURCE, "nbgrader_config.py": "1 / 0"}, "nbgrader cannot use.*by zero"),
        ({"a.ipynb": SOURCE, "b.ipynb": SOURCE}, "grade new a --from a.ipynb"),
    ],
    ids=range(6),
)
def test_what_cannot_be_graded_as_the_tool_would_is_refused(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        made(tmp_path, files, "." if "b.ipynb" in files else "a.ipynb", ())


def test_a_missing_tool_or_another_version_names_the_command(monkeypatch):
    monkeypatch.setitem(packages._SUPPORTED, "nbgrader", "~=0.1.0")
    with pytest.raises(
        InputError, match=r"not work with nbgrader 0\.9.*pip install nbgrader~=0\.1"
    ):
        packages.installed.__wrapped__(("nbgrader",))
    monkeypatch.setattr(packages, "_distributions", lambda name: [])
    with pytest.raises(InputError, match=r"not installed.*pip install otter-grader~=7\.0\.0"):
        packages.installed.__wrapped__(("otter-grader",))
