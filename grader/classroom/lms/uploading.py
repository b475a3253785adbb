"""Says what the instructor should know before the results go back to the LMS."""

from collections.abc import Iterator, Sequence

from grader.classroom.lms.columns import Column, GradebookSheet
from grader.classroom.lms.model import Learner, Lms


def about_the_gradebook(
    lms: Lms, sheet: GradebookSheet, column: Column, zeros: Sequence[str], penalised: bool
) -> Iterator[str]:
    """Yield what to know before the gradebook is uploaded.

    `zeros` are the students who get a 0. `penalised` says that late work lost points.
    """
    if lms == "moodle":
        yield (
            "In Moodle, upload the worksheet first and feedback.zip after it. Moodle skips each row"
            " that changed after the worksheet was downloaded, and uploading feedback changes it."
            " For a later upload, download a new worksheet."
        )
        if zeros:
            yield (
                "Moodle skips a 0 in a worksheet, so any earlier grade stays. Enter the 0 by hand"
                f" for: {'; '.join(zeros)}"
            )
    if lms == "canvas" and penalised:
        yield (
            "The scores include the penalties of --late. If the course has a late policy in Canvas,"
            " it would come on top of those: use only one of the two."
        )
    others = [other.title for other in sheet.columns if other is not column]
    if lms in ("canvas", "brightspace") and others:
        yield (
            f'{lms.title()} imports every grade column of the file, such as "{others[0]}", so an'
            " old export puts back grades that have changed since. Fill in a fresh one."
        )
    if lms == "brightspace":
        yield "Brightspace publishes an assignment's grades as soon as they are imported."


def why_nobody_matches(download: Lms, students: Sequence[Learner]) -> str:
    if download == "canvas" and all(student.name == "anon" for student in students):
        return (
            "The download is anonymous, so its ids are in no gradebook. Turn anonymous grading off"
            " in Canvas, and download the submissions again."
        )
    return "No student of the download is in this gradebook. Is it the right file?"
