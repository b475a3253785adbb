"""Run a course's tests on one program, in as many processes as its accidents take.

What a process reports is read here, and nothing about its shape is believed.
"""

import json
import os
import posixpath
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from grader.core.errors import GraderFault
from grader.core.record import Ranking
from grader.core.sources import Sources
from grader.sandbox.child import folder
from grader.sandbox.child.caught import MAX_FRAMES
from grader.sandbox.harness.referee import TRESPASS, WILDCARD
from grader.sandbox.harness.request import MUST_FAIL, Request, in_the_runs_folder
from grader.sandbox.runner import fouls, limits, metadata, traces
from grader.sandbox.runner.fouls import Foul
from grader.sandbox.runner.interface import Allowance, Runner
from grader.sandbox.runner.process import new_folder
from grader.sandbox.runner.replies import frames_in, own_frames
from grader.sandbox.runner.stops import Frame, Stop, StopReason
from grader.sandbox.runner.traces import Traced

RECORDER_LOG = "recorded"
_PROJECT, _SUBMISSION = "autograder/source", "autograder/submission"
_OF_A_LIBRARY = re.compile(
    r"/(site-packages|dist-packages|_pytest|grader/sandbox|lib(64)?/python3[\d.t]+|Lib/unittest)/"
)
_TRACEBACK = re.compile(r"^Traceback .*\n((?: .*\n)+)([\w.]{1,80}):? ?(.*)", re.MULTILINE)
_NO_PROCESSES = "emscripten does not support processes"
_DETAILS = {StopReason.BLOCKED: "the clock ran out", StopReason.ENDED: "it exited or crashed"}


class Job(NamedTuple):
    """Describes the tests of one tool, and the program to run them on.

    `project` has the tests' files, and `program` the student's, which lie in the folder `place`.

    `files` are those of the project that hold the tests, and `packages` what those need. `seconds`
    is the time of the slowest step on the solution. `recording` has the recorder's settings. Python
    also looks in the folders of `imports`. The program may not open the `guarded` files. Those of
    its files that are `given` are not the student's work.
    """

    tool: str
    files: Sequence[str]
    project: Mapping[str, bytes]
    place: str
    program: Mapping[str, bytes]
    sources: Sources
    only: Sequence[str] | None = None
    cells: Sequence[Mapping[str, Any]] = ()
    packages: Sequence[str] = ()
    seconds: float = 0
    stops_at_a_failure: bool = False
    known_to_die: Mapping[str, "Result"] = {}
    recording: Mapping[str, Any] | None = None
    # For a student's tests: the solution's texts, the run's number, and the path of its folder.
    veiled: Mapping[str, str] | None = None
    salt: int = 0
    root: str = ""
    imports: Sequence[str] = ()
    guarded: Sequence[str] = ()
    given: Sequence[str] = ()
    # Whether the task itself asks for an object that equals everything.
    has_wildcards: bool = False
    commands: Sequence[Mapping[str, Any]] = ()
    # The CPU time of a step, where that is more than usual.
    least_seconds: float = 0
    # As in a `Plan`; and Gradescope's own submission_metadata.json, if this runs there.
    runner: str = ""
    scale: float = 1
    metadata: bytes = b""
    # As in a `Request`.
    plugins: Sequence[str] | None = None
    planned: Sequence[str] = ()
    only_finds: bool = False
    # Whether a step gets only the time that it would get after another has overrun.
    is_impatient: bool = False
    # As a `Request` has them.
    traced: Sequence[str] = ()
    loops: Sequence[str] = ()
    trial: Mapping[str, Any] | None = None


class Result(NamedTuple):
    """Holds how one test went.

    `stop` is what went wrong in the student's own code, and `score` is for partial credit.

    `call`, `expected` and `got` are set where the tool tells them apart. A message that `is_terse`
    is all that the author wants shown. `about` describes the test itself.
    """

    passed: bool
    message: str = ""
    score: float | None = None
    stop: Stop | None = None
    printed: str = ""
    call: str = ""
    expected: str = ""
    got: str = ""
    is_terse: bool = False
    # Whether it needs what this Python does not have.
    is_unavailable: bool = False
    about: Mapping[str, Any] = {}


@dataclass
class Session:
    """Holds all that the tests reported.

    `results` go by the step. `read` has the files that were opened, by their paths in the project.

    A run `is_forged` if it passed a test that must fail, or changed the tests. Its `fouls` have
    failed their tests, unless it was a run of all tests on the solution.
    """

    results: dict[str, Result] = field(default_factory=dict)
    plots: dict[int, list[str]] = field(default_factory=dict)
    read: set[str] = field(default_factory=set)
    recorded: str = ""
    # What each command has printed, piece by piece, and what its student should be told.
    printed: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # Gradescope's columns; and on the solution, its total divided by the sum of its tests.
    leaderboard: list[Ranking] = field(default_factory=list)
    scale: float = 1
    traces: dict[str, Traced] = field(default_factory=dict)
    # By its index, each edit of a trial with which the test passed, and what that printed.
    trials: dict[int, Result] = field(default_factory=dict)
    # The seconds of its slowest step.
    slowest: float = 0
    # Where the student's files lay.
    folders: list[Path] = field(default_factory=list)
    is_forged: bool = False
    fouls: list[Foul] = field(default_factory=list)

    @property
    def trespassed(self) -> set[str]:
        """Return the guarded files that the program itself opened."""
        return {foul.file for foul in self.fouls if foul.kind == TRESPASS}

    @property
    def has_wildcards(self) -> bool:
        return any(foul.kind == WILDCARD for foul in self.fouls)

    def result_of(self, test: str) -> Result:
        """Return a test's result, or that of its file if that could not be imported."""
        file = test.partition("::")[0]
        return (
            self.results.get(test)
            or self.results.get(file)
            or Result(False, "The test was not reached.")
        )


def run_tests(runner: Runner, jobs: Iterable[Job]) -> Session:
    """Run the jobs, one for each tool, and return all that they reported."""
    session = Session()
    for job in jobs:
        _run_job(runner, job, session)
    return session


def _run_job(runner: Runner, job: Job, session: Session) -> None:
    root = new_folder(job.root)
    try:
        own = _lay_out(Path(root), job)
        project = str(Path(root, _PROJECT))
        session.folders.append(Path(project, job.place))
        recording = _recorders_settings(job, root, own) if job.recording is not None else ""
        request = Request(
            *(root, project, job.tool, job.files, dict(zip(own, job.sources.files, strict=True))),
            only=job.only,
            cells=job.cells,
            packages=job.packages,
            stops_at_a_failure=job.stops_at_a_failure,
            recording=recording,
            veiled=None if job.veiled is None else dict(job.veiled),
            salt=job.salt,
            imports=job.imports,
            commands=job.commands,
            runner=job.runner,
            plugins=job.plugins,
            planned=job.planned,
            only_finds=job.only_finds,
            traced=list(job.traced),
            loops=list(job.loops),
            trial=job.trial,
        )
        given = {posixpath.normpath(f"{job.place}/{name}") for name in job.given} - set(own)
        texts = [job.program[name] for name in job.sources.files if name in job.program]
        request = fouls.with_sides(request, job.project, job.guarded, given, texts)
        before, earlier = _change_times(project, job.files), len(session.fouls)
        _run_to_the_end(runner, job, request, session)
        excused = WILDCARD if job.has_wildcards and job.only is not None else None
        session.fouls[earlier:] = [
            foul
            for foul in dict.fromkeys([*session.fouls[earlier:], *fouls.logged(root)])
            if foul.is_possible(job.guarded) and foul.kind != excused
        ]
        _punish(session.fouls[earlier:], job, session)
        session.is_forged |= _change_times(project, job.files) != before
        if job.traced:
            session.traces |= traces.logged(root, job.sources)
        if job.only is None:
            session.read |= set(_opened(project, [*job.project, *own]))
        if recording and (log := Path(root, RECORDER_LOG)).is_file():
            session.recorded += log.read_text(encoding="utf-8", errors="replace")
    finally:
        folder.remove(root)


def _punish(called: Sequence[Foul], job: Job, session: Session) -> None:
    """Fail each foul's test. One outside any test fails them all, but a cell only fails itself."""
    files = (*job.files, job.runner)
    tests = [test for test in job.only or () if test.partition("::")[0] in files]
    cells = {cell["label"] for cell in job.cells}
    for foul in reversed(called):
        is_of_all = "::" not in foul.step and foul.step not in cells
        for test in tests:
            if is_of_all or test == foul.step:
                session.results[test] = Result(False, foul.message, is_terse=True)


def output_of(file: str) -> str:
    """Return the name of the output file that is paired with this input file."""
    return file.removesuffix(".in") + ".out" if file.endswith(".in") else file[:-5] + "output"


def _lay_out(root: Path, job: Job) -> list[str]:
    """Lay out the files as on Gradescope. Return the paths of the student's in the project."""
    for name in ("tmp", "autograder/results", _PROJECT, _SUBMISSION):
        (root / name).mkdir(parents=True)
    files = {"autograder/pytest.ini": b""}
    files["autograder/submission_metadata.json"] = job.metadata or metadata.plausible()
    for name, data in job.project.items():
        is_code = name.endswith((".py", ".sh", "run_autograder")) or data.startswith(b"#!")
        files[f"{_PROJECT}/{name}"] = in_the_runs_folder(data, str(root)) if is_code else data
    for name, data in job.program.items():
        files[f"{_PROJECT}/{job.place}/{name}"] = files[f"{_SUBMISSION}/{name}"] = data
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
        if data.startswith(b"#!"):
            (root / name).chmod(0o755)
        if job.only is None:
            os.utime(root / name, (0, 1))  # so that reading it shows
    return [posixpath.normpath(f"{job.place}/{name}") for name in job.sources.files]


def _recorders_settings(job: Job, root: str, own: Sequence[str]) -> str:
    *modules, solution = (os.path.join(root, _PROJECT, path) for path in own)
    places = {"solution": solution, "modules": modules, "log": os.path.join(root, RECORDER_LOG)}
    return json.dumps({**(job.recording or {}), **places})


def _change_times(project: str, files: Sequence[str]) -> list[object]:
    """Return when each file was last changed. No confined process can set a file's times."""
    found: list[object] = []
    for file in files:
        try:
            found.append(os.lstat(os.path.join(project, file)).st_mtime_ns)
        except OSError:
            found.append(None)
    return found


def _opened(project: str, names: Collection[str]) -> Iterator[str]:
    for name in names:
        path = Path(project, name)
        if not path.is_file() or path.stat().st_atime:
            yield name


def _run_to_the_end(runner: Runner, job: Job, request: Request, session: Session) -> None:
    """Run every step. One that ends its process fails, and a new process takes the rest."""
    laid = sum(map(len, job.project.values())) + 2 * sum(map(len, job.program.values()))
    spare = laid * (1 + len(job.only or job.project) if job.tool == "check50" else 2)
    spare += limits.RECORDED_BYTES if request.recording else 0
    died = list(job.known_to_die)
    session.results |= job.known_to_die
    is_impatient = job.stops_at_a_failure or job.is_impatient
    for _ in range(limits.MAX_DEATHS):
        least = limits.CELL_SECONDS if job.cells else limits.TEST_SECONDS
        least = max(least, job.least_seconds)
        least = limits.TEST_SECONDS_AFTER_OVERRUN if is_impatient else least
        cpu = max(least, limits.TIMES_THE_SOLUTION * job.seconds)
        told = {step: result.about.get("rows") for step, result in session.results.items()}
        rows = {step: text for step, text in told.items() if isinstance(text, str)}
        request = request._replace(done=[*session.results], died=died, rows=rows)
        reported = runner.run_tests(request, Allowance(cpu, cpu * limits.TEST_WALL, spare))
        if not (death := _read(reported, job, session, cpu)):
            return
        step, stop = death
        if not step or step in died or job.trial:
            return
        died = [*died, step]
        if not (step in session.results and job.tool == "check50"):
            session.results[step] = Result(False, f"The test {stop.message}.", stop=stop)
        if job.stops_at_a_failure or stop.reason in (StopReason.TOO_SLOW, StopReason.OVERFULL):
            return
        is_impatient |= stop.kind == "timeout"


def _read(reported: bytes, job: Job, session: Session, cpu: float) -> tuple[str, Stop] | None:
    """Note the results. Unless the process got to its end, give the step in hand and its stop."""
    first, *lines = reported.split(b"\n")
    if first != b'["confined"]':
        raise GraderFault(f"the tests could not be started: {reported[-300:]!r}")
    sources = job.sources
    started: list[str] = []
    finished: set[str] = set()
    stop = Stop(StopReason.ENDED, _DETAILS[StopReason.ENDED])
    for line in lines:
        match _parsed(line):
            case ["start", str(step)]:
                started.append(step)
                finished.discard(step)
            case ["result", str(step), {"passed": True}] if step == MUST_FAIL:
                session.is_forged = True
            case ["result", str(step), dict(fields)] if step != MUST_FAIL:
                session.results[step] = _result(fields, sources)
                finished.add(step)
            case ["foul", str(step), str(kind), str(file)]:
                session.fouls.append(Foul(step, kind, file))
            case ["plot", int(cell), str(png)] if re.fullmatch("[A-Za-z0-9+/=]{1,700000}", png):
                session.plots.setdefault(cell, []).append(png)
            case ["printed", str(step), str(text)]:
                session.printed.setdefault(step, []).append(text)
            case ["trial", int(index), int() | float() | None as score, str(printed)]:
                session.trials[index] = Result(True, score=score, printed=printed)
            case ["took", float(seconds)]:
                session.slowest = max(session.slowest, seconds)
            case ["unavailable"]:
                session.results |= dict.fromkeys(job.files, Result(False, is_unavailable=True))
            case ["end"]:
                return None
            case ["died", str(reason), str(stack)] if reason in StopReason.__members__:
                frames = _frames(_labelled(stack, sources)[::-1], sources)
                detail = _DETAILS.get(StopReason[reason], f"{cpu:.3g}")
                stop = Stop(StopReason[reason], detail, frames)
    return next((step for step in reversed(started) if step not in finished), ""), stop


def stop_in(text: str, sources: Sources) -> Stop | None:
    """Return the last exception in the student's code of which the text has Python's traceback."""
    for frames, name, message in reversed(_TRACEBACK.findall(text)):
        if own := _frames(_labelled(frames, sources), sources):
            return Stop(StopReason.RAISED, message[:300], own, (name.rpartition(".")[2],))
    return None


def _labelled(text: str, sources: Sources) -> list[tuple[str, int, str]]:
    return [(_label_of(path, sources), line, function) for path, line, function in frames_in(text)]


def _label_of(path: str, sources: Sources) -> str:
    """Return the name of the student's file or cell that a dumped frame's path ends in."""
    ending = "/" + path.replace("\\", "/")
    if _OF_A_LIBRARY.search(ending):  # pytest, unittest and the harness each have a main.py
        return ""
    labels = (section.label for section in sources.sections)
    return max((label for label in labels if ending.endswith(f"/{label}")), key=len, default="")


def _parsed(line: bytes) -> object:
    try:
        return json.loads(line)
    except (RecursionError, ValueError):
        return None


def _result(fields: dict[str, Any], sources: Sources) -> Result:
    texts = {
        name: text[:4000]
        for name in ("message", "printed", "call", "expected", "got")
        if isinstance(text := fields.get(name), str)
    }
    result = Result(fields.get("passed") is True, is_terse=fields.get("is_terse") is True)
    result = result._replace(**texts)  # type: ignore[arg-type]
    if sys.platform == "emscripten" and _NO_PROCESSES in result.message:
        return Result(False, is_unavailable=True)
    if isinstance(score := fields.get("score"), int | float) and abs(score) < 10**9:
        result = result._replace(score=score)
    match fields.get("error"):
        case [[str(name), *_], str(message), str(missing), list(frames)]:
            stop = Stop(
                StopReason.RAISED,
                message[:300],
                _frames(frames, sources),
                (name[:60],),
                missing[:80],
            )
            result = result._replace(stop=stop)
    return (
        result._replace(about=about) if isinstance(about := fields.get("about"), dict) else result
    )


def _frames(frames: Sequence[Any], sources: Sources) -> tuple[Frame, ...]:
    return own_frames(frames, sources)[-MAX_FRAMES:]
