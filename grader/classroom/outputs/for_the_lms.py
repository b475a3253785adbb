"""Makes the files that go back to the LMS: the gradebook, and the feedback."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from grader.classroom.folder import ClassFolder
from grader.classroom.lms import Gradebook, Roster
from grader.classroom.lms.feedback import (
    Feedback,
    brightspace_zip,
    canvas_zip,
    feedback_cell,
    moodle_zip,
)
from grader.classroom.outputs import csv_files, student_page
from grader.classroom.scores.grade import Grade


def files_for_the_lms(
    folder: ClassFolder,
    lms: str,
    grades: Sequence[Grade],
    most: Decimal,
    gradebook: Gradebook | None,
    roster: Roster | None,
) -> tuple[dict[str, bytes], list[str]]:
    """Return the files by name, and what the instructor should know of them."""
    files, notes = {}, []
    members = roster.members if roster and gradebook and gradebook.lms == "moodle" else None

    def feedback() -> Iterator[Feedback]:
        for grade in grades:
            who = grade.student
            text = student_page.as_text(folder, grade, most) if lms == "canvas" else ""
            participants = [who.id] if members is None else [p.key for p in members.get(who.id, ())]
            yield Feedback(
                who, folder.read(student_page.name_of(who.id, "html")), text, participants
            )

    if lms == "moodle":
        files["feedback.zip"] = moodle_zip(feedback())
        if members is None:
            notes.append(
                "If this is group work, give the worksheet with --gradebook before you upload"
                " feedback.zip. Without it, Moodle takes a group's number for a student's."
            )
    if lms == "brightspace":
        files["feedback.zip"] = brightspace_zip(feedback())
    if lms == "canvas":
        files["feedback.zip"], left_out = canvas_zip(feedback())
        if left_out:
            notes.append(
                "Canvas would show a report under the name of a document, which then does not"
                f" open. Send these their page in students/ instead: {', '.join(left_out)}"
            )
    if not (gradebook and roster):
        return files, notes

    scores = {
        grade.student.id: None if grade.score is None else float(grade.score) for grade in grades
    }
    cells = {
        grade.student.id: feedback_cell(
            [*student_page.in_words(grade, most), *student_page.advice(folder, grade)]
        )
        for grade in grades
    }
    excused = {grade.student.id for grade in grades if grade.status == "excused"}
    filled = gradebook.filled(
        roster, [grade.student for grade in grades], scores, most, cells, excused
    )
    files[f"gradebook_filled{gradebook.suffix}"] = filled.data
    if filled.feedback:
        files["feedback.csv"] = csv_files.table(filled.feedback[0], filled.feedback[1:])
    notes += filled.notes
    if filled.only_in_gradebook:
        notes.append(f"Only in the gradebook: {', '.join(filled.only_in_gradebook)}")
    if filled.only_in_download:
        notes.append(f"Only in the download: {', '.join(filled.only_in_download)}")
    return files, notes + filled.advice
