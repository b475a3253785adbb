"""Which of a student's attempts counts, and what becomes of each of their files."""

from collections.abc import Collection
from datetime import datetime

from grader.intake import Member, Submission, choose
from grader.lms.model import TYPED_ANSWER, Attempt, Entry, Fate, Status, Student


def settle(
    attempts: list[Attempt], due: datetime | None, functions: Collection[str], file_name: str
) -> tuple[Student, list[Entry]]:
    """The last attempt on time counts, whatever it holds; only its files are read."""
    attempts = sorted(attempts, key=lambda attempt: attempt.time or datetime.min)
    last = attempts[-1]
    entries = []
    notes = list(dict.fromkeys(note for attempt in attempts for note in attempt.notes))

    def record(member: Member, fate: Fate, reason: str) -> None:
        entries.append(Entry(member.path, last.student, fate, reason))

    on_time = []
    for attempt in attempts:
        for member, reason in attempt.extras.items():
            record(member, "ignored", reason)
        if lateness := _lateness(attempt, due):
            notes.append(lateness)
            for member in attempt.files:
                record(member, "ignored", lateness)
        else:
            on_time.append(attempt)
    if not on_time:
        return Student(last.student, last.name, last.login, "late", None, notes), entries

    *earlier, counted = on_time
    replaced = [member for attempt in earlier for member in attempt.files]
    for member in replaced:
        record(member, "superseded", f"Replaced by the attempt of {counted.time}.")
    for member in counted.files:
        if member.is_empty_folder:
            record(member, "ignored", "An empty folder.")

    status: Status = "no_submission"
    submission: Submission | None = None
    if files := [member for member in counted.files if not member.is_empty_folder]:
        choice = choose(files, functions, file_name)
        status, submission = "submitted", choice.submission
        notes += filter(None, [submission.problem, *choice.notes])
        if choice.chosen:
            record(choice.chosen, "graded", f"Graded as {submission.name}.")
        for member, reason in choice.ignored.items():
            record(member, "ignored", reason)
        for member, reason in choice.refused.items():
            record(member, "refused", reason)
    elif TYPED_ANSWER in counted.extras.values():
        notes.append("Typed text or a link into the LMS instead of uploading a file.")
    else:
        notes.append("No file was handed in.")
    if replaced and (submission is None or submission.problem):
        notes.append("An earlier attempt has files, but only the last one counts.")
    return Student(last.student, last.name, last.login, status, submission, notes), entries


def _lateness(attempt: Attempt, due: datetime | None) -> str | None:
    if attempt.marked_late:
        return "Canvas marks this work as late, so it is not graded."
    if due and attempt.time and attempt.time > due:
        return f"The attempt of {attempt.time} came after {due}, so it is not graded."
    return None
