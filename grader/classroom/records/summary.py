"""Holds the little that the class as a whole needs of each record."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from grader.assignment.part import Check
from grader.classroom.groups.behaviour import Behaviour
from grader.core.record import Place, Record, checks_of, line_number
from grader.feedback.reports.findings import Finding, concealed, findings
from grader.feedback.reports.html import has_steps


class PartSummary(NamedTuple):
    number: int
    title: str
    function: str
    points: float


class CheckSummary(NamedTuple):
    part: PartSummary
    id: str
    title: str
    kind: str
    points: float

    @classmethod
    def of(cls, check: Check) -> "CheckSummary":
        part = check.part
        own = PartSummary(part.number, part.title, part.function, part.points)
        return cls(own, check.id, check.title, check.kind, check.points)


class Summary(NamedTuple):
    """Holds what the class needs of one record.

    `key` names the kept record. `places` has, for each Part, the line that is named first.
    """

    key: str
    status: str
    score: float | None
    parts: list[float | None]
    failed: list[str]
    behaviours: Sequence[Behaviour]
    places: list[Place | None]
    notes: list[str]
    advice: list[str]
    has_steps: bool
    suspicions: Sequence[str] = ()

    @classmethod
    def from_json(cls, text: bytes) -> "Summary":
        stored = cls(*json.loads(text))
        return stored._replace(behaviours=list(map(Behaviour.from_json, stored.behaviours)))


def summary_of(key: str, record: Record, behaviours: Sequence[Behaviour]) -> Summary:
    found = findings(concealed(record))
    advice = [*record["warnings"], *(line for finding in found for line in _advice(finding))]
    places: dict[int, Place] = {}
    for finding in found:
        for lost in finding.lost:
            for place in finding.shown.failure["where"][:1]:
                places.setdefault(lost.part["number"], place)
    if problem := record["problem"]:
        where = f" (line {line_number(problem)})" if problem["line"] else ""
        advice.append(problem["message"] + where)
    if problem and (line := problem["line"]):
        code, file = problem["code"] or "", problem["file"] or ""
        place = Place(
            file=file, line=line, code=code, why="raised", text="", around={str(line): code}
        )
        if "row" in problem:
            place["row"], place["cell"] = problem["row"], problem["cell"]
        places = {part["number"]: place for part in record["parts"]}
    return Summary(
        key=key,
        status=record["status"],
        score=record["score"],
        parts=[part["score"] for part in record["parts"]],
        failed=[
            check["id"]
            for check in checks_of(record)
            if check["outcome"] == "failed" and (check["failure"] or check["max_score"])
        ],
        behaviours=behaviours,
        places=[places.get(part["number"]) for part in record["parts"]],
        notes=[problem["message"]] if problem else record["warnings"],
        advice=advice,
        has_steps=has_steps(record),
        suspicions=record.get("suspicions", ()),
    )


def _advice(finding: Finding) -> list[str]:
    failure = finding.shown.failure
    sentences = [
        f"{finding.heading}.",
        finding.test if finding.shown.is_a_difference else None,
        failure["call"] and f"Try {failure['call']}.",
        " ".join(failure["message"].split()),
    ]
    sentences += [failure["expected"] and f"Expected: {failure['expected']}."]
    sentences += [place["text"] for place in failure["where"][:1]]
    sentences += [finding.also] if finding.shown.is_a_difference else []
    return [" ".join(filter(None, sentences[:1] if finding.not_started else sentences))]
