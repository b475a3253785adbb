"""The grader and an assignment as files that can grade elsewhere.

They hold the solution only where students' own tests are graded, and are then not public.
"""

import io
import stat
import sys
import tempfile
import zipfile
from collections.abc import Container, Mapping
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from grader.assignment import frozen
from grader.assignment.assignment import PACKAGE
from grader.assignment.suite import Suite, load_suite
from grader.core.errors import InputError

THIS_PYTHON = f"3.{sys.version_info.minor}"
_DISTRIBUTION = "battleship-grader"
_THERE = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix", "extra": ""}
_FOR_PEOPLE = (
    "apps/server",
    "authoring",
    "builtin",
    "classroom",
    "expected_output",
    "student_template",
)


def exported(suite: Suite, is_public: bool) -> dict[str, bytes]:
    """Return the files that grading loads, by path, under grader/ and assignment/.

    What `is_public` has no hidden test, and has what a page needs.
    """
    assignment, files = suite.assignment, {frozen.FILE_NAME: suite.drawn_text.encode()}
    suffixes = (".py", ".ini", ".html", ".css") if is_public else (".py", ".ini")
    for path in assignment.sources:
        if is_public and path.is_relative_to(assignment.folder / "reference"):
            continue
        if path.name in assignment.file_names and not assignment.tests:
            raise InputError(f"the rules import {path.name}, and a solution must not be handed out")
        files[path.relative_to(assignment.folder).as_posix()] = path.read_bytes()
    for name, data in assignment.handouts().items():
        is_output = name == assignment.expected_output.name
        files[f"{'expected_output' if is_output else 'student_template'}/{name}"] = data
    _confirm_complete(files)
    own = (path for path in sorted(PACKAGE.rglob("*")) if path.suffix in suffixes)
    return {f"assignment/{name}": data for name, data in files.items()} | {
        f"grader/{path.relative_to(PACKAGE).as_posix()}": path.read_bytes()
        for path in own
        if not any(path.is_relative_to(PACKAGE / folder) for folder in _FOR_PEOPLE)
    }


def _confirm_complete(files: dict[str, bytes]) -> None:
    """Load the assignment from only the files that are taken."""
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(data)
        try:
            load_suite(folder)
        except InputError as error:
            raise InputError(
                "the rules do not load away from their folder. List the files that they read under"
                f" `data` in assignment.toml. ({error})"
            ) from None


def zipped(files: Mapping[str, bytes], scripts: Container[str] = ()) -> bytes:
    """Return a zip that is the same at any time. Its `scripts` can be run."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, so that the modes count
            entry.external_attr = (stat.S_IFREG | (0o755 if name in scripts else 0o644)) << 16
            writer.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def requirement_files(suite: Suite, are_pinned: bool = True) -> dict[str, bytes]:
    """Return pip's lists of what the grader needs on Linux, and of the assignment's libraries."""
    loose = [f"{need.name}{need.specifier}" for need in _needs(_DISTRIBUTION)]
    lists = {
        "requirements.txt": _pinned() if are_pinned else loose,
        "libraries.txt": frozen.requirements_of(suite.drawn_text)
        or suite.assignment.settings.packages,
    }
    return {name: "\n".join([*lines, ""]).encode() for name, lines in lists.items() if lines}


def _needs(distribution: str) -> list[Requirement]:
    needs = map(Requirement, metadata.requires(distribution) or ())
    return [need for need in needs if not need.marker or need.marker.evaluate(_THERE)]


def _pinned() -> list[str]:
    """List everything that the grader needs on Linux, at the versions installed here."""
    lines: dict[str, str] = {}
    pending = [_DISTRIBUTION]
    while pending:
        for need in _needs(pending.pop()):
            name = need.name.lower().replace("_", "-")
            if name in lines:
                continue
            try:
                lines[name] = f"{name}=={metadata.version(name)}"
                pending.append(name)
            except metadata.PackageNotFoundError:  # Linux only, and pinned by the grader itself
                lines[name] = f"{name}{need.specifier}"
    return sorted(lines.values())
