"""Gathers what a run remembers of each student, so that the next can say what has changed."""

import hashlib
from collections.abc import Sequence

from grader.classroom.folder import digest
from grader.classroom.instructor.decisions import EX, Decision
from grader.classroom.instructor.sheet import figure
from grader.classroom.lms import Entry
from grader.classroom.manifest import State
from grader.classroom.outputs.student_page import in_words
from grader.classroom.scores.results import Results


def states_of(results: Results, entries: Sequence[Entry], rules: str) -> dict[str, State]:
    paths: dict[str | None, list[str]] = {}
    for entry in entries:
        paths.setdefault(entry.student, []).append(entry.path.rpartition("/")[2])
    states = {}
    for grade in results.grades:
        who, summary, decision = grade.student, grade.summary, grade.decision
        score = EX if decision.excused else figure(decision.score)
        page_inputs = [
            who.name,
            grade.attempts,
            summary and summary.key,
            summary and summary.status,
        ]
        given = results.marks.by_student.get(who.id, ())
        states[who.id] = State(
            status=grade.status,
            score=figure(grade.score),
            autograded=figure(grade.autograded),
            attempt=str(who.time or ""),
            file=hashlib.sha256(who.submission.data).hexdigest() if who.submission else "",
            # Which commits are listed depends on the deadline, so they tell nothing of new work.
            entries="" if who.members else digest(sorted(paths.get(who.id, ()))),
            penalty=figure(grade.penalty),
            decision=(str(decision.due or ""), figure(decision.points), score),
            page=digest([rules, *page_inputs, *grade.withheld, *in_words(grade, results.most)]),
            decided=results.decisions.get(who.id, Decision()).as_text(),
            rulings=[effect.words for effect in grade.ruled.effects],
            marks={marked.item.name: figure(marked.points) for marked in grade.marks},
            version=grade.version,
            free_days=grade.free_days,
            given=[mark._replace(file=mark.file or grade.version) for mark in given],
            groups=[own.group for own in (summary.behaviours if summary else ())],
        )
    return states
