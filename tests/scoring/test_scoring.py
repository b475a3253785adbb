"""The promises about points, and that a score does not depend on its surroundings."""

import json
import shutil

import pytest

from grader.core.errors import GraderFault
from grader.core.record import checks_of
from grader.core.values import same
from grader.feedback.reports.findings import findings
from grader.scoring.session import has_passed
from tests.corpus import BASE, MISTAKES
from tests.helpers import (
    FULL,
    REFERENCE,
    TEMPLATE,
    TWO_SLIPS,
    failures,
    graded,
    run,
    scores,
    suite,
    text,
)

FUNCTIONS = [part.function for part in suite("battleship").assignment.parts]


def test_the_reference_earns_everything_on_at_least_5000_cases(runner):
    record = graded(text(REFERENCE), runner=runner)
    assert (record["status"], record["score"], record["warnings"]) == ("graded", 100, [])
    assert sum(check["cases"] for check in checks_of(record)) >= 5000


def test_the_template_earns_nothing_and_each_part_is_reported_once():
    record = graded(text(TEMPLATE))
    assert (record["status"], record["score"]) == ("graded", 0)
    assert len(findings(record)) == 6


def test_examples_carry_30_percent_of_each_part():
    for part, points in zip(suite("battleship").assignment.parts, FULL, strict=True):
        examples = [check.points for check in part.checks if check.kind == "example"]
        assert (len(examples), sum(examples), part.points) == (3, 0.3 * points, points)


def test_two_slips_passes_the_examples_and_loses_in_parts_one_and_three(runner):
    record = graded(text(TWO_SLIPS), runner=runner)
    assert scores(record) == [6, 20, 16, 10, 20, 20]
    assert sum(it["score"] for it in checks_of(record) if it["kind"] == "example") == 30


@pytest.mark.parametrize("answer", ["True", "False", "None", "0", "100", "200"])
@pytest.mark.slow
def test_a_constant_function_earns_nothing(answer):
    record = graded("".join(f"def {name}(*args): return {answer}\n" for name in FUNCTIONS))
    assert record["score"] == 0
    if answer in ("True", "False", "0"):
        assert any(f"always returns {answer}" in it["message"] for it in failures(record))


@pytest.mark.parametrize("otherwise", ["True", "False", "0"])
@pytest.mark.slow
def test_the_examples_hard_coded_earn_only_their_own_points(otherwise):
    known = [
        (check.part.function, repr(suite("battleship").batches[check.id].cases[0]))
        for check in suite("battleship").assignment.checks
        if check.kind == "example"
    ]
    source = f"""{BASE}
def only_examples(f):
    return lambda *args: f(*args) if (f.__name__, repr(args)) in {known!r} else {otherwise}
"""
    source += "".join(f"{name} = only_examples({name})\n" for name in FUNCTIONS)
    assert 30 <= graded(source)["score"] <= 40


def test_no_case_asks_what_is_never_graded():
    cases = suite("battleship")
    ship, bomb, empty = map(cases.assignment.constants.get, ("SHIP", "BOMB", "EMPTY"))
    for name, batch in cases.batches.items():
        for board, *rest in batch.cases:
            assert 1 <= board.num_rows <= 30 and 1 <= board.num_cols <= 30
            assert board.move_ability or not name.startswith("move_ship")
            assert board.air_strike_ability or not name.startswith("air_strike")
            if name.startswith("place_ship"):
                row, col = rest
                if 1 <= row <= board.num_rows and 1 <= col <= board.num_cols:
                    ships = sum(line.count(ship) + line.count(bomb) for line in board.cells)
                    target = board.cells[row - 1][col - 1]
                    assert target == ship or (target == empty and ships < 3)


@pytest.mark.parametrize(
    ("definitions", "points"),
    [
        ("is_valid_position = is_valid_location\ndel is_valid_location", 10),
        ("is_valid_position = is_valid_location\ndef is_valid_location(b, r, c): return None", 10),
        ("def is_valid_position(b, r, c): pass", 10),
        ("is_valid_position = is_valid_location\ndef is_valid_location(b, r, c): return True", 0),
    ],
)
def test_either_name_earns_part_one_unless_it_is_a_stub(definitions, points):
    assert graded(f"{BASE}\n{definitions}\n", part=1)["score"] == points


@pytest.mark.parametrize("mistake", MISTAKES[::25], ids=lambda mistake: mistake.id)
@pytest.mark.slow
def test_a_part_scores_the_same_alone(mistake):
    whole = graded(mistake.source)["parts"][mistake.part - 1]
    assert graded(mistake.source, part=mistake.part)["parts"] == [whole]


@pytest.mark.slow
def test_folder_hash_seed_and_pytest_settings_change_nothing(tmp_path):
    shutil.copy(TWO_SLIPS, tmp_path)
    (tmp_path / "battleship.py").write_text("raise SystemExit('the wrong support module')")
    (tmp_path / "conftest.py").write_text("raise SystemExit('conftest was loaded')")
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = -x --bogus\n")
    before = sorted(tmp_path.iterdir())
    hostile = {
        "PYTEST_ADDOPTS": "-x",
        "PYTEST_PLUGINS": "missing",
        "CI": "1",
        "PYTHONHASHSEED": "7",
    }
    here = run("two_slips.py", "--json", "--seed", 3, cwd=tmp_path, **hostile)
    there = run(TWO_SLIPS, "--json", "--seed", 3, CI="", PYTHONHASHSEED="8")
    assert here.stdout == there.stdout
    assert json.loads(here.stdout)["score"] == 92
    assert json.loads(here.stdout)["case_set"]["id"] != suite("battleship").id[:16]
    assert sorted(tmp_path.iterdir()) == before


def test_a_failure_on_large_boards_alone_is_shrunk_without_changing_the_score():
    source = f"""{BASE}
right = attack
def attack(board, row, col):
    return right(board, row, col) and not (12 < board.num_rows < 30 and 12 < board.num_cols < 30)
"""
    frozen, shrunk = (graded(source, part=3, search=search) for search in (False, True))
    assert frozen["score"] == shrunk["score"] == 18
    grid = failures(shrunk)[0]["arguments"][0]["before"]["grid"]
    assert (len(grid), len(grid[0])) == (13, 13)


@pytest.mark.parametrize(
    "test",
    [None, {"outcome": "passed"}, {"outcome": "passed", "setup": {"outcome": "passed"}}],
)
def test_points_need_proof_of_a_pass(test):
    with pytest.raises(GraderFault):
        has_passed("check", test)


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        (True, 1),
        (0, False),
        (1, 1.0),
        ([[1]], [(1,)]),
        ({"a": [0]}, {"a": [False]}),
        ([], [0]),
        ({1}, {1.0}),
        ({1: 0}, {True: 0}),
    ],
)
def test_values_of_other_types_are_not_the_same(expected, actual):
    assert same(expected, expected) and not same(expected, actual)


KEYS = """
def key(row, col):
    return str(row) + str(col)
def memory(board):
    return vars(board).setdefault("memory", {})
def keys(board, *symbols):
    rows = enumerate(board.cells, 1)
    return {key(r, c) for r, row in rows for c, cell in enumerate(row, 1) if cell in symbols}
"""
COLLISIONS = {
    "valid cells": (1, "return 0 < min(a[1:]) and key(*a[1:]) in keys(a[0], EMPTY, *OTHERS)"),
    "cached answers": (1, "return memory(a[0]).setdefault(key(*a[1:]), right(*a))"),
    "taken cells": (2, "return key(*a[1:]) not in keys(a[0], SHIP) and right(*a)"),
    "placed": (2, "return memory(a[0]).setdefault(key(*a[1:]), a[1:]) == a[1:] and right(*a)"),
    "bombs": (3, "return key(*a[1:]) not in keys(a[0], BOMB) and right(*a)"),
    "afloat": (4, "return 100 if not keys(a[0], SHIP) - keys(a[0], BOMB) else right(*a)"),
    "blocked": (5, "return key(*a[2]) not in keys(a[0], SHIP, BOMB) and right(*a)"),
    "struck": (6, "twins = keys(a[1], BOMB) & keys(a[1], SHIP); return not twins and right(*a)"),
}


@pytest.mark.parametrize(("part", "body"), COLLISIONS.values(), ids=COLLISIONS)
@pytest.mark.slow
def test_positions_that_run_together_are_caught(part, body):
    name = FUNCTIONS[part - 1]
    source = f"{BASE}{KEYS}OTHERS = SHIP, BOMB, FOG, EXPLORED\nright = {name}\n"
    source += f"def {name}(*a):\n    {body}\n"
    assert 0 < graded(source, part=part)["score"] < FULL[part - 1]
    apart = source.replace("str(row) + str(col)", "row, col")
    assert graded(apart, part=part)["score"] == FULL[part - 1]


def test_a_row_list_that_is_shared_between_calls_is_caught():
    source = f"""{BASE}
right = place_ship
def place_ship(board, row, col, scratch=[]):
    if not right(board, row, col):
        return False
    scratch[:] = board.cells[row - 1]
    board.cells[row - 1] = scratch
    return True
"""
    record = graded(source, part=2)
    assert record["score"] < 20
    assert len(failures(record)[0]["earlier_calls"]) == 1
