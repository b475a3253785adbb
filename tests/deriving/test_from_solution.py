"""`grade new --from`: the example course, and the solutions that are refused."""

import json
import shutil
import tomllib

import click
import pytest

from grader.core.errors import InputError
from grader.feedback.reports.html import report_page
from grader.feedback.reports.text import render
from grader.sandbox.runner.in_process import InProcessRunner
from tests.course import COURSE, EXERCISES, make, samples
from tests.deriving.helpers import derived
from tests.helpers import failures, graded, run, started, suite, table, text, unexplained

pytestmark = pytest.mark.slow

# What the report on some of the mistakes must say.
SAYS = {
    "generator": "The answer is a generator",
    "asks_once_more": "one line too many",
    "asks_only_twice": "too few lines",
    "two_spaces": "Right!\u00b7Guesses:\u00b7\u00b7",
    "returns_the_error": "should have raised",
    "uses_str": "Line 5 uses str",
    "no_line_ends": "wrong text in",
    "cannot_empty": "account = Account(",
    "never_six": "never gave 6",
    "even_odds": "where about 3% is right",
    "a_day_late": "when the clock says",
    "own_name": "Call: python greet.py ",
    "two_sides": "Line 6 of shapes.py",
    "at_zero": "line 4 of cell 3",
    "new_labels": "It should return",
}
SCORES = tomllib.loads(text(COURSE / "scores.toml"))
BY_CHANCE = ("dice", "secret")


@pytest.mark.parametrize("name", EXERCISES)
def test_right_files_earn_everything_and_wrong_ones_their_scores(name, tmp_path):
    make(name, folder := tmp_path / name)
    assignment = suite(str(folder)).assignment
    assert (
        graded({it.file: it.text for it in assignment.template.sections}, str(folder))["score"] == 0
    )
    earned = {}
    for source in samples(name, "right").values():
        assert graded(source, str(folder))["score"] == sum(part.points for part in assignment.parts)
    for sample, source in samples(name, "wrong").items():
        record = (graded if sample in SAYS else unexplained)(source, str(folder))
        earned[sample] = record["score"]
        if sample in SAYS:
            assert all(it["where"] for it in failures(record) if it["kind"] != "missing"), sample
            assert SAYS[sample] in " ".join(click.unstyle(render(record)).split())
            assert f"{record['score']} / {record['max_score']}" in report_page(record)
    assert earned == SCORES[name]
    # The browser has no packages, and test_chance.py tries chance on both runners.
    if not (assignment.settings.packages or name in BY_CHANCE):
        in_process = {
            sample: unexplained(source, str(folder), runner=InProcessRunner)["score"]
            for sample, source in samples(name, "wrong").items()
        }
        assert in_process == earned


def test_every_command_works_on_the_result(tmp_path, confined):
    make("marks", folder := tmp_path / "marks")
    solution, on = folder / "reference" / "marks.py", ("-a", folder)
    assert "up to date" in started("freeze", solution, *on).stdout
    for command in (("audit", solution), ("diff", solution), ("rules",), ("gradescope", "b.zip")):
        assert run(*command, *on, cwd=tmp_path).returncode == 0, command
    assert json.loads(run(solution, "--json", "--seed", 4, *on).stdout)["score"] == 10
    run("start", tmp_path / "class" / "pat", *on)
    shutil.copy(solution, tmp_path / "class" / "sam.py")
    run("class", tmp_path / "class", "--out", tmp_path / "out", *on)
    assert [it["score"] for it in table(tmp_path / "out" / "grades.csv")] == ["0", "10"]


@pytest.mark.parametrize(
    ("source", "says"),
    [
        ("def f(n): return n", "f has no type hint for n"),
        ("def f(g: Callable): return 1", "f: no values can be made"),
        (
            "def f(a: list[int]): return a.size",
            "no case is left for f: .* AttributeError at line 1",
        ),
        ("def f(n: int):\n    assert n * 7919 % 104729 == 77\n    return n", "f accepts only 0"),
        ("def f(n: int): return map(str, [n])", "cannot be compared"),
        ("def f(n: int):\n    '>>> f(1)\\n3'\n    return n", "the docstring says"),
        ("print(input())", "Give --tests, or --typed"),
        ("def f(:", "task.py, line 1"),
    ],
)
def test_an_unfit_solution_is_refused_and_nothing_is_written(tmp_path, source, says):
    with pytest.raises(InputError, match=says):
        derived(tmp_path, source)
    assert not (tmp_path / "out").exists()


def test_the_author_hears_what_the_solution_decides_and_what_survives(tmp_path):
    source = "def longest(words: list[str]):\n    len(words)\n"
    said = derived(tmp_path, source + "    return max(words, key=len, default=None)")
    for words in ("empty input: longest([]) gives None", "wins a tie", "line 2 survives"):
        assert words in said


@pytest.mark.parametrize("otherwise", ["True", "False"])
def test_the_examples_by_rote_earn_at_most_four_points(tmp_path, otherwise):
    doc = "'>>> once(1, [1, 2])\\nTrue\\n>>> once(2, [2, 2])\\nFalse'"
    derived(tmp_path, f"def once(x: int, a: list[int]):\n    {doc}\n    return a.count(x) == 1")
    rote = f"def once(x, a): return {{'[1, 2]': True, '[2, 2]': False}}.get(str(a), {otherwise})"
    assert graded(rote, str(tmp_path / "out"))["score"] <= 4


def test_a_program_may_have_functions_and_an_unused_import(tmp_path):
    source = "def twice(n: int): return 2 * n\nprint(twice(int(input('n? '))))\n"
    derived(tmp_path, source, ["3\n"])
    student = "import numpy\nn = int(input())\ndef twice(n): return n + n\nprint(twice(n))\n"
    record = graded(student, str(tmp_path / "out"))
    assert (record["score"], len(record["warnings"])) == (20, 1)


def test_a_typed_sample_gives_the_same_cases_however_its_file_ends(tmp_path):
    source = "while (word := input()) != 'quit':\n    print(len(word))\n"
    made = []
    for name, sample in (("clean", "cat\nquit\n"), ("untidy", "cat \r\nquit \r\n\r\n  ")):
        (folder := tmp_path / name).mkdir()
        derived(folder, source, [sample])
        made.append(text(folder / "out" / "cases.json"))
    assert made[0] == made[1]


def test_a_solution_with_nothing_to_grade_is_refused(tmp_path):
    with pytest.raises(InputError, match="nothing to grade"):
        derived(tmp_path, "def _hidden(n: int): return n\n")


@pytest.mark.parametrize("day", ["18", "7"])
def test_a_parameter_keeps_to_the_field_that_the_examples_give_it(tmp_path, day):
    doc = f'"""\n    >>> born("{day}", [("May", "15"), ("June", "18")])\n    """'
    head = "def born(day: str, dates: list[tuple[str, str]]):"
    derived(tmp_path, f"{head}\n    {doc}\n    return sum(it[1] == day for it in dates)")
    for test, right in (("day in it", 1), ("int(day) == int(it[1])", 1), ("day in it[1]", 0)):
        student = f"def born(day, dates): return sum({test} for it in dates)"
        assert (graded(student, str(tmp_path / "out"))["score"] == 10) == right, test
