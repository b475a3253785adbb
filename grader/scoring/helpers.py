"""Charge a bug to the Part that has it, and not again to each Part that calls that one.

A frozen answer names the calls that the solution made to other Parts' functions, and each of those
calls is a case of that Part too.
"""

from collections.abc import Mapping

from grader.assignment.compare.call import Call
from grader.assignment.part import Check
from grader.core.cases.digest import digest_of
from grader.scoring.verdicts import Flaw, Verdict


def helpers_of(verdicts: Mapping[Check, Verdict]) -> set[str]:
    """Return the functions that the solution calls in the cases that have failed."""
    failed = (call for verdict in verdicts.values() for call in verdict.calls if not call.passed)
    return {name for call in failed if call.case.answer for name, _ in call.case.answer.relies_on}


def without_their_faults(
    own: Mapping[Check, Verdict], helpers: Mapping[Check, Verdict]
) -> dict[Check, Verdict]:
    """Excuse each call in which a helper is known to go wrong.

    The Part must be right wherever its helpers are, and there must be such a case.
    """
    wrong = {
        (check.part.function, digest_of(call.case))
        for check, verdict in helpers.items()
        if not check.is_about_wording
        for call in verdict.calls
        if not call.passed
    }

    def is_theirs(call: Call) -> bool:
        relied_on = call.case.answer.relies_on if call.case.answer else ()
        return not call.passed and any((name, key) in wrong for name, key in relied_on)

    judged = {check: verdict for check, verdict in own.items() if not check.is_about_wording}
    calls = [call for verdict in judged.values() for call in verdict.calls]
    if not any(call.passed for call in calls) or not all(
        call.passed or is_theirs(call) for call in calls
    ):
        return {}
    excused = {}
    for check, verdict in own.items():
        if verdict.flaw and verdict.flaw.kind == "call":
            calls = [call.excused() if is_theirs(call) else call for call in verdict.calls]
            flaw = next((Flaw("call", call) for call in calls if not call.passed), None)
            excused[check] = verdict._replace(calls=calls, flaw=flaw)
    return excused
