"""otter's tests: in a master notebook, in a notebook's metadata, or in files. A Part is a question.

Each is first brought to the form of otter's own files: a `name`, `points` and `cases`.
"""

import ast
import re
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from grader.authoring.checks_file import Manual
from grader.errors import InputError
from grader.formats import otter_masters
from grader.formats.cutting import without_functions
from grader.formats.found import AFTER_PUBLISHED, HANDED_IN, Found, Source, in_numeric_order
from grader.formats.notebooks import Notebook, first_words, text_of
from grader.intake import decode
from grader.syntax import first_line

Question = dict[str, Any]
_OTTERS = re.compile(r"(?m)^test\s*=\s*\{(?s:.*)suites|^from otter\.test_files import")
_MANUAL = re.compile(r"<!--\s*BEGIN QUESTION\s*-->")


def read_files(path: Path) -> Source | None:
    files = sorted(path.glob("*.py")) if path.is_dir() else [path]
    texts = {it: text for it in files if _OTTERS.search(text := decode(it.read_bytes()))}
    questions = [_from_python(text, str(it)) for it, text in texts.items()]
    return _source(sorted(questions, key=_by_number), [])


def read_notebook(notebook: Notebook) -> Source | None:
    if otter_masters.is_a_master(notebook):
        return _from_a_master(notebook)
    tests = (notebook.get("metadata", {}).get("otter") or {}).get("tests") or {}
    questions = [
        _from_python(it, name) if isinstance(it, str) else _from_suites(it)
        for name, it in tests.items()
    ]
    return _source(sorted(questions, key=_by_number), list(manual_in(notebook)))


def _by_number(question: Question) -> str:
    return in_numeric_order(str(question["name"]))


def manual_in(notebook: Notebook) -> Iterator[Manual]:
    """In a notebook that otter has made for students, they have neither names nor points."""
    texts = [text_of(it) for it in notebook["cells"] if it["cell_type"] == "markdown"]
    for number, text in enumerate(_MANUAL.split("\n".join(texts))[1:], 1):
        prompt = text.strip().partition("\n\n")[0].partition("<!--")[0]
        yield Manual(f"Written answer {number}", 1, first_words(prompt), str(number))


def _from_a_master(notebook: Notebook) -> Source | None:
    questions, manual = [], list[Manual]()
    for settings, placed in otter_masters.questions_in(notebook):
        tests = [it.cell for it in placed if it.block == "tests" and it.cell["cell_type"] == "code"]
        cases = [otter_masters.case_of(it) for it in tests if text_of(it).strip()]
        if isinstance(points := settings.get("points"), dict):
            points = points.get("each", 1) * len(cases)
        if cases:
            questions.append(settings | {"points": points, "cases": cases})
        if settings.get("manual"):
            prompt = " ".join(text_of(it.cell) for it in placed if not it.block)
            by_hand = 0 if cases else 1 if points is None else points
            number = str(len(manual) + 1)
            manual.append(Manual(str(settings["name"]), by_hand, first_words(prompt), number))
    if manual and not questions:
        questions = [{"name": "notebook", "points": 0, "cases": [{"name": HANDED_IN, "code": ""}]}]
    return _source(questions, manual)


def _from_suites(test: Mapping[str, Any]) -> Question:
    cases = []
    for suite in test["suites"]:
        for case in suite["cases"]:
            pieces = (suite.get("setup"), case["code"], suite.get("teardown"))
            code = "\n".join(textwrap.dedent(it) for it in pieces if it and it.strip())
            cases.append({"hidden": True, **case, "code": code})
    return {**test, "cases": cases}


def _from_python(text: str, name: str) -> Question:
    """The file is read, and not run."""
    try:
        body = ast.parse(text).body
        values = {
            ast.unparse(it.targets[0]): ast.literal_eval(it.value)
            for it in body
            if isinstance(it, ast.Assign)
            and ast.unparse(it.targets[0]) in ("test", "name", "points", "all_or_nothing")
        }
        if "test" in values:
            return _from_suites(values["test"])
        tests = {
            function: {str(it.arg): ast.literal_eval(it.value) for it in mark.keywords}
            for function in body
            if isinstance(function, ast.FunctionDef)
            for mark in function.decorator_list
            if isinstance(mark, ast.Call) and ast.unparse(mark.func).endswith("test_case")
        }
        cases = []
        for function, settings in tests.items():
            others = {("", first_line(it)) for it in tests if it is not function}
            source = without_functions({"": text.encode()}, others, [])[""].decode()
            cases.append(settings | {"function": function.name, "source": source})
        return {**values, "name": values["name"], "cases": cases}
    except (LookupError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"{name} is not a test file as otter writes them ({error})") from None


def _source(questions: Sequence[Question], manual: Sequence[Manual]) -> Source | None:
    listing, found = {}, []
    for question in questions:
        name, points, cases = str(question["name"]), _points(question), []
        if is_whole := question.get("all_or_nothing"):
            points = [0] * len(points) + [sum(points)]
        for number, case in enumerate(question["cases"], 1):
            own = {
                key: case[key] for key in ("function", "source", "failure_message") if key in case
            }
            examples = {"examples": case["code"]} if "code" in case else {}
            cases.append({"name": f"{name} - {number}", **own, **examples})
        hidden = [bool(case.get("hidden")) for case in question["cases"]]
        titles = [case.get("name") for case in question["cases"]]
        if is_whole:
            cases.append({"name": f"{name} - all of its tests"})
        listing[name] = {"cases": cases}
        rows = zip(cases, points, [*hidden, any(hidden)], [*titles, None], strict=False)
        for case, worth, is_hidden, title in rows:
            visibility = AFTER_PUBLISHED if is_hidden else "visible"
            test = f"otter.json::{case['name']}"
            found.append(Found(test, name, title or case["name"], worth, visibility))
    return Source("otter", (), listing, found, manual) if found else None


def _points(question: Question) -> list[float]:
    """Cases without points share what is left of the question's, or 1 if nothing has any."""
    most: Any = question.get("points")
    stated = [case.get("points") for case in question["cases"]]
    if isinstance(most, list):
        if len(most) != len(stated):
            raise InputError(
                f"{question['name']} lists points for another number of tests than it has"
            )
        most, stated = None, most
    given = sum(filter(None, stated))
    left = max(0, most - given) if most is not None else 0 if given else 1
    return [left / stated.count(None) if it is None else it for it in stated]


def public_listing(listing: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    own = {
        key: [case for case in it["cases"] if case["name"] in names] for key, it in listing.items()
    }
    return {key: {"cases": cases} for key, cases in own.items() if cases}


def metadata_for(public: Mapping[str, Any]) -> dict[str, Any]:
    """With which `grader.check` runs the public tests on a student's own computer."""
    if any("function" in case for it in public.values() for case in it["cases"]):
        files = {name: _as_a_file(name, it["cases"]) for name, it in public.items()}
        return {"OK_FORMAT": False, "tests": files}
    tests = {}
    for name, question in public.items():
        examples = (it["examples"] for it in question["cases"] if "examples" in it)
        cases = [{"code": code, "hidden": False, "locked": False} for code in examples]
        suite = {"cases": cases, "scored": True, "setup": "", "teardown": "", "type": "doctest"}
        tests[name] = {"name": name, "points": None, "suites": [suite]}
    return {"OK_FORMAT": True, "tests": tests}


def _as_a_file(name: str, cases: Sequence[Mapping[str, Any]]) -> str:
    pieces = ["from otter.test_files import test_case", "OK_FORMAT = False", f"name = {name!r}"]
    for case in (it for it in cases if "function" in it):
        pieces.append(("" if "@test_case" in case["source"] else "@test_case()\n") + case["source"])
    return "\n\n".join(pieces) + "\n"
