"""The line at fault: from the run, from a repair, and on the page."""

import json

import click
import pytest

from grader.feedback.reports.findings import findings
from grader.feedback.reports.html import report_page
from grader.feedback.reports.text import render
from tests.corpus import BASE
from tests.helpers import RUNNERS, TWO_SLIPS, failures, graded, run, scores, text

STATUS = """
def afloat(board):
    count = 0
    for row in board.cells:
        for cell in row:
            if cell == SHIP:
                count += 1
    if count > 0:
        return True
    return False

def game_status(player_board, ai_board):
    if not afloat(player_board):
        return PLAYER_LOST
    if not afloat(ai_board):
        return COMPUTER_LOST
    return 0
"""
START = STATUS[1 : STATUS.index("SHIP:") + 5]
# Each changes STATUS, and marks with # the line that the report must name first.
SLIPS = {
    "comparison": ("count > 0:", "count > 1:  #"),
    "constant": ("cell == SHIP:", "cell == BOMB:  #"),
    "name": ("afloat(ai_board):", "afloat(player_board):  #"),
    "compared": ("count += 1", "count == 1  #"),
    "printed": ("return COMPUTER_LOST", "print(COMPUTER_LOST)  #"),
    "last return": ("COMPUTER_LOST\n    return 0", "COMPUTER_LOST  #"),
    "inside the loop": (
        "    if count > 0:\n        return True\n    return False",
        "        return count > 0  #",
    ),
    "else in the loop": (
        "count += 1\n    if count > 0:\n        return True\n    return False",
        "return True\n        else:\n            return False  #",
    ),
    "wrapped": ("return 0", "return '0'  #"),
    "operator": ("count += 1", "count %= 1  #"),
    "parameters": ("(player_board, ai_board):", "(ai_board, player_board):  #"),
    "default": (START, START.replace("):", ", sign=BOMB):  #").replace("SHIP", "sign")),
    "top level": (START, f"sign = BOMB  #\n{START.replace('SHIP', 'sign')}"),
    "guard": (
        "if count > 0:\n        return",
        "match count:\n        case _ if count and board is None:  #\n            return",
    ),
}


def status(body, **options):
    source = BASE.partition("def ")[0] + body
    record = graded(source, part=4, **options)
    marked = [at for at, line in enumerate(source.split("\n"), 1) if line.endswith("#")]
    return record, marked


@pytest.mark.parametrize(("old", "new"), SLIPS.values(), ids=SLIPS)
def test_a_slip_is_one_cause_with_a_repair_on_its_line(old, new):
    record, marked = status(STATUS.replace(old, new))
    (finding,) = findings(record)
    first = finding.shown.failure["where"][0]
    assert ([first["line"]], first["why"]) == (marked, "repair")


def test_both_of_two_slips_are_named_first_and_no_edit_is_shown(runner):
    record = graded(text(TWO_SLIPS), runner=runner)
    assert [it.shown.failure["where"][0]["line"] for it in findings(record)] == [11, 35]
    shown = json.dumps(record) + render(record) + report_page(record)
    assert "0 < row" not in shown and "in (EXPLORED" not in shown


@pytest.mark.parametrize(
    ("body", "why", "says"),
    [
        ("n = 5\n    while n > 0:  #\n        m = n", "looping", "n stayed 5"),
        ("n = 5\n    return a.cells[n][9] + n.real.x  #", "raised", "n is 5"),
        ("if a.num_rows > 1:  #\n        return [7]\n    return [8]", "decided", "a.num_rows is"),
        ("n = a.num_rows\n    return [n, n]  #", "returned", "where n is"),
    ],
)
@pytest.mark.slow
def test_without_a_repair_the_run_names_the_line(body, why, says, runner):
    record, marked = status(f"def game_status(a, b):\n    {body}\n", runner=runner)
    failure = failures(record)[-1]
    place = next(it for it in failure["where"] if it["why"] != "repair")
    assert ([place["line"]], place["why"]) == (marked, why)
    assert says in place["text"] and 0 < len(failure["steps"]) <= 80


def test_an_endless_loop_has_the_same_steps_under_both_runners():
    body = "def game_status(a, b):\n    n = 0\n    while True:\n        n += 1\n"
    records = [status(body, runner=it, examples_only=True)[0] for it in RUNNERS.values()]
    confined, in_process = (failures(it)[0]["steps"] for it in records)
    assert confined and confined == in_process


def test_the_line_that_wrote_a_wrong_cell_is_found_among_many_steps():
    body = STATUS.replace(
        "    count = 0", "    board.cells[0][0] = board.cells[0][0] * 2  #\n    count = 0"
    )
    record, marked = status(body.replace("board.cells:", "board.cells * 9:"))
    texts = [it["text"] for it in failures(record)[0]["where"] if [it["line"]] == marked]
    assert "wrote player_board.cells[0][0]" in texts[0]


def test_edits_that_loop_or_eat_memory_lose_only_themselves():
    loop = "    n = 3\n    while n > 0:\n        n -= 1\n        n = n * n - n * n + n\n"
    body = STATUS.replace("    count = 0", f"{loop}    count = 0")
    record, marked = status(body.replace("cell == SHIP:", "cell == BOMB:  #"))
    assert [failures(record)[0]["where"][0]["line"]] == marked


def test_an_edit_that_spoils_another_part_is_no_repair():
    line = "return is_valid_location(b, r - 1, c) and right(b, r, c)"
    record = graded(f"{BASE}\nright = attack\ndef attack(b, r, c):\n    {line}\n")
    assert scores(record)[0] == 10
    repaired = {it["code"] for f in failures(record) for it in f["where"] if it["why"] == "repair"}
    assert repaired == {line}


@pytest.mark.slow
def test_pytest_names_the_line(tmp_path):
    said = run("--submission", TWO_SLIPS, module="pytest", cwd=tmp_path).stdout
    assert "small change on line 35" in click.unstyle(said)


@pytest.mark.parametrize("scripts", [True, False])
@pytest.mark.slow
def test_a_page_shows_the_file_and_steps_through_the_call(browser, tmp_path, scripts):
    (path := tmp_path / "report.html").write_text(report_page(graded(text(TWO_SLIPS))), "utf-8")
    page = browser.new_context(java_script_enabled=scripts).new_page()
    page.goto(path.as_uri())
    assert page.locator("[id^=line-]").count() == len(text(TWO_SLIPS).splitlines())
    assert "EXPLORED or EMPTY" in page.inner_text("#line-35.marked")
    run = page.locator(".run").last
    if not scripts:
        run.locator("summary").click()
        assert "It returned True" in run.inner_text()
        return
    assert run.locator(".boards td").inner_text() == "\u25ce"
    while "line 36" not in run.locator("ol").inner_text():
        run.get_by_role("button", name="Next").click(timeout=2000)
    assert run.locator(".boards td").inner_text() == "\u2612"
    run.get_by_role("button", name="Back").click()
    assert "EXPLORED or EMPTY" in run.locator(".current").inner_text()
    assert run.locator(".boards td").inner_text() == "\u25ce"


def test_two_slips_in_one_function_are_mended_by_a_pair_of_edits():
    slips = STATUS.replace("return PLAYER_LOST", "return COMPUTER_LOST  #")
    record, marked = status(slips.replace("return 0", "return '0'  #"))
    places = [place for failure in failures(record) for place in failure["where"]]
    paired = {place["line"] for place in places if "with one on line" in place["text"]}
    assert paired == set(marked)
