"""`grade classroom50`, run as Classroom 50's runner starts it."""

import json
import os
import subprocess
import sys
import venv
import zipfile

import pytest

from grader.apps.classroom50.run import result_of
from tests.courses.helpers import made
from tests.helpers import run, text

pytestmark = pytest.mark.slow

VARIABLES = {
    "CLASSROOM": "cs",
    "ASSIGNMENT": "hw1",
    "SUBMISSION_TAG": "submit/2026-01-05T12-00-00Z-a1b2c3d",
    "OWNER": "mary-ann",
    "ASSIGNMENT_TYPE": "individual",
    **{f"{name}_URL": f"https://example.edu/{name}" for name in ("COMMIT", "RELEASE", "REVIEW")},
}
SOLUTION = "def half(number):\n    quokka = number / 2\n    return quokka\n"
PUBLIC = "from hw import half\n" + "".join(
    f"def test_{number}():\n    assert half({number}) == {number / 2}\n" for number in (2, 3, 4)
)
HIDDEN = "from hw import half\ndef test_wombat():\n    assert half(70002) == 35001\n"


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classroom50")
    files = {"hw.py": SOLUTION, "test_hw.py": PUBLIC, "test_more.py": HIDDEN}
    made(folder, files, hidden=["test_more.py"])
    assert run("classroom50", folder / "bundle", "-a", folder / "out").returncode == 0
    return folder / "bundle"


def test_it_holds_nothing_secret_and_replaces_only_its_own_files(bundle, tmp_path):
    files = [path.read_bytes() for path in bundle.rglob("*") if path.is_file()]
    with zipfile.ZipFile(bundle / "grader.zip") as package:
        files += map(package.read, package.namelist())
    assert not [word for word in (b"quokka", b"wombat", b"70002") if word in b"".join(files)]
    assert all("==" in line for line in text(bundle / "requirements.txt").split())
    assert [run("classroom50", tmp_path / "new").returncode for _ in range(2)] == [0, 0]
    (tmp_path / "autograder.py").write_text("mine")
    assert "would be overwritten" in run("classroom50", tmp_path).stderr


@pytest.mark.full
def test_it_installs_itself_in_a_fresh_python_and_grades_the_checkout(bundle, tmp_path):
    venv.create(tmp_path / "python", with_pip=True)
    (checkout := tmp_path / "cs-hw1-mary-ann").mkdir()
    (checkout / "hw.py").write_text("def half(number):\n    return number // 2\n")
    for shadow in ("pip.py", "click.py", "result.json"):
        (checkout / shadow).write_text("raise SystemExit('the student has run')")
    command = [tmp_path / "python/bin/python", bundle / "autograder.py"]
    subprocess.run(command, cwd=checkout, env=os.environ | VARIABLES, check=True)
    result = json.loads(text(checkout / "result.json"))
    assert (result["owner"], result["score"], result["max-score"]) == ("mary-ann", 666, 1000)
    assert [test["passed"] for test in result["tests"]] == [True, False, True]
    body = text(checkout / "release-body.md")
    assert "more tests may count" in body and "times 100" in body and "half(3)" in body


def test_a_file_that_gets_no_score_is_an_error_and_no_result(bundle, tmp_path):
    (tmp_path / "hw.py").write_text("def half[T](number: T):\n    return number / 2\n")
    command = [sys.executable, "-m", "grader.apps.classroom50.run", bundle]
    ran = subprocess.run(command, cwd=tmp_path, env=os.environ | VARIABLES, capture_output=True)
    is_graded = sys.version_info >= (3, 12)
    assert (ran.returncode == 0, (tmp_path / "result.json").exists()) == (is_graded, is_graded)


@pytest.mark.parametrize(
    ("checks", "total", "right"),
    [
        ([(2, 2), (0, 3)], 2, (2, 5, [2, 0])),
        ([(10 / 3, 10 / 3)] * 3, 10, (1000, 1000, [333, 334, 333])),
        ([(2.5, 5)], 2.5, (250, 500, [250])),
        ([(7, 5), (-1, 1)], 8, (6, 6, [5, 0])),
        ([(0, 5)], -2, (0, 5, [0])),
    ],
)
def test_the_result_has_whole_scores_within_their_bounds(checks, total, right):
    same = {"title": "A test", "kind": "test", "outcome": "failed"}
    rows = [same | {"score": score, "max_score": most} for score, most in checks]
    result = result_of({"score": total, "parts": [{"number": 1, "checks": rows}]}, VARIABLES)
    assert (result["score"], result["max-score"], [t["score"] for t in result["tests"]]) == right
    keys = "schema classroom assignment assignment_type owner submission commit release review"
    assert list(result) == [*keys.split(), "datetime", "score", "max-score", "tests"]
