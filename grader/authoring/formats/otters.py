"""List otter's tests as its own classes read them. A check is a case, and a Part a question.

They lie in a master notebook, in a notebook's metadata, or in files.
"""

import ast
import json
import re
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from grader.assignment.checks_file import Manual
from grader.authoring.formats.cutting import without_functions
from grader.authoring.formats.found import HANDED_IN, Found, Source, in_numeric_order
from grader.authoring.formats.notebooks import Notebook, first_words, read_by, text_of
from grader.authoring.formats.otter_masters import Master, is_a_master
from grader.core.syntax import first_line
from grader.submission.intake import decode

LISTING, _PACKAGE = "otter.json", "otter-grader"
_OTTERS = re.compile(r"(?m)^(test\s*=\s*\{)(?s:.*)suites|^from otter\.test_files import")
_MANUAL = re.compile(r"<!--\s*BEGIN QUESTION\s*-->")
_FOR_GRADING = ("seed", "seed_variable", "score_threshold", "points_possible")


def read_files(path: Path) -> Source | None:
    files = sorted(path.glob("*.py")) if path.is_dir() else [path]
    tests = {file.stem: text for file in files if _OTTERS.search(text := decode(file.read_bytes()))}
    return _source(files[0].parent, tests, []) if tests else None


def read_notebook(path: Path, notebook: Notebook) -> Source | None:
    if not is_a_master(notebook):
        tests = (notebook.get("metadata", {}).get("otter") or {}).get("tests")
        return _source(path, tests, list(manual_in(notebook))) if tests else None
    tests, manual = (master := Master(path)).tests(), []
    places = manual_in(master.for_students())
    for question in (each for each in master.questions if each.manual or each.export):
        place = next(places, Manual("", 1, "", ""))
        points = 0 if question.name in tests else 1 if question.points is None else question.points
        if question.manual:
            manual.append(place._replace(item=str(question.name), points=points))
    if manual and not tests:
        case = {"name": HANDED_IN, "code": "", "hidden": False}
        tests = {"notebook": {"name": "notebook", "points": 0, "suites": [{"cases": [case]}]}}
    return _source(path, tests, manual, master) if tests else None


def manual_in(notebook: Notebook) -> Iterator[Manual]:
    """Yield the written questions of a students' notebook, where otter gives no names or points."""
    texts = [text_of(cell) for cell in notebook["cells"] if cell["cell_type"] == "markdown"]
    for number, text in enumerate(_MANUAL.split("\n".join(texts))[1:], 1):
        prompt = text.strip().partition("\n\n")[0].partition("<!--")[0]
        yield Manual(f"Written answer {number}", 1, first_words(prompt), str(number))


def _source(
    path: Path, tests: Mapping[str, Any], manual: Sequence[Manual], master: Master | None = None
) -> Source | None:
    with read_by(_PACKAGE, path):
        from otter.run import AutograderConfig
        from otter.test_files import GradingResults, TestCaseResult

        beside = path.resolve().with_name("otter_config.json")
        stated = master.grading() if master else {}
        stated = json.loads(beside.read_bytes()) if not master and beside.is_file() else stated
        if unrun := [key for key in ("plugins", "grade_from_log") if stated.get(key)]:
            raise ValueError(f"`{unrun[0]}` could change scores, and is not run here. Take it out")
        files = {str(key): _test_file(tests[key]) for key in sorted(tests, key=in_numeric_order)}
        for file in files.values():
            file.test_case_results = [TestCaseResult(case, "", True) for case in file.test_cases]
        best = GradingResults(list(files.values()))
        told = best.to_gradescope_dict(AutograderConfig(stated))
    most, hiding = told.get("score", best.possible), told["tests"][-1]["visibility"]
    has_threshold = stated.get("score_threshold") is not None
    scale = 0 if has_threshold or not best.possible else most / best.possible
    listing: dict[str, Any] = {}
    found = []
    for key, file in files.items():
        # Of two files with one name, otter counts the last.
        rows = list(_cases(file)) if best.results[file.name] is file else []
        listing[key] = {"cases": [case for case, _, _ in rows]}
        for case, title, is_hidden in rows:
            test, visibility = f"{LISTING}::{case['name']}", hiding if is_hidden else "visible"
            found.append(Found(test, str(file.name), title, case["points"] * scale, visibility))
    settings = {key: stated[key] for key in _FOR_GRADING if stated.get(key) is not None}
    if settings or (master and master.included):
        listing[""] = {"cases": [], "settings": settings, "included": master and master.included}
    if has_threshold:
        title = f"At least {100 * settings['score_threshold']:g}% of the tests' points"
        listing[""]["cases"] = [{"name": "threshold"}]
        visibility = "visible" if all(file.all_public for file in files.values()) else hiding
        found.append(Found(f"{LISTING}::threshold", "The total", title, most, visibility))
    return Source("otter", (), listing, found, manual, [_PACKAGE]) if found else None


def _test_file(test: Any) -> Any:
    """Let otter read a test. OK's older form, with several suites and setup, is converted first."""
    from otter.test_files import ExceptionTestFile, OKTestFile

    if isinstance(test, str):
        exec(test, names := dict[str, Any]())
        if not names.get("OK_FORMAT", "test" in names):
            return ExceptionTestFile.from_string(test)
        test = names["test"]
    cases = []
    for suite in test["suites"]:
        for case in suite["cases"]:
            pieces = (suite.get("setup"), case["code"], suite.get("teardown"))
            cases.append({**case, "code": "\n".join(map(textwrap.dedent, filter(None, pieces)))})
    return OKTestFile.from_spec({**test, "suites": [{"cases": cases}]})


def _cases(file: Any) -> Iterator[tuple[dict[str, Any], str, bool]]:
    """Yield each case with its title, and whether it is hidden. Its source holds no other case."""
    source = getattr(file, "source", "")
    places = {
        ("", first_line(node))
        for node in ast.parse(source).body
        if isinstance(node, ast.FunctionDef) and "test_case" in ast.unparse(node).split("def ")[0]
    }
    for number, case in enumerate(file.test_cases, 1):
        own = {"examples": case.body}
        if source:
            code = case.body.test_func.__code__
            cut = without_functions({"": source.encode()}, places - {("", code.co_firstlineno)}, [])
            own = {"function": code.co_name, "source": f"{cut[''].decode()}\npoints = None\n"}
        own |= {"name": f"{file.name} - {number}", "failure_message": case.failure_message}
        yield own | {"points": 0 if file.all_or_nothing else case.points}, case.name, case.hidden
    if file.all_or_nothing:
        name = f"{file.name} - all of its tests"
        yield {"name": name, "points": file.possible}, name, not file.all_public


def settings_in(listing: bytes) -> dict[str, Any]:
    return dict(json.loads(listing).get("", {}).get("settings", {}))


def public_listing(listing: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    own = {
        key: {"cases": [case for case in question["cases"] if case["name"] in names]}
        | ({} if key else {"settings": question["settings"]})
        for key, question in listing.items()
    }
    return {key: question for key, question in own.items() if question["cases"] or not key}


def metadata_for(public: Mapping[str, Any]) -> dict[str, Any]:
    """Return the metadata with which `grader.check` runs the public tests on a student's laptop."""
    questions = {name: question["cases"] for name, question in public.items() if name}
    if any("function" in case for cases in questions.values() for case in cases):
        files = {
            name: "\n".join([f"name = {name!r}", *(case.get("source", "") for case in cases)])
            for name, cases in questions.items()
        }
        return {"OK_FORMAT": False, "tests": files}
    tests = {}
    for name, own in questions.items():
        cases = [{"code": case["examples"], "hidden": False} for case in own if "examples" in case]
        tests[name] = {"name": name, "points": None, "suites": [{"cases": cases}]}
    return {"OK_FORMAT": True, "tests": tests}
