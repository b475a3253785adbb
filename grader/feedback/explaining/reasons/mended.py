"""Find reasons in the kind of small edit that mends the file. The edit is never told."""

from collections.abc import Iterator

from grader.feedback.explaining.reasons.scene import Reason, Scene

_MISUNDERSTOOD = {
    "or_constant": (
        "Line {}: `or` and `and` join whole conditions. `x == A or B` does not compare x with B."
    ),
    "compared": "Line {}: `==` only compares. It stores nothing.",
}
_MEANINGS = _MISUNDERSTOOD | {
    "boundary": "The comparison on line {} seems to go the wrong way when its two sides are equal.",
    "comparison": "The comparison on line {} seems to ask something else than the task does.",
    "and_or": "`and` needs all of its parts to hold, and `or` just one. Line {} may mix them up.",
    "off_by_one": "A number on line {} may be off by one.",
    "variable": "Line {} may use one variable where another is meant.",
    "overwrites": "Line {} seems to replace the value so far, where it should add to it.",
    "division": "`/` gives a float, and `//` a whole number. Line {} may need the other one.",
    "backwards": "Line {} seems to put the items in the opposite order.",
    "indentation": "Line {} seems to run at the wrong time: look at which block it is in.",
    "parameter_order": "The parameters on line {} are in another order than the task has them.",
    "empty": "Nothing in the function deals with empty input, and that is the only thing wrong.",
}


def misunderstandings(scene: Scene) -> Iterator[Reason]:
    """Yield the idea that was misunderstood, where the kind of edit for our own case shows it."""
    for repair in scene.repairs[:1] if scene.case else ():
        if text := _MISUNDERSTOOD.get(repair.idea):
            yield Reason(repair.idea, text.format(scene.at(repair.line)), 0, is_a_hint=True)


def reasons(scene: Scene) -> Iterator[Reason]:
    """Yield what the edit suggests. It may pass by luck, or get round a `raise` that is meant."""
    line = scene.error.line
    if line and scene.source.line(line).lstrip().startswith("raise"):
        return
    for repair in scene.repairs[:1]:
        if repair.partner is None and (text := _MEANINGS.get(repair.idea)):
            yield Reason(repair.idea, text.format(scene.at(repair.line)), repair.line)
