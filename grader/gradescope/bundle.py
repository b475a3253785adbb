"""Build the zip that Gradescope takes: the grader, its pinned needs, and the assignment."""

import io
import json
import stat
import tempfile
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from grader.authoring import frozen
from grader.authoring.assignment import PACKAGE
from grader.authoring.suite import Suite, load_suite
from grader.errors import InputError
from grader.gradescope.results import not_graded

FORMAT = 1
_SCRIPTS = ("setup.sh", "run_autograder")
_DISTRIBUTION = "battleship-grader"
_LEFT_OUT = (
    "assignments",
    "student_template",
    "expected_output",
    "tools",
    "deriving",
    "server",
    "classroom",
)
_THERE = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix", "extra": ""}


def build(suite: Suite, visibility: str) -> bytes:
    here = Path(__file__).parent
    files = {name: (here / name).read_bytes().replace(b"\r\n", b"\n") for name in _SCRIPTS}
    files["requirements.txt"] = "".join(f"{line}\n" for line in _pinned()).encode()
    files["bundle.json"] = json.dumps({"format": FORMAT, "visibility": visibility}).encode()
    stopped = not_graded("It was stopped, or did not start, before it had a result.")
    files["not_graded.json"] = json.dumps(stopped).encode()
    assignment = dict(_assignment(suite))
    _confirm_complete(assignment)
    files |= dict(_grader_files()) | {f"assignment/{name}": it for name, it in assignment.items()}

    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, so that the modes count
            entry.external_attr = (stat.S_IFREG | (0o755 if name in _SCRIPTS else 0o644)) << 16
            zipped.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def _confirm_complete(files: dict[str, bytes]) -> None:
    """Load the assignment from only the files that the bundle will have."""
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(data)
        try:
            load_suite(folder)
        except InputError as error:
            raise InputError(
                "the rules do not load from the bundle. List the files that they read under"
                f" `data` in assignment.toml. ({error})"
            ) from None


def _grader_files() -> Iterator[tuple[str, bytes]]:
    for path in sorted(PACKAGE.rglob("*")):
        relative = path.relative_to(PACKAGE)
        if path.suffix in (".py", ".ini") and relative.parts[0] not in _LEFT_OUT:
            yield f"grader/{relative.as_posix()}", path.read_bytes()


def _assignment(suite: Suite) -> Iterator[tuple[str, bytes]]:
    """Only what grading loads, so that a solution lying in the folder stays behind."""
    assignment = suite.assignment
    for path in assignment.sources:
        if path.name == assignment.file_name:
            raise InputError(f"the rules import {path.name}, and a bundle must hold no solution")
        yield path.relative_to(assignment.folder).as_posix(), path.read_bytes()
    yield frozen.FILE_NAME, suite.drawn_text.encode()
    if support := assignment.settings.support:
        yield f"student_template/{support}", assignment.setup.support_source.encode()


def _pinned() -> list[str]:
    """Everything that the grader needs on Linux, at the versions installed here."""
    lines: dict[str, str] = {}
    pending = [_DISTRIBUTION]
    while pending:
        for need in map(Requirement, metadata.requires(pending.pop()) or ()):
            name = need.name.lower().replace("_", "-")
            if name in lines or (need.marker and not need.marker.evaluate(_THERE)):
                continue
            try:
                lines[name] = f"{name}=={metadata.version(name)}"
                pending.append(name)
            except metadata.PackageNotFoundError:  # Linux only, and pinned by the grader itself
                lines[name] = f"{name}{need.specifier}"
    return sorted(lines.values())
