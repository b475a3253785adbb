"""The only place where Hypothesis runs: to draw large cases, and to shrink a failing one."""

import contextlib
import tempfile
import zlib
from collections.abc import Callable, Iterator
from unittest import mock

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity, configuration, strategies
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants

from grader.authoring import frozen
from grader.authoring.assignment import Assignment
from grader.authoring.part import Check
from grader.child.values import encode
from grader.runner.packing import Case

CASES_PER_RULE = 20
SEARCH_CASES = 200
SEARCH_CALLS = 600


def draw_all(assignment: Assignment, seed: int) -> str:
    """The text of a cases.json."""
    with assignment.blame_author():
        cases = {
            check.id: _draw(assignment, check, seed) for check in assignment.checks if check.drawn
        }
        return frozen.dumps(seed, cases, assignment.classes)


def _draw(assignment: Assignment, check: Check, seed: int) -> list[Case]:
    distinct: dict[str, Case] = {}

    def keep(case: Case) -> None:
        distinct[encode(case, assignment.classes)] = case

    _explore(check, seed, 2 * CASES_PER_RULE, keep)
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
        _explore(check, 0, SEARCH_CASES, attempt)
    return min(reversed(failing), key=lambda case: len(repr(case)), default=None)


def _explore(check: Check, seed: int, count: int, visit: Callable[[Case], None]) -> None:
    assert check.drawn
    drawn = check.drawn

    @hypothesis.seed(zlib.crc32(f"{seed} {check.id}".encode()))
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
    def explore(data: strategies.DataObject) -> None:
        visit(drawn(data.draw, strategies))

    with _isolated():
        explore()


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
