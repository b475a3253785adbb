"""Build the zip that Gradescope takes: the grader, its pinned needs, and the assignment."""

import io
import json
import stat
import sys
import zipfile
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from grader.authoring.export import exported
from grader.authoring.frozen import python_of, requirements_of
from grader.authoring.suite import Suite
from grader.gradescope.results import not_graded

FORMAT = 1
_SCRIPTS = ("setup.sh", "run_autograder")
_DISTRIBUTION = "battleship-grader"
_THERE = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix", "extra": ""}


def build(suite: Suite, visibility: str) -> bytes:
    here = Path(__file__).parent
    files = {name: (here / name).read_bytes().replace(b"\r\n", b"\n") for name in _SCRIPTS}
    ours = f"3.{sys.version_info.minor}"
    python = python_of(suite.drawn_text) or ours
    files["python.txt"] = f"{python}\n".encode()
    # The versions that are installed here need not exist for another Python.
    needed = (
        _pinned()
        if python == ours
        else [f"{it.name}{it.specifier}" for it in _needs(_DISTRIBUTION)]
    )
    files["requirements.txt"] = "".join(f"{line}\n" for line in needed).encode()
    if needs := requirements_of(suite.drawn_text) or suite.assignment.settings.packages:
        files["libraries.txt"] = "".join(f"{line}\n" for line in needs).encode()
    files["bundle.json"] = json.dumps({"format": FORMAT, "visibility": visibility}).encode()
    stopped = not_graded("It did not start, or had no result after its 9 minutes.")
    files["not_graded.json"] = json.dumps(stopped).encode()
    files |= exported(suite, is_public=False)

    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, so that the modes count
            entry.external_attr = (stat.S_IFREG | (0o755 if name in _SCRIPTS else 0o644)) << 16
            zipped.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def _needs(distribution: str) -> list[Requirement]:
    needs = map(Requirement, metadata.requires(distribution) or ())
    return [need for need in needs if not need.marker or need.marker.evaluate(_THERE)]


def _pinned() -> list[str]:
    """Everything that the grader needs on Linux, at the versions installed here."""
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
