"""Write the folder of static files."""

import base64
import hashlib
import importlib.util
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path

from grader.apps.site.pyodide import VERSION, pyodide_files
from grader.assignment.assignment import Assignment
from grader.assignment.export import exported, zipped
from grader.assignment.suite import Suite
from grader.assignment.task import task_of
from grader.core.errors import InputError
from grader.feedback.reports.html import instructions_html, page
from grader.submission.intake import (
    MAX_FILE_BYTES,
    MAX_UPLOAD_BYTES,
    MOST_DATA_SHOWN,
    decode,
    kind_of,
)

FORMAT = 1
_MANIFEST = "site.json"
# What grading and the report import, by distribution. All of it runs as plain Python.
_LIBRARIES = {
    "pytest": "pytest _pytest py",
    "pluggy": "pluggy",
    "iniconfig": "iniconfig",
    "packaging": "packaging",
    "pytest-json-report": "pytest_jsonreport",
    "pygments": "pygments",
    "jinja2": "jinja2",
    "markupsafe": "markupsafe",
    "chardet": "chardet",
    "ipython": "IPython",
    "tzdata": "tzdata",
}
_FOR_TESTS = {"gradescope-utils": "gradescope_utils"}
_UNUSED = re.compile(
    r"pygments/lexers/(?!(__init__|_mapping|python|diff)\.py)"
    r"|IPython/(?!(core/inputtransformer2|utils/tokenutil)\.py)"
)
# Without these, only the two modules of IPython's that read a cell are imported.
_EMPTIED = ("IPython/__init__.py", "IPython/core/__init__.py", "IPython/utils/__init__.py")
_MARKUP = ("a web page", "an XML document")
_HERE = Path(__file__).parent


def build_site(suites: Sequence[Suite], out: Path, local_pyodide: Path | None) -> int:
    """Write the site and return its size in bytes. Only an earlier site in `out` is replaced."""
    earlier = _earlier_files(out)
    assignments = _by_address(suites)
    wanted = (
        suite.assignment.tests.public.plan.packages for suite in suites if suite.assignment.tests
    )
    has_decorators = any("gradescope_utils" in packages for packages in wanted)
    python = dict(_libraries(_LIBRARIES | (_FOR_TESTS if has_decorators else {})))
    for number, suite in enumerate(suites):
        for name, data in exported(suite, is_public=True).items():
            python[re.sub("^assignment/", f"assignments/{number}/", name)] = data

    # Each name changes with its content, so no cache can hold a stale copy.
    parts = {
        f"pyodide-{VERSION}/{name}": data for name, data in pyodide_files(local_pyodide).items()
    }
    parts |= _stamped(
        {"grader.zip": zipped(python), "worker.js": (_HERE / "worker.js").read_bytes()}
    )
    app = _scripts()
    pages = {
        address: _page(assignment, parts, list(app)[-1], len(assignments) > 1)
        for address, assignment in assignments.items()
    }
    pages.setdefault("index.html", page("exercises.html", exercises=assignments))
    files = parts | app
    addresses = ["./" if address == "index.html" else address for address in pages]
    kept = f"const PAGES = {json.dumps(addresses)};\nconst FILES = {json.dumps(list(files))};\n"
    files["offline.js"] = kept.encode() + (_HERE / "offline.js").read_bytes()
    files |= {address: text.encode() for address, text in pages.items()}

    out.mkdir(parents=True, exist_ok=True)
    (out / _MANIFEST).write_text(json.dumps({"format": FORMAT, "files": [*earlier, *files]}))
    for name, data in files.items():
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).write_bytes(data)
    for path in list(out.rglob("*")):
        if path.relative_to(out).as_posix() in set(earlier) - set(files):
            path.unlink()
    (out / _MANIFEST).write_text(json.dumps({"format": FORMAT, "files": list(files)}))
    return sum(map(len, files.values()))


def _by_address(suites: Sequence[Suite]) -> dict[str, Assignment]:
    found: dict[str, Assignment] = {}
    for assignment in (suite.assignment for suite in suites):
        if packages := assignment.settings.packages:
            raise InputError(
                f"{assignment.name} needs {' and '.join(packages)}, which the Python of the browser"
                " page does not have. Use `grade serve` or Gradescope for it."
            )
        if assignment.tests and not assignment.tests.public.plan.weights:
            raise InputError(
                f"{assignment.name} has no test that is published, so its page could check nothing."
                f" `grade new {assignment.folder} --update` says what would publish some."
            )
        address = f"exercise-{re.sub(r'[^a-z0-9_]+', '-', assignment.name.lower())}.html"
        if address in found:
            raise InputError(
                f"two assignments are named {assignment.name}. Change `name` in assignment.toml"
            )
        found[address] = assignment
    return found if suites[1:] else {"index.html": suites[0].assignment}


def _page(
    assignment: Assignment, parts: Mapping[str, bytes], app: str, is_one_of_several: bool
) -> str:
    handouts = assignment.handouts()
    template = base64.b64encode(zipped(handouts)).decode()
    templates = {name: text for name, text, _ in reversed(assignment.template.sections)}
    if name := assignment.settings.student_tests:
        templates[name] = decode(handouts[name])
    for name in assignment.settings.own_data[:MOST_DATA_SHOWN]:
        if kind_of(data := handouts.get(name, b"")) in (None, *_MARKUP):
            templates[name] = decode(data)
    return page(
        "site.html",
        title=assignment.title,
        file_names=assignment.handed_in,
        has_expected_output=assignment.has_expected_output,
        is_one_of_several=is_one_of_several,
        instructions=instructions_html(task_of(assignment)),
        # In the link itself: offline, Chromium does not ask the service worker for a download.
        template=f"data:application/zip;base64,{template}",
        app=app,
        settings={
            "sizes": {name: len(data) for name, data in parts.items()},
            "mostBytes": MAX_FILE_BYTES,
            "mostPackedBytes": MAX_UPLOAD_BYTES,
            "name": assignment.name,
            "templates": list(templates.items()),
        },
    )


def _scripts() -> dict[str, bytes]:
    """Return the page's modules, each after those that it imports."""
    scripts: dict[str, bytes] = {}
    for name in ("editor", "writing", "python", "app"):
        code = (_HERE / f"{name}.js").read_text(encoding="utf-8")
        for stamped in scripts:
            code = code.replace(f'"./{stamped.partition("-")[0]}.js"', f'"./{stamped}"')
        scripts |= _stamped({f"{name}.js": code.encode()})
    return scripts


def _earlier_files(out: Path) -> list[str]:
    try:
        return list(map(str, json.loads((out / _MANIFEST).read_bytes())["files"]))
    except (OSError, LookupError, TypeError, ValueError):
        if taken := [
            name for name in ("index.html", "offline.js", _MANIFEST) if (out / name).exists()
        ]:
            raise InputError(
                f"{out / taken[0]} would be overwritten; choose another folder"
            ) from None
        return []


def _libraries(libraries: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
    yield from ((name, b"") for name in _EMPTIED)
    for distribution, modules in libraries.items():
        for module in modules.split():
            spec = importlib.util.find_spec(module)
            assert spec and spec.origin
            origin = Path(spec.origin)
            top = origin.parent if spec.submodule_search_locations else origin
            inner = (
                entry
                for entry in top.rglob("*")
                if entry.suffix in (".py", ".bin", "") and entry.is_file()
            )
            for path in sorted(inner) or [top]:
                if not _UNUSED.match(name := path.relative_to(top.parent).as_posix()):
                    yield name, path.read_bytes()
        for file in metadata.files(distribution) or ():
            if file.name.startswith("LICENSE"):
                yield f"licenses/{distribution}/{file.name}", file.read_binary()


def _stamped(files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {
        name.replace(".", f"-{hashlib.sha256(data).hexdigest()[:10]}."): data
        for name, data in files.items()
    }
