"""Write the points report as terminal text."""

import re
from collections.abc import Iterator
from typing import Any

import click

from grader.core.printable import in_figures
from grader.core.record import (
    Failure,
    Place,
    Problem,
    Record,
    Text,
    checks_of,
    line_number,
    part_name,
)
from grader.feedback.reports.findings import (
    EXAMPLES_ONLY,
    Finding,
    findings,
    fix_first,
    in_a_line,
    is_in_call,
    listed_checks,
    shortened,
)
from grader.feedback.reports.layout import (
    WIDTH,
    encodable,
    padded,
    panels,
    side_by_side,
    width,
    wrapped,
)

_LABEL = 12
_MEND_FIRST = "Mend those above first, and check again. With --html, each is shown in full."
_MARKED = re.compile(r"\[[^\s\[\]]+\]")


def render(record: Record, encoding: str = "utf-8") -> str:
    """Return the report with colour codes, which `click.echo` or `click.unstyle` can take out."""
    return "\n".join([*points_lines(record, encoding), *account_lines(record, encoding)])


def points_lines(record: Record, encoding: str) -> list[str]:
    """Return the first half of the report, which needs no explanation."""
    record = encodable(record, record["symbols"], encoding)
    lines = [*_bold(wrapped(f"{record['title']}: {record['file']['name']}")), "", *_points(record)]
    notice = [EXAMPLES_ONLY] if record["options"]["examples_only"] else []
    for warning in notice + record["warnings"]:
        lines += ["", *_styled(wrapped(warning, "Warning: "), fg="yellow")]
    return lines


def account_lines(record: Record, encoding: str) -> list[str]:
    """Return the second half of the report, which says why points were lost."""
    record = encodable(record, record["symbols"], encoding)
    lines = []
    if record["problem"]:
        lines += ["", *not_loaded(record), *problem_lines(record["problem"])]
    found = findings(record)
    if any(
        arg["before"]["grid"] for finding in found for arg in finding.shown.failure["arguments"]
    ):
        key = ", ".join(f"{symbol['symbol']} {symbol['name']}" for symbol in record["symbols"])
        lines += ["", *wrapped(f"{key}; [ ] marks a cell that differs.", "Key: ")]
    if not_started := [finding for finding in found if finding.not_started]:
        lines += ["", *(line for finding in not_started for line in wrapped(finding.heading))]
    shown = shortened(found)
    for finding in shown.full:
        lines += ["", *_finding(finding)]
    if shown.brief:
        lines += ["", _rule(shown.heading), "", *wrapped(_MEND_FIRST, "  "), ""]
    for finding in shown.brief:
        first, *rest = wrapped(in_a_line(finding), " " * 6)
        lines += [first[4:], *rest]
    for finding in shown.last:
        lines += ["", *_finding(finding)]
    return lines


def failure_text(failure: Failure) -> str:
    """Return one failure by itself, without colour."""
    return click.unstyle("\n".join([*_failure(failure), *_to_try(failure)]))


def not_loaded(record: Record) -> list[str]:
    if record["status"] != "did_not_load":
        return []
    outcome = "only your tests earn points" if record["score"] else "it scores 0"
    return _styled([f"Your file did not load, so {outcome}."], fg="red", bold=True)


def problem_lines(problem: Problem) -> list[str]:
    lines = wrapped(problem["message"])
    if problem["code"] is not None:
        before = problem["code"][: (problem["column"] or 1) - 1]
        lines += ["", f"  Line {line_number(problem)}:", *wrapped(problem["code"], "    ")]
        lines.append(f"    {' ' * min(width(before), WIDTH - 5)}^")
    for advice in problem["advice"]:
        lines += ["", *wrapped(advice)]
    return lines


def _points(record: Record) -> Iterator[str]:
    def row(name: str, title: str, score: float | None, most: float) -> str:
        points = f"{'-' if score is None else in_figures(score):>3} / {in_figures(most)}"
        colour = "green" if score is not None and score >= most else "red"
        colour = "yellow" if 0 < (score or 0) < most else colour
        return f"  {name:<9} {padded(title[:48], 40)} " + click.style(points, fg=colour)

    for part in record["parts"]:
        yield row(part_name(part["number"]), part["title"], part["score"], part["max_score"])
    checks = listed_checks(checks_of(record))
    passed = sum(check["outcome"] == "passed" for check in checks)
    cases = sum(check["cases"] for check in checks)
    has_tests = any(check["kind"] == "test" for check in checks)
    tally = {
        "graded": f"{passed} of {len(checks)} checks" + ("" if has_tests else f", {cases:,} cases"),
        "did_not_load": "did not load",
        "needs_newer_python": "not graded",
        "unknown_encoding": "not graded",
        "grader_error": "not graded",
    }
    yield from _bold([row("Total", tally[record["status"]], record["score"], record["max_score"])])


def _rule(heading: str) -> str:
    return click.style(f"--- {heading} ".ljust(WIDTH, "-")[:WIDTH], fg="red", bold=True)


def _finding(finding: Finding) -> Iterator[str]:
    part, _, failure = finding.shown
    yield _rule(finding.heading)
    yield from ("", *_bold(wrapped(finding.test, "  "))) if finding.test else ()
    yield from _failure(failure)
    if finding.listed:
        yield from ("", "  This one cause costs:" if finding.points else "  It shows in:")
    for lost in finding.listed:
        elsewhere = f"{part_name(lost.part['number'])}: " if lost.part is not part else ""
        lead = f"  -{in_figures(lost.points):<3} " if lost.points else " " * 7
        yield from wrapped(elsewhere + lost.sentence, lead)
        yield from wrapped(message, " " * 7) if (message := finding.own_message(lost)) else ()
    for sentence in filter(None, (finding.unlisted, finding.also)):
        yield from wrapped(sentence, "  ")
    yield from _to_try(failure)


def _failure(failure: Failure) -> Iterator[str]:
    def field(label: str, text: str | None) -> list[str]:
        return wrapped(text, f"  {label + ':' if label else '':<{_LABEL}}") if text else []

    yield ""
    for index, line in enumerate(failure["message"].split("\n")):
        yield from _bold(field("" if index else "Problem", line))
    reason, hint = failure.get("reason"), failure["hint"]
    notes = [*field("Why", reason and reason["text"]), *field("Hint", hint and hint["text"])]
    yield from _styled([*notes, *field("First", fix_first(failure))], fg="cyan")
    for place in failure.get("where", [])[:1]:
        yield from field("Look at", f"line {line_number(place)}")
    for index, earlier in enumerate(failure["earlier_calls"]):
        yield from field("" if index else "After", earlier)
    yield from field("Call", failure["call"])
    yield from field("Expected", failure["expected"])
    yield from field("Returned", failure["returned"])
    places = failure.get("where", [])
    for frame in failure["traceback"] if failure["traceback"][1:] or not places else ():
        yield from field(
            "Raised in" if frame is failure["traceback"][0] else "",
            f"line {line_number(frame)}, in {frame['function']}:",
        )
        yield from wrapped(frame["code"], " " * (_LABEL + 4))
    for index, line in enumerate(failure["printed"].splitlines()):
        yield from field("" if index else "Printed", line)

    for group in _panel_groups(failure):
        for line in side_by_side(group, "  "):
            yield _MARKED.sub(_highlight, line) if line.lstrip()[:1].isdigit() else line

    yield from side_by_side(map(_text_block, failure.get("texts", ())), "  ")
    for index, place in enumerate(places):
        yield from ("", *_bold(wrapped(place["text"], "  ")), *_excerpt(place, not index))


def _to_try(failure: Failure) -> Iterator[str]:
    if failure["reproduce"]:
        yield from (
            "",
            "  To try it, put these lines right after your functions and run your code:",
            "",
        )
        # Neither indented nor wrapped, so that they can be pasted as they are.
        yield from _styled(failure["reproduce"].split("\n"), dim=True)


def _text_block(text: Text) -> list[str]:
    lines = [f"{text['title']}:"]
    for line in text["lines"]:
        typed = "" if line["typed"] is None else f"{line['typed']}   (typed)"
        lines += wrapped(line["text"] + typed, "> | " if line["differs"] else "  | ", WIDTH - 2)
    return lines


def _excerpt(place: Place, with_neighbours: bool) -> Iterator[str]:
    own = str(place["line"])
    lines = {at: code for at, code in place["around"].items() if with_neighbours or at == own}
    margin = min((len(code) - len(code.lstrip()) for code in lines.values() if code), default=0)
    for number, code in lines.items():
        pieces = wrapped(code[margin:], f"  {'>' if number == own else ' '} {number:>3} | ")
        yield from _styled(pieces, fg="yellow") if number == own else pieces


def _panel_groups(failure: Failure) -> Iterator[list[list[str]]]:
    """Yield what went in; then expected beside actual, for each argument that ended up wrong."""
    columns = WIDTH - 2
    yield [
        block
        for argument in failure["arguments"]
        if not is_in_call(failure, argument)
        for block in panels(f"{argument['name']} before", argument["before"], columns)
    ]
    for argument in failure["arguments"]:
        if argument["expected"] and argument["actual"]:
            yield [
                *panels(f"{argument['name']} should be", argument["expected"], columns),
                *panels("but your code left it as", argument["actual"], columns),
            ]


def _highlight(match: re.Match[str]) -> str:
    return click.style(match[0], fg="red", bold=True)


def _styled(lines: list[str], **style: Any) -> list[str]:
    return [click.style(line, **style) for line in lines]


def _bold(lines: list[str]) -> list[str]:
    return _styled(lines, bold=True)
