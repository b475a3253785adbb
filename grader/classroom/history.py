"""Work out whose score has changed since the last run, and why."""

import hashlib
from collections.abc import Container, Iterator, Sequence
from datetime import datetime

from grader.classroom.folder import digest
from grader.classroom.instructor.decisions import EX, Decision
from grader.classroom.instructor.sheet import figure
from grader.classroom.lms import Entry
from grader.classroom.manifest import Change, HistoryEvent, Manifest, State
from grader.classroom.outputs.student_page import in_words
from grader.classroom.scores.results import Results
from grader.core.printable import counted, status_in_words


def states_of(results: Results, entries: Sequence[Entry], rules: str) -> dict[str, State]:
    """Return what a run remembers of each student, so that the next can say what has changed."""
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


_ABSENT = State("", "", "")


def with_history(
    last: Manifest, now: Manifest, notes: Sequence[str], untold: bool, unasked: bool
) -> Manifest:
    """Return the manifest with this run's changes, and its `notes` on them, added to the history.

    If the last run's changes are still `untold`, this run reports them too. So does one that is
    `unasked`, as the review page's are, until a score changes.
    """
    number = last.history[-1].run + 1 if last.history else 1
    when = datetime.now().astimezone().isoformat(" ", "seconds")
    changes = [HistoryEvent(number, when, change) for change in _changes(last, now)]
    events = changes + [
        HistoryEvent(number, when, change, quiet=True) for change in _quiet_rulings(last, now)
    ]
    goes_on = untold or (unasked and not changes)
    fresh = len(events) + (last.fresh if goes_on else 0)
    notes_stay = not changes or (untold and last.fresh == last.latest)
    # What would be withdrawn on the way back has been given again.
    given_again = tuple(note.partition(": ")[0] + ": " for note in withdrawals(now, last, ()))
    earlier = [note for note in last.notes if notes_stay and not note.startswith(given_again)]
    return now._replace(
        history=[*last.history, *events],
        fresh=fresh,
        latest=fresh if changes else last.latest + len(events),
        notes=list(dict.fromkeys([*earlier, *notes])),
    )


def withdrawals(last: Manifest, now: Manifest, items: Container[str]) -> Iterator[str]:
    """Yield a note on each decision and mark that is gone, whether or not that changes a score."""
    for name, old in last.students.items():
        new = now.students.get(name, _ABSENT)
        if gone := [
            f"{key} {value:.60}" for key, value in old.decided.items() if key not in new.decided
        ]:
            yield f"Withdrawn from decisions.csv, for {name}: {', '.join(gone)}"
        for mark in old.given:
            # An item that is no longer one of the rubric's `items` may have been renamed.
            same = [
                other for other in new.given if other.item == mark.item or mark.item not in items
            ]
            same = [other for other in same if other.on_lines == mark.on_lines]
            place = f"marks/{mark.marker}.csv" if mark.marker else "the marks"
            points = [other.points for other in same if other.points]
            if mark.points and not points:
                yield f"Withdrawn from {place}, for {name}: {mark.item} {mark.points}"
            elif mark.points and mark.points not in points:
                yield f"Changed in {place}, for {name}: {mark.item} {mark.points} to {points[0]}"
            if mark.comment and not any(other.comment for other in same):
                yield f"Withdrawn from {place}, for {name}: the comment {mark.comment:.60}"


def _quiet_rulings(last: Manifest, now: Manifest) -> Iterator[Change]:
    for name, new in now.students.items():
        old = last.students.get(name)
        is_steady = old and (old.status, old.score) == (new.status, new.score)
        if old and is_steady and (why := "; ".join(_rulings(old, new))):
            yield Change(name, old.shown, new.shown, why)


def _rulings(old: State, new: State) -> Iterator[str]:
    yield from (f"a ruling: {ruling}" for ruling in new.rulings if ruling not in old.rulings)
    yield from (
        f"a ruling no longer holds: {ruling}" for ruling in old.rulings if ruling not in new.rulings
    )


def _changes(last: Manifest, now: Manifest) -> Iterator[Change]:
    for name in sorted({*last.students, *now.students}):
        old, new = last.students.get(name), now.students.get(name)
        if not (old and new):
            before, after = old or _ABSENT, new or _ABSENT
            if before.file or before.attempt or after.file or after.attempt:
                reasons = ["a new file" if new else "no longer in the download"]
            else:
                reasons = list(_reasons(name, before, after, last, now))
            why = "; ".join(reasons) or ("a new entry" if new else "no longer in the download")
            yield Change(name, before.shown, after.shown, why)
        elif (old.status, old.score) != (new.status, new.score):
            reasons = list(_reasons(name, old, new, last, now)) or ["graded again"]
            if old.shown == new.shown:
                reasons.append(f"now {status_in_words(new.status)}")
            yield Change(name, old.shown, new.shown, "; ".join(reasons))


def _reasons(name: str, old: State, new: State, last: Manifest, now: Manifest) -> Iterator[str]:
    before, after = last.choices.flags(), now.choices.flags()

    def options(*keys: str) -> list[str]:
        return [
            f"option dropped: {before[key]}"
            if key not in after
            else f"option {'changed' if key in before else 'added'}: {after[key]}"
            for key in keys
            if before.get(key) != after.get(key)
        ]

    timing = options("due", "late", "zone")
    moved = old.decision[0] != new.decision[0]
    same_attempt = old.attempt == new.attempt or (not old.entries and not (timing or moved))
    chosen_before, chosen = (state.decided.get("file", "") for state in (old, new))
    if chosen != chosen_before:
        yield _decided("file", chosen_before, chosen)
    elif (old.entries and old.entries != new.entries) or (
        same_attempt and old.file and old.file != new.file
    ):
        yield "a new file"
    if old.file == new.file and old.autograded != new.autograded:
        if grading := options("part", "seed", "salvage"):
            yield from grading
        elif last.rules != now.rules:
            yield "changed rules"
    if (old.penalty, old.attempt, old.status == "late") != (
        new.penalty,
        new.attempt,
        new.status == "late",
    ):
        yield from timing
        graces = [
            manifest.choices.course and manifest.choices.course.grace_minutes
            for manifest in (last, now)
        ]
        if (graces[0] or 0) != (graces[1] or 0):
            yield f"{graces[1] or 0} minutes of grace"
    if old.free_days != new.free_days:
        yield f"{counted(new.free_days, 'free late day')} in place of {old.free_days}"
    if "excused" in {old.status} ^ {new.status} and old.decision == new.decision:
        yield "the gradebook's mark for excused work"
    yield from _rulings(old, new)
    if old.marks.keys() != new.marks.keys() and old.file == new.file:
        yield "a changed rubric"
    if any(old.marks.get(item, "") != points for item, points in new.marks.items()):
        yield "marks by hand"
    yield from options(f"zero {name}")
    for column, was, is_ in zip(
        ("due", "points", "score"), old.decision, new.decision, strict=True
    ):
        if was != is_:
            yield _decided(column, was, is_)


def _decided(column: str, before: str, now: str) -> str:
    return f"a decision: {column} {now}" if now else f"a decision withdrawn: {column} {before}"
