"""The author stays in charge: of the checks, the starter and the handout, and over time."""

import shutil

import pytest

from grader.assignment.checks_file import read_checks
from grader.authoring.making import update
from grader.core.errors import InputError
from tests.courses.helpers import HOMEWORK, by_name, made, record_of, told, write
from tests.helpers import run, text

pytestmark = pytest.mark.slow

SMALL = "def double(number: int) -> int:\n    return 2 * number\n"
TESTS = "import unittest, hw\nclass Test(unittest.TestCase):\n"
ONE = "    def test_one(self): self.assertEqual(hw.double(1), 2)\n"
TWO = "    def test_two(self): self.assertEqual(hw.double(7351), 14702)\n"
STARTER = b"# Caf\xe9\r\ndef double(number):\r\n\treturn ___\r\n"


def edit(path, old, new):
    assert old in text(path)
    path.write_text(text(path).replace(old, new, 1))


def updated(folder, **options):
    return "\n".join(update(folder / "out", options, lambda stage: None).lines)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    made(folder, {"hw.py": SMALL, "test_hw.py": TESTS + ONE + TWO})
    return folder


@pytest.fixture
def course(first, tmp_path):
    """It has moved, with its sources."""
    return shutil.copytree(first, tmp_path / "course")


def test_the_last_words_say_what_the_tests_miss_and_how_to_give_points(weighted):
    *_, missed, example, how = text(weighted / "said.txt").splitlines()
    assert "mutants of the solution, your tests miss 1 that the added check catches" in missed
    assert "`best = numbers[1]`" in example and len(example) <= 120
    assert "--added-points" in how


@pytest.mark.parametrize("tests", [["test_hw.py"], []], ids=["tests", "a solution alone"])
def test_the_starter_and_the_handout_go_out_as_they_are_and_stay(tmp_path, tests):
    files = {"hw.py": SMALL, "test_hw.py": TESTS + ONE, "gaps.py": STARTER, "task.pdf": b"%PDF\xff"}
    made(tmp_path, files, tests=tests, starter="gaps.py", handout="task.pdf")
    assert run("freeze", "out/reference/hw.py", "-a", "out", cwd=tmp_path).returncode == 0
    run("start", "mine", "-a", "out", cwd=tmp_path)
    assert (tmp_path / "mine" / "hw.py").read_bytes() == STARTER
    assert (tmp_path / "mine" / "task.pdf").read_bytes() == b"%PDF\xff"
    assert not (tmp_path / "mine" / "INSTRUCTIONS.md").exists()
    write(tmp_path, {"gaps.py": "# New\n", "task.pdf": "New"})
    assert "Changed: student_template/hw.py" in updated(tmp_path)
    assert text(tmp_path / "out/student_template/hw.py") == "# New\n"
    assert text(tmp_path / "out/student_template/task.pdf") == "New"


@pytest.mark.parametrize("tests", [["test_hw.py"], []], ids=["tests", "a solution alone"])
def test_markers_make_the_template_and_a_freeze_keeps_the_authors_edit_of_it(tmp_path, tests):
    marked = SMALL.replace(
        "    return 2 * number\n",
        "    # BEGIN SOLUTION\n    return 2 * number\n    # END SOLUTION\n",
    )
    made(tmp_path, {"hw.py": f"HINT = 2\n{marked}", "test_hw.py": TESTS + ONE}, tests=tests)
    template = tmp_path / "out/student_template/hw.py"
    assert text(template).startswith("HINT = 2\ndef double(number: int) -> int:\n    ...\n")
    template.write_text("# Mine\n")
    run("freeze", "out/reference/hw.py", "-a", "out", cwd=tmp_path)
    assert text(template) == "# Mine\n"


def test_edited_points_count_at_once_and_the_instructions_follow(course):
    edit(course / "out/reference/checks.toml", "points = 5", "points = 0.25  # an easy one")
    assert record_of(course, SMALL)["score"] == 5.25
    assert "grade freeze" in run("start", "mine", "-a", "out", cwd=course).stderr
    updated(course)
    assert "| Test | test_one | 0.25 |" in text(course / "out/student_template/INSTRUCTIONS.md")
    assert updated(course).endswith("Everything was up to date.")


@pytest.mark.parametrize(("code", "searches"), [("2 * number", 1), ("number * 2", 2)])
def test_an_update_finds_cases_again_only_for_a_copy_that_differs(course, code, searches):
    edit(course / "out/reference/hw.py", "2 * number", code)
    stages = []
    update(course / "out", {}, stages.append)
    assert stages.count("Finding cases for double") == searches


def test_a_test_that_the_author_hides_leaves_the_public_copy(course):
    visible = 'title = "test_two"\npoints = 5\nvisibility = "visible"'
    edit(course / "out/reference/checks.toml", visible, visible.replace("visible", "hidden"))
    assert run("freeze", "out/reference/hw.py", "-a", "out", cwd=course).returncode == 0
    assert by_name(record_of(course, SMALL))["test_two"]["hidden"]
    shutil.rmtree(course / "out" / "reference")
    assert told(course / "out") == []


def test_an_update_takes_in_new_tests_and_keeps_the_authors_changes(course):
    checks = course / "out/reference/checks.toml"
    edit(checks, "points = 5", "points = 7  # the hard one")
    edit(course / "out/assignment.toml", 'title = "Hw"', 'title = "Doubling"')
    more = "    def test_three(self): self.assertEqual(hw.double(3), 6)\n"
    write(
        course,
        {"test_hw.py": TESTS + ONE + TWO + more + more.replace("three", "wrong").replace("6", "7")},
    )
    said = updated(course)
    assert "New: test_hw.py::Test::test_three" in said and "Kept: your points for" in said
    assert "Left out, since the solution fails it: test_hw.py::Test::test_wrong" in said
    record = record_of(course, SMALL)
    assert [it["score"] for it in by_name(record).values()] == [7, 10 / 3, 10 / 3]
    assert record["title"] == "Doubling" and "# the hard one" in text(checks)
    write(course, {"test_hw.py": TESTS + ONE})
    assert "Gone: test_hw.py::Test::test_two" in updated(course, added_points=2)
    assert record_of(course, SMALL)["score"] == 9


def test_an_update_that_would_lose_an_edit_changes_nothing(course):
    edit(course / "out/reference/hw.py", "2 * number", "number * 2")
    edit(course / "hw.py", "2 * number", "number + number")
    with pytest.raises(InputError, match="has been edited, and so has"):
        updated(course)
    assert "number * 2" in text(course / "out/reference/hw.py")


def test_a_changed_solution_stops_a_class_run_until_it_is_frozen(course):
    write(course, {"class/ssample.py": SMALL})
    command = ("class", "class", "-a", "out", "--out", "results")
    edit(course / "out/reference/hw.py", "2 * number", "number * 2")
    stopped = run(*command, cwd=course)
    assert stopped.returncode == 2 and not (course / "results" / "grades.csv").exists()
    assert run(*stopped.stderr.split("run: grade ")[1].split(), cwd=course).returncode == 0
    edit(course / "test_hw.py", "test_one", "test_first")
    assert (
        "test_hw.py has changed since the assignment was made" in run(*command, cwd=course).stdout
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("points = 5", "points = -1", "0 or more"),
        ("points = 5", 'points = "five"', "needs its points"),
        ("points = 5", "points = 2,5", "line 15"),
        ("points = 5", "point = 5", "unknown key 'point'"),
        ('= "visible"', '= "secret"', "must be one of visible"),
        ("::test_one", "::test_two", "listed twice"),
    ],
)
def test_a_mistake_in_the_list_of_checks_is_named(course, old, new, cause):
    edit(path := course / "out/reference/checks.toml", old, new)
    with pytest.raises(InputError, match=cause):
        read_checks(path)


def test_points_may_be_fractions_in_rules_too(by_hand, tmp_path):
    folder = by_hand(
        'part = Part("A", "f(x)")\npart.example(1, points=0.1, returns=1)\n'
        "part.example(2, points=0.2, returns=2)"
    )
    write(tmp_path, {"a.py": "def f(x): return x"})
    assert "0.3 / 0.3" in run(tmp_path / "a.py", "-a", folder).stdout


def test_hidden_names_further_tests(tmp_path):
    hidden = "from hw import largest\ndef test_quokka():\n    assert largest([7351]) == 7351\n"
    public = hidden.replace("quokka", "one").replace("7351", "1")
    made(
        tmp_path,
        {"hw.py": HOMEWORK, "test_hw.py": public, "test_wombat.py": hidden},
        hidden=["test_wombat.py"],
    )
    record = record_of(tmp_path, HOMEWORK)
    assert [(it["title"], it["score"]) for it in record["parts"]] == [
        ("test_hw", 10),
        ("Hidden tests", 10),
    ]
    shutil.rmtree(tmp_path / "out" / "reference")
    assert told(tmp_path / "out") == []
