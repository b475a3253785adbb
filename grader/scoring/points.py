"""Award points for the checks that pytest reports as passed."""

from collections.abc import Mapping, Sequence

from grader.assignment.part import Check, Part
from grader.core.record import CheckRecord, PartRecord, total
from grader.scoring.aside import Tests, here
from grader.scoring.verdicts import Verdict


def award(verdicts: Mapping[Check, Verdict], tests: Tests = here) -> list[PartRecord]:
    passed = tests({check.id: check.title if verdicts[check].flaw else "" for check in verdicts})
    parts = unrun(list(verdicts), 0)
    by_id = {check.id: verdict for check, verdict in verdicts.items()}
    for part in parts:
        for check in part["checks"]:
            verdict = by_id[check["id"]]
            check["cases"] = verdict.cases
            if not (verdict.result and verdict.result.is_unavailable):
                check["outcome"] = "passed" if passed[check["id"]] else "failed"
            whole = check["max_score"] if passed[check["id"]] else 0
            check["score"] = whole if verdict.score is None else verdict.score
            if verdict.bonus:
                check["bonus"] = verdict.bonus
        part["score"] = total(check["score"] for check in part["checks"])
    return parts


def unrun(checks: Sequence[Check], score: int | None) -> list[PartRecord]:
    """Return the Parts of a file whose checks were not run, with 0 or with no score at all."""
    by_part: dict[Part, list[CheckRecord]] = {}
    for check in checks:
        record = CheckRecord(
            id=check.id,
            kind=check.kind,
            title=check.title,
            outcome="not_run",
            score=score,
            max_score=check.points,
            cases=0,
            failure=None,
        )
        if check.kind in ("test", "added"):
            record["hidden"], record["visibility"] = check.visibility != "visible", check.visibility
        by_part.setdefault(check.part, []).append(record)
    return [
        PartRecord(
            number=part.number,
            title=part.title,
            function=part.function,
            score=score,
            max_score=total(check["max_score"] for check in own),
            checks=own,
        )
        for part, own in by_part.items()
    ]
