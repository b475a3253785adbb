"""Read tests that are commands: those of --run, a Gradescope bundle's, and a Classroom's."""

import json
import posixpath
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from grader.authoring.formats.found import Found, Source
from grader.core.errors import InputError
from grader.sandbox.runner.packages import is_installed
from grader.scoring.commands import LISTING, Command
from grader.submission.intake import decode

MAX_BUNDLE_FILES, MAX_BUNDLE_BYTES = 2000, 200 * 2**20
_START = "run_autograder"
_GITHUBS = Path(".github", "classroom", "autograding.json")
_INSTALLING = re.compile(r"\b(pip[\d.]* +install|apt(-get)? |sudo |conda )")
_PIP_INSTALL = re.compile(r"\bpip[\d.]* +install +([^\n;&|#]*)")
_JUNIT = "../results/junit.xml"
_USUAL_POINTS = 10


def of_options(run: str, results: str, pattern: str) -> Source:
    """Read --run, --results and --result-line."""
    if results and pattern:
        raise InputError("give --results or --result-line, and not both")
    if pattern and "name" not in _compiled(pattern, "--result-line").groupindex:
        raise InputError(
            "--result-line needs a group for the test's name, as in 'SUCCESS: (?P<name>.*)'"
        )
    path = posixpath.normpath(results.replace("\\", "/")) if results else ""
    if posixpath.normpath(f"/autograder/source/{path}").split("/")[1] != "autograder" or (
        Path(path).is_absolute() and not path.startswith("/autograder/")
    ):
        raise InputError(f"--results {results} must lie in the folder where the command runs")
    path = re.sub("^/autograder/", "../", path)
    if path or pattern:
        return _source({"": Command(run, results=path, pattern=pattern)})
    name = "The course's command"
    return _source({name: Command(run, status=0)}, [_found(name, _USUAL_POINTS)])


def read(path: Path) -> Source | None:
    if path.is_file() and zipfile.is_zipfile(path):
        return _bundle(_unzipped(path), path)
    if (folder := path if path.is_dir() else path.parent if path.name == _START else None) and (
        folder / _START
    ).is_file():
        return _bundle(_files_in(folder), path)
    listing = path / _GITHUBS if path.is_dir() else path
    return _classrooms(listing) if listing.suffix.lower() == ".json" and listing.is_file() else None


def _source(
    commands: Mapping[str, Command], found: Sequence[Found] = (), setup: str = ""
) -> Source:
    """Make a source of the commands. `setup` would install what they need, and is never run."""
    lines = "\n".join(command.run for command in commands.values())
    programs = re.findall(r"(?:^|-m +|[;&|] *)(?:\w+=\S* +)*([\w.]+)", lines, re.MULTILINE)
    used = ["pytest" if name == "py.test" else name.partition(".")[0] for name in programs]
    wanted = dict.fromkeys(_installed_by(setup))
    packages = [name for name in used if name.isidentifier() and is_installed(name)]
    return Source(
        "command",
        listing={name: command._asdict() for name, command in commands.items()},
        found=found,
        packages=[*packages, *filter(_is_there, wanted)],
        lacking=[name for name in wanted if not _is_there(name)],
    )


def _found(name: str, points: float | None) -> Found:
    return Found(f"{LISTING}::{name}", "The tests", name, points)


def _installed_by(setup: str) -> Iterator[str]:
    for words in _PIP_INSTALL.findall(setup):
        for word in re.sub(r"(-[rec]|--\w+-url|--target) +\S+", "", words).split():
            name = re.match(r"""["']?([A-Za-z][\w.-]*)($|[<>=~!\["'])""", word)
            if name and name[1] not in ("pip", "setuptools", "wheel"):
                yield name[1]


def _is_there(distribution: str) -> bool:
    return any(True for _ in metadata.distributions(name=distribution))


def _compiled(pattern: str, owner: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise InputError(f"{owner} is no regular expression of Python's: {error}") from None


def _bundle(files: dict[str, bytes], path: Path) -> Source:
    """Read a bundle. Its files lie in /autograder/source, and its script starts in /autograder."""
    starts = sorted((name for name in files if posixpath.basename(name) == _START), key=len)
    if not starts:
        raise InputError(f"{path} is a zip without {_START}. Unpack it, and name its tests.")
    top = starts[0].removesuffix(_START)
    files = {name.removeprefix(top): data for name, data in files.items() if name.startswith(top)}
    shell = "python3" if b"python" in files[_START].partition(b"\n")[0] else "bash"
    command = Command(f"cd .. && {shell} source/{_START}", results="../results/results.json")
    required = decode(files.get("requirements.txt", b"")).splitlines()
    setup = [decode(files.get("setup.sh", b"")), *(f"pip install {line}" for line in required)]
    uses_pytest = re.search(rb"\bpytest\b", files[_START])
    setup += ["pip install pytest"] if uses_pytest else []
    return _source({"": command}, setup="\n".join(setup))._replace(bundled=files)


def _unzipped(path: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as zipped:
            entries = [entry for entry in zipped.infolist() if _is_wanted(entry.filename)]
            _confirm_size(path, [entry.file_size for entry in entries])
            return {entry.filename: zipped.read(entry) for entry in entries}
    except (zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        raise InputError(f"{path} cannot be unpacked ({error})") from None


def _files_in(folder: Path) -> dict[str, bytes]:
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    assignments = tuple(
        name.removesuffix("assignment.toml") for name in paths if name.endswith("/assignment.toml")
    )
    paths = {
        name: path
        for name, path in paths.items()
        if path.is_file() and _is_wanted(name) and not name.startswith(assignments)
    }
    _confirm_size(folder, [path.stat().st_size for path in paths.values()])
    return {name: path.read_bytes() for name, path in paths.items()}


def _is_wanted(name: str) -> bool:
    *folders, last = name.split("/")
    is_clutter = any(step in ("", "__MACOSX", "__pycache__") or step[0] == "." for step in folders)
    return last not in ("", "..") and not is_clutter and not re.search(r"[\\:]", name)


def _confirm_size(path: Path, sizes: Sequence[int]) -> None:
    if len(sizes) > MAX_BUNDLE_FILES or sum(sizes) > MAX_BUNDLE_BYTES:
        raise InputError(
            f"{path} holds more than {MAX_BUNDLE_FILES:,} files or {MAX_BUNDLE_BYTES >> 20} MB"
        )


def _classrooms(path: Path) -> Source:
    """Read GitHub Classroom's tests, which have no `type`, or Classroom 50's, which have one."""
    commands: dict[str, Command] = {}
    found, setup = [], []
    try:
        stored = json.loads(decode(path.read_bytes()))
        for test in stored["tests"] if isinstance(stored, dict) else stored:
            name = first = " ".join(str(test["name"]).split()) or "A test"
            while name in commands:
                name = f"{first} ({len(commands) + 1})"
            is_classroom_50s = test.get("type") in ("io", "run", "python")
            command = _of_classroom_50(test, path.parent) if is_classroom_50s else _of_github(test)
            setup += [command.setup, command.run]
            if _INSTALLING.search(command.run) and not test.get("points"):
                continue  # it only sets the others up
            commands[name] = command._replace(
                run=_without_installing(command.run) or "true",
                setup=_without_installing(command.setup),
            )
            if "regex" in command.comparison:
                _compiled(command.expected or "", f"the output of {name}")
            if (points := test.get("points")) is not None and not 0 <= float(points) < 10**9:
                raise ValueError(f"{name} has {points} points")
            found.append(_found(name, None if points is None else float(points)))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is not GitHub Classroom's autograding.json, or Classroom 50's list of tests"
            f" ({type(error).__name__}: {error})"
        ) from None
    return _source(commands, found, "\n".join(setup))


def _without_installing(line: str) -> str:
    if not _INSTALLING.search(line):
        return line
    steps = (step.strip() for step in re.split(r"&&|;|\n", line))
    return " && ".join(step for step in steps if step and not _INSTALLING.search(step))


def _of_github(test: Mapping[str, Any]) -> Command:
    typed, expected = test.get("input") or "", test.get("output") or ""
    comparison = {"exact": "exact", "regex": "trimmed regex"}.get(test.get("comparison", ""))
    return Command(
        run=test["run"],
        setup=test.get("setup") or "",
        typed=typed,
        expected=(expected if comparison else expected.strip()) if typed or expected else None,
        comparison=comparison or "included",
        status=0,
        seconds=60 * float(test.get("timeout") or 1),
    )


def _of_classroom_50(test: Mapping[str, Any], folder: Path) -> Command:
    def text(key: str) -> str:
        file = test.get(f"{key}-file")
        return decode((folder / file).read_bytes()) if file else str(test.get(key) or "")

    command = Command(test["run"], test.get("setup") or "", seconds=test.get("timeout") or 10)
    if test["type"] == "io":
        if (comparison := test["comparison"]) not in ("included", "exact", "regex"):
            raise ValueError(f"the comparison {comparison!r} is none of included, exact and regex")
        return command._replace(
            typed=text("input"), expected=text("expected"), comparison=comparison
        )
    if test["type"] == "run":
        return command._replace(status=test.get("exit-code") or 0)
    run = f"{command.run} --junitxml=/autograder/results/junit.xml"
    return command._replace(run=run, status=0, results=_JUNIT, points=test.get("points") or 0)
