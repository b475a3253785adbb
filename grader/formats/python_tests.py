"""pytest's and unittest's tests, with gradescope-utils' decorators."""

import ast
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from grader.authoring.checks_file import VISIBILITIES
from grader.formats import unittests
from grader.formats.found import Found, Source
from grader.runner.sessions import Result
from grader.syntax import parse
from grader.uses import is_main_block, modules_in

_A_TEST = re.compile(rb"(?m)^\s*(async )?def (test|load_tests)|\bTestCase\b")
_NAME_OF_TESTS = re.compile(r"test.*\.py|.*_tests?\.py", re.IGNORECASE)
_SETTINGS = ("conftest.py", "pytest.ini", "tox.ini", "setup.cfg", "pyproject.toml")
_FRAMEWORKS = re.compile(r"_?pytest.*|unittest|mock|hypothesis|gradescope_utils|check50")


def is_for_a_test_tool(path: Path) -> bool:
    return path.name in _SETTINGS or holds_tests(path)


def holds_tests(path: Path) -> bool:
    """Tell whether the file has the name of tests, and holds some."""
    is_named_so = _NAME_OF_TESTS.fullmatch(path.name) and path.is_file()
    return bool(is_named_so and _A_TEST.search(path.read_bytes()))


def uses_a_test_framework(code: bytes) -> bool:
    """An import that only a main block makes, to run the file's own examples, does not count."""
    body = (parse(code) or ast.Module([], [])).body
    imported = modules_in(statement for statement in body if not is_main_block(statement))
    return any(map(_FRAMEWORKS.fullmatch, imported))


def read(path: Path) -> Source | None:
    inside = sorted(it for it in path.rglob("*.py") if not _is_tucked_away(it, path))
    named = [it for it in inside if _NAME_OF_TESTS.fullmatch(it.name)]
    files = [
        it for it in named or inside or [path] if it.is_file() and _A_TEST.search(it.read_bytes())
    ]
    if not files:
        return None
    if runner := unittests.runner_for(path, files):
        return Source("unittest", files, runner=runner)
    if any(map(_needs_pytest, files)):
        return Source("pytest", files)
    return Source("unittest", unittests.discovered(path, files))


def _is_tucked_away(path: Path, folder: Path) -> bool:
    return any(it.startswith(".") or it == "site-packages" for it in path.relative_to(folder).parts)


def _needs_pytest(path: Path) -> bool:
    """unittest is the quicker, and is what gradescope-utils runs."""
    tree = parse(path.read_bytes()) or ast.Module([], [])
    for statement in tree.body:
        match statement:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) if name.startswith("test"):
                return True
            case ast.ClassDef(name, bases=[] | [ast.Name("object")]) if name.startswith("Test"):
                return True
    return "pytest" in modules_in([tree]) or path.with_name("conftest.py").exists()


def found_in(results: Mapping[str, Result]) -> Iterator[Found]:
    """From a run of them, in which each test has told of itself. In the order of their lines."""
    files = list(dict.fromkeys(test.partition("::")[0] for test in results))

    def place(test: str) -> tuple[int, int]:
        _, line = results[test].about.get("place") or ("", 0)
        return files.index(test.partition("::")[0]), line

    for test in sorted(results, key=place):
        result = results[test]
        if "::" not in test:
            continue
        file, *inner = test.split("::", 2)
        about = {"name": inner[-1], "group": "".join(inner[:-1]), **result.about}
        number, points = str(about.get("number") or ""), about.get("points")
        part = about["group"] or file.rpartition("/")[2].removesuffix(".py")
        variant = "".join(about["name"].partition("[")[1:])
        yield Found(
            test=test,
            part=f"Question {number.partition('.')[0]}" if number else part,
            title=f"{about['title']} {variant}".strip() if about.get("title") else about["name"],
            points=points if isinstance(points, int | float) else None,
            visibility=about["visibility"]
            if about.get("visibility") in VISIBILITIES
            else "visible",
        )
