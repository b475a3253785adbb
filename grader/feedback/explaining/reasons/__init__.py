"""Say in words why a call went wrong. A reason is given only where the run bears it out."""

from collections.abc import Iterator

from grader.feedback.explaining.reasons import asked, cases, classes, errors, habits, mended
from grader.feedback.explaining.reasons.scene import Reason, Scene

__all__ = ["Reason", "Scene", "lack_in", "reason_for"]

# Each yields the reasons of one kind of evidence. The most particular come first.
FINDERS = (
    mended.misunderstandings,
    cases.hints,
    classes.reasons,
    habits.reasons,
    asked.causes,
    errors.reasons,
    asked.differences,
    cases.differences,
)


def lack_in(scene: Scene) -> Reason | None:
    """Return what a test needs and the code lacks altogether. No small edit makes up for that."""
    gaps = (reason for reason in classes.reasons(scene) if reason.is_a_gap and not scene.error.line)
    return next(asked.lacks(scene), None) or next(gaps, None)


def reason_for(scene: Scene) -> Reason | None:
    """Return the first reason found. A difference in wording alone can only have a hint."""
    is_about_words = scene.case and scene.case.call.is_about_words
    return next(
        (found for found in _in_order(scene) if found.is_a_hint or not is_about_words), None
    )


def _in_order(scene: Scene) -> Iterator[Reason]:
    """Yield all reasons. One about a line on which a small edit mends the file comes early."""
    lines = {repair.line for repair in scene.repairs}
    elsewhere = []
    for finder in FINDERS:
        for reason in finder(scene):
            if reason.is_a_hint or not lines or reason.line in lines:
                yield reason
            else:
                elsewhere.append(reason)
    yield from mended.reasons(scene)
    yield from elsewhere
    yield from cases.generalities(scene)
