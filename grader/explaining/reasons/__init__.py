"""Say in words why a call went wrong. A reason is given only where the run bears it out."""

from collections.abc import Sequence

from grader.explaining.reasons import asked, classes, errors, habits, mended
from grader.explaining.reasons.scene import Reason, Scene
from grader.explaining.repairs import Repair
from grader.explaining.test_runs import TestRun
from grader.runner.sessions import Result

__all__ = ["Reason", "Scene", "lack_in", "reason_for"]


def lack_in(scene: Scene, run: TestRun | None, result: Result) -> Reason | None:
    """Return what a test needs and the code lacks altogether. No small edit makes up for that."""
    gaps = (reason for reason in classes.reasons(scene) if reason.is_a_gap and not scene.error.line)
    return next(asked.lacks(scene, run, result), None) or next(gaps, None)


def reason_for(
    scene: Scene, repairs: Sequence[Repair] = (), test: tuple[TestRun, Result] | None = None
) -> Reason | None:
    """The most particular one. Where a small edit mends the file, it is about a line of that."""
    found = [
        *classes.reasons(scene),
        *habits.reasons(scene),
        *(asked.causes(scene, *test) if test else ()),
        *errors.reasons(scene),
        *(asked.differences(scene, *test) if test else ()),
    ]
    if not repairs:
        return next(iter(found), None)
    lines = {repair.line for repair in repairs}
    near = (reason for reason in found if reason.line in lines)
    return next(near, None) or mended.reason(scene, repairs[0]) or next(iter(found), None)
