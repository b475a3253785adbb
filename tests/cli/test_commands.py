"""The student's commands, and one real start of every command."""

import json
import os
import subprocess
import sys

import pytest

from grader.apps.cli import cli
from grader.assignment.assignment import Assignment
from grader.authoring.freezing import handouts
from tests.helpers import CLASSIC, REFERENCE, ROOT, TEMPLATE, TWO_SLIPS, run, started, text

EXPECTED = ROOT / "expected_output" / "expected_course_project_output.txt"


@pytest.mark.parametrize(("name", "reference"), [("battleship", REFERENCE), ("classic", CLASSIC)])
def test_generated_files_are_current(name, reference):
    for path, content in handouts(Assignment(name, reference.parent), reference).items():
        assert path.read_bytes() == content.encode(), f"run: grade freeze {reference} -a {name}"


@pytest.mark.parametrize("program", [REFERENCE, TEMPLATE])
def test_programs_print_whatever_the_default_encoding(program):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    ran = subprocess.run([sys.executable, "-B", program], env=environment, capture_output=True)
    assert ran.returncode == 0
    assert (ran.stdout == EXPECTED.read_bytes()) == (program == REFERENCE)


@pytest.mark.parametrize(
    ("args", "status", "says"),
    [
        (["--fail-under", 92, TWO_SLIPS], 0, "92 / 100"),
        ([TWO_SLIPS, "--fail-under", 93], 1, "92 / 100"),
        (["missing.py"], 2, "missing.py"),
        ([TWO_SLIPS, "--part", 7], 2, "1 to 6"),
        ([TWO_SLIPS, "-a", "chess"], 2, "no assignment 'chess'"),
        ([TWO_SLIPS, "--html", TWO_SLIPS], 2, "overwrite"),
        ([TWO_SLIPS, "--bogus"], 2, "--bogus"),
        (["clas", "folder"], 2, "Did you mean 'class'"),
        (["-a", "classic", "rules"], 2, "grade rules -a classic"),
        (["--help"], 0, "--fail-under"),
        (["--version"], 0, "grade 1."),
        (["rules"], 0, "Not graded"),
    ],
)
def test_exit_status(args, status, says):
    ran = run(*args)
    assert ran.returncode == status
    assert says in ran.stdout + ran.stderr
    assert "Traceback" not in ran.stderr and "\x1b" not in ran.stdout


@pytest.mark.slow
def test_every_command_starts_in_a_process_of_its_own(tmp_path, confined):
    """Most tests call a command in their own process, where everything is imported already."""
    solution, on = "own/reference/homework.py", ("-a", "own")
    (tmp_path / "course.toml").write_text(
        'title = "CS 0"\n[[assignments]]\nname = "own"\nassignment = "own"\ndownload = "class"\n'
    )
    commands = {
        "new": ["own"],
        "freeze": [solution, *on],
        "audit": [solution, *on],
        "rules": on,
        "diff": [solution, *on],
        "start": ["class/pat", *on],
        "class": ["class", "--out", "results", *on],
        "similar": [ROOT / "examples" / "with_tests" / "class"],
        "course": ["course.toml", "--out", "totals"],
        "gradescope": ["bundle.zip", *on],
        "classroom50": ["autograder", *on],
    }
    for name, args in commands.items():
        ran = started(name, *args, cwd=tmp_path)
        assert ran.returncode == 0 and "Traceback" not in ran.stderr, (name, ran.stderr)
    ran = started(solution, *on, "--fail-under", 31, cwd=tmp_path)
    assert (ran.returncode, ran.stderr) == (1, "") and "30 / 30" in ran.stdout
    # The tests of the server, the review page and the site start the other three.
    assert cli.commands.keys() - commands.keys() == {"FILE", "serve", "review", "site"}


def test_json_and_html_together(tmp_path):
    ran = run(TWO_SLIPS, "--json", "--part", 3, "--html", tmp_path / "report.html")
    record = json.loads(ran.stdout)
    assert (record["format"], record["score"], record["max_score"]) == (1, 16, 20)
    assert "16 / 20" in text(tmp_path / "report.html")


def test_start_never_overwrites(tmp_path):
    (tmp_path / "course_project.py").write_text("my work")
    assert "kept" in run("start", tmp_path).stdout
    assert text(tmp_path / "course_project.py") == "my work"
    assert len(list(tmp_path.iterdir())) == 5


def test_diff_names_the_part(tmp_path):
    file = tmp_path / "wrong.py"
    file.write_text(text(REFERENCE).replace("board.move_ability = False", "pass"), "utf-8")
    ran = run("diff", file)
    assert ran.returncode == 1
    assert "differs in: Part V." in ran.stdout
    assert "- move_ability: False\n+ move_ability: True" in ran.stdout


def test_diff_counts_trailing_spaces_only_when_exact(tmp_path):
    file = tmp_path / "spaces.py"
    file.write_text(text(REFERENCE).replace('"PART 1: "', '"PART 1:\\r"'), "utf-8")
    assert run("diff", file).returncode == 0
    assert run("diff", file, "--exact").returncode == 1


@pytest.mark.slow
def test_diff_says_why_a_program_stopped(tmp_path, short_limits):
    (tmp_path / "stops.py").write_text("print('PART 1:')\nwhile True: pass\n")
    ran = run("diff", tmp_path / "stops.py")
    assert ran.returncode == 1 and "still running" in ran.stdout


@pytest.mark.parametrize(
    ("source", "says"), [(text(TWO_SLIPS), "5 failed, 48 passed"), ("def f(:", "1 error")]
)
@pytest.mark.slow
def test_plain_pytest_runs_the_same_checks(tmp_path, source, says):
    (tmp_path / "work.py").write_text(source)
    plugin = ("--disable-plugin-autoload", "-pgrader.apps.pytest_plugin")
    ran = run(*plugin, "--submission", "work.py", module="pytest", cwd=tmp_path)
    assert ran.returncode != 0 and says in ran.stdout


def test_a_file_for_another_assignment_is_asked_to_name_it(tmp_path):
    (tmp_path / "rain.py").write_text("def mean(days):\n    return 0\n")
    assert "name that with -a" in run(tmp_path / "rain.py").stdout
    assert "name that with -a" not in run(TWO_SLIPS, "--part", 1).stdout
