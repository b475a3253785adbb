"""Explain a file's flaws: narrow each to a call, trace it, look for repairs, join the causes."""

import contextlib
from collections.abc import Mapping, Sequence

from grader.assignment.compare.call import Call
from grader.assignment.compare.differences import differences
from grader.assignment.part import WORDING, Check, Part
from grader.core.arguments import Start
from grader.core.record import Failure, bare_failure
from grader.core.sources import Edited, Sources
from grader.feedback.explaining.account import Narrator
from grader.feedback.explaining.inquiry import Inquiry
from grader.feedback.explaining.instrumenting import instrumented
from grader.feedback.explaining.lines import Locator
from grader.feedback.explaining.narrowing import Narrowed, Narrower
from grader.feedback.explaining.reasons import Scene, reason_for
from grader.feedback.explaining.reasons.scene import FailedCase, error_in, observed_in
from grader.feedback.explaining.repairs import Repair, Repairer


def explain(inquiry: Inquiry, checks: Sequence[Check], search: bool) -> dict[str, Failure]:
    """Return an account of each of the `checks` that has a flaw, by its id.

    `search` lets Hypothesis look for a small case when only large ones fail.
    """
    flawed = [check for check in checks if inquiry.verdicts[check].flaw]
    with inquiry.faults.contained("explaining"):
        return {check.id: failure for check, failure in _explain(inquiry, flawed, search).items()}
    message = "This check failed, and the grader could not say more."
    return {check.id: bare_failure("unexplained", message, check.part.function) for check in flawed}


def _explain(inquiry: Inquiry, flawed: Sequence[Check], search: bool) -> dict[Check, Failure]:
    program, verdicts = inquiry.program, inquiry.verdicts
    narrator, narrower = Narrator(inquiry), Narrower(inquiry)
    failures: dict[Check, Failure] = {}
    calls: dict[Check, Narrowed] = {}
    for check in flawed:
        flaw = verdicts[check].flaw
        assert flaw
        if failure := narrator.without_a_call(check, flaw):
            failures[check] = failure
        elif flaw.call:
            narrowed = narrower.narrow(check, flaw.call, flaw.earlier)
            if search and narrowed.earlier == () and _only_large_fail(inquiry, check.part):
                narrowed = Narrowed(narrower.shrink(check, narrowed.call))
            calls[check] = narrowed

    repairs: list[Repair] = []
    # Code that is nested too deeply to be rewritten still gets its calls.
    with inquiry.faults.contained("finding lines"), contextlib.suppress(RecursionError):
        calls |= _traced(inquiry, narrower, calls)
        repeatable = {
            check: calls[check]
            for check in calls
            if check.cases and calls[check].earlier is not None
        }
        repairs = Repairer(inquiry, narrower).repairs(repeatable)

    source = program.source if program.salvaged else program.written
    locator = Locator(inquiry.file, source, narrator.painter)
    for check in flawed:
        function, flaw = verdicts[check].function, verdicts[check].flaw
        if not (function and flaw):
            continue
        own = [repair for repair in repairs if check in repair.mends]
        home = inquiry.suite.assignment.setup.home_of(function.name)
        call = calls[check].call if check in calls else None
        reason = None
        if call:
            case = FailedCase(inquiry, check.part, call, calls[check].earlier)
            with inquiry.faults.contained("finding a reason"):
                reason = reason_for(Scene(source, error_in(call), case, observed_in(call), own))
            remedy = reason.kind if reason and reason.is_a_hint else None
            failures[check] = narrator.describe(check, function.name, calls[check], remedy)
            failures[check]["steps"] = locator.steps(call)
        if failures[check]["kind"] == "construct":
            failures[check]["where"] = [locator.place(flaw.line, "construct", "It is here:")]
        else:
            failures[check]["where"] = locator.places(function.name, home, call, own)
        locator.add_reason(failures[check], reason)
    side_effects = [
        check
        for check in flawed
        if _is_a_side_effect(check, calls[check].call if check in calls else None, failures[check])
    ]
    _join_causes({check: failures[check] for check in flawed}, repairs, side_effects)
    return failures


def _traced(
    inquiry: Inquiry, narrower: Narrower, calls: Mapping[Check, Narrowed]
) -> dict[Check, Narrowed]:
    by_source: dict[Sources, list[Check]] = {}
    for check in calls:
        by_source.setdefault(inquiry.program.source_of(check.part.function), []).append(check)
    traced: dict[Check, Narrowed] = {}
    for source, checks in by_source.items():
        names = {name for check in checks for name in check.part.names}
        if any(calls[check].call.case.start == Start.IMPORT for check in checks):
            names.update(inquiry.suite.assignment.functions)  # a story may use any of them
        code = Edited(source, instrumented(source.body, names))
        traced |= {check: narrower.traced(check, calls[check], code) for check in checks}
    return traced


def _only_large_fail(inquiry: Inquiry, part: Part) -> bool:
    return all(
        check.drawn and len(verdict.flaw.earlier) >= inquiry.suite.enumerated[check.id]
        for check, verdict in inquiry.verdicts_of(part).items()
        if verdict.flaw
    )


def _join_causes(
    failures: Mapping[Check, Failure], repairs: Sequence[Repair], side_effects: Sequence[Check]
) -> None:
    """Give one cause to failures that point to one line and, without a repair, to like symptoms."""
    by_symptom: dict[str, str] = {}
    by_line: dict[int, str] = {}

    def repaired_at(check: Check) -> list[int]:
        return [repair.line for repair in repairs if check in repair.mends]

    for check in sorted(failures, key=lambda check: not repaired_at(check)):
        failure, lines = failures[check], repaired_at(check)
        has_its_own = not lines and any(place["why"] == "reason" for place in failure["where"])
        if (
            failure["where"]
            and not has_its_own
            and failure["kind"] not in ("not_started", "construct")
        ):
            line, symptom = (lines or [failure["where"][0]["line"]])[0], failure["cause"]
            known = by_line.get(line) or (None if lines else by_symptom.get(symptom))
            failure["cause"] = known or bare_failure("line", "", line)["cause"]
            by_line.setdefault(line, failure["cause"])
            by_symptom.setdefault(symptom, failure["cause"])
    for check in side_effects:
        own = (
            sibling
            for other, sibling in failures.items()
            if other.part is check.part and other not in side_effects
        )
        failures[check]["cause"] = next(own, failures[check])["cause"]


def _is_a_side_effect(check: Check, call: Call | None, failure: Failure) -> bool:
    """Tell whether the check is lost only because something else in its Part is wrong."""
    if failure["kind"] in ("constant", "unearned"):
        return True
    if not (call and check.group == WORDING):
        return False
    found = differences(call)[0]
    lines = found.actual
    return found.kind not in ("screen", "file", "result") or (
        found.kind != "result" and (not lines or len(lines.actual) != len(lines.expected))
    )
