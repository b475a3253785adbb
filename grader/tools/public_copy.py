"""Make the copy of a course's tests that students may see."""

import ast
import json
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.authoring.course_tests import Plan
from grader.formats import check50s, nbgraders, otters
from grader.formats.cutting import without_functions
from grader.runner.sessions import Session, output_of
from grader.syntax import first_line, parse
from grader.tools.project import needed_of, test_files
from grader.tools.trying import Project, Trial, passed_in
from grader.uses import DEFINITIONS

_SETTINGS = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini", *check50s.SETTINGS)


class Public(NamedTuple):
    """`withheld` are the files for want of which some visible tests are not in it."""

    plan: Plan
    project: Project
    withheld: list[str]


def public_copy(
    trial: Trial,
    plan: Plan,
    project: Project,
    whole: Session,
    visible: Collection[str],
    published: Collection[bytes],
) -> Public:
    """`whole` is a run of all the tests. `published` has the data files that students get."""
    secret = {name for name in project if _is_secret(name, project[name], plan, published)}
    open_files = {name: it for name, it in project.items() if name not in secret}
    tests = set(visible)
    while True:
        own_plan, own = _cut(plan, open_files, whole, tests)
        session = whole if own == project else trial.listed(own_plan, own) if tests else Session()
        if tests <= passed_in(session):
            break
        tests &= passed_in(session)
    own_plan = own_plan._replace(
        weights={it: plan.weights[it] for it in plan.weights if it in tests}
    )
    withheld = sorted(secret & whole.read) if len(tests) < len(visible) else []
    return Public(own_plan, needed_of(own, own_plan, session) if tests else {}, withheld)


def _is_secret(name: str, data: bytes, plan: Plan, published: Collection[bytes]) -> bool:
    """Data that only the tests name is, and so is any other solution among their files."""
    if name in (*test_files(plan), *map(output_of, plan.files.get("pairs", ()))):
        return False
    if data in published or PurePosixPath(name).name in _SETTINGS:
        return False
    if not name.endswith(".py"):
        return not name.endswith(".sh")
    body = (parse(data) or ast.Module([], [])).body
    defined = {it.name for it in body if isinstance(it, DEFINITIONS)}
    graded = {it for it in plan.names if it.isidentifier() and it != "main"}
    is_named_so = any(it in name.lower() for it in ("solution", "reference"))
    return is_named_so or 2 * len(defined & graded) > len(graded)


def _cut(plan: Plan, project: Project, whole: Session, tests: set[str]) -> tuple[Plan, Project]:
    used = {test.partition("::")[0] for test in tests}
    files = {tool: [it for it in own if it in used] for tool, own in plan.files.items()}
    dropped = {it for it in test_files(plan) if it not in used}
    dropped |= {output_of(it) for it in plan.files.get("pairs", ()) if it not in used}
    places = set()
    for test, result in whole.results.items():
        if "::" in test and test not in tests and (place := result.about.get("place")):
            places.add((place[0], place[1]))
        elif "::" in test and test not in tests:
            places |= _by_name(test, project)
    code = {name: it for name, it in project.items() if name.endswith(".py")}
    own = {name: it for name, it in project.items() if name not in (*code, *dropped)}
    own |= without_functions(code, places, dropped & set(code))
    names = {test.partition("::")[2] for test in tests}
    cutters = {"otter": otters.public_listing, "nbgrader": nbgraders.public_listing}
    for tool in files.keys() & {"doctest", *cutters}:
        for file in files[tool]:
            listing = json.loads(own[file])
            kept = {key: it for key, it in listing.items() if key in names}
            kept = cutters[tool](listing, names) if tool in cutters else kept
            own[file] = json.dumps(kept, indent=1).encode()
    return plan._replace(files={tool: it for tool, it in files.items() if it}), own


def _by_name(test: str, project: Project) -> set[tuple[str, int]]:
    """For a test that ended its process before it could tell its place."""
    file, name = test.partition("::")[0], test.partition("[")[0].rpartition("::")[2]
    tree = parse(project.get(file, b"")) if file.endswith(".py") else None
    found = (it for it in ast.walk(tree) if isinstance(it, DEFINITIONS)) if tree else ()
    return {(file, first_line(it)) for it in found if it.name == name}
