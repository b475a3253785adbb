"""Solutions with objects, memory and sets."""

import types
import typing

import pytest

from grader.authoring.deriving.inputs.strategy import drawn, from_hints
from tests.deriving.helpers import derived, share, unit_of
from tests.helpers import suite, text

pytestmark = pytest.mark.slow

MONEY = """
class Money:
    def __init__(self, cents: int): self.cents = cents
    def __eq__(self, other): return {otherwise} if type(other) is not Money else {test}
"""
POINT = """from dataclasses import dataclass

@dataclass
class Point:
    x: int
    y: int
"""


def template(tmp_path):
    return text(tmp_path / "out" / "student_template" / "task.py")


def test_special_methods_are_called_through_their_operators(tmp_path):
    test = "self.cents == other.cents"
    derived(tmp_path, MONEY.format(otherwise="False", test=test))
    assert share(tmp_path, MONEY.format(otherwise="NotImplemented", test=test)) == 1
    assert share(tmp_path, MONEY.format(otherwise="False", test="True")) < 1


def test_a_dataclasss_template_filled_in_scores_full_marks(tmp_path):
    body = "return (self.x + self.y) * self.SCALE"
    derived(tmp_path, f"{POINT}    SCALE = 3\n\n    def size(self):\n        {body}\n")
    assert share(tmp_path, template(tmp_path).replace("return None", body)) == 1


def test_a_dataclass_of_fields_alone_is_an_exercise(tmp_path):
    derived(tmp_path, POINT)
    assert share(tmp_path, template(tmp_path).replace("pass", "x: int\n    y: int")) == 1
    assert share(tmp_path, template(tmp_path).replace("pass", "y: int\n    x: int")) < 1


def test_objects_are_built_at_any_depth(tmp_path):
    source = POINT + (
        "def width(rows: dict[str, list[Point]]):\n"
        "    return sum(p.x for row in rows.values() for p in row)\n"
        "def shift(points: list[Point]):\n"
        "    for p in points: p.x += 1\n"
    )
    derived(tmp_path, source)
    assert share(tmp_path, source) == 1
    for old, new in (("sum(p.x", "sum(p.y"), ("p.x += 1", "p.y += 1"), ("p.x += 1", "pass")):
        assert share(tmp_path, source.replace(old, new)) < 1


def test_literals_inside_tuples_survive_the_promises(tmp_path):
    source = """from typing import Literal
Suit = Literal["clubs", "hearts"]
Rank = Literal["A", "K", "10"]
def single(rank: Rank, cards: tuple[tuple[Suit, Rank], ...]):
    assert len(set(cards)) == len(cards)
    return [own for _, own in cards].count(rank) == 1
"""
    derived(tmp_path, source)
    assert share(tmp_path, source.replace("== 1\n", ">= 1\n")) < 1


HINTS = [
    "Literal[-1, 7]",
    "list[Literal['ab', 'C']]",
    "tuple[float, str, bool, int, int]",
    "tuple[tuple[int, str], ...]",
    "list[list[int]] | None",
    "dict[str, list[tuple[int, float]]]",
    "Optional[set[str]]",
]


def fits(hint, value):
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Literal:
        return value in inner
    if origin in (typing.Union, types.UnionType):
        return any(fits(option, value) for option in inner)
    if origin is dict:
        return type(value) is dict and all(fits(tuple[inner], pair) for pair in value.items())
    if origin is tuple and inner[-1] is not ...:
        return type(value) is tuple and len(value) == len(inner) and all(map(fits, inner, value))
    if origin:
        return type(value) is origin and all(fits(inner[0], item) for item in value)
    return type(value) is hint


@pytest.mark.parametrize("hint", HINTS)
def test_every_drawn_value_fits_its_hint(hint):
    unit = unit_of(f"def f(a: {hint}, b: int):\n    assert a\n    return 10")
    cases = drawn(from_hints(unit, {}), "f", 0, 80)
    own = eval(hint, dict(vars(typing)))
    assert len(set(map(repr, cases))) > 10
    assert [case for case in cases if not fits(tuple[own, int], tuple(case))] == []


def test_calls_in_sequence_tell_a_counter_from_a_constant(tmp_path):
    source = "count = 0\ndef ticket():\n    global count\n    count += 1\n    return count\n"
    derived(tmp_path, source)
    assert share(tmp_path, "def ticket(): return 1") == 0
    assert share(tmp_path, "import itertools\nticket = itertools.count(1).__next__") == 1


def test_functions_that_share_a_list_are_called_together(tmp_path):
    source = "kept = []\ndef add(n: int): kept.append(n)\ndef total(): return sum(kept)\n"
    derived(tmp_path, source)
    assert share(tmp_path, source.replace("sum(kept)", "sum(set(kept))")) < 1
    assert share(tmp_path, "t = [0]\ndef add(n): t[0] += n\ndef total(): return t[0]") == 1


@pytest.mark.parametrize(
    ("solution", "right", "wrong"),
    [
        ("return list(set(words))", "return sorted(set(words))", "return words"),
        ("return {1: [*{*words}]}", "return {1: sorted({*words})}", "return {1: words}"),
        ("for w in set(words): print(w)", "print(*sorted(set(words)), sep='\\n')", "print(words)"),
        (
            "return max(set(words), key=len, default='')",
            "return max(words, key=len, default='')",
            "return max(words, default='')",
        ),
    ],
)
def test_an_order_that_the_solution_does_not_fix_is_not_graded(tmp_path, solution, right, wrong):
    head = "def unique(words: list[str]):\n    "
    derived(tmp_path, head + solution)
    assert share(tmp_path, head + right) == 1
    assert share(tmp_path, head + wrong) < 1


def test_lists_in_a_list_have_one_length():
    cases = drawn(from_hints(unit_of("def f(a: list[list[int]]): pass"), {}), "f", 0, 60)
    assert {len(set(map(len, rows))) for (rows,) in cases} == {0, 1}


def test_results_that_differ_in_a_sign_are_two_checks(tmp_path):
    derived(tmp_path, "def mark(n: int):\n    return 'A+' if n > 9 else 'A' if n > 5 else 'B'")
    checks = suite(str(tmp_path / "out")).assignment.checks
    assert {check.title for check in checks} == {
        f"Input that should give {it!r}" for it in ("A", "A+", "B")
    }
