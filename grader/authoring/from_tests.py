"""Write an assignment from a course's own tests or command, with the points that its tool gives."""

import functools
import json
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from grader.assignment.checks_file import ADDED, Checks, CheckSetting, Manual, PartSetting
from grader.assignment.course_tests import PLAN, TESTS
from grader.authoring import proving
from grader.authoring.additions import Deriver
from grader.authoring.checks_writing import write_checks
from grader.authoring.deriving.checks.group import POINTS
from grader.authoring.formats import check50s, commands, notebooks, otters, pairs, python_tests
from grader.authoring.formats.finding import tests_at
from grader.authoring.formats.found import AFTER_PUBLISHED, HANDED_IN, Found, Source
from grader.authoring.freezing_tests import AuthorNotes, freeze_tests
from grader.authoring.laying import lay_solution, notes_on_plots
from grader.authoring.project import (
    ProvenLayout,
    best_layout,
    name_as_imported,
    own_modules,
    placings,
)
from grader.authoring.recipe import Recipe, files_in
from grader.authoring.roles import Roles
from grader.authoring.solution_files import read_solution
from grader.authoring.trying import confirm_installed, passed_in, reason_for, wanted_names
from grader.authoring.writing import settings_and_starter, write_files
from grader.core.errors import InputError
from grader.core.printable import printable
from grader.core.sources import Sources
from grader.sandbox.runner.packages import installed
from grader.scoring.commands import LISTING, Command, holds_results
from grader.submission.intake import check_readable

_MOST_LEFT_OUT = 20


def from_tests(
    made: Path, recipe: Recipe, roles: Roles, own: Source | None, deriver: Deriver
) -> AuthorNotes:
    """Write the assignment into `made`. `own` are the tests that the solution's notebook holds."""
    public, hidden = _sources(recipe, roles, own)
    sources = [*public, *hidden]
    _confirm_runnable(sources, roles)

    deriver.progress("Running the tests")
    lay = functools.partial(lay_solution, made / "reference", roles, recipe)
    layout = best_layout(roles, sources, placings(roles, recipe, sources), lay)
    lay(layout.placing)
    trial, name_of = layout.trial, layout.placing.name_of
    solution = read_solution(roles, name_of)._replace(packages=trial.packages)
    found = _tests_found(layout, layout.sources[len(public) :], solution.title)
    if any(source.tool == "command" for source in sources):
        layout, found = with_reported_checks(layout, found, recipe)
    checks, notes = _proven_checks(layout, found, recipe, roles, own)

    opening = settings_and_starter(recipe, roles, solution, name_of, trial.data, has_tests=True)
    write_files(made, opening)
    _write_tests(made / "reference", layout, roles)
    write_checks(made, checks)
    report = freeze_tests(made, 0, deriver, (trial, layout.session))
    return report._replace(lines=[*notes, *report.lines])


def _confirm_runnable(sources: Sequence[Source], roles: Roles) -> None:
    tools = {source.tool for source in sources}
    if "pairs" in tools and roles.has_no_clear_main:
        raise InputError("name the program that the pairs run in a --from of its own, first")
    settings = [source.listing.get("", {}) for source in sources if source.tool == "otter"]
    stated = {key for own in settings for key in own.get("settings", ())}
    if sources[1:] and stated & {"points_possible", "score_threshold"}:
        raise InputError(
            "otter's points_possible and score_threshold are for all tests together. Put them all"
            " in the notebook or in one folder, and mark the hidden ones there."
        )
    installed(tuple(name for source in sources for name in source.packages))


def _proven_checks(
    layout: ProvenLayout, found: Sequence[Found], recipe: Recipe, roles: Roles, own: Source | None
) -> tuple[Checks, list[str]]:
    """Return the checks and notes on them. Stop unless they grade the students' work."""
    sources = layout.sources
    if any(source.tool in ("pytest", "unittest") for source in sources) and not layout.plan.runner:
        code = {name: data for name, data in layout.project.items() if name.endswith(".py")}
        has_points = any(test.points is not None for test in found)
        python_tests.confirm_no_points_are_lost(code, has_points)
    lacking = [name for source in sources for name in source.lacking]
    of_the_runner = _runners_notes(layout)
    passing, notes = _passing(layout, found, lacking)
    notes += [*of_the_runner, *notes_on_plots(roles, layout.trial)]
    if not any(source.bundled for source in sources):
        proving.confirm_every_module_has_a_role(layout, roles, recipe)
    manual = [item for source in sources for item in source.manual]
    if not manual and roles.main.suffix == ".ipynb":
        manual = list(own.manual if own else otters.manual_in(notebooks.read(roles.main)))
    checks = _checks(found, passing, manual, recipe.added_points)
    if not all(test.title == HANDED_IN for test in found):
        notes += [*proving.imported_files(layout, roles, recipe), *_prove_points(layout, checks)]
    return checks, notes


def _write_tests(reference: Path, layout: ProvenLayout, roles: Roles) -> None:
    """Write the whole copy of the tests, with its plan."""
    trial = layout.trial
    laid = {*trial.source.files, *trial.data}
    given = {layout.placing.name_of(path): path for path in roles.given}
    published = {name: path.read_bytes() for name, path in given.items() if name not in laid}
    students = Sources(
        tuple(section for section in trial.source.sections if section.file in trial.file_names)
    )
    plan = layout.plan._replace(
        names=wanted_names(students, layout.plan, layout.project), published=sorted(published)
    )
    write_files(reference / TESTS, {**layout.project, **published})
    write_files(reference, {PLAN: plan.dumps().encode()})


def _sources(recipe: Recipe, roles: Roles, own: Source | None) -> tuple[list[Source], list[Source]]:
    """Read the tests of --tests, and those of --hidden. That may also name what they need."""
    if source := command_in(recipe):
        return [source], []
    read = read_solution(roles, functools.partial(name_as_imported, roles, recipe))
    students = Sources.of({name: read.texts[name] for name in (*read.modules, read.name)})
    public = [source for path in recipe.tests if (source := tests_at(path, roles.code, students))]
    hidden = [source for path in recipe.hidden if (source := tests_at(path, roles.code, students))]
    if len(public) < len(recipe.tests) or not (public or hidden or own):
        paths = recipe.tests or recipe.hidden
        path = next(path for path in paths if not tests_at(path, roles.code, students))
        raise InputError(
            f"{path} holds no tests. --tests takes a pytest or unittest file or folder, a file with"
            " `>>>` examples, a folder of NAME.in and NAME.out, check50's checks, otter's tests,"
            " a Gradescope bundle, or a Classroom's tests in JSON. For any other, give --run."
        )
    return public or list(filter(None, [own])), hidden


def _tests_found(layout: ProvenLayout, hidden: Sequence[Source], title: str) -> list[Found]:
    found: dict[str, Found] = {}
    last_of_the_runner = next((own for own in layout.sources[::-1] if own.runner), None)
    for source in layout.sources:
        files = [
            file.resolve().relative_to(layout.placing.root).as_posix() for file in source.files
        ]
        if source is last_of_the_runner:
            files.append(layout.plan.runner)
        results = {
            test: result
            for test, result in layout.session.results.items()
            if test.partition("::")[0] in files
        }
        own = list(source.found)
        if source.tool == "pairs":
            own += pairs.found_in(files)
        elif source.tool == "check50":
            own += check50s.found_in(results, layout.project, title)
        elif source.tool != "command":
            own += python_tests.found_in(results)
        for entry in own:
            is_hidden = any(source is other for other in hidden) and entry.visibility == "visible"
            found[entry.test] = entry._replace(visibility=AFTER_PUBLISHED) if is_hidden else entry
    return list(found.values())


def _runners_notes(layout: ProvenLayout) -> list[str]:
    """Stop if the course's run_tests.py fails, since it decides the scores and what is hidden."""
    plan, results = layout.plan, layout.session.results
    if not plan.runner:
        return []
    if not (ran := layout.session.result_of(plan.runner)).passed:
        confirm_installed(layout.session, own_modules(layout.trial, layout.project))
        raise InputError(
            f"{plan.runner} fails on the solution: {reason_for(ran)}\nRun grade in the folder where"
            " you run that script, or give its command with --run and --results."
        )
    reached = {step.partition("::")[0] for step in results}
    idle = [file for file in plan.files["unittest"] if file not in reached]
    unnamed = sorted(set(ran.about["passed_over"]))
    return [
        *(f"Left out, since {plan.runner} does not run it: {file}" for file in idle),
        *(f"Left out, since --tests does not name it: {file}" for file in unnamed),
    ]


def _passing(
    layout: ProvenLayout, found: Sequence[Found], lacking: Sequence[str]
) -> tuple[set[str], list[str]]:
    """Return the tests that the solution passes, and a note on each other one."""
    session, trial = layout.session, layout.trial
    passing = passed_in(session)
    unread = [file for file in layout.plan.test_files if file in session.results]
    failing = [*unread, *(entry.test for entry in found if entry.test not in passing)]
    reasons = [f"{printable(test, 200)}: {reason_for(session.result_of(test))}" for test in failing]
    unmet = (
        "What installs packages is never run, and these are not installed here:"
        f" pip install {' '.join(lacking)}"
    )
    if failing and lacking:
        raise InputError(f"the solution fails {reasons[0]}\n{unmet}")
    if failing:
        confirm_installed(session, own_modules(trial, layout.project))
    is_by_hand = all(test.title == HANDED_IN for test in found)
    if not passing or not (is_by_hand or proving.fail_when_all_is_emptied(layout, passing)):
        name = trial.file_names[-1]
        cause = f"the tests pass whatever {name} holds." if passing else "no test was found."
        if failing:
            which = "every test that uses it" if passing else "every test"
            cause = f"the solution fails {which}. {reasons[0]}"
        raise InputError(
            f"{cause}\nRun grade in the folder where you run the tests, and give the solution the"
            " name under which they look for it."
        )
    notes = [f"Left out, since the solution fails it: {reason}" for reason in reasons]
    if more := notes[_MOST_LEFT_OUT:]:
        notes[_MOST_LEFT_OUT:] = [f"{len(more)} more are left out."]
    return passing, [unmet, *notes] if lacking else notes


def _prove_points(layout: ProvenLayout, checks: Checks) -> list[str]:
    """Stop unless the points depend on the students' work, and return any notes on that."""
    tests = [row for row in checks.rows if not row.is_added]
    counting = [row.test for row in tests if row.points] or [row.test for row in tests]
    if len(counting) < len(tests) and not proving.fail_when_all_is_emptied(layout, counting):
        raise InputError("the tests that have points all pass when the students' files are empty")
    proving.confirm_that_tests_can_fail(layout, counting)
    return list(proving.idle_files(layout, counting))


def _checks(
    found: Sequence[Found], passing: Collection[str], manual: Sequence[Manual], added: float
) -> Checks:
    """Group the passing tests into Parts, and give each Part an added check.

    Where any of a tool's tests has points, those without have none, as on Gradescope.
    """
    by_part: dict[str, list[Found]] = {}
    for test in found:
        if test.test in passing:
            by_part.setdefault(test.part, []).append(test)
    titles = list(by_part)
    if all(re.fullmatch(r"Question \d+", title) for title in titles):
        titles.sort(key=lambda title: int(title.split()[1]))
    has_points = any(test.points is not None for test in found)
    parts, unnamed = [], 0
    for title in titles:
        own = by_part[title]
        share = 0 if has_points else POINTS / len(own)
        rows = [
            CheckSetting(test.test, test.title, test.points or share, test.visibility)
            for test in own
        ]
        if all(test.visibility != "visible" and _is_named_after(title, test.test) for test in own):
            unnamed += 1
            title = "Hidden tests" + (f" {unnamed}" if unnamed > 1 else "")
        rows.append(CheckSetting(ADDED + title, "Many more inputs, like those of the tests", added))
        parts.append(PartSetting(title, rows))
    return Checks(parts, list(manual))


def _is_named_after(title: str, test: str) -> bool:
    """Tell whether a Part's title would give away the name of a test's class or file."""
    return ".py::" in test and title in re.findall(r"\w+", test.rpartition("::")[0])


def command_in(recipe: Recipe) -> Source | None:
    """Return the commands, if there are any. Other --tests then name the scripts that they run."""
    for path in recipe.tests:
        check_readable(path)
    read = {path: source for path in recipe.tests if (source := commands.read(path))}
    sources = list(read.values())
    if recipe.run:
        sources, read = [commands.of_options(recipe.run, recipe.results, recipe.result_line)], {}
    if sources[1:]:
        raise InputError(f"{' and '.join(map(str, read))} each have commands. Name one of them.")
    if not sources:
        return None
    scripts = [] if sources[0].bundled else _scripts(set(recipe.tests) - set(read))
    for path in scripts:
        if not path.resolve().is_relative_to(recipe.cwd.resolve()):
            raise InputError(f"{path} must lie in the folder where the command runs, which is this")
    return sources[0]._replace(files=scripts)


def _scripts(paths: Iterable[Path]) -> list[Path]:
    """Return the files that are named, and those in a folder that hold tests."""
    found: list[Path] = []
    for path in sorted(paths):
        found += filter(python_tests.holds_tests, files_in(path)) if path.is_dir() else [path]
    return found


def with_reported_checks(
    layout: ProvenLayout, found: Sequence[Found], recipe: Recipe
) -> tuple[ProvenLayout, list[Found]]:
    """Take the checks of a command that reports its own from the solution's run."""
    listing = json.loads(layout.project[LISTING])
    results = {test: result for test, result in layout.session.results.items() if "::" in test}
    if "" in listing and results:
        entries = {test: result for test, result in results.items() if "scale" in result.about}
        command = Command(**listing[""])._replace(
            names=[test.partition("::")[2] for test in entries],
            scale=next(iter(entries.values())).about["scale"],
        )
        listing[""] = command._replace(
            is_told_by_the_solution=holds_results(command, layout.trial.source)
        )._asdict()
        project = {**layout.project, LISTING: json.dumps(listing, indent=1).encode()}
        layout, found = layout._replace(project=project), list(python_tests.found_in(results))
    hidden = {path.stem for path in _scripts(recipe.hidden) if python_tests.holds_tests(path)}

    def is_hidden(test: Found) -> bool:
        """Tell whether it may be hidden, as any test may that does not tell its file."""
        file = results[test.test].about.get("file") if test.test in results else ""
        return bool(hidden) and (not file or not hidden.isdisjoint(re.findall(r"\w+", file)))

    return layout, [
        test._replace(visibility=AFTER_PUBLISHED)
        if test.visibility == "visible" and is_hidden(test)
        else test
        for test in found
    ]
