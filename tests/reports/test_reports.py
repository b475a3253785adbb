"""What a student reads."""

import subprocess
import sys

import click
import pytest

from grader.core.values import show
from grader.feedback.explaining.pictures import shortened
from grader.feedback.reports.findings import findings
from grader.feedback.reports.html import report_page
from grader.feedback.reports.layout import WIDTH, width
from grader.feedback.reports.text import render
from tests.corpus import BASE, MISTAKES
from tests.helpers import REFERENCE, ROOT, TEMPLATE, TWO_SLIPS, failures, graded, text

MISTAKE = {mistake.id: mistake for mistake in MISTAKES}


def plain(record, encoding="utf-8"):
    return click.unstyle(render(record, encoding))


def test_the_saved_report_is_current():
    """To renew it: `grade examples/two_slips.py > examples/two_slips.txt`."""
    record = graded(text(TWO_SLIPS), name="two_slips.py")
    assert plain(record) + "\n" == text(TWO_SLIPS.with_suffix(".txt"))


def test_a_terminal_without_the_symbols_gets_letters():
    report = plain(graded(text(TWO_SLIPS), name="\u4e2d.py"), "cp437")
    assert report.isascii()
    assert "@ BOMB" in report and "[@]" in report


def test_wide_boards_fit_and_stay_aligned():
    source = BASE + "\nright = attack\ndef attack(b, r, c): return right(b, r, c - (c == 30))\n"
    report = plain(graded(source, part=3))
    assert "(continued)" in report
    assert max(map(width, report.splitlines())) <= WIDTH

    report = plain(graded(MISTAKE["move-clears-first-ship-in-row"].source, part=5))
    header, *rows = report.split("board before\n")[1].split("\n")[:3]
    labels = [at for at, char in enumerate(header) if char.isdigit()]
    for row in rows:
        assert [width(row[:at]) for at, char in enumerate(row) if not char.isascii()] == labels


@pytest.mark.parametrize(
    "name",
    ["attack-or-fog", "attack-remembers-hits", "attack-shots-kept-on-board", "status-zips-rows"],
)
@pytest.mark.slow
def test_the_lines_to_try_repeat_the_failure(name, tmp_path):
    mistake = MISTAKE[name]
    failure = findings(graded(mistake.source, part=mistake.part))[0].shown.failure
    (tmp_path / "try.py").write_text(f"{mistake.source}\n{failure['reproduce']}\n", "utf-8")
    environment = {"PYTHONPATH": str(ROOT / "reference"), "PYTHONUTF8": "1"}
    ran = subprocess.run(
        [sys.executable, "-B", tmp_path / "try.py"],
        env=environment,
        capture_output=True,
        check=True,
    )
    answer = ran.stdout.decode().splitlines()[len(failure["earlier_calls"])]
    assert answer == failure["returned"] != failure["expected"]


def test_a_failure_that_needs_earlier_calls_shows_a_short_sequence():
    (finding,) = findings(graded(MISTAKE["place-global-count"].source, part=2))
    assert finding.shown.failure["hint"]["kind"] == "earlier_calls"
    assert len(finding.shown.failure["earlier_calls"]) == 3


@pytest.mark.parametrize("part", [None, 3])
def test_a_fault_in_part_one_is_named_first(part):
    record = graded(text(REFERENCE).replace("return 1 <= row", "return 0 <= row"), part=part)
    later = [it for it in failures(record) if not it["call"].startswith("is_valid")]
    assert later and all(it["through_part"] == 1 for it in later)
    assert len(findings(record)) == 1
    assert ("Fix Part I first" in report_page(record)) == bool(part)


def test_a_traceback_has_only_the_students_lines():
    source = (
        BASE + "\nimport json\ndef parse(): return json.loads('')\ndef attack(*args): parse()\n"
    )
    (finding,) = findings(graded(source, part=3))
    assert [it["function"] for it in finding.shown.failure["traceback"]] == ["attack", "parse"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("True", True),
        ("a", "\u0430"),
        ("a", "a\u200b"),
        ([0] * 999, [0] * 998 + [False]),
        ((1,), 1),
    ],
)
def test_different_values_never_look_alike(one, other):
    first, second = shortened(show(one), show(other))
    assert first != second and (first + second).isascii() and len(second) <= 300


def test_shared_rows_are_named():
    report = plain(graded(MISTAKE["place-one-blank-row"].source, part=2))
    assert "the same list as more than one" in " ".join(report.split())


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        (BASE.replace("from battleship import *", ""), "not_imported"),
        (BASE + "\nif __name__ == '__main__': b = 1\ndef attack(*args): b\n", "main_block"),
        (BASE + "\nattack = attack(Board(1, 1), 1, 1)\n", "replaced"),
        (BASE + "\ndef attack(board, row, col): board.cells = SHIP; return True\n", None),
    ],
    ids=["import", "main block", "replaced", "wrecked"],
)
@pytest.mark.slow
def test_hints_about_names(source, kind):
    hints = [it["hint"] and it["hint"]["kind"] for it in failures(graded(source, part=3))]
    assert set(hints) == {kind}


def test_a_function_that_is_not_started_takes_one_line():
    record = graded(text(TEMPLATE))
    report = plain(record).splitlines()
    assert len(report) <= 20
    assert sum("not started" in line for line in report) == 6
    assert record["warnings"][0].endswith("Your first and last name; Your NetID; Your ID number.")


def test_a_board_lists_only_the_fields_that_matter():
    def facts(source, part):
        failure = findings(graded(source, part=part))[0].shown.failure
        return failure["arguments"][0]["before"]["facts"]

    assert facts(text(TWO_SLIPS), 3) == []
    assert facts(BASE + "def move_ship(*args): return 1 / 0", 5) == ["move_ability = True"]


def test_a_page_quotes_code_exactly_and_has_the_instructions_key():
    page = report_page(graded(text(TWO_SLIPS).replace("== EXPLORED or", '== "\u2612" or')))
    assert "== &#34;\u2612&#34; or EMPTY" in page and ">[\u25ce]</td>" in page
    assert "\u25ce</span>&nbsp;BOMB" in page


def test_a_page_has_no_raw_backticks_and_no_dead_stepper():
    page = report_page(graded(f"import nothing\n{BASE}\ndef attack(*a): return 1 / 0\n", part=3))
    assert "<code>import nothing</code>" in page and "`" not in page.partition("<main>")[2]
    assert "Step through" not in page
