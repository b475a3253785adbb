"""What each page shows."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from starlette.exceptions import HTTPException

from grader.classroom.folder import DECISIONS
from grader.classroom.instructor.editing import cells_of, rows_of
from grader.classroom.instructor.files import MARKS, RUBRIC, RULINGS
from grader.classroom.instructor.marks import Marked
from grader.classroom.instructor.sheet import figure
from grader.classroom.lms.due import parse_due
from grader.classroom.outputs import student_page as for_students
from grader.classroom.outputs.term_notice import notice
from grader.classroom.records.storing import kept_record, kept_report
from grader.classroom.records.work import kept_work
from grader.classroom.review import comments, notebook
from grader.classroom.review.edits import sheet_of
from grader.classroom.review.view import View
from grader.classroom.scores.grade import Grade
from grader.classroom.scores.results import Results
from grader.feedback.reports.findings import findings

Values = dict[str, Any]


def overview(view: View, now: Results, _: str) -> Values:
    rubric = [_entry(now, RUBRIC, {"item": name}) for name in now.decided.rubric.items]
    manifest = view.stored().manifest
    return {
        "notes": [
            *filter(None, [notice(view.folder, now)]),
            *manifest.notes,
            *now.notes(),
        ],
        "changes": [it.change for it in manifest.latest_changes],
        "rubric": rubric,
        "fixed": [it.item for it in now.graded.manual],
    }


def group_page(view: View, now: Results, name: str) -> Values:
    ids = [it.id for it in now.groups]
    if name not in ids:
        raise HTTPException(404, "Nobody is in that group any more.")
    at = ids.index(name)
    group = now.groups[at]
    summary = _grade(now, group.members[0].student).summary
    assert summary
    record = kept_record(view.folder, summary.key)
    lost = (it.shown for it in findings(record) if it.shown.part["number"] == group.part.number)
    return {
        "group": group,
        "place": at + 1,
        "before": ids[at - 1] if at else None,
        "after": next(iter(ids[at + 1 :]), None),
        "entry": _entry(now, RULINGS, {"group": group.ruling.group if group.ruling else name}),
        "failure": None
        if group.members[0].fails_tests
        else next((it.failure for it in lost), None),
        "symbols": [it["symbol"] for it in record["symbols"]],
    }


def student_page(view: View, now: Results, name: str) -> Values:
    grade = _grade(now, name)
    ids = [it.student.id for it in now.everyone]
    at, summary = ids.index(name), grade.summary
    used: dict[str, Counter[str]] = {it.item.name: Counter() for it in grade.marks}
    for marked in (it for other in now.grades for it in other.marks if it.item.name in used):
        used[marked.item.name].update(marked.comments)
    return {
        "grade": grade,
        "place": at + 1,
        "before": ids[at - 1] if at else None,
        "after": next(iter(ids[at + 1 :]), None),
        "kept": kept_record(view.folder, summary.key) if summary else {"source": []},
        "lines": [it.get("row", it["line"]) for it in summary.places if it] if summary else [],
        "report": kept_report(view.folder, summary.key) if summary else None,
        "work": kept_work(view.folder, summary.key) if summary else None,
        **comments.shown(view, now, grade),
        "facts": list(for_students.facts(grade)),
        "marks": [
            (it, _mark(now, view.marks_name, grade, item, it))
            for item, it in zip(now.decided.rubric.items, grade.marks, strict=False)
        ],
        "history": [it for it in view.stored().manifest.history if it.change.student == name],
        "warnings": list(_warnings(now, grade)),
        "used": {item: [text for text, _ in found.most_common(50)] for item, found in used.items()},
        "decision": _entry(now, DECISIONS, {"student": name}),
        "final": for_students.final(grade, now.most),
    }


def notebook_page(view: View, now: Results, name: str) -> Values:
    grade = _grade(now, name)
    stored = kept_work(view.folder, grade.summary.key).notebooks if grade.summary else {}
    notebooks = {file: notebook.cells_of(text) for file, text in stored.items()}
    return {"grade": grade, "notebooks": notebooks}


def next_unmarked(now: Results, after: str) -> str | None:
    """After the last student comes the first."""
    left = [it.student.id for it in now.grades if it.status == "needs_marks"]
    return min(left, key=lambda it: (it <= after, it), default=None)


def progress(now: Results) -> str:
    """How much is left to mark."""
    if not now.decided.rubric.items:
        return ""
    left = sum(it.status == "needs_marks" for it in now.grades)
    return f"{left} of {len(now.grades)} left to mark"


def after_saving(now: Results, name: str | None) -> Values:
    found = (it for it in now.everyone if it.student.id == name)
    finals = [for_students.final(it, now.most) for it in found]
    return {"progress": progress(now), "final": "".join(finals)}


def changes(before: Results, after: Results) -> list[Values]:
    """Whose score differs. Where there is none yet, the points after rulings stand for it."""
    found = []
    for old, new in zip(before.everyone, after.everyone, strict=True):
        was, now = (it.ruled.score if it.score is None else it.score for it in (old, new))
        if was != now:
            scores = {"before": figure(was), "after": figure(now), "lower": (now or 0) < (was or 0)}
            found.append({"student": new.student.id, **scores})
    return found


def _grade(now: Results, name: str) -> Grade:
    for grade in now.everyone:
        if grade.student.id == name:
            return grade
    raise HTTPException(404, "There is no such student.")


def _warnings(now: Results, grade: Grade) -> Iterator[str]:
    """About a decision that may not do what was meant."""
    due, points, score = grade.decision.due, grade.decision.points, grade.decision.score
    if due and now.choices.due and due < (usual := parse_due(now.choices.due)):
        yield f"This deadline is before the class's own, {usual}, so it has no effect."
    if points is not None and score is not None:
        yield "The points have no effect, because the score is set too."
    elif points is not None and grade.score is None and grade.status != "needs_marks":
        yield "The points have no effect, because there is no score to add them to."


def _mark(now: Results, name: str, grade: Grade, item: str, marked: Marked) -> Values:
    """Points that were given for another file are not `shown` in the form."""
    entry = _entry(now, name, {"student": grade.student.id, "item": item, "on_lines": ""})
    markers = (mark.marker for mark in marked.others if not mark.on_lines)
    is_old = any(f"{MARKS}/{marker}.csv".lower() == name.lower() for marker in markers)
    shown = entry["was"] | {"points": ""} if is_old else entry["was"]
    return entry | {"version": grade.version, "shown": shown}


def _entry(now: Results, name: str, key: Mapping[str, str]) -> Values:
    """What a form needs to edit it."""
    sheet = sheet_of(now, name)
    cells = cells_of(sheet, rows_of(sheet, key, now.names))
    return {"name": name, "key": key, "was": cells, "shown": cells}
