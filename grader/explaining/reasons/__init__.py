"""Say in words why a call went wrong. A reason is given only where the run bears it out."""

from collections.abc import Sequence

from grader.explaining.reasons import classes, errors, habits, mended
from grader.explaining.reasons.scene import Reason, Scene
from grader.explaining.repairs import Repair

__all__ = ["Reason", "Scene", "reason_for"]


def reason_for(scene: Scene, repairs: Sequence[Repair] = ()) -> Reason | None:
    """The most particular one. Where a small edit mends the file, it is about a line of that."""
    found = [*classes.reasons(scene), *habits.reasons(scene), *errors.reasons(scene)]
    if not repairs:
        return next(iter(found), None)
    lines = {repair.line for repair in repairs}
    near = (reason for reason in found if reason.line in lines)
    return next(near, None) or mended.reason(scene, repairs[0]) or next(iter(found), None)
