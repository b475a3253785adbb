"""Group a record's failures by cause, so that each cause is shown once.

A report of many findings shows a few in full, and the rest in a line each.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from grader.core.printable import counted, in_figures, printable
from grader.core.record import (
    Argument,
    CheckRecord,
    Failure,
    PartRecord,
    Record,
    bare_failure,
    line_number,
    part_name,
    total,
)

EXAMPLES_ONLY = (
    "Only the examples and public tests were run. More checks count towards your grade, so full"
    " marks here do not mean that your file is right."
)
_MOST_LISTED = 4
_PASSES_AND_DIFFERS = "Your code passes the tests. On this input it differs from the solution:"
_DIFFERS = "On this input your code differs from the solution:"
_IF_ALLOWED = "If the task allows this input, that is a bug."

MOST_IN_FULL = 5


class FailedCheck(NamedTuple):
    part: PartRecord
    check: CheckRecord
    failure: Failure

    @property
    def sentence(self) -> str:
        return self.check["title"]

    @property
    def is_a_difference(self) -> bool:
        """Tell whether the added check found it, which knows the solution but not the task."""
        return self.check["kind"] == "added" and bool(self.failure["call"])

    @property
    def points(self) -> float:
        return max(0, total([self.check["max_score"] - (self.check["score"] or 0)]))

    @property
    def bonus(self) -> float:
        """Return the points of a bonus that the check has missed."""
        return max(0, total([self.check.get("bonus", 0) - max(0, self.check["score"] or 0)]))


class Finding(NamedTuple):
    """Holds the checks that failed for one cause. `shown` is the one with the smallest call."""

    shown: FailedCheck
    lost: list[FailedCheck]

    @property
    def points(self) -> float:
        return total(lost.points for lost in self.lost)

    @property
    def heading(self) -> str:
        part, parts = self.shown.part, {lost.part["number"] for lost in self.lost}
        others = f" and {len(parts) - 1} more" if len(parts) > 1 else ""
        points = f"{counted(self.points, 'point')} lost" if self.points else "no points lost"
        if bonus := total(lost.bonus for lost in self.lost):
            missed = f"a bonus of {counted(bonus, 'point')} missed"
            points = f"{points}, {missed}" if self.points else missed
        is_advice = not self.points and self.shown.check["kind"] == "added"
        state = "not started, " if self.not_started else "advice, " if is_advice else ""
        return f"{part_name(part['number'])}, {part['function']}{others}: {state}{points}"

    @property
    def test(self) -> str:
        """Return the name of the course's test that is shown, or say that it is a difference."""
        if self.shown.is_a_difference:
            tests = (check for check in self.shown.part["checks"] if check["kind"] == "test")
            return _DIFFERS if any(check["failure"] for check in tests) else _PASSES_AND_DIFFERS
        is_a_test = self.shown.check["kind"] in ("test", "added")
        return (
            self.shown.sentence
            if is_a_test and self.shown.failure["kind"] != "student_tests"
            else ""
        )

    @property
    def listed(self) -> list[FailedCheck]:
        """Return the checks to name after the cause. A course's tests are all named."""
        if self.whole_part or (self.test and len(self.lost) == 1):
            return []
        return (
            self.lost
            if self.test or len(self.lost) <= _MOST_LISTED + 1
            else self.lost[:_MOST_LISTED]
        )

    @property
    def unlisted(self) -> str:
        rest = self.lost[len(self.listed) :] if self.listed else []
        points = counted(total(lost.points for lost in rest), "point")
        return f"It costs {len(rest)} more checks too, worth {points}." if rest else ""

    def own_message(self, lost: FailedCheck) -> str:
        """Say what went wrong in this check, unless that is what is shown in full."""
        failure, shown = lost.failure, self.shown.failure
        if (failure["call"], failure["message"]) == (shown["call"], shown["message"]):
            return ""
        if lost.check["kind"] == "test":
            return failure["message"].partition("\n")[0]
        return failure.get("summary") or ""

    @property
    def not_started(self) -> bool:
        return self.shown.failure["kind"] == "not_started"

    @property
    def also(self) -> str:
        """Say what a difference means, or why checks that happen to pass are lost too."""
        if self.shown.is_a_difference:
            return _IF_ALLOWED
        constant = [lost.failure for lost in self.lost if lost.failure["kind"] == "constant"]
        return constant[0]["message"] if constant and not self.whole_part else ""

    @property
    def whole_part(self) -> bool:
        """Tell whether the cause is the whole function, so that naming rules adds nothing."""
        return self.shown.failure["kind"] in ("missing", "constant", "student_tests")


def findings(record: Record) -> list[Finding]:
    by_cause: dict[str, list[FailedCheck]] = {}
    for part in record["parts"]:
        for check in part["checks"]:
            if failure := check["failure"]:
                by_cause.setdefault(failure["cause"], []).append(FailedCheck(part, check, failure))
    found = []
    for group in by_cause.values():
        real = [lost for lost in group if lost.check["kind"] != "added"]
        found.append(Finding(min(real or group, key=_size), group))
    return sorted(found, key=lambda finding: finding.shown.check["kind"] == "added")


def _size(lost: FailedCheck) -> tuple[int, bool, bool, bool, bool, float, int, int]:
    pictures = [argument["before"] for argument in lost.failure["arguments"]]
    cells = sum(len(row) for picture in pictures for row in picture["grid"])
    text = sum(
        len(fact) for picture in pictures if not picture["grid"] for fact in picture["facts"]
    )
    failure = lost.failure
    no_call = not failure["call"]
    repaired = any(place["why"] == "repair" for place in failure.get("where", ()))
    return (
        lost.part["number"],
        no_call,
        lost.check["id"].endswith((".wording", ".empty")),
        not repaired,
        not (failure["hint"] or failure.get("reason")),
        # The check of a main behaviour has the plainest input.
        0 if cells or lost.check["kind"] == "test" else -lost.check["max_score"],
        len(failure["earlier_calls"]),
        cells + text + (0 if cells else _length(failure)),
    )


def _length(failure: Failure) -> int:
    lines = (line for text in failure.get("texts", ()) for line in text["lines"])
    return len(failure["call"] or "") + sum(len(line["text"]) for line in lines)


def listed_checks(checks: Iterable[CheckRecord]) -> list[CheckRecord]:
    """Return the checks without open questions and advice."""
    return [check for check in checks if check["max_score"] or check["kind"] == "test"]


def without_failures_of(record: Record, checks: Collection[str]) -> Record:
    """Return the record with nothing said about these checks."""
    parts = []
    for part in record["parts"]:
        own = [one | {"failure": None} if one["id"] in checks else one for one in part["checks"]]
        parts.append(part | {"checks": own})
    return record | {"parts": parts}


def concealed(record: Record) -> Record:
    """Return the record as its student may see it: a check hidden for good shows only points."""
    parts = []
    for part in record["parts"]:
        checks = [
            _concealed(check, f"hidden.{part['number']}.{at}")
            if check.get("visibility") == "hidden"
            else check
            for at, check in enumerate(part["checks"], 1)
        ]
        parts.append(part | {"checks": checks})
    shown = record | {"parts": parts}
    shown.pop("leaderboard", None)  # a hidden test may have given its values
    return shown


def _concealed(check: CheckRecord, name: str) -> CheckRecord:
    message = "Only the points of a hidden test are shown."
    failure = bare_failure("hidden", message, name.rpartition(".")[0])
    is_lost = check["failure"] and (check["max_score"] or (check["score"] or 0) < 0)
    return check | {"id": name, "title": "A hidden test", "failure": failure if is_lost else None}


def fix_first(failure: Failure) -> str | None:
    if failure["through_part"] is None:
        return None
    name = part_name(failure["through_part"])
    return f"This call went through your {name}, which has a fault of its own. Fix {name} first."


def is_in_call(failure: Failure, argument: Argument) -> bool:
    """Tell whether the call's own text already shows what the argument was."""
    before = argument["before"]
    return not before["grid"] and all(fact in (failure["call"] or "") for fact in before["facts"])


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
