"""Keep a report of many findings short enough to read: a few in full, the rest in a line each."""

from collections.abc import Sequence
from typing import NamedTuple

from grader.core.printable import counted, in_figures, printable
from grader.core.record import line_number, part_name
from grader.feedback.reports.findings import Finding

MOST_IN_FULL = 5


class Shortened(NamedTuple):
    """Holds the findings in the order of the report. What the added check found comes `last`."""

    full: list[Finding]
    brief: list[Finding]
    last: list[Finding]

    @property
    def heading(self) -> str:
        lost = sum(finding.points for finding in self.brief)
        points = f": {counted(lost, 'point')} lost" if lost else ""
        return counted(len(self.brief), "more failure") + points


def shortened(found: Sequence[Finding]) -> Shortened:
    """Choose the findings to show in full: each Part's first before any Part's second."""
    started = [finding for finding in found if not finding.not_started]
    last = [finding for finding in started if finding.shown.check["kind"] == "added"]
    real = [finding for finding in started if finding.shown.check["kind"] != "added"]
    parts = [finding.shown.part["number"] for finding in real]
    in_turn = sorted(range(len(real)), key=lambda at: parts[:at].count(parts[at]))
    # A list of one would save nothing.
    chosen = set(in_turn[:MOST_IN_FULL] if in_turn[MOST_IN_FULL + 1 :] else in_turn)
    full = [finding for at, finding in enumerate(real) if at in chosen]
    return Shortened(full, [finding for at, finding in enumerate(real) if at not in chosen], last)


def in_a_line(finding: Finding) -> str:
    """Return its points, its test or Part, its line, and the start of what went wrong."""
    part, _, failure = finding.shown
    points = f"-{in_figures(finding.points)} " if finding.points else ""
    name = finding.test or f"{part_name(part['number'])}, {part['function']}"
    others = f" and {len(finding.lost) - 1} more" if finding.test and finding.lost[1:] else ""
    place = "".join(f", line {line_number(place)}" for place in failure.get("where", [])[:1])
    summary = failure.get("summary") or failure["message"].partition("\n")[0]
    return f"{points}{printable(name, 60)}{others}{place}: {printable(summary, 100)}"
