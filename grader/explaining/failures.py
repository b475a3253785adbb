"""Explain a file's flaws: narrow each to a call, trace it, look for repairs, join the causes."""

import contextlib
from collections.abc import Mapping, Sequence

from grader.authoring.part import Check, Part
from grader.authoring.suite import Suite
from grader.explaining import hints
from grader.explaining.account import Narrator, bare_failure
from grader.explaining.instrumenting import instrumented
from grader.explaining.lines import Locator
from grader.explaining.narrowing import Narrowed, Narrower
from grader.explaining.repairs import Repair, Repairer
from grader.loading.program import Program
from grader.printable import printable
from grader.record import Failure
from grader.scoring.verdicts import Attempt, Verdict


def explain(
    suite: Suite,
    program: Program,
    verdicts: Mapping[Check, Verdict],
    checks: Sequence[Check],
    attempt: Attempt,
    search: bool,
) -> dict[str, Failure]:
    """An account of each of the `checks` that has a flaw, by its id.

    `search` lets Hypothesis look for a small case when only large ones fail.
    """
    flawed = [check for check in checks if verdicts[check].flaw]
    try:
        failures = _explain(suite, program, verdicts, flawed, attempt, search)
    except Exception as error:  # the points are settled, and must stand
        message = printable(f"This check failed, and the grader could not say more: {error!r}")
        failures = {check: bare_failure("unexplained", message, check.part) for check in flawed}
    return {check.id: failure for check, failure in failures.items()}


def _explain(
    suite: Suite,
    program: Program,
    verdicts: Mapping[Check, Verdict],
    flawed: Sequence[Check],
    attempt: Attempt,
    search: bool,
) -> dict[Check, Failure]:
    narrator, narrower = Narrator(suite, program, verdicts), Narrower(suite, verdicts, attempt)
    failures: dict[Check, Failure] = {}
    calls: dict[Check, Narrowed] = {}
    for check in flawed:
        flaw = verdicts[check].flaw
        assert flaw
        if failure := narrator.without_a_call(check, flaw):
            failures[check] = failure
        elif flaw.call:
            narrowed = narrower.narrow(check, flaw.call, flaw.earlier)
            if search and narrowed.earlier == () and _only_large_fail(suite, verdicts, check.part):
                narrowed = Narrowed(narrower.shrink(check, narrowed.call))
            calls[check] = narrowed

    repairs: list[Repair] = []
    with contextlib.suppress(Exception):  # code that cannot be rewritten still gets its calls
        for source in {program.source_of(check.part.function) for check in calls}:
            own_checks = [it for it in calls if program.source_of(it.part.function) == source]
            traced = instrumented(source, {name for it in own_checks for name in it.part.names})
            calls |= {it: narrower.traced(it, calls[it], traced) for it in own_checks}
        repeatable = {it: calls[it] for it in calls if it.cases and calls[it].earlier is not None}
        repairs = Repairer(suite, verdicts, attempt).repairs(repeatable)

    locator = Locator(
        program.source if program.salvaged else program.written or program.source, narrator.painter
    )
    for check in flawed:
        if not (function := verdicts[check].function):
            continue
        own = [repair for repair in repairs if check in repair.mends]
        call = calls[check].call if check in calls else None
        if call:
            hint = hints.for_repair(own[0].hint, own[0].line) if own else None
            failures[check] = narrator.describe(check, function.name, calls[check], hint)
            failures[check]["steps"] = locator.steps(call)
        if failures[check]["kind"] == "construct" and (flaw := verdicts[check].flaw):
            failures[check]["where"] = [locator.place(flaw.line, "construct", "It is here:")]
        else:
            failures[check]["where"] = locator.places(function.name, call, [it.line for it in own])
    _join_causes({check: failures[check] for check in flawed}, repairs)
    return failures


def _only_large_fail(suite: Suite, verdicts: Mapping[Check, Verdict], part: Part) -> bool:
    return all(
        check.drawn and len(verdict.flaw.earlier) >= suite.enumerated[check.id]
        for check, verdict in verdicts.items()
        if verdict.flaw and check.part is part
    )


def _join_causes(failures: Mapping[Check, Failure], repairs: Sequence[Repair]) -> None:
    """Failures that point to one line are one cause. Without a repair, so are like symptoms."""
    by_symptom: dict[str, str] = {}
    by_line: dict[int, str] = {}

    def repaired_at(check: Check) -> list[int]:
        mending = [it.line for it in repairs if check in it.mends]
        return mending or [it.line for it in repairs if check in it.helps]

    for check in sorted(failures, key=lambda it: not repaired_at(it)):
        failure, lines = failures[check], repaired_at(check)
        if failure["where"] and failure["kind"] not in ("not_started", "construct"):
            line, symptom = (lines or [failure["where"][0]["line"]])[0], failure["cause"]
            known = by_line.get(line) or (None if lines else by_symptom.get(symptom))
            failure["cause"] = known or bare_failure("line", "", line)["cause"]
            by_line.setdefault(line, failure["cause"])
            by_symptom.setdefault(symptom, failure["cause"])
