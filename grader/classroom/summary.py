"""The little that the class as a whole needs of each record."""

from typing import NamedTuple

from grader.record import Place, Record, checks_of, part_name
from grader.reports.findings import Finding, findings

_WAYS = {
    "not_started": "is not started",
    "missing": "is missing",
    "timeout": "runs too long",
    "memory": "runs out of memory",
    "exit": "ends Python",
}


class Mistake(NamedTuple):
    """What students share if they are in one group. None of it is about one student alone."""

    title: str
    checks: tuple[str, ...] = ()


class Summary(NamedTuple):
    """`key` names the kept record. Each mistake comes with the line that its report names first."""

    key: str
    status: str
    score: int | None
    parts: list[int | None]
    failed: frozenset[str]
    mistakes: list[tuple[Mistake, Place | None]]
    notes: list[str]
    advice: list[str]


def summary_of(key: str, record: Record) -> Summary:
    found = findings(record)
    mistakes = [(_mistake(it), next(iter(it.shown.failure["where"]), None)) for it in found]
    advice = [*record["warnings"], *(line for it in found for line in _advice(it))]
    if problem := record["problem"]:
        where = f" (line {problem['line']})" if problem["line"] else ""
        advice.append(problem["message"] + where)
    if problem and record["status"] == "did_not_load":
        line, code = problem["line"] or 0, problem["code"] or ""
        place = Place(
            file=record["file"]["name"],
            line=line,
            code=code,
            why="raised",
            text="",
            around={str(line): code},
        )
        mistakes.append((Mistake(f"Did not load. {problem['cause']}."), place if line else None))
    return Summary(
        key=key,
        status=record["status"],
        score=record["score"],
        parts=[part["score"] for part in record["parts"]],
        failed=frozenset(check["id"] for check in checks_of(record) if check["failure"]),
        mistakes=mistakes,
        notes=[problem["message"]] if problem else record["warnings"],
        advice=advice,
    )


def _mistake(finding: Finding) -> Mistake:
    """By the rules that fail in the Part with the fault, and by the way in which they fail."""
    part, _, failure = finding.shown
    own = [it.check for it in finding.lost if it.part is part]
    rules = [it for it in own if it["kind"] == "rule"] or own
    subject = f"{part_name(part['number'])}, {part['function']}"
    if way := _WAYS.get(failure["kind"]):
        return Mistake(f"{subject} {way}.")
    way = f"raised {failure['error']}, and " if failure["error"] else ""
    if len(rules) > 1 and len(own) == len(part["checks"]):
        return Mistake(f"{subject} {way}fails every check.")
    more = f" And {len(rules) - 1} more." if len(rules) > 1 else ""
    return Mistake(
        f"{subject} {way}fails: {rules[0]['title']}{more}", tuple(it["title"] for it in rules)
    )


def _advice(finding: Finding) -> list[str]:
    failure = finding.shown.failure
    said = [
        f"{finding.heading}.",
        failure["call"] and f"Try {failure['call']}.",
        failure["message"],
    ]
    said += [failure["expected"] and f"Expected: {failure['expected']}."]
    said += [place["text"] for place in failure["where"][:1]]
    return [" ".join(filter(None, said[:1] if finding.not_started else said))]
