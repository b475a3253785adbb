"""Points for the checks that pytest reports as passed."""

from collections.abc import Mapping, Sequence

from grader.authoring.part import Check, Part
from grader.record import CheckRecord, PartRecord
from grader.scoring.aside import Tests, here
from grader.scoring.verdicts import Verdict


def award(verdicts: Mapping[Check, Verdict], tests: Tests = here) -> list[PartRecord]:
    passed = tests({it.id: it.title if verdicts[it].flaw else "" for it in verdicts})
    parts = unrun(list(verdicts), 0)
    cases = {check.id: verdict.cases for check, verdict in verdicts.items()}
    for part in parts:
        for check in part["checks"]:
            check["cases"] = cases[check["id"]]
            check["outcome"] = "passed" if passed[check["id"]] else "failed"
            check["score"] = check["max_score"] if passed[check["id"]] else 0
        part["score"] = sum(check["score"] or 0 for check in part["checks"])
    return parts


def unrun(checks: Sequence[Check], score: int | None) -> list[PartRecord]:
    """The Parts of a file whose checks were not run, with 0 or with no score at all."""
    by_part: dict[Part, list[CheckRecord]] = {}
    for check in checks:
        by_part.setdefault(check.part, []).append(
            CheckRecord(
                id=check.id,
                kind=check.kind,
                title=check.title,
                outcome="not_run",
                score=score,
                max_score=check.points,
                cases=0,
                failure=None,
            )
        )
    return [
        PartRecord(
            number=part.number,
            title=part.title,
            function=part.function,
            score=score,
            max_score=sum(check["max_score"] for check in own),
            checks=own,
        )
        for part, own in by_part.items()
    ]
