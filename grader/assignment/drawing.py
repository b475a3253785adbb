"""The only place where Hypothesis runs: to draw large cases, and to shrink a failing one."""

import contextlib
import tempfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from unittest import mock

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity, configuration, strategies
from hypothesis.internal.conjecture import engine, providers
from hypothesis.internal.conjecture.data import ConjectureData
from hypothesis.internal.constants_ast import Constants

from grader.assignment import frozen
from grader.assignment.assignment import Assignment
from grader.assignment.part import Check, Drawing
from grader.core.cases.case import Case, Given
from grader.core.errors import InputError
from grader.core.values import pack
from grader.sandbox.runner.packages import installed

CASES_PER_RULE = 20
SEARCH_CASES = 200
SEARCH_CALLS = 600


def draw_all(assignment: Assignment, seed: int, answered: Mapping[str, Sequence[Given]]) -> str:
    """Draw each rule's large cases, and return the text of a cases.json."""
    with assignment.blame_author():
        cases = {
            check.id: _draw(assignment, check, seed) for check in assignment.checks if check.drawn
        }
        found = installed(assignment.setup.packages).versions
        return frozen.dumps(seed, cases, answered, assignment.classes, found)


def _draw(assignment: Assignment, check: Check, seed: int) -> list[Case]:
    distinct: dict[str, Case] = {}

    def keep(case: Case) -> None:
        if type(case) is Given:
            raise InputError(f"{check.id}: drawn= gives plain arguments; yield a Given from cases=")
        distinct[pack(case, assignment.classes)] = case

    explore(check.id, check.drawn, seed, 2 * CASES_PER_RULE, keep)
    # Hypothesis starts with its simplest cases, which the enumerated layer already has.
    texts = sorted(list(distinct)[-CASES_PER_RULE:], key=len)
    return [distinct[text] for text in texts]


class _Fails(Exception):
    pass


class _Enough(BaseException):
    pass


def find_failing(check: Check, fails: Callable[[Case], bool]) -> Case | None:
    """Search the rule's strategy for a failing case and shrink it, in a bounded number of calls."""
    failing: list[Case] = []
    calls = iter(range(SEARCH_CALLS))

    def attempt(case: Case) -> None:
        if next(calls, None) is None:
            raise _Enough
        if fails(case):
            failing.append(case)
            raise _Fails

    with contextlib.suppress(_Fails, _Enough, hypothesis.errors.Flaky):
        explore(check.id, check.drawn, 0, SEARCH_CASES, attempt)
    return min(reversed(failing), key=lambda case: len(repr(case)), default=None)


def explore(
    name: str, drawn: Drawing | None, seed: int, count: int, visit: Callable[[Any], None]
) -> None:
    """Visit up to `count` drawn cases, which follow from the name and the seed."""
    assert drawn

    @hypothesis.seed(zlib.crc32(f"{seed} {name}".encode()))
    @hypothesis.settings(
        max_examples=count,
        derandomize=False,
        database=None,
        deadline=None,
        phases=(Phase.generate, Phase.shrink),
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
        print_blob=False,
        verbosity=Verbosity.quiet,
        backend="hypothesis",
    )
    @hypothesis.given(strategies.data())
    def test(data: strategies.DataObject) -> None:
        visit(drawn(data.draw, strategies))

    with _isolated():
        test()


@contextlib.contextmanager
def without_near_copies() -> Iterator[None]:
    """Have each case drawn afresh.

    Hypothesis follows each with up to five copies in which one choice repeats another, so that a
    case of many small choices comes out much the same six times. It has no setting for that.
    Only copying and shrinking need its costly notes on which strategy made which choice.
    """
    with (
        mock.patch.object(engine.ConjectureRunner, "generate_mutations_from", lambda *_: None),
        mock.patch.object(ConjectureData, "draw", _draw_without_notes),
    ):
        yield


def _draw_without_notes(
    data: ConjectureData, strategy: strategies.SearchStrategy[Any], observe_as: str | None = None
) -> Any:
    return strategy.do_draw(data)


@contextlib.contextmanager
def _isolated() -> Iterator[None]:
    """Keep Hypothesis from writing to the user's folder and from mining their modules.

    It takes literals from every imported file as inputs, so a seed alone would give other
    cases in another folder. It has no setting for that.
    """
    with (
        tempfile.TemporaryDirectory() as home,
        mock.patch.object(providers, "_get_local_constants", Constants),
    ):
        configuration.set_hypothesis_home_dir(home)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(None)
