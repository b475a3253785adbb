"""Judge what a course's commands did. A pair of files is such a command too.

The expected output and the list of commands stay here, and are not laid out with the tests.
"""

import ast
import itertools
import json
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from grader.core.printable import printable
from grader.core.sources import Sources
from grader.core.syntax import parse
from grader.core.uses import nodes_in
from grader.sandbox.harness.commands import MAX_RESULT_BYTES
from grader.sandbox.runner import limits
from grader.sandbox.runner.sessions import Job, Result, Session, output_of, stop_in
from grader.sandbox.runner.traces import with_typing
from grader.scoring.result_files import (
    Reported,
    ReportedResult,
    Unreadable,
    leaderboard_in,
    printed_results,
    read_results,
)
from grader.submission.intake import decode

# It has each command by the name of its check. One that reports its own checks has no name.
LISTING = "command.json"
# The check that holds what a results.json's total has beyond its tests, such as a penalty.
REST = "Points that belong to no single test"
_LAST_LINES = 12
# The project's own paths are relative by then, so this is a frame in Python or in a package.
_PYTHONS_FRAME = re.compile(r'^  File "[/<].*\n(    .*\n)*', re.MULTILINE)


class Command(NamedTuple):
    """A line for the shell to `run`, or else the student's program.

    It passes with this exit `status`, if there is one, and if what it prints compares with the
    `expected` text. The `seconds` are the course's own limit. With `points`, those are shared
    among the entries in its file of `results`.

    Without points, each entry of that file is a check, or each line that the `pattern` finds. The
    solution's run had these `names`, and a total that was `scale` times their sum. What a command
    that `is_quiet` prints is not shown, since it could tell of a hidden test.
    """

    run: str = ""
    setup: str = ""
    typed: str = ""
    expected: str | None = None
    comparison: str = "lines"
    status: int | None = None
    seconds: float = 0
    points: float = 0
    results: str = ""
    pattern: str = ""
    names: Sequence[str] = ()
    scale: float = 1
    is_quiet: bool = False
    # Whether the solution's own code looks as if it forged its results.
    is_told_by_the_solution: bool = False


def commands_of(
    tool: str, files: Sequence[str], project: Mapping[str, bytes]
) -> dict[str, Command]:
    """Return the commands by their steps. Other tools have none."""
    if tool == "pairs":
        return {
            f"{file}::run": Command(
                typed=decode(project[file]), expected=decode(project[output_of(file)])
            )
            for file in files
        }
    listing = json.loads(project[LISTING]) if tool == "command" else {}
    return {
        f"{LISTING}::{name}" if name else LISTING: Command(**fields)
        for name, fields in listing.items()
    }


def reporting_command(project: Mapping[str, bytes]) -> Command | None:
    """Return the command that reports its own checks, if the tests are of that kind."""
    return commands_of("command", (), project).get(LISTING) if LISTING in project else None


def without_answers(job: Job, commands: Mapping[str, Command]) -> Job:
    """Return the job as the harness gets it."""
    if not commands:
        return job
    kept_back = {LISTING}
    if job.tool == "pairs":
        kept_back = {*job.files, *map(output_of, job.files)}
    told = ("run", "setup", "typed", "seconds", "results", "pattern")
    its_own = max(command.seconds or limits.COMMAND_SECONDS for command in commands.values())
    if LISTING in commands:  # it all runs outside any one test, the hidden ones too
        is_traced = job.traced and not commands[LISTING].is_quiet
        traced = ["", *_test_functions(commands[LISTING], job).values()] if is_traced else []
        job = job._replace(traced=traced, loops=traced if job.loops else [])
    return job._replace(
        least_seconds=min(its_own, limits.COMMAND_SECONDS) if job.tool == "command" else 0,
        project={name: data for name, data in job.project.items() if name not in kept_back},
        commands=[
            {"step": step, **{key: getattr(command, key) for key in told}}
            for step, command in commands.items()
            if job.only is None or step == LISTING or step in job.only
        ],
    )


def _test_functions(command: Command, job: Job) -> dict[str, str]:
    """Return for each traced check the one function of the tests that it is named after, if any.

    A check takes its name from the function's, or from the first line of its docstring.
    """
    texts = (decode(data) for name, data in job.project.items() if name.endswith(".py"))
    functions = [
        node
        for tree in filter(None, map(parse, texts))
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test")
    ]
    namesakes = Counter(function.name for function in functions)
    pairs = [
        (f"{LISTING}::{name}", function.name)
        for function in functions
        for name in command.names
        if function.name in re.findall(r"\w+", name) or _is_the_title(function, name)
    ]
    counts = Counter(itertools.chain.from_iterable(pairs))
    return {
        check: function
        for check, function in pairs
        if check in job.traced and counts[check] == counts[function] == namesakes[function] == 1
    }


def _is_the_title(function: ast.FunctionDef, name: str) -> bool:
    title = (ast.get_docstring(function) or "").partition("\n")[0]
    return bool(title) and (name == title or name.startswith(f"{title} ("))


def judge(commands: Mapping[str, Command], job: Job, session: Session) -> None:
    """Replace what the harness reported of each command by its checks' results."""
    for step, command in commands.items():
        if job.trial and step == job.trial["test"] and (expected := command.expected) is not None:
            session.trials = {
                index: result
                for index, result in session.trials.items()
                if _compares(command, expected, result.printed)
            }
        if not (ran := session.results.get(step)) or ran.is_unavailable:
            continue
        run = _CommandRun(command, ran, session, step, job.sources)
        if step == LISTING:
            del session.results[step]
            if whole := session.traces.get(""):  # its end need not be that of any of them
                session.traces |= dict.fromkeys(job.traced, whole._replace(is_cut=True))
            for check, function in _test_functions(command, job).items() if job.traced else ():
                if function in session.traces:
                    session.traces[check] = session.traces[function]
            # A test that a foul has failed stays failed.
            session.results |= _reported(run, job.only is None, session) | session.results
        elif ran.passed:
            session.results[step] = _judged(run, job.sources.files[-1])


class _CommandRun:
    """Holds what came of one command."""

    def __init__(
        self, command: Command, result: Result, session: Session, step: str, sources: Sources
    ) -> None:
        self.command, self.result, self.sources = command, result, sources
        self._project = project = os.path.join(session.folders[-1], "")
        printed = "".join(session.printed.get(step, ()))
        self.printed = printed.replace(project, "").replace("\r\n", "\n")
        self.errors = str(result.about.get("errors") or "").replace(project, "")

    @property
    def mishap(self) -> str:
        """Return why the command did not run to its end, if it did not."""
        if not self.result.passed:
            return self.result.message.replace("The test", "The command", 1)
        if self.result.about.get("is_late"):
            return f"The command was stopped after its {self.command.seconds:g} seconds."
        has_failed = self.result.about.get("has_failed_to_set_up")
        return f"Its first step failed: {self.command.setup}" if has_failed else ""

    def failure(self, cause: str, told: str = "") -> Result:
        """Return a failure that ends with what the command `told`, or else with its last lines."""
        if self.command.is_quiet and not told:
            return Result(False, cause, is_terse=True)
        told = told or "\n".join(
            f"{self.printed}\n{self.errors}".strip().split("\n")[-_LAST_LINES:]
        )
        stop = self.result.stop or stop_in(told, self.sources)
        if not self.command.is_quiet:
            stop = stop or stop_in(f"{self.printed[-20_000:]}\n{self.errors}", self.sources)
        return Result(False, f"{cause}\n{_PYTHONS_FRAME.sub('', told)[-3000:]}".strip(), stop=stop)

    def written(self) -> Reported:
        name = posixpath.basename(self.command.results)
        if self.result.about.get("is_huge"):
            raise Unreadable(f"The command's {name} is larger than {MAX_RESULT_BYTES >> 20} MB.")
        if not (text := str(self.result.about.get("written") or "")).strip():
            raise Unreadable(f"The command wrote no results in {name}.")
        try:
            return read_results(text.replace(self._project, ""))
        except Unreadable as cause:
            raise Unreadable(f"The command's {name} {cause}.") from None


def _judged(run: _CommandRun, main: str) -> Result:
    command, status = run.command, run.result.about.get("status")
    if run.mishap:
        return run.failure(run.mishap)._replace(call=command.run)
    if command.points and (shared := _shared(run)):
        return shared
    call = with_typing(command.run or f"python {main}", command.typed.splitlines())
    if command.status not in (None, status):
        cause = f"The command ended with the status {status}, and not {command.status}."
        return run.failure(cause)._replace(call=call)
    if command.expected is None or _compares(command, command.expected, run.printed):
        return Result(True)
    cause = {
        "included": "What it printed does not hold what was expected.",
        "regex": "What it printed does not fit the expected pattern.",
    }.get(command.comparison, "What it printed is not what was expected.")
    return run.result._replace(
        passed=False,
        message=run.result.message or f"{cause}\n{run.errors}".strip(),
        stop=run.result.stop or stop_in(run.errors, run.sources),
        call=call,
        expected=command.expected.rstrip() + "\n",
        got=run.printed.rstrip()[: 2**20] + "\n",
        about={},
    )


def _compares(command: Command, expected: str, printed: str) -> bool:
    expected = expected.replace("\r\n", "\n")
    match command.comparison:
        case "included":
            return expected in printed
        case "exact":
            return expected.strip() == printed.strip()
        case "regex":
            return bool(re.search(expected, printed, re.MULTILINE))
        case "trimmed regex":
            return bool(re.search(expected, printed.strip()))
    wanted, found = (text.rstrip().split("\n") for text in (expected, printed))
    pairs = itertools.zip_longest(wanted, found, fillvalue="\0")
    return all(one.rstrip() == other.rstrip() for one, other in pairs)


def _shared(run: _CommandRun) -> Result | None:
    """Share the points as Classroom 50 does: rounded, and all of them only if all tests pass."""
    try:
        entries = run.written().entries
    except Unreadable:
        return None
    points, failed = run.command.points, [entry for entry in entries if not entry.passed]
    if not failed:
        return Result(True, score=points, about={"points": points}) if entries else None
    score = min(round(points * (1 - len(failed) / len(entries))), max(0, points - 1))
    told = "\n".join(f"{entry.title}: {entry.message}" for entry in failed)
    cause = f"{len(failed)} of its {len(entries)} tests fail."
    return run.failure(cause, told[:3000])._replace(score=score)


def _reported(run: _CommandRun, is_the_solutions: bool, session: Session) -> dict[str, Result]:
    """Return the result of each check of a command that reports its own."""
    command, cause = run.command, run.mishap
    try:
        reported = (
            printed_results(command.pattern, run.printed) if command.pattern else run.written()
        )
    except Unreadable as error:
        reported, cause = Reported([]), cause or str(error)
    if is_the_solutions:
        names = [entry.name for entry in reported.entries]
        command = command._replace(names=names, scale=reported.scale)
    session.leaderboard += leaderboard_in(reported.leaderboard)
    known = {entry.name: entry for entry in reported.entries if entry.name in command.names}
    results = {name: _result_of(entry, command.scale, run) for name, entry in known.items()}
    strangers = [
        entry
        for entry in reported.entries
        if entry.name not in known and entry.visibility == "visible" and not command.is_quiet
    ]
    for name in (name for name in command.names if name not in known):
        told = "\n".join(entry.message for entry in strangers if not entry.passed)
        lacking = "The command gave no result for this test."
        if command.pattern:
            lacking = "The command did not print that this test passes."
            told = "" if command.is_quiet else _lines_about(name, run.printed)
        results[name] = run.failure(cause or lacking, told)
    if reported.total is not None and known:
        results[REST] = rest_of(reported, [*known.values()], command.scale, strangers)
    elif names := [printable(entry.name, 80) for entry in strangers[:3] if entry.passed]:
        session.notes.append(f"These results are no checks, and do not count: {'; '.join(names)}")
    whole = {} if known else {LISTING: run.failure(cause or "The command gave no result.")}
    return whole | {f"{LISTING}::{name}": result for name, result in results.items()}


def _result_of(entry: ReportedResult, scale: float, run: _CommandRun) -> Result:
    score = None if entry.score is None else entry.score * scale
    about: dict[str, Any] = {key: getattr(entry, key) for key in ("number", "visibility", "file")}
    about |= {"name": entry.title or entry.name, "group": entry.group or "The tests"}
    about |= {"points": score if entry.most is None else entry.most * scale, "scale": scale}
    if entry.passed:
        return Result(True, entry.message[:4000], score, about=about)
    told = entry.message
    if run.command.pattern and not run.command.is_quiet:
        told = _lines_about(entry.name, run.printed)
    return Result(False, told[:4000], score, stop_in(told, run.sources), about=about)


def rest_of(
    reported: Reported,
    known: Sequence[ReportedResult],
    scale: float,
    strangers: Sequence[ReportedResult],
) -> Result:
    """Return the result for the points that belong to no single test.

    It is as hidden as the most hidden test, whose points it could give away.
    """
    rest = round((reported.total or 0) - scale * sum(entry.score or 0 for entry in known), 9)
    order = ("hidden", "after_published", "after_due_date", "visible")
    levels = [entry.visibility for entry in known]
    visibility = next((level for level in order if level in levels), None)
    about = {"name": REST, "group": "The total", "points": 0, "visibility": visibility}
    told = [f"{entry.name}: {entry.message}" for entry in strangers if entry.score]
    message = "\n".join(told) or "The course's own total differs from the sum of its tests."
    return Result(rest >= 0, message[:4000], rest, about=about)


def _lines_about(name: str, printed: str) -> str:
    """Return the lines from the first that names the test, and some of those that follow it."""
    lines = printed.split("\n")
    first = next((at for at, line in enumerate(lines) if name in line), None)
    return "" if first is None else "\n".join(lines[first : first + _LAST_LINES]).strip()


def holds_results(command: Command, sources: Sources) -> bool:
    """Tell whether the code has a result's line as text, or the name of the file of results."""
    constants = (node.value for node in nodes_in(sources.body) if isinstance(node, ast.Constant))
    texts = "\n".join(value for value in constants if isinstance(value, str))
    if command.pattern:
        return any(printed_results(command.pattern, texts).entries)
    return posixpath.basename(command.results) in texts


def suspicions(project: Mapping[str, bytes], sources: Sources) -> Iterator[str]:
    command = reporting_command(project)
    if command and not command.is_told_by_the_solution and holds_results(command, sources):
        yield "It may have forged its passes. Its code holds the tests' results, or names the file."
