"""Reasons that follow from the kind of small edit that mends the file. The edit is never told."""

from grader.explaining.reasons.scene import Reason, Scene
from grader.explaining.repairs import Repair

MISUNDERSTOOD = {
    "or_constant": (
        "Line {}: `or` and `and` join whole conditions. `x == A or B` does not compare x with B."
    ),
    "compared": "Line {}: `==` only compares. It stores nothing.",
}
_MEANINGS = MISUNDERSTOOD | {
    "boundary": "The comparison on line {} goes the wrong way when its two sides are equal.",
    "comparison": "The comparison on line {} asks something else than the task does.",
    "and_or": "`and` needs all of its parts to hold, and `or` just one. Line {} mixes them up.",
    "off_by_one": "A number on line {} is off by one.",
    "variable": "Line {} uses one variable where another is meant.",
    "overwrites": "Line {} replaces the value so far, where it should add to it.",
    "division": "`/` gives a float, and `//` a whole number. Line {} has the other one.",
    "backwards": "Line {} puts the items in the opposite order.",
    "indentation": "Line {} runs at the wrong time: look at which block it is in.",
    "parameter_order": "The parameters on line {} are in another order than the task has them.",
    "empty": "Nothing in the function deals with empty input, and that is the only thing wrong.",
}


def reason(scene: Scene, repair: Repair) -> Reason | None:
    if repair.partner is not None or repair.idea not in _MEANINGS:
        return None
    return Reason(repair.idea, _MEANINGS[repair.idea].format(scene.at(repair.line)), repair.line)
