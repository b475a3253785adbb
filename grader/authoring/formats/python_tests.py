"""Read pytest's and unittest's tests, with gradescope-utils' decorators."""

import ast
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from grader.assignment.checks_file import VISIBILITIES
from grader.authoring.formats import unittests
from grader.authoring.formats.found import Found, Source
from grader.core.errors import InputError
from grader.core.syntax import parse
from grader.core.uses import is_main_block, modules_in
from grader.sandbox.runner.sessions import Result

_A_TEST = re.compile(rb"(?m)^\s*(async )?def (test|load_tests)|\bTestCase\b")
_NAME_OF_TESTS = re.compile(r"test.*\.py|.*_tests?\.py", re.IGNORECASE)
SETTINGS = {"pyproject.toml", "tox.ini", "setup.cfg"}
SETTINGS |= {"pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"}
_POINTS = re.compile(r"(?i)(\w+_)?(points?|pts|weight(ed)?|score|graded?|marks|credit|worth)")
_FRAMEWORKS = re.compile(r"_?pytest.*|unittest|mock|hypothesis|gradescope_utils|check50")


def is_for_a_test_tool(path: Path) -> bool:
    return path.name in (*SETTINGS, "conftest.py") or holds_tests(path)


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
    inside = sorted(file for file in path.rglob("*.py") if not _is_tucked_away(file, path))
    named = [file for file in inside if _NAME_OF_TESTS.fullmatch(file.name)]
    files = [
        file
        for file in named or inside or [path]
        if file.is_file() and _A_TEST.search(file.read_bytes())
    ]
    if files and (runner := unittests.runner_for(path, files)):
        return Source("unittest", files, runner=runner)
    own = [file for file in inside or [path] if file.suffix == ".py"]
    has_own_names = own and not files and pytests_setting(path, "python_functions")
    if has_own_names or any(map(_needs_pytest, files)):
        searched = {str(path.resolve()): ()} if path.is_dir() else {}
        return Source("pytest", files or own, searched=searched)
    return Source("unittest", unittests.discovered(path, files)) if files else None


def pytests_settings(path: Path) -> tuple[Path | None, Mapping[str, Any]]:
    """Return the file whose settings pytest takes for the tests at this path, and those."""
    import pytest
    from _pytest.config.findpaths import locate_config

    try:
        _, file, settings, *_ = locate_config(Path.cwd(), [path.resolve()])
    except (pytest.UsageError, pytest.fail.Exception, OSError, ValueError) as error:
        raise InputError(f"pytest cannot read its settings: {error}") from None
    return file if settings else None, settings


def pytests_setting(path: Path, name: str) -> list[str]:
    """Return the words of one of those settings."""
    setting = pytests_settings(path)[1].get(name)
    value = setting.value if setting else []
    return " ".join(map(str, value if isinstance(value, list) else [value])).split()


def confirm_no_points_are_lost(files: Mapping[str, bytes], has_points: bool) -> None:
    """Stop at tests that state points in a way of their own. `has_points` if `@weight` gave any."""
    for name, code in files.items():
        stated = [
            f"{name}, line {call.lineno}, states points with {ast.unparse(call)}"
            for call in _marks_in(parse(code) or ast.Module([], []))
            if _POINTS.fullmatch(word := ast.unparse(call.func).rpartition(".")[2])
            and not _only_names(call)
            and not (has_points and word in ("weight", "partial_credit"))
        ]
        if not has_points and re.search(rb"(?s)^(?=.*def pytest_).*results\.json", code):
            stated.append(f"{name} writes results.json")
        if stated:
            # That plugin writes its results only where this variable is set.
            command = '"GRADESCOPE=1 pytest"' if b"byu_pytest_utils" in code else "pytest"
            raise InputError(
                f"{stated[0]}, and only the course's own code knows how those count. Add its"
                f" command and the file that it writes, such as:\n  --run {command} --results"
                " results.json\nIf it writes none, add this, and then put the points into"
                ' reference/checks.toml:\n  --run "pytest --json-report" --results .report.json'
            )


def _only_names(call: ast.Call) -> bool:
    """Tell a label, as in TestMyCode's `@points("6.matrix")`, from a number of points."""
    values = [*call.args, *(keyword.value for keyword in call.keywords)]
    return all(isinstance(getattr(value, "value", None), str) for value in values)


def _marks_in(tree: ast.AST) -> Iterator[ast.Call]:
    """Yield the calls that decorate something, and those that make one of pytest's marks."""
    for node in ast.walk(tree):
        yield from (call for call in getattr(node, "decorator_list", ()) if type(call) is ast.Call)
        match node:
            case ast.Call(ast.Attribute(ast.Attribute(attr="mark") | ast.Name("mark"))):
                yield node


def _is_tucked_away(path: Path, folder: Path) -> bool:
    return any(
        step.startswith(".") or step == "site-packages" for step in path.relative_to(folder).parts
    )


def _needs_pytest(path: Path) -> bool:
    """Tell whether it needs pytest. unittest is quicker, and is what gradescope-utils runs."""
    tree = parse(path.read_bytes()) or ast.Module([], [])
    for statement in tree.body:
        match statement:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) if name.startswith("test"):
                return True
            case ast.ClassDef(name, bases=[] | [ast.Name("object")]) if name.startswith("Test"):
                return True
    return "pytest" in modules_in([tree]) or path.with_name("conftest.py").exists()


def found_in(results: Mapping[str, Result]) -> Iterator[Found]:
    """Yield the tests of a run in which each has told of itself, in the order of their lines."""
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
