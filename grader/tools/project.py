"""Find the folder in which a course's tests run, and which of its files they need."""

import json
import os
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from grader.authoring.course_tests import Plan
from grader.errors import InputError
from grader.formats.found import Source
from grader.runner import packages
from grader.runner.sessions import Session, output_of
from grader.syntax import parse
from grader.tools.trying import Project, Trial, passed_in
from grader.uses import modules_in

MAX_FILES, MAX_BYTES = 2000, 200 * 2**20
# Slower tests are not run again just to confirm that they miss no file.
_SLOW_SECONDS = 5
_CLUTTER = ("__pycache__", "node_modules", "site-packages")
# A folder with one of these is an environment, an assignment or a class's results.
_NOT_THE_TESTS = ("pyvenv.cfg", "assignment.toml", "class.json")
# The harness stands in for the one, and the grader itself needs the other.
STOOD_IN_FOR = ("otter", "IPython")


class Layout(NamedTuple):
    """`session` is a run of the solution in it."""

    root: Path
    plan: Plan
    project: Project
    session: Session


def best_layout(trial: Trial, solution: Path, sources: Sequence[Source], cwd: Path) -> Layout:
    """The one in which the solution passes the most."""
    tried: list[Layout] = []
    folders = [file.resolve().parent for source in sources for file in source.files]
    for root, place in dict.fromkeys(_choices(solution.resolve().parent, folders, cwd.resolve())):
        files = _files(root, [*folders, solution.resolve().parent])
        if files is None:
            continue
        own = {*trial.file_names, solution.name}
        found = {
            it.relative_to(root).as_posix(): it.read_bytes() for it in files if it.name not in own
        }
        plan, project = _planned(trial, root, place, sources, found)
        tried.append(Layout(root, plan, project, session := trial.listed(plan, project)))
        if all(it.passed for step, it in session.results.items() if ", cell " not in step):
            break
    if not tried:
        raise InputError(
            f"the tests lie among more than {MAX_FILES:,} files or {MAX_BYTES >> 20} MB, and they"
            " run on a copy. Give them a folder of their own."
        )
    return _pruned(trial, max(tried, key=lambda it: len(passed_in(it.session))))


def _choices(beside: Path, folders: Sequence[Path], cwd: Path) -> Iterator[tuple[Path, str]]:
    """Each is a root, and where within it the student's files go."""
    shared = Path(os.path.commonpath([beside, *folders]))
    nearest = Path(os.path.commonpath(folders or [beside]))
    if max(len(it.parts) for it in (beside, nearest)) - len(shared.parts) <= 2:
        yield shared, beside.relative_to(shared).as_posix()
        yield shared, "."
    if folders and shared.is_relative_to(cwd):
        yield cwd, beside.relative_to(cwd).as_posix()
    yield nearest, "."
    if folders:
        yield nearest.parent, "."


def _files(root: Path, folders: Sequence[Path]) -> list[Path] | None:
    """All below the root; if those are too many, its own and those of the folders that matter."""
    inner = sorted({it for it in folders if root in it.parents})
    for walked in ([root], inner):
        found, size = {it for it in root.iterdir() if it.is_file()}, 0
        for path in (it for folder in walked for it in _below(folder)):
            found.add(path)
            if len(found) > MAX_FILES or (size := size + path.stat().st_size) > MAX_BYTES:
                break
        else:
            if len(found) <= MAX_FILES and sum(it.stat().st_size for it in found) <= MAX_BYTES:
                return sorted(it for it in found if os.access(it, os.R_OK))
    return None


def _below(folder: Path) -> Iterator[Path]:
    for parent, inner, names in os.walk(folder):
        inner[:] = [
            it
            for it in inner
            if not (it[0] == "." or it in _CLUTTER)
            and not any(os.path.exists(os.path.join(parent, it, own)) for own in _NOT_THE_TESTS)
        ]
        yield from (path for name in names if (path := Path(parent, name)).is_file())


def _planned(
    trial: Trial, root: Path, place: str, sources: Sequence[Source], project: dict[str, bytes]
) -> tuple[Plan, Project]:
    files: dict[str, list[str]] = {}
    has_pytest = any(it.tool == "pytest" for it in sources)
    for source in sources:
        tool = "pytest" if source.tool == "unittest" and has_pytest else source.tool
        own = [it.resolve().relative_to(root).as_posix() for it in source.files]
        if not own:
            earlier = (
                json.loads(project[name]) if (name := f"{tool}.json") in files.get(tool, ()) else {}
            )
            own, project[name] = (
                [name],
                json.dumps(earlier | dict(source.listing), indent=1).encode(),
            )
        for text in source.listing.values() if source.files else ():
            project[own[0]] = text.encode()
        files[tool] = list(dict.fromkeys([*files.get(tool, ()), *own]))
    stated = [*(it for source in sources for it in source.packages), *["pytest"] * has_pytest]
    plan = Plan(files, place, stated, {})
    return plan._replace(packages=_packages(trial, plan, project, test_files(plan))), project


def test_files(plan: Plan) -> list[str]:
    return [file for files in plan.files.values() for file in files]


def _packages(trial: Trial, plan: Plan, project: Project, names: Collection[str]) -> list[str]:
    """Those that these files import, beside the solution's."""
    trees = (parse(project[name]) for name in names if name.endswith(".py"))
    imported = modules_in(filter(None, trees))
    for text in (
        project[name].decode() for name in names if name.removesuffix(".json") in plan.files
    ):
        imported.update(re.findall(r"(?:>>> |\\n|\")(?:import|from) (\w+)", text))
    foreign = imported - sys.stdlib_module_names - own_modules(trial, project)
    needed = filter(packages.is_installed, sorted(foreign - {"", *STOOD_IN_FOR, *trial.packages}))
    return list(dict.fromkeys([*plan.packages, *needed]))


def own_modules(trial: Trial, project: Project) -> set[str]:
    paths = map(PurePosixPath, [*project, *trial.source.files])
    return {part.removesuffix(".py") for it in paths if it.suffix == ".py" for part in it.parts}


def _pruned(trial: Trial, layout: Layout) -> Layout:
    """Other things lie beside many a course's tests: students' files, last year's grades."""
    project = needed_of(layout.project, layout.plan, layout.session, "\n".join(trial.source.lines))
    plan = layout.plan._replace(
        packages=_packages(trial, layout.plan, project, layout.session.read & set(project))
    )
    if trial.seconds > _SLOW_SECONDS and layout.session.read:
        return layout._replace(plan=plan, project=project)
    if len(project) < len(layout.project):
        session = trial.listed(plan, project)
        if passed_in(session) >= passed_in(layout.session):
            return Layout(layout.root, plan, project, session)
    return layout._replace(plan=plan)


def needed_of(project: Project, plan: Plan, session: Session, more_text: str = "") -> Project:
    """The files that were read or are named, and the Python that those import."""
    kept = {*session.read, *test_files(plan), *map(output_of, plan.files.get("pairs", ()))}
    size = 0
    while size != len(kept):
        size = len(kept)
        code = [
            project[it]
            for it in kept & set(project)
            if it.endswith((".py", ".sh", *test_files(plan)))
        ]
        text = more_text + b"\n".join(code).decode(errors="replace")
        words = set(re.findall(r"\w+", " ".join(re.findall(r"\b(?:import|from) .*", text))))
        folders = {PurePosixPath(it).parent for it in kept}
        for path in map(PurePosixPath, project):
            is_near = path.parent in folders or any(path.parent in it.parents for it in folders)
            is_imported = is_near and path.suffix == ".py" and path.stem in (*words, "__init__")
            if is_imported or (path.suffix != ".py" and path.name in text):
                kept.add(str(path))
    return {name: data for name, data in project.items() if name in kept}
