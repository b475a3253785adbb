"""Settle the typed lines of a case that chooses each one from what the program has printed."""

from collections.abc import Mapping

from grader.assignment.compare.text import screen
from grader.core.cases.batch import Batch
from grader.core.cases.case import Given
from grader.sandbox.runner.interface import Function, Runner

MAX_TYPED_LINES = 250


def converse(runner: Runner, function: Function, case: Given, classes: Mapping[str, type]) -> Given:
    """Rerun the case with one more line each time it asks, so that the rule stays in the judge."""
    if not callable(choose := case.typed):
        return case
    lines: list[str] = []
    while len(lines) < MAX_TYPED_LINES:
        (run,) = runner.run([(function, Batch([case.but(typed=lines)], classes))])
        turns = run.seen[0].dialogue
        waiting = [
            at for at, turn in enumerate(turns) if turn.prompt is not None and turn.typed is None
        ]
        try:
            line = choose(screen(turns[: waiting[0] + 1])) if waiting else None
        except Exception:  # the author's function can make nothing of this screen
            line = None
        if line is None:
            break
        lines.append(str(line))
    return case.but(typed=lines)
