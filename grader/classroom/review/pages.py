"""Gathers what each page shows."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from starlette.exceptions import HTTPException

from grader.classroom.folder import DECISIONS
from grader.classroom.instructor.files import MARKS, RUBRIC, RULINGS
from grader.classroom.instructor.marks import Marked
from grader.classroom.instructor.sheet import cells_of, figure, rows_of
from grader.classroom.lms.policy import parse_due
from grader.classroom.outputs import student_page as for_students
from grader.classroom.outputs.term_notice import notice
from grader.classroom.records.storing import kept_record, kept_report, kept_work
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
        "changes": [event.change for event in manifest.latest_changes],
        "rubric": rubric,
        "fixed": [question.item for question in now.graded.manual],
    }


def group_page(view: View, now: Results, name: str) -> Values:
    ids = [listed.id for listed in now.groups]
    if name not in ids:
        raise HTTPException(404, "Nobody is in that group any more.")
    at = ids.index(name)
    group = now.groups[at]
    summary = _grade(now, group.members[0].student).summary
    assert summary
    record = kept_record(view.folder, summary.key)
    lost = (
        finding.shown
        for finding in findings(record)
        if finding.shown.part["number"] == group.part.number
    )
    return {
        "group": group,
        "place": at + 1,
        "before": ids[at - 1] if at else None,
        "after": next(iter(ids[at + 1 :]), None),
        "entry": _entry(now, RULINGS, {"group": group.ruling.group if group.ruling else name}),
        "failure": None
        if group.members[0].fails_tests
        else next((shown.failure for shown in lost), None),
        "symbols": [symbol["symbol"] for symbol in record["symbols"]],
    }


def student_page(view: View, now: Results, name: str) -> Values:
    grade = _grade(now, name)
    ids = [other.student.id for other in now.everyone]
    at, summary = ids.index(name), grade.summary
    used: dict[str, Counter[str]] = {marked.item.name: Counter() for marked in grade.marks}
    for marked in (
        theirs for other in now.grades for theirs in other.marks if theirs.item.name in used
    ):
        used[marked.item.name].update(marked.comments)
    return {
        "grade": grade,
        "place": at + 1,
        "before": ids[at - 1] if at else None,
        "after": next(iter(ids[at + 1 :]), None),
        "kept": kept_record(view.folder, summary.key) if summary else {"source": []},
        "lines": [place.get("row", place["line"]) for place in summary.places if place]
        if summary
        else [],
        "report": kept_report(view.folder, summary.key) if summary else None,
        "work": kept_work(view.folder, summary.key) if summary else None,
        **comments.shown(view, now, grade),
        "facts": list(for_students.facts(grade)),
        "marks": [
            (marked, _mark(now, view.marks_name, grade, item, marked))
            for item, marked in zip(now.decided.rubric.items, grade.marks, strict=False)
        ],
        "history": [
            event for event in view.stored().manifest.history if event.change.student == name
        ],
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
    """Return the next student to mark. After the last comes the first."""
    left = [grade.student.id for grade in now.grades if grade.status == "needs_marks"]
    return min(left, key=lambda student: (student <= after, student), default=None)


def progress(now: Results) -> str:
    """Say how much is left to mark."""
    if not now.decided.rubric.items:
        return ""
    left = sum(grade.status == "needs_marks" for grade in now.grades)
    return f"{left} of {len(now.grades)} left to mark"


def after_saving(now: Results, name: str | None) -> Values:
    found = (grade for grade in now.everyone if grade.student.id == name)
    finals = [for_students.final(grade, now.most) for grade in found]
    return {"progress": progress(now), "final": "".join(finals)}


def changes(before: Results, after: Results) -> list[Values]:
    """List whose score differs. Where there is none yet, the points after rulings stand for it."""
    found = []
    for old, new in zip(before.everyone, after.everyone, strict=True):
        was, now = (
            grade.ruled.score if grade.score is None else grade.score for grade in (old, new)
        )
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
    """Warn of a decision that may not do what was meant."""
    due, points, score = grade.decision.due, grade.decision.points, grade.decision.score
    if due and now.choices.due and due < (usual := parse_due(now.choices.due)):
        yield f"This deadline is before the class's own, {usual}, so it has no effect."
    if points is not None and score is not None:
        yield "The points have no effect, because the score is set too."
    elif points is not None and grade.score is None and grade.status != "needs_marks":
        yield "The points have no effect, because there is no score to add them to."


def _mark(now: Results, name: str, grade: Grade, item: str, marked: Marked) -> Values:
    """Return a mark's form, in which points that were given for another file are not `shown`."""
    entry = _entry(now, name, {"student": grade.student.id, "item": item, "on_lines": ""})
    markers = (mark.marker for mark in marked.others if not mark.on_lines)
    is_old = any(f"{MARKS}/{marker}.csv".lower() == name.lower() for marker in markers)
    shown = entry["was"] | {"points": ""} if is_old else entry["was"]
    return entry | {"version": grade.version, "shown": shown}


def _entry(now: Results, name: str, key: Mapping[str, str]) -> Values:
    """Return what a form needs to edit one entry."""
    sheet = sheet_of(now, name)
    cells = cells_of(sheet, rows_of(sheet, key, now.names))
    return {"name": name, "key": key, "was": cells, "shown": cells}
