"""Nothing hidden leaks, and nothing forged counts."""

import json
import shutil
import zipfile

import pytest

from grader.apps.gradescope.results import results
from grader.assignment.export import exported
from grader.assignment.suite import load_suite
from grader.assignment.task import task_of
from grader.authoring.formats.cutting import without_functions
from grader.core.errors import InputError
from grader.feedback.reports.findings import concealed
from grader.feedback.reports.html import report_page
from grader.feedback.reports.text import render
from tests.courses.helpers import HOMEWORK, SECRETS, made, passed, record_of, told
from tests.helpers import run, text

WRONG = HOMEWORK.replace("numbers[0]", "0").replace(".lower()", "")
PRYING = "import glob\nraise ValueError([open(it).read() for it in glob.glob('test*.py')])\n"


def test_the_secrets_can_be_found_where_they_belong(weighted):
    assert told(weighted / "out" / "reference") == list(SECRETS)


def test_the_folder_without_its_reference_has_none_and_still_grades(weighted, tmp_path):
    shutil.copytree(weighted / "out", tmp_path / "out", ignore=shutil.ignore_patterns("reference"))
    assert told(tmp_path / "out") == []
    record = record_of(tmp_path, WRONG)
    assert (record["score"], record["max_score"]) == (0, 0)
    assert record["options"]["examples_only"] and "More checks count" in render(record)
    assert "| Question 2 | Hidden tests | 5 |" in text(
        tmp_path / "out/student_template/INSTRUCTIONS.md"
    )
    ran = run("class", tmp_path, "-a", tmp_path / "out", "--out", tmp_path / "results")
    assert ran.returncode == 2 and "has no reference/" in ran.stderr


def test_what_is_handed_out_and_what_the_site_holds_have_none(weighted):
    suite = load_suite(str(weighted / "out"))
    files = {
        name: it for name, it in exported(suite, True).items() if name.startswith("assignment/")
    }
    assert "assignment/plan.json" in files and "assignment/tests/test_hw.py" not in files
    texts = [it.decode() for it in (*files.values(), *suite.assignment.handouts().values())]
    assert told(*files, *texts, task_of(suite.assignment)) == []


@pytest.mark.parametrize("source", [WRONG, PRYING], ids=["wrong", "prying"])
def test_a_public_run_and_gradescopes_early_results_have_none(weighted, source):
    shown, whole = record_of(weighted, source, examples_only=True), record_of(weighted, source)
    assert told(json.dumps(shown), report_page(shown)) == []
    made = results(shown, whole, "after_published")
    early = [it for it in made["tests"] if it["visibility"] == "visible"]
    assert told(made["output"], json.dumps(early)) == [] and made["score"] == whole["score"]
    later = [(it["name"], it["visibility"]) for it in made["tests"] if it not in early]
    assert later == [("test_wombats", "after_published"), ("Quokkas shout", "hidden")]


@pytest.mark.parametrize("source", [WRONG, PRYING], ids=["wrong", "prying"])
def test_feedback_shows_only_the_points_of_a_test_that_is_hidden_for_good(weighted, source):
    record = concealed(record_of(weighted, source))
    assert {"quokka", "7193"}.isdisjoint(told(json.dumps(record)))
    assert "5 points lost" in render(record) and "A hidden test" in render(record)
    assert source is PRYING or "2846" in render(record)


@pytest.mark.slow
def test_data_that_only_tests_name_is_not_published_unless_it_is_given(tmp_path):
    tests = "from hw import size\ndef test_file():\n    assert size('data.txt') == 6\n"
    files = {"hw.py": "def size(name):\n    return len(open(name).read())\n", "data.txt": "quokka"}
    said = made(tmp_path, files | {"test_hw.py": tests})
    assert (
        "cannot run 1 visible test themselves: test_file" in said
        and "add: --given data.txt" in said
    )
    assert record_of(tmp_path, files["hw.py"])["score"] == 10
    assert record_of(tmp_path, files["hw.py"], examples_only=True)["score"] == 10
    assert told(*(text(it) for it in (tmp_path / "out").glob("*.json"))) == []
    assert not (tmp_path / "out" / "tests" / "data.txt").exists()
    run("new", "out", "--update", "--given", "data.txt", cwd=tmp_path)
    shutil.rmtree(tmp_path / "out" / "reference")
    assert record_of(tmp_path, files["hw.py"])["score"] == 10


@pytest.mark.slow
def test_a_solution_that_the_tests_compare_with_is_not_published(tmp_path):
    tests = """
import hw
def test_one():
    assert hw.largest([1]) == 1
def test_beside_the_model():
    import model
    assert hw.largest([3, 4]) == model.largest([3, 4])
"""
    files = {"hw.py": HOMEWORK, "model.py": HOMEWORK + "# quokka", "test_hw.py": tests}
    with pytest.raises(InputError, match=r"--hidden model\.py"):
        made(tmp_path, files)
    made(tmp_path, files, hidden=["model.py"])
    assert record_of(tmp_path, HOMEWORK)["score"] == 10
    shutil.rmtree(tmp_path / "out" / "reference")
    assert told(tmp_path / "out") == [] and passed(record_of(tmp_path, HOMEWORK)) == ["test_one"]


def test_cutting_a_test_takes_its_fixtures_and_helpers_in_other_files():
    files = {
        "conftest.py": b"def shared(): return 1\ndef quokka(): return WOMBAT\nWOMBAT = 2846\n",
        "test_a.py": b"def test_a(shared): pass\ndef test_b(shared, quokka): pass\n",
        "test_b.py": b"from helper import shouted\ndef test_c(): shouted()\n",
        "helper.py": b"def shouted(): return 7193\n",
    }
    left = without_functions(files, {("test_a.py", 2)}, ["test_b.py"])
    assert told(*(it.decode() for it in left.values())) == []
    assert b"def shared" in left["conftest.py"] and b"def test_a" in left["test_a.py"]


@pytest.mark.slow
def test_the_bundle_has_the_hidden_tests_and_their_tool_but_not_the_solution(weighted, tmp_path):
    assert run("gradescope", tmp_path / "b.zip", "-a", weighted / "out").returncode == 0
    with zipfile.ZipFile(tmp_path / "b.zip") as bundle:
        own = {
            it: bundle.read(it).decode() for it in bundle.namelist() if it.startswith("assignment/")
        }
        assert "gradescope-utils==" in bundle.read("libraries.txt").decode()
    assert "quokka" in own["assignment/reference/tests/test_hw.py"]
    assert not any("best = numbers[0]" in it for it in own.values())
