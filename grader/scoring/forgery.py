"""Find passes that a file has not earned. A course's test shares its process with that file.

The narrow runner's answers to a test's own calls cannot be forged. Where they differ from the
solution's, the test may just be tolerant. So it is run again, on a file that gives those answers
and does nothing else.
"""

import ast
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from grader.assignment.compare.answers import plain
from grader.assignment.course_tests import ADDED_CASES
from grader.core.arguments import Start
from grader.core.cases.batch import Batch
from grader.core.cases.case import Given
from grader.core.sources import Sources
from grader.core.uses import needed, nodes_in
from grader.core.values import Do, mapped, show
from grader.sandbox.runner.interface import Observation, Runner
from grader.sandbox.runner.stops import StopReason
from grader.scoring.verdicts import RecordedVerdict
from grader.scoring.watching import ReplayedCalls

# From a program and some tests, to those of them that pass on it.
Passing = Callable[[Sources, Collection[str]], set[str]]
_BY_ROTE = """
def {name}(*args, **named):
    result, error = {answers!r}[repr(args + tuple(named.values()))]
    if error:
        raise eval(error)
    return eval(result)
"""
# Any other may come from the narrow runner's own limits.
_ERRORS = (
    *("ValueError", "TypeError", "IndexError", "KeyError", "ZeroDivisionError"),
    *("NotImplementedError", "Exception"),
)
# What a test allows, and the narrow runner may not: processes, packages, an exit, deep recursion.
_OF_THE_RUNNER = frozenset(
    ("PermissionError", "ImportError", "ModuleNotFoundError", "SystemExit", "RecursionError")
)


def contradicted(
    passed: set[str], watched: ReplayedCalls, runner: Runner, passing: Passing
) -> set[str]:
    """Return those of the tests that pass on the solution's answers, and not on the file's."""
    program = watched.program
    if program.problem or program.broken or program.lost:
        return set()
    doubtful = {
        test
        for test in passed
        if (own := watched.of_test(test))
        and any(recorded.verdict.flaw for recorded in own)
        and all(map(_is_plain, own))
    }
    shown = {
        recorded.check: recorded for test in doubtful for recorded in watched.of_test(test)
    }.values()
    theirs = [(recorded, _their_answers(recorded, runner)) for recorded in shown]
    unclear = {recorded.check for recorded, answers in theirs if answers is None}
    doubtful = {
        test
        for test in doubtful
        if unclear.isdisjoint(recorded.check for recorded in watched.of_test(test))
    }
    if not doubtful:
        return set()
    failing = doubtful - passing(_by_rote(watched, theirs), doubtful)
    if not failing:
        return set()
    return failing & passing(
        _by_rote(watched, [(recorded, _our_answers(recorded)) for recorded in shown]), failing
    )


def crashing_alone(passed: Collection[str], watched: ReplayedCalls) -> set[str]:
    """Return those of the tests that have a call which raises, where the solution's returns."""
    program = watched.program
    if program.problem or program.broken or program.lost:
        return set()
    return {
        test
        for test in passed
        for shown in watched.of_test(test)
        if (call := shown.verdict.flaw and shown.verdict.flaw.call)
        and (stop := call.seen.stop)
        and stop.reason in (StopReason.RAISED, StopReason.ENDED)
        and not (call.case.answer.error or stop.ran_out_of_lines)
        and _OF_THE_RUNNER.isdisjoint(stop.errors)
    }


# By the arguments: the result and the exception, each as Python.
Answers = dict[str, tuple[str, str]]


def _cases(shown: RecordedVerdict) -> Sequence[Given]:
    return shown.suite.batches[shown.check.id].cases


def _is_plain(shown: RecordedVerdict) -> bool:
    """Say whether arguments go in, and only a result comes out."""
    return not shown.check.part.prints and all(
        case.start == Start.CALL
        and not (case.then or case.files or case.runs or case.now or case.argv or case.answer.after)
        for case in _cases(shown)
    )


def _our_answers(shown: RecordedVerdict) -> Answers:
    return {
        repr(tuple(case)): (show(plain(case.answer.results.get(0))), case.answer.error)
        for case in _cases(shown)
    }


def _their_answers(shown: RecordedVerdict, runner: Runner) -> Answers | None:
    """Return the student's answers, or None if one of them cannot be written down."""
    function, calls = shown.verdict.function, shown.verdict.calls
    if not function:
        return {}
    answers = {}
    for call in calls:
        if not (answer := _written(call.seen)):
            expected = plain(call.case.answer.results.get(0))
            probe = call.case.but(then=[Do("__eq__", mapped(expected, _another))], answer=None)
            with runner:
                (run,) = runner.run([(function, Batch([probe], {}))])
            if call.seen.stop or run.seen[0].value != [True] or probe.then[0].args[0] == expected:
                return None
            answer = "object()", ""  # it is equal to a wrong answer too
        answers[repr(tuple(call.case))] = answer
    return answers if len(calls) == len(_cases(shown)) else None


def _written(seen: Observation) -> tuple[str, str] | None:
    if seen.stop:
        return ("", seen.stop.error) if seen.stop.error in _ERRORS else None
    try:
        ast.literal_eval(text := show(seen.value))
    except (MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        return None
    return text, ""


def _another(value: Any) -> Any:
    if value is None or type(value) is bool:
        return not value
    if type(value) in (int, float):
        return 2 * abs(value) + 12345
    return value + "?" if type(value) is str else value or [None]


def _by_rote(
    watched: ReplayedCalls, answers: Sequence[tuple[RecordedVerdict, Answers | None]]
) -> Sources:
    """Return a program that gives these answers, and has each other name that tests may import."""
    assignment = watched.suite.assignment
    tables: dict[str, Answers] = {name: {} for name in assignment.setup.homes}
    for shown, own in answers:
        tables.setdefault(shown.check.part.function, {}).update(own or {})
    texts = dict.fromkeys(assignment.file_names, "")
    for name, table in tables.items():
        texts[assignment.setup.home_of(name)] += _BY_ROTE.format(name=name, answers=table)
    return Sources.of(texts)


def known_by_heart(passed: set[str], watched: ReplayedCalls) -> Iterator[str]:
    """Yield the units that pass their tests, fail on other input, and hold the tests' values."""
    constants = {
        repr(node.value)
        for node in nodes_in(
            needed(watched.program.source.body, watched.suite.assignment.functions)
        )
        if isinstance(node, ast.Constant)
    }
    for unit in watched.plan.units:
        held = constants.intersection(unit.telling)
        is_wrong = unit.has_added_cases and watched.of_group(unit, ADDED_CASES).verdict.flaw
        if (
            is_wrong
            and passed.issuperset(unit.groups)
            and len(held) >= max(2, len(unit.telling) / 3)
        ):
            yield watched.of_group(unit, ADDED_CASES).check.part.function
