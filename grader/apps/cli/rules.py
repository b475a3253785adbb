"""List an assignment's checks and their points on the terminal."""

from collections.abc import Iterator

import click

from grader.assignment.suite import Suite
from grader.core.cases.notation import statements
from grader.core.printable import counted, in_figures
from grader.core.record import part_name, total
from grader.feedback.reports.layout import wrapped


def rule_lines(suite: Suite) -> Iterator[str]:
    assignment = suite.assignment
    points = total(check.points for check in assignment.checks)
    yield click.style(f"{assignment.title}: {counted(points, 'point')}", bold=True)
    if not (tests := assignment.tests):
        yield from wrapped(
            "A check earns its points only if all of its cases pass, one after another in the same"
            " program. A function that always gives the same answer, or always raises, and"
            " changes nothing earns nothing."
        )
    elif tests.has_more and not tests.whole:
        yield "These are the public tests. More count towards your grade."
    for part in (part for part in assignment.all_parts if part.checks):
        heading = f"{part_name(part.number)}: {part.title} ({counted(part.points, 'point')})"
        yield from ("", click.style(heading, bold=True))
        if not tests and part in assignment.parts:
            yield from wrapped(part.signature + "".join(f", or {name}" for name in part.names[1:]))
        for check in part.checks:
            text = check.title + ("" if check.visibility == "visible" else " (hidden)")
            if not (check.points or tests):
                continue
            if check.cases:
                cases = suite.batches[check.id].cases
                if check.kind == "example" and not check.group:
                    calls = statements(part.function, cases[0], part.parameters)
                    text = f"Example: {'; '.join(calls)}"
                else:
                    text += f" ({len(cases)} cases)"
            yield from wrapped(text, f"  {in_figures(check.points):>2}  ")
    if assignment.settings.not_graded:
        yield from ("", click.style("Not graded", bold=True))
    for text in assignment.settings.not_graded:
        yield from wrapped(text, "  * ")
