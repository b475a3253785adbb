"""A grown value keeps the structure of those seen."""

import datetime
import re

import pytest

from grader.assignment.drawing import explore
from grader.authoring.deriving.inputs.atoms import Drawer
from grader.authoring.deriving.inputs.constants import Constants
from grader.authoring.deriving.inputs.containers import model_of
from tests.deriving.helpers import unit_of

UNIT = unit_of("def f(x: int): return x in ('add', 'quit')")


def is_a_date(text):
    day, month, _ = map(int, re.fullmatch(r"(\d\d)\.(\d\d)\.(\d{4})", text).groups())
    return 1 <= day <= 31 and 1 <= month <= 12


KEPT = {
    "date": (["24.12.2020", "01.03.1999", "15.07.2005"], is_a_date),
    "real date": ([datetime.date(2020, 1, 1)], lambda it: type(it) is datetime.date),
    "square": (
        [[[1, 2], [3, 4]], [[1, 2, 3], [4, 5, 6], [7, 8, 9]]],
        lambda rows: {len(row) for row in rows} == {len(rows)},
    ),
    "sorted": ([[1, 5, 9], (2, 4, 7, 30)], lambda it: list(it) == sorted(it) and min(it) > 0),
    "range": ([(1, 5), (3, 20), (7, 9)], lambda it: it[0] < it[1]),
    "records": (
        [[("ann", 3), ("bo", 9), ("cy", 14)]],
        lambda rows: len(dict(rows)) == len(rows) == len({age for _, age in rows}),
    ),
    "fields": (
        [{"in": [1, 5], "out": [2]}, {"in": [7], "out": [4, 9]}],
        lambda it: list(it) == ["in", "out"],
    ),
    "letter": (["a", "x"], lambda it: len(it) == 1 and it.isalpha()),
}


def grown(seen, has_tests=False):
    constants = Constants(UNIT)
    constants.has_tests = has_tests
    model, found = model_of(seen, constants), []

    def drawn(draw, _):
        drawer = Drawer(draw)
        return model.like(drawer.pick(seen), drawer)

    explore("grown", drawn, 0, 100, found.append)
    return found


@pytest.mark.parametrize(("seen", "holds"), KEPT.values(), ids=KEPT)
def test_the_structure_stays_and_the_values_change(seen, holds):
    found = grown(seen)
    assert [it for it in found if not holds(it)] == []
    assert len(set(map(repr, found))) > 10


def test_a_choice_stays_a_choice():
    assert set(grown(["add", "quit"])) == {"add", "quit"}


def test_lists_grow_long_with_runs_of_repeats():
    assert any(
        len(it) > 10 and any(a == b == c for a, b, c in zip(it, it[1:], it[2:], strict=False))
        for it in grown([[3, 1, 2]])
    )


KEPT_BESIDE_TESTS = {
    "a flag": ([0, 1, 1, 0], r"[01]"),
    "a sum": (["3 + 855", "12 - 4", "7 + 7 + 1"], r"\d+( [+-] \d+)+"),
    "a vocabulary": (
        ["Owls;Cats;win", "Cats;Dogs;loss", "Dogs;Owls;win", "Cats;Owls;win", "Owls;Dogs;draw"],
        r"((Owls|Cats|Dogs);){2}(win|loss|draw)",
    ),
    "the least of many": ([2, 3, 4, 7, 9, 10], r"[2-9]|\d\d"),
}


@pytest.mark.parametrize(("seen", "pattern"), KEPT_BESIDE_TESTS.values(), ids=KEPT_BESIDE_TESTS)
def test_beside_tests_new_values_keep_to_the_tests_words_and_forms(seen, pattern):
    assert [new for new in grown(seen, True) if not re.fullmatch(pattern, str(new))] == []
