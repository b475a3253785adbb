"""Small assignments, each run by gradescope-utils and by grade. A new difference is a row."""

import json
import shutil
import subprocess
import sys
from decimal import Decimal
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from grader.apps.gradescope import run as bundle
from grader.authoring.formats import python_tests
from grader.classroom.course import totals
from grader.classroom.instructor.decisions import Decision
from grader.classroom.instructor.rulings import Ruled
from grader.classroom.lms.gradebook import scaled
from grader.classroom.outputs.dashboard import _histogram
from grader.classroom.scores.grade import Graded, final_grade
from grader.core.errors import InputError
from grader.core.record import checks_of
from grader.sandbox.runner.metadata import without_secrets
from grader.scoring.commands import REST
from tests.courses.helpers import by_name, made, record_of, write
from tests.helpers import run, table, text

pytestmark = pytest.mark.slow
pytest.importorskip("gradescope_utils")

RIGHT = "def sq(x):\n    return x * x\n\n\ndef cube(x):\n    return x**3\n"
WRONG = "def sq(x):\n    return eval('x + x')\n\n\ndef cube(x):\n    return 0\n"
HEAD = """\
import json, unittest
from gradescope_utils.autograder_utils.decorators import *
from gradescope_utils.autograder_utils.files import check_submitted_files
import hw
"""
SCRIPT = """\
import json, unittest
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
suite = unittest.defaultTestLoader.discover("tests")
"""
DECORATED = """
class A(unittest.TestCase):
    seen = []
    @classmethod
    def setUpClass(cls): cls.four = hw.sq(2)
    @weight(1)
    def test_a_first(self):
        "Two squared"
        self.seen.append(self.four)
    @partial_credit(3)
    @hide_errors("Think about big numbers")
    def test_hide(self, set_score=None):
        set_score(1); self.assertEqual(hw.sq(31337), 982007569); set_score(3)
    @weight(1)
    def test_order(self): self.assertEqual(self.seen, [4])
    @weight(2)
    def test_sub(self):
        for n in (2, 3):
            with self.subTest(n): self.assertEqual(hw.sq(n), n * n)
    @weight(8)
    @unittest.expectedFailure
    def test_xfail(self): self.assertEqual(hw.sq(2), 5)
    @weight(2)
    def test_skip(self):
        if hw.sq(3) != 9: self.skipTest("no")
    @weight(16)
    @leaderboard("speed", "asc")
    def test_board(self, set_leaderboard_value=None): set_leaderboard_value(hw.sq(5))
    @partial_credit(0)
    def test_bonus(self, set_score=None): set_score(2 if hw.cube(2) == 8 else 0)
    @partial_credit(0)
    def test_penalty(self, set_score=None): set_score(-5 * ("eval" in hw.sq.__code__.co_names))
    @weight(-1)
    def test_negative(self): self.assertEqual(hw.cube(1), 0)
"""
PLAIN = """
class B(unittest.TestCase):
    @weight(1)
    @visibility("visible")
    def test_smoke(self): self.assertEqual(hw.sq(2), 4)
    @weight(3)
    def test_cube(self): self.assertEqual(hw.cube(-31337), -31337**3)
    @weight(4)
    def test_sq(self): self.assertEqual(hw.sq(-31337), 982007569)
    @weight(2)
    def test_files(self):
        self.assertEqual(check_submitted_files(["hw.py", "no.txt"]), ["no.txt"])
"""
PROCESSED = """
def late(results):
    metadata = json.load(open("/autograder/submission_metadata.json"))
    is_late = metadata["created_at"] > metadata["assignment"]["due_date"]
    failed = [test for test in results["tests"] if test["status"] == "failed"]
    results["score"] = results["score"] * 10 - 7 * len(failed) - 200 * is_late
with open("/autograder/results/results.json", "w") as out:
    JSONTestRunner(out, visibility="hidden", post_processor=late).run(suite)
"""
EDITED = """
import io
JSONTestRunner(out := io.StringIO(), failfast=True).run(suite)
results = json.loads(out.getvalue())
for test in results["tests"]:
    test["output"], test["visibility"] = "Ask us", test.get("visibility", "after_published")
results["tests"].append({"name": "Style", "score": 5, "max_score": 5})
results["score"] += 5
print(json.dumps(results))
"""
ON_TIME = {"created_at": "2027-01-01", "assignment": {"due_date": "2027-01-02"}}


class Row(NamedTuple):
    tests: str
    script: str
    most: float


ROWS = {
    "decorated": Row(DECORATED, "", 9),
    "processed": Row(PLAIN, PROCESSED, 100),
    "edited": Row(PLAIN, EDITED, 15),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folders = {}

    def folder_of(name):
        if name not in folders:
            folders[name], row = tmp_path_factory.mktemp(name), ROWS[name]
            files = {"solution/hw.py": RIGHT, "tests/test_hw.py": HEAD + row.tests}
            files["tests/old/test_2019.py"] = HEAD + PLAIN
            files |= {"run_tests.py": SCRIPT + row.script} if row.script else {}
            made(folders[name], files, "solution/hw.py", ["tests"])
        return folders[name]

    return folder_of


def by_the_tool(row, source, root):
    script = SCRIPT + (row.script or "JSONTestRunner().run(suite)")
    moved = "import gradescope_utils.autograder_utils.files as files\n"
    moved += "files.check_submitted_files.__defaults__ = ('.',)\n"
    files = {"run_tests.py": moved + script.replace("/autograder/", ""), "hw.py": source}
    files |= {"tests/test_hw.py": HEAD + row.tests, "tests/old/test_2019.py": HEAD + PLAIN}
    write(root, files | {"submission_metadata.json": json.dumps(ON_TIME), "results/x": ""})
    ran = subprocess.run([sys.executable, "run_tests.py"], cwd=root, capture_output=True)
    return json.loads(ran.stdout or text(root / "results/results.json"))


@pytest.mark.parametrize("source", [RIGHT, WRONG], ids=["right", "wrong"])
@pytest.mark.parametrize("name", ROWS)
def test_scores_names_and_visibility_are_the_tools(course, name, source, tmp_path):
    real, record = by_the_tool(ROWS[name], source, tmp_path), record_of(course(name), source)
    assert (record["score"], record["max_score"]) == (real["score"], ROWS[name].most)
    assert record.get("leaderboard", []) == real["leaderboard"]
    ours = {check["title"]: check for check in checks_of(record) if check["kind"] == "test"}
    scale = 10 if name == "processed" else 1
    for test in real["tests"]:
        check = ours.pop({"Style": REST}.get(test["name"], test["name"].partition(" (")[0]))
        assert check["score"] == test["score"] * scale
        assert check["max_score"] == max(0, test["max_score"]) * scale
        if test["name"] != "Style":
            assert check["visibility"] == test.get("visibility", real.get("visibility", "visible"))
        if test.get("status") == "failed" and test["max_score"] >= 0:
            told = test.get("output", "").removeprefix("Test Failed: ").strip()
            assert told in check["failure"]["message"]
    assert not any(check["score"] for title, check in ours.items() if title != REST)


@pytest.mark.parametrize("name", ROWS)
def test_what_is_hidden_is_not_published(course, name):
    out = course(name) / "out"
    public = [path for path in out.rglob("*.*") if "reference" not in path.parts]
    assert not [path for path in public if b"31337" in path.read_bytes()]
    assert not [path for path in public if path.name == "run_tests.py"]
    if ROWS[name].script:
        assert list(by_name(record_of(course(name), WRONG, examples_only=True))) == ["test_smoke"]


def test_hidden_errors_stay_hidden(course):
    failure = by_name(record_of(course("decorated"), WRONG))["test_hide"]["failure"]
    assert "Think about big numbers" in failure["message"] and "31337" not in json.dumps(failure)


@pytest.mark.parametrize(
    "name, source, score",
    [
        ("processed", RIGHT.replace("return x**3", "__import__('os')._exit(0)"), 63),
        ("processed", RIGHT.replace("return x**3", "__import__('sys').stdout.close()"), 63),
        ("decorated", RIGHT.replace("return x * x", "raise ValueError"), 0),
    ],
    ids=["crash", "closed", "set_up"],
)
def test_an_accident_costs_only_its_tests(course, name, source, score):
    assert record_of(course(name), source)["score"] == score


@pytest.mark.parametrize("patch", ["getScore = lambda *_: 99", "addFailure = lambda *_: 1 / 0"])
def test_patching_the_tools_result_earns_nothing(course, patch):
    forging = "from gradescope_utils.autograder_utils.json_test_runner import JSONTestResult as R\n"
    assert record_of(course("processed"), f"{forging}R.{patch}\n{WRONG}")["score"] <= 16


def test_a_script_that_fails_on_the_solution_is_named(tmp_path):
    files = {"hw.py": RIGHT, "tests/test_hw.py": HEAD + PLAIN, "run_tests.py": SCRIPT + "1 / 0"}
    with pytest.raises(InputError, match=r"run_tests.py fails on the solution: ZeroDivisionError"):
        made(tmp_path, files, "hw.py", ["tests"])


def test_discovery_enters_only_packages(tmp_path):
    names = ["test_a.py", "old/test_b.py", "new/test_c.py"]
    write(tmp_path, dict.fromkeys(names, HEAD + PLAIN) | {"new/__init__.py": "1 / 0"})
    assert {path.name for path in python_tests.read(tmp_path).files} == {"test_a.py", "test_c.py"}


def test_penalties_and_bonuses_reach_reports_grades_and_rulings(course, tmp_path):
    write(tmp_path, {"class/aright/hw.py": RIGHT, "class/bwrong/hw.py": WRONG})
    out = tmp_path / "results"
    run("class", tmp_path / "class", "-a", course("decorated") / "out", "--out", out)

    def scores():
        return [row["score"] for row in table(out / "grades.csv")]

    assert scores() == ["11", "-3"]
    page = text(out / "students/bwrong.html")
    assert "gave it -5 points" in page and "6 points lost, a bonus of 2 points missed" in page
    (out / "decisions.csv").write_text("student,points\naright,-1\nbwrong,1\n")
    run("class", "--out", out)
    assert scores() == ["10", "-2"]
    (out / "decisions.csv").write_text("student,points\n")
    group = table(out / "groups.csv")[0]["group"]
    for ruling, score in (("accept", "11"), ("-1", "-1")):
        (out / "rulings.csv").write_text(f"group,ruling\n{group},{ruling}\n")
        run("class", "--out", out)
        assert scores() == ["11", score]


@pytest.mark.parametrize("points, after", [(12, 6), (-4, -4)])
def test_lateness_never_raises_a_score_and_terms_keep_it(points, after):
    student = SimpleNamespace(days_late=1, status="submitted", time=None, attempts=(), commits=())
    summary = SimpleNamespace(status="graded", score=points)
    work = Graded(student, summary, Ruled([points], Decimal(points)), "")
    grade = final_grade(work, [], [50], [], Decision(), False, Decimal(10), 0)
    assert grade.score == after
    assert totals.Cell("hw", "scored", Decimal(10), grade).percent == 10 * after
    assert scaled(points, 10, Decimal(100)) == 10 * points


def test_the_histogram_has_every_score():
    bars = _histogram([Decimal("-0.5"), Decimal(0), Decimal(2), Decimal(3)], 2)
    assert bars == [("<0", 1), ("0", 1), ("1", 0), ("2", 1), (">2", 1)]


def in_the_bundle(folder, root, source, metadata):
    shutil.copytree(folder / "out", root / "source/assignment")
    files = {"source/bundle.json": '{"visibility": "hidden"}', "submission/hw.py": source}
    write(root, files | {"submission_metadata.json": json.dumps(metadata), "results/x": ""})
    return bundle.grade_submission(root)


def test_the_bundle_has_gradescopes_metadata(course, tmp_path, confined):
    late = ON_TIME | {"created_at": "2027-01-03"}
    assert in_the_bundle(course("processed"), tmp_path, RIGHT, late)["score"] == -100


def test_the_bundle_has_the_leaderboard_and_fits(course, tmp_path, confined, monkeypatch):
    monkeypatch.setattr(bundle, "_CGROUP_LIMITS", ())
    hog = RIGHT.replace("return x**3", "return x**3 + bytes(600 << 20)[0]")
    results = in_the_bundle(course("decorated"), tmp_path, hog, ON_TIME)
    assert results["leaderboard"] == [{"name": "speed", "value": 25, "order": "asc"}]
    bonus = next(test for test in results["tests"] if test["name"] == "test_bonus")
    assert results["score"] == 9 and "MemoryError" in bonus["output"]


def test_earlier_results_keep_no_hidden_test():
    results = {"score": 7, "visibility": "hidden", "tests": [{}, {"visibility": "visible"}]}
    stored = json.dumps({"previous_submissions": [{"score": 7, "results": results}]}).encode()
    (earlier,) = json.loads(without_secrets(stored, keeps_scores=False))["previous_submissions"]
    assert earlier["results"]["tests"] == [{"visibility": "visible"}]
    assert earlier["score"] == earlier["results"]["score"] == 0
