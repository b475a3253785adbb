"""Find the layout in which a course's tests pass, and which of the author's files they need."""

import json
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from grader.assignment.course_tests import Plan
from grader.authoring.discovery import discovered
from grader.authoring.formats import pytest_plugins, python_tests
from grader.authoring.formats.found import Source
from grader.authoring.placing import Placing
from grader.authoring.recipe import files_below
from grader.authoring.roles import Roles
from grader.authoring.trying import Project, Trial, passed_in
from grader.core.errors import InputError
from grader.core.syntax import parse
from grader.core.uses import modules_in
from grader.sandbox.runner import packages
from grader.sandbox.runner.sessions import Session, output_of
from grader.scoring.commands import LISTING

MAX_FILES, MAX_BYTES = 2000, 200 * 2**20
# The one comes with its tests, and the grader itself needs the other.
STOOD_IN_FOR = ("otter", "IPython")


class ProvenLayout(NamedTuple):
    """A placing of the author's files in which the tests have been run.

    `project` has the author's files but for the solution's. `session` is a run of that in it.
    """

    placing: Placing
    trial: Trial
    plan: Plan
    project: Project
    session: Session
    # With the tests that their tools have found.
    sources: Sequence[Source] = ()


def best_layout(
    roles: Roles,
    sources: Sequence[Source],
    placings: Iterable[Placing],
    trial_for: Callable[[Placing], Trial],
) -> ProvenLayout:
    """Return the layout in which the solution passes the most tests."""
    tried: list[ProvenLayout] = []
    folders = [file.resolve().parent for source in sources for file in source.files]
    bundled = {name: data for source in sources for name, data in source.bundled.items()}
    runners = [source.runner for source in sources if source.runner]
    placings = list(dict.fromkeys(placings))
    around = [one for one in placings if all(path.is_relative_to(one.root) for path in runners)]
    if not around:
        raise InputError(f"{runners[0]} runs these tests. Run grade in its folder.")
    for placing in around:
        if (
            files := [] if bundled else _files(placing.root, [*folders, roles.main.parent])
        ) is None:
            continue
        trial = trial_for(placing)
        found = _project(files, roles, placing, trial, bundled)
        plan, project = _planned(trial, placing, sources, found)
        own = [discovered(source, placing.root, trial, plan, project) for source in sources]
        if own != list(sources):
            plan, project = _planned(trial, placing, own, found)
        layout = ProvenLayout(placing, trial, plan, project, trial.listed(plan, project), own)
        tried.append(layout)
        steps = layout.session.results.items()
        if _runs_the_solution(layout) and all(
            result.passed for step, result in steps if ", cell " not in step
        ):
            break
    if not tried:
        raise InputError(
            f"the tests lie among more than {MAX_FILES:,} files or {MAX_BYTES >> 20} MB, and they"
            " run on a copy. Give them a folder of their own."
        )

    pytests = [file for source in sources if source.tool == "pytest" for file in source.files]
    settings = python_tests.pytests_settings(pytests[0])[0] if pytests else None

    def merit(layout: ProvenLayout) -> tuple[bool, bool, int]:
        """Rank a layout. More tests may pass without pytest's settings, but as another course."""
        passed = passed_in(layout.session)
        works = bool(passed) and _runs_the_solution(layout)
        has_settings = settings is not None and settings.is_relative_to(layout.placing.root)
        return works, works and has_settings, len(passed)

    return _pruned(max(tried, key=merit))


def _runs_the_solution(layout: ProvenLayout) -> bool:
    """Tell whether the tests ran it, and no copy. A disk that notes no reading cannot tell."""
    read = layout.session.read
    is_sent = bool(layout.trial.solution.files[0].cells) or "check50" in layout.plan.files
    return (
        is_sent
        or "run_autograder" in layout.project
        or not read
        or not read.isdisjoint(layout.trial.file_names)
    )


def _project(
    files: Sequence[Path], roles: Roles, placing: Placing, trial: Trial, bundled: Project
) -> Project:
    """Return the files around the tests. None of them may stand in for a student's."""
    own = {*roles.code, *roles.data}
    project = {path.relative_to(placing.root).as_posix(): path for path in files if path not in own}
    project |= {placing.name_of(path): path for path in roles.given}
    laid = {*trial.source.files, *trial.data, *dict(trial.solution.others)}
    solved = {path.read_bytes() for path in own}
    found = {name: data for name, data in bundled.items() if data not in solved or not data.strip()}
    found |= {name: path.read_bytes() for name, path in project.items()}
    return {name: data for name, data in found.items() if name not in laid}


def _files(root: Path, folders: Sequence[Path]) -> list[Path] | None:
    """List all files below the root, or if too many, its own and those of folders that matter."""
    inner = sorted({folder for folder in folders if root in folder.parents})
    for walked in ([root], inner):
        found, size = {path for path in root.iterdir() if path.is_file()}, 0
        for path in (file for folder in walked for file in files_below(folder)):
            found.add(path)
            if len(found) > MAX_FILES or (size := size + path.stat().st_size) > MAX_BYTES:
                break
        else:
            if len(found) <= MAX_FILES and sum(file.stat().st_size for file in found) <= MAX_BYTES:
                return sorted(file for file in found if os.access(file, os.R_OK))
    return None


def _planned(
    trial: Trial, placing: Placing, sources: Sequence[Source], found: Project
) -> tuple[Plan, Project]:
    files: dict[str, list[str]] = {}
    project, has_pytest = dict(found), any(source.tool == "pytest" for source in sources)
    for source in sources:
        tool = (
            "pytest"
            if source.tool == "unittest" and has_pytest and not source.runner
            else source.tool
        )
        own = [file.resolve().relative_to(placing.root).as_posix() for file in source.files]
        if tool == "command":
            own, project[LISTING] = [LISTING, *own], json.dumps(source.listing, indent=1).encode()
        elif not own:
            earlier = (
                json.loads(project[name]) if (name := f"{tool}.json") in files.get(tool, ()) else {}
            )
            own, project[name] = (
                [name],
                json.dumps(earlier | dict(source.listing), indent=1).encode(),
            )
        for text in source.listing.values() if tool == "check50" else ():
            project[own[0]] = text.encode()
        files[tool] = list(dict.fromkeys([*files.get(tool, ()), *own]))
    stated = [package for source in sources for package in source.packages]
    if has_pytest:
        stated.append("pytest")
    plan = Plan(files, ".", stated, {}, imports=placing.imports, lent=())
    runners = [own.runner.relative_to(placing.root).as_posix() for own in sources if own.runner]
    needed = _packages(trial, plan, project, [*plan.test_files, *project.keys() & runners])
    plan = plan._replace(packages=needed, runner="".join(runners[:1]))
    return _with_plugins(plan, project, _for_pytest(plan, project)), project


def _for_pytest(plan: Plan, project: Project) -> set[str]:
    """Return the files that may ask for a plugin, before a run has shown which are read."""
    if "command" in plan.files:
        kinds = (".py", ".sh", "run_autograder", LISTING, *python_tests.SETTINGS)
        return {name for name in project if name.endswith(kinds)}
    folders = {folder for name in plan.test_files for folder in PurePosixPath(name).parents}
    names = ("conftest.py", *python_tests.SETTINGS)
    settings = {str(folder / name) for folder in folders for name in names}
    return {*plan.test_files, *settings} & set(project)


def _with_plugins(plan: Plan, project: Project, names: Iterable[str]) -> Plan:
    """Record those of pytest's plugins that these files use."""
    used = pytest_plugins.used_by({name: project[name] for name in names}, plan.packages)
    needed = list(dict.fromkeys([*plan.packages, *used.values()]))
    return plan._replace(packages=needed, plugins=list(used))


def _packages(trial: Trial, plan: Plan, project: Project, names: Collection[str]) -> list[str]:
    """Return the packages that these files import, beside the solution's."""
    trees = [tree for name in names if name.endswith(".py") and (tree := parse(project[name]))]
    imported = modules_in(trees)
    for text in (
        project[name].decode() for name in names if name.removesuffix(".json") in plan.files
    ):
        imported.update(re.findall(r"(?:>>> |\\n|\")(?:import|from) (\w+)", text))
    foreign = imported - sys.stdlib_module_names - own_modules(trial, project)
    needed = packages.usable(foreign - {"", *STOOD_IN_FOR, *trial.packages}, trees)
    return list(dict.fromkeys([*plan.packages, *needed]))


def own_modules(trial: Trial, project: Project) -> set[str]:
    paths = map(PurePosixPath, [*project, *trial.source.files])
    return {
        part.removesuffix(".py") for path in paths if path.suffix == ".py" for part in path.parts
    }


def _pruned(layout: ProvenLayout) -> ProvenLayout:
    """Drop what lies beside the tests and is not needed, like students' files or old grades."""
    trial, read = layout.trial, layout.session.read
    project = needed_of(layout.project, layout.plan, layout.session, "\n".join(trial.source.lines))
    plan = layout.plan._replace(
        packages=_packages(trial, layout.plan, project, read & set(project))
    )
    code = {name for name in read & set(project) if name.endswith(".py")}
    plan = _with_plugins(plan, project, code | _for_pytest(plan, project))
    if len(project) < len(layout.project) or plan != layout.plan:
        session = trial.listed(plan, project)
        if passed_in(session) >= passed_in(layout.session):
            return layout._replace(plan=plan, project=project, session=session)
    return layout._replace(plan=plan)


def needed_of(project: Project, plan: Plan, session: Session, more_text: str = "") -> Project:
    """Return the files that were read or are named, and the Python that those import."""
    kept = {*session.read, *plan.test_files, *map(output_of, plan.files.get("pairs", ()))}
    kept |= {plan.runner} & project.keys()
    size = 0
    while size != len(kept):
        size = len(kept)
        code = [
            project[name]
            for name in kept & set(project)
            if name.endswith((".py", ".sh", *plan.test_files))
        ]
        text = more_text + b"\n".join(code).decode(errors="replace")
        words = set(re.findall(r"\w+", " ".join(re.findall(r"\b(?:import|from) .*", text))))
        folders = {PurePosixPath(name).parent for name in kept}
        for path in map(PurePosixPath, project):
            is_near = path.parent in folders or any(
                path.parent in folder.parents for folder in folders
            )
            is_imported = is_near and path.suffix == ".py" and path.stem in (*words, "__init__")
            if is_imported or (path.suffix != ".py" and path.name in text):
                kept.add(str(path))
    return {name: data for name, data in project.items() if name in kept}
