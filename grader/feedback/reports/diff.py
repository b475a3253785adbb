"""Show the differences from the expected output as terminal text."""

from collections.abc import Iterator

import click

from grader.core.record import Comparison
from grader.feedback.reports.layout import wrapped
from grader.feedback.reports.text import problem_lines

MAX_LINES_SHOWN = 12


def diff_lines(comparison: Comparison) -> Iterator[str]:
    if comparison.matches:
        yield "The output matches the expected output."
    if comparison.differences:
        parts = dict.fromkeys(difference.part for difference in comparison.differences)
        yield from wrapped(f"The output differs in: {', '.join(parts)}.")
        yield "Lines marked - were expected; lines marked + were printed."
    for difference in comparison.differences:
        yield from ("", click.style(f"{difference.part}, line {difference.line}", bold=True))
        for lead, lines, colour in (("- ", difference[2], "green"), ("+ ", difference[3], "red")):
            for line in lines[:MAX_LINES_SHOWN]:
                yield from (click.style(piece, fg=colour) for piece in wrapped(line, lead))
            if len(lines) > MAX_LINES_SHOWN:
                yield f"  and {len(lines) - MAX_LINES_SHOWN} more lines"
    if comparison.problem:
        if comparison.differences:
            yield ""
        yield from problem_lines(comparison.problem)
