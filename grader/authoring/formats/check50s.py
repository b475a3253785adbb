"""Read a folder of check50's checks."""

import ast
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from grader.authoring.formats.found import AFTER_PUBLISHED, Found, Source
from grader.core.errors import InputError
from grader.core.syntax import parse
from grader.sandbox.runner.packages import installed
from grader.sandbox.runner.sessions import Result

SETTINGS = (".cs50.yml", ".cs50.yaml")
# The name of the file that checks in YAML become.
COMPILED = "compiled_checks.py"


def read(path: Path) -> Source | None:
    folder = path if path.is_dir() else path.parent
    has_settings = any((folder / name).is_file() for name in SETTINGS)
    file = folder / "__init__.py" if path.is_dir() else path
    imports_it = file.is_file() and re.search(rb"(?m)^(import|from) check50\b", file.read_bytes())
    if not (imports_it or (has_settings and path.is_dir())):
        return None
    installed(("check50",))
    settings = _settings(folder) if has_settings else {}
    needs = [
        re.split(r"[^\w.-]", requirement)[0] for requirement in settings.get("dependencies") or ()
    ]
    if isinstance(checks := settings.get("checks", file.name), dict):
        from check50 import _simple

        listing = {COMPILED: _simple.compile(checks)}
        return Source("check50", [folder / COMPILED], listing, packages=["check50", *needs])
    return Source(
        "check50", [folder / checks if path.is_dir() else path], packages=["check50", *needs]
    )


def _settings(folder: Path) -> dict[str, Any]:
    import check50.internal

    try:
        return dict(check50.internal.load_config(folder))
    except check50.internal.Error as error:
        raise InputError(f"{folder}: {error}") from None


def found_in(
    results: Mapping[str, Result], project: Mapping[str, bytes], part: str
) -> Iterator[Found]:
    checks = {test: result.about for test, result in results.items() if "::" in test}
    for test in sorted(checks, key=lambda test: checks[test].get("order", 0)):
        name, (file, _) = test.rpartition("::")[2], checks[test].get("place") or ("", 0)
        visibility = AFTER_PUBLISHED if _is_hidden(project.get(file, b""), name) else "visible"
        yield Found(test, part, checks[test].get("title") or name, None, visibility)


def _is_hidden(source: bytes, name: str) -> bool:
    for statement in (parse(source) or ast.Module([], [])).body:
        if isinstance(statement, ast.FunctionDef) and statement.name == name:
            marks = map(ast.unparse, statement.decorator_list)
            return any(re.match(r"(check50\.)?hidden\(", mark) for mark in marks)
    return False
