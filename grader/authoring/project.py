"""Find the layout in which a course's tests pass, and which of the author's files they need.

Each placing proposes where those files lie in the project that a student's run gets. pytest and
doctest then find their own tests there, in a confined run on the solution.
"""

import json
import os
import posixpath
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from grader.assignment.course_tests import Plan
from grader.authoring.formats import doctests, pytest_plugins, python_tests
from grader.authoring.formats.found import Source
from grader.authoring.formats.python_tests import pytests_settings
from grader.authoring.recipe import Recipe, files_below
from grader.authoring.roles import Roles, shared_folder
from grader.authoring.trying import Project, Trial, passed_in
from grader.core.errors import InputError
from grader.core.syntax import parse
from grader.core.uses import modules_in
from grader.sandbox.runner import packages
from grader.sandbox.runner.sessions import Session, output_of
from grader.scoring.commands import LISTING

# Their tool runs in the folder of the student's file, wherever the tests lie.
_BESIDE_THE_PROGRAM = {"doctest", "pairs", "check50", "otter", "nbgrader"}
_SIGNS_OF_A_PROJECT = ("pytest.ini", "conftest.py")
_MOST_LEVELS_APART = 2

MAX_FILES, MAX_BYTES = 2000, 200 * 2**20
# The one comes with its tests, and the grader itself needs the other.
STOOD_IN_FOR = ("otter", "IPython")


class Placing(NamedTuple):
    """Says that the tests run in `root`, and that the solution's files in `home` are laid there.

    Where the two are the same, every path keeps its place. They differ for a solution that is kept
    apart, as in `solution/hw.py`. Python also looks for modules in the folders of `imports`.
    """

    root: Path
    home: Path
    imports: tuple[str, ...] = ()

    def name_of(self, path: Path) -> str:
        """Return the path in the project. A file from elsewhere lies at its top."""
        for folder in sorted({self.home, self.root}, key=lambda folder: -len(folder.parts)):
            if path.is_relative_to(folder):
                return path.relative_to(folder).as_posix()
        return path.name


def placings(roles: Roles, recipe: Recipe, sources: Sequence[Source]) -> Iterator[Placing]:
    """Yield the likeliest first. Running the tests then tells which one they are written for."""
    cwd = recipe.cwd.resolve()
    beside = shared_folder(path.parent for path in roles.code)
    homes = dict.fromkeys([_above_packages(beside, cwd), beside])
    home = next(iter(homes))
    tools = {source.tool for source in sources}
    if any(source.bundled for source in sources):  # its script fetches the student's files
        yield from (Placing(folder, folder) for folder in homes)
    if "command" in tools:  # it runs where the author runs it
        yield from (Placing(cwd, folder) for folder in (cwd, *homes))
        return
    test_folders = [file.resolve().parent for source in sources for file in source.files]
    shared = _above_packages(shared_folder([home, *test_folders]), cwd)
    nearest = shared_folder(test_folders or [home])
    levels = max(len(folder.parts) for folder in (home, nearest)) - len(shared.parts)
    roots = [shared] if levels <= _MOST_LEVELS_APART else []
    is_flat = tools <= _BESIDE_THE_PROGRAM or roles.main.suffix == ".ipynb"
    if test_folders and shared.is_relative_to(cwd):
        is_the_project = shared.parent == cwd
        is_the_project |= any((cwd / name).is_file() for name in _SIGNS_OF_A_PROJECT)
        roots.insert(0 if is_the_project and not is_flat else len(roots), cwd)
    settings = pytests_settings(nearest)[0] if "pytest" in tools else None
    if settings and settings.is_relative_to(cwd) and not is_flat:
        roots = [root for root in roots if settings.is_relative_to(root)] or [settings.parent]
    for root in roots:
        in_place, moved = Placing(root, root), [Placing(root, folder) for folder in homes]
        importing = in_place._replace(imports=_folders_to_import(in_place, homes))
        if is_flat:
            yield from (*moved, importing)
        elif _students_have_this_folder(in_place.name_of(roles.main), recipe):
            yield from (in_place, importing, *moved)
        else:
            yield from (in_place, *moved, importing)
    for root in [nearest, nearest.parent] if test_folders else [nearest]:
        yield from (Placing(root, folder) for folder in homes)


def name_as_imported(roles: Roles, recipe: Recipe, path: Path) -> str:
    """Return the file's path from the folder in which the solution's own imports start."""
    home = _above_packages(shared_folder(file.parent for file in roles.code), recipe.cwd.resolve())
    return Placing(home, home).name_of(path)


def _above_packages(folder: Path, cwd: Path) -> Path:
    while folder not in (cwd, folder.parent) and (folder / "__init__.py").is_file():
        folder = folder.parent
    return folder


def _folders_to_import(placing: Placing, homes: dict[Path, None]) -> tuple[str, ...]:
    return tuple(placing.name_of(home) for home in homes if home != placing.root)


def _students_have_this_folder(name: str, recipe: Recipe) -> bool:
    """Tell a folder of the project, such as `src`, from one in which the solution is kept."""
    is_in_the_starter = bool(recipe.starter and (recipe.starter / name).is_file())
    return is_in_the_starter or "src" in posixpath.dirname(name).split("/")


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
    project = _without_copies(layout)
    project = needed_of(project, layout.plan, layout.session, "\n".join(trial.source.lines))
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


def _without_copies(layout: ProvenLayout) -> Project:
    """Leave out each unused folder with a file that students write, as a starter or a class has."""
    written = [name for name in layout.trial.source.files if not name.endswith("__init__.py")]
    folders = {
        path.removesuffix(name)
        for path in layout.project
        for name in written
        if path.endswith(f"/{name}")
    }
    used = [*layout.session.read, *layout.plan.test_files, *layout.trial.source.files]
    unused = tuple(
        folder for folder in folders if not any(path.startswith(folder) for path in used)
    )
    return {path: data for path, data in layout.project.items() if not path.startswith(unused)}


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


def discovered(source: Source, root: Path, trial: Trial, plan: Plan, project: Project) -> Source:
    """Return the source with the tests that its tool finds.

    Where it finds none, the source stays as it is, and the run of its tests then tells why.
    """
    if source.tool == "pytest" and source.searched:
        folder = Path(*source.searched)
        if not folder.is_relative_to(root):
            return source
        names = [folder.relative_to(root).as_posix()]
        run = plan._replace(files={"pytest": names})
        steps = trial.run(run, project, only=None, seconds=2, only_finds=True).results
        found = [name for step in steps if (name := step.partition("::")[0]) in project]
        files = [root / name for name in found]
        # A folder is a step only if its conftest.py fails.
        broken = {root / step for step in steps}
        files += [file.resolve() for file in source.files if broken & {*file.resolve().parents}]
        return source._replace(files=list(dict.fromkeys(files)) or source.files)
    if source.tool == "doctest" and source.searched:
        project = {**project, "doctest.json": json.dumps(list(source.searched)).encode()}
        run = plan._replace(files={"doctest": ["doctest.json"]})
        steps = trial.run(run, project, only=None, seconds=2, only_finds=True).results
        if all(module in steps and steps[module].passed for module in source.searched):
            docstrings = {module: steps[module].about["found"] for module in source.searched}
            return doctests.with_docstrings(source, docstrings)
    return source
