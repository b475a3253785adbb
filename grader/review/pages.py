"""What each page shows."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from starlette.exceptions import HTTPException

from grader.classroom import student
from grader.classroom.folder import DECISIONS
from grader.classroom.keeping import kept_record, kept_report
from grader.classroom.own_files import RUBRIC, RULINGS
from grader.classroom.reckoning import Reckoning
from grader.classroom.sheet import figure
from grader.classroom.standing import Standing
from grader.reports.findings import findings
from grader.review.desk import Desk
from grader.review.editing import cells_of, rows_of

Values = dict[str, Any]


def overview(desk: Desk, now: Reckoning, _: str) -> Values:
    rubric = [_entry(now, RUBRIC, {"item": name}) for name in now.stated.rubric.items]
    return {"notes": list(now.notes()), "rubric": rubric}


def group_page(desk: Desk, now: Reckoning, name: str) -> Values:
    ids = [it.id for it in now.groups]
    if name not in ids:
        raise HTTPException(404, "Nobody is in that group any more.")
    at = ids.index(name)
    group = now.groups[at]
    summary = _standing(now, group.members[0].student).summary
    assert summary
    record = kept_record(desk.folder, summary.key)
    lost = (it.shown for it in findings(record) if it.shown.part["number"] == group.part.number)
    return {
        "group": group,
        "place": at + 1,
        "before": ids[at - 1] if at else None,
        "after": next(iter(ids[at + 1 :]), None),
        "entry": _entry(now, RULINGS, {"group": name}),
        "failure": next((it.failure for it in lost), None),
        "symbols": [it["symbol"] for it in record["symbols"]],
    }


def student_page(desk: Desk, now: Reckoning, name: str) -> Values:
    standing = _standing(now, name)
    ids = [it.student.id for it in now.standings]
    at, summary = ids.index(name), standing.summary
    used: dict[str, Counter[str]] = {it.item.name: Counter() for it in standing.marks}
    for marked in (it for other in now.standings for it in other.marks if it.item.name in used):
        used[marked.item.name].update(marked.comments)
    return {
        "standing": standing,
        "place": at + 1,
        "before": ids[at - 1] if at else None,
        "after": next(iter(ids[at + 1 :]), None),
        "kept": kept_record(desk.folder, summary.key) if summary else {"source": []},
        "lines": [it.get("row", it["line"]) for it in summary.places if it] if summary else [],
        "report": kept_report(desk.folder, summary.key) if summary else None,
        "facts": list(student.facts(standing)),
        "marks": [
            (it, _entry(now, desk.marks_name, {"student": name, "item": item}))
            for item, it in zip(now.stated.rubric.items, standing.marks, strict=False)
        ],
        "used": {item: [text for text, _ in found.most_common(50)] for item, found in used.items()},
        "decision": _entry(now, DECISIONS, {"student": name}),
        "final": student.final(standing, now.most),
    }


def next_unmarked(now: Reckoning, after: str) -> str | None:
    """After the last student comes the first."""
    left = [it.student.id for it in now.standings if it.status == "needs_marks"]
    return min(left, key=lambda it: (it <= after, it), default=None)


def progress(now: Reckoning) -> str:
    """How much is left to mark."""
    if not now.stated.rubric.items:
        return ""
    left = sum(it.status == "needs_marks" for it in now.standings)
    return f"{left} of {len(now.standings)} left to mark"


def after_saving(now: Reckoning, name: str | None) -> Values:
    found = (it for it in now.standings if it.student.id == name)
    finals = [student.final(it, now.most) for it in found]
    return {"progress": progress(now), "final": "".join(finals)}


def changes(before: Reckoning, after: Reckoning) -> list[Values]:
    """Whose score differs. Where there is none yet, the points after rulings stand for it."""
    found = []
    for old, new in zip(before.standings, after.standings, strict=True):
        was, now = (it.ruled.score if it.score is None else it.score for it in (old, new))
        if was != now:
            scores = {"before": figure(was), "after": figure(now), "lower": (now or 0) < (was or 0)}
            found.append({"student": new.student.id, **scores})
    return found


def _standing(now: Reckoning, name: str) -> Standing:
    for standing in now.standings:
        if standing.student.id == name:
            return standing
    raise HTTPException(404, "There is no such student.")


def _entry(now: Reckoning, name: str, key: Mapping[str, str]) -> Values:
    """What a form needs to edit it."""
    sheet = now.stated.files.sheets.get(name) or now.stated.files.sheet(name)
    cells = cells_of(sheet, rows_of(sheet, key, now.graded.names))
    return {"name": name, "key": key, "was": cells}
