"""Tell all that fails for one unloadable file, among several, as one cause at that file's line."""

import posixpath
import re
from collections.abc import Mapping

from grader.assignment.assignment import Assignment
from grader.assignment.part import Check
from grader.core.record import Failure, HintRecord, Problem, bare_failure
from grader.core.sources import Sources
from grader.sandbox.runner.sessions import Result
from grader.sandbox.runner.stops import Stop, StopReason
from grader.scoring.verdicts import Verdict
from grader.submission.loading.diagnosis import diagnose
from grader.submission.loading.program import Program

_UNREADABLE = re.compile(r"\b(Syntax|Indentation|Tab)Error\b")


def of_rules(
    assignment: Assignment, program: Program, verdicts: Mapping[Check, Verdict]
) -> dict[Check, Failure]:
    """Return the failure of each check that needs a file which does not load."""
    files: dict[Check, str] = {}
    for check, verdict in verdicts.items():
        if not (flaw := verdict.flaw):
            continue
        home = assignment.setup.home_of(check.part.function)
        if verdict.function is None:
            files[check] = home if home in program.broken else _giver(program, check.part.function)
        elif flaw.call and (stop := flaw.call.seen.stop):
            files[check] = _behind(stop, program)
    by_part = {check.part: file for check, file in files.items() if file}
    for check, verdict in verdicts.items():
        if verdict.flaw and verdict.flaw.kind in ("constant", "unearned", "not_started"):
            files[check] = by_part.get(check.part, "")
    return {
        check: _failure(program.written, file, program.broken[file])
        for check, file in files.items()
        if file
    }


def _behind(stop: Stop, program: Program) -> str:
    """Return the broken file that has stopped a call, if one has."""
    if stop.error == "NameError" and (file := _giver(program, stop.missing)):
        return file
    return unreadable_in(f"{stop.error}: {stop.detail}", program.written, list(program.broken))


def _giver(program: Program, name: str) -> str:
    """Return the broken file from which the name would have come, if there is one."""
    if left := program.lost.get(name):
        return left.needs
    star = program.lost.get("*")
    is_there = star and re.search(rf"\b{re.escape(name)}\b", program.written.text_of(star.needs))
    return star.needs if star and is_there else ""


def of_tests(sources: Sources, failed: Mapping[Check, Result]) -> dict[Check, Failure]:
    """Return the failure of each test that has met the syntax error in one of the files."""
    sections = (sources.sections[index] for index in sources.errors)
    unreadable = [section.file for section in sections if not section.cell]
    failures = {}
    for check, result in failed.items():
        said = "\n".join([result.message, result.got, result.printed])
        if not result.is_terse and (file := unreadable_in(said, sources, unreadable)):
            problem = diagnose(sources, file, Stop(StopReason.RAISED), "")
            failures[check] = _failure(sources, file, problem)
    return failures


def unreadable_in(said: str, sources: Sources, files: list[str]) -> str:
    """Return the one of the files whose syntax error this text reports."""
    for file in files if _UNREADABLE.search(said) else ():
        name = re.escape(posixpath.basename(file))
        if sources.error_in(file) and re.search(rf'(?<![\w.]){name}"?, line ', said):
            return file
    return ""


def _failure(sources: Sources, file: str, problem: Problem) -> Failure:
    from grader.feedback.explaining.lines import Locator
    from grader.feedback.explaining.pictures import Painter

    failure = bare_failure("missing", f"{file} does not load. {problem['message']}", file)
    for advice in problem["advice"][:1]:
        failure["hint"] = HintRecord(kind="does_not_load", text=advice)
    if row := problem["line"]:
        text = f"Python stops at line {sources.numbered(row)}:"
        failure["where"] = [Locator(file, sources, Painter({})).place(row, "raised", text)]
    return failure
