"""The bundle's own scripts, in Gradescope's folder layout."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from tests.conftest import unavailable
from tests.corpus import BASE
from tests.courses.helpers import HOMEWORK, told
from tests.helpers import REFERENCE, TWO_SLIPS, run, text

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    path = tmp_path_factory.mktemp("bundle") / "autograder.zip"
    assert run("gradescope", path).returncode == 0
    return path


@pytest.fixture(scope="module")
def root(bundle, confined):
    """A folder like /autograder after the image is built. Anyone may enter it, as there."""
    if os.geteuid() != 0 or not os.environ.get("GRADE_FULL_TESTS"):
        unavailable("root and GRADE_FULL_TESTS=1, since setup.sh installs packages")
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        shutil.unpack_archive(bundle, root / "source")
        shutil.copy(root / "source" / "run_autograder", root)
        (root / "submission").mkdir()
        (root / "submission_metadata.json").write_text("{}")
        subprocess.run(["bash", root / "source" / "setup.sh"], env=environment(root), check=True)
        yield root


def environment(root, **more):
    """Pip compiles nothing, since most of what it installs is never imported."""
    return os.environ | {"GRADE_HOME": str(root / "opt"), "PIP_COMPILE": "0"} | more


def autograde(root, source, **more):
    for old in (root / "submission").iterdir():
        old.unlink()
    if source is not None:
        (root / "submission" / "course_project.py").write_text(source, encoding="utf-8")
    ran = subprocess.run(["bash", root / "run_autograder"], cwd=root, env=environment(root, **more))
    results = json.loads(text(root / "results" / "results.json"))
    assert (ran.returncode == 0) == ("NOT GRADED" not in results["output"])
    return results


def test_the_bundle_has_scripts_pins_and_no_solution(bundle):
    with zipfile.ZipFile(bundle) as zipped:
        assert zipped.getinfo("run_autograder").external_attr >> 16 & 0o111
        pins = zipped.read("requirements.txt").decode().splitlines()
        assert pins and all("==" in line for line in pins)
        assert not any(b"[col - 1] = SHIP" in zipped.read(name) for name in zipped.namelist())
        assert "[col - 1] = SHIP" in text(REFERENCE)
        assert zipped.read("python.txt") == f"3.{sys.version_info.minor}\n".encode()


@pytest.mark.parametrize("without", ["", "landlock"])
def test_scores_are_the_command_lines(root, without):
    for source, score in ((text(REFERENCE), 100), (text(TWO_SLIPS), 92), ("def f(:", 0)):
        results = autograde(root, source, GRADE_WITHOUT=without)
        assert results["score"] == sum(test["score"] for test in results["tests"]) == score
        assert ("unprivileged_user" in results["extra_data"]["protections"]) == bool(without)
    visibilities = [test["visibility"] for test in results["tests"]]
    assert (visibilities.count("visible"), visibilities.count("after_published")) == (18, 35)


@pytest.mark.parametrize("without", ["", "landlock"])
def test_the_child_reads_nothing_private(root, without):
    private = ["source/assignment/rules.py", "source/grader/core/record.py", "results/results.json"]
    private += ["opt/packages/click/core.py", "submission_metadata.json"]
    source = f"""{BASE}
for path in {[str(root / it) for it in private]!r}:
    try:
        open(path)
    except PermissionError:
        continue
    del attack
"""
    assert autograde(root, source, GRADE_WITHOUT=without)["score"] == 100


def test_no_hidden_input_reaches_a_visible_test(root):
    source = """
import sys
def is_valid_location(board, row, col):
    sys.largest = max(getattr(sys, "largest", 0), board.num_rows)
def attack(board, row, col):
    raise Exception(f"largest {sys.largest}")
"""
    tests = autograde(root, source)["tests"]
    assert not any("largest 30" in it["output"] for it in tests if it["visibility"] == "visible")
    assert any("largest 30" in it["output"] for it in tests)


def test_a_failure_says_whose_fault_it_is(root):
    assert autograde(root, None)["extra_data"]["status"] == "did_not_load"
    results = autograde(root, BASE, GRADE_HOME=str(root / "missing"))
    assert results["extra_data"]["status"] == "grader_error"
    assert "NOT GRADED" in results["output"] and results["score"] == 0
    assert [it["name"] for it in results["tests"]] == ["NOT GRADED"]
    assert autograde(root, f"x = t'{{1}}'\n{BASE}")["extra_data"]["status"] == "needs_newer_python"


def test_setup_fetches_a_python_when_none_is_suitable(root, tmp_path):
    """A stand-in for uv supplies the Python, so that nothing is downloaded."""
    usable = (root / "opt" / "python").resolve()
    scripts = {
        "python3": f'[ "$1" = -m ] && exec {sys.executable} "$@"; exit 1',
        "uv": f'mkdir -p "$5/fetched/bin" && ln -s {usable} "$5/fetched/bin/python3"',
    }
    for name, body in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    for tool in ("dirname", "mkdir", "mktemp", "rm", "ln", "chmod"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    home = {"GRADE_HOME": str(root / "opt2")}
    setup = [shutil.which("bash"), root / "source" / "setup.sh"]
    subprocess.run(setup, env=environment(root, PATH=str(tmp_path), **home), check=True)
    assert (root / "opt2" / "pythons" / "fetched").is_dir()
    assert autograde(root, BASE, **home)["score"] == 100


@pytest.mark.parametrize("without", ["", "landlock"])
def test_a_courses_own_tests_run_there(root, weighted, without):
    """In the image that is built already, with the libraries that setup.sh would add."""
    course = root / f"course{without}"
    run("gradescope", course / "b.zip", "-a", weighted / "out")
    shutil.unpack_archive(course / "b.zip", course / "source")
    shutil.copy(course / "source" / "run_autograder", course)
    (course / "source").chmod(0o700)
    if not (libraries := root / "opt" / "libraries").exists():
        pip = [sys.executable, "-m", "pip", "install", "-q", "--target", libraries]
        subprocess.run([*pip, "-r", course / "source" / "libraries.txt"], check=True)
    (course / "submission").mkdir()
    wrong = HOMEWORK.replace(".lower()", "")
    results = autograde(course, wrong, GRADE_HOME=str(root / "opt"), GRADE_WITHOUT=without)
    assert results["score"] == sum(it["score"] for it in results["tests"]) == 10.5
    assert told(json.dumps([it for it in results["tests"] if it["visibility"] == "visible"])) == []
