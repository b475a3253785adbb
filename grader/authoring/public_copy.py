"""Make the copies of a course's tests that lack some: the public one, and the staff's cut ones.

The author is then told, in a few lines, which role each file has been given.
"""

import ast
import json
import posixpath
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from grader.assignment.course_tests import Plan
from grader.assignment.settings import Settings
from grader.authoring.formats import nbgraders, otters
from grader.authoring.formats.cutting import without_functions
from grader.authoring.project import needed_of
from grader.authoring.trying import Project, Trial, passed_in
from grader.core.printable import counted, first_few, printable
from grader.core.syntax import first_line, parse
from grader.core.uses import DEFINITIONS
from grader.sandbox.runner.sessions import Session, output_of
from grader.scoring.commands import LISTING, reporting_command

# Finds the mark of a hidden test that no run tells of, as in a class that is not collected.
# A test whose errors are hidden would give them away in its text.
_HIDING = re.compile(
    rb"""visibility\(\s*["'](hidden|after_)|@(check50\.)?hidden\(|@hide_errors\("""
)
# These files are ours, and list the tests that were read out of a docstring or a notebook.
_LISTINGS = ("doctest", "otter", "nbgrader", "command")

_MOST_NAMED = 8


class Subset(NamedTuple):
    """Holds some of a course's tests, with their files. The solution passes those in the `plan`."""

    plan: Plan
    project: Project
    # The files that a run of them opened.
    read: Collection[str] = ()


def files_with_hidden_tests(
    plan: Plan, project: Project, whole: Session, visible: Collection[str]
) -> set[str]:
    """Return the files that hold a hidden test.

    `whole` is a run of all the tests. One that the solution fails need not be a secret.
    """
    found = {
        name for name, data in project.items() if name.endswith(".py") and _HIDING.search(data)
    }
    passed = passed_in(whole)
    for test, result in whole.results.items():
        is_marked = result.about.get("visibility") not in (None, "visible")
        if "::" in test and test not in visible and (test in passed or is_marked):
            found |= {test.partition("::")[0], *(result.about.get("place") or ())[:1]}
    if "command" in plan.files:  # nothing tells which of its scripts holds which test
        hides_a_test, reports = LISTING in found, reporting_command(project)
        secret = set(plan.test_files) if hides_a_test else set()
        return (found | secret) - (set() if reports else {LISTING})
    shown = {test.partition("::")[0] for test in visible}
    found |= set(plan.test_files) - shown
    found |= {output_of(name) for name in plan.files.get("pairs", ()) if name in found}
    # Without its seed, which is a secret, right code could fail any of otter's tests.
    is_seeded = "otter" in plan.files and "seed" in otters.settings_in(project[otters.LISTING])
    return ((found - _listings(plan)) & set(project)) | ({otters.LISTING} if is_seeded else set())


def public_copy(
    trial: Trial, plan: Plan, project: Project, whole: Session, visible: Collection[str]
) -> Subset:
    """Take whole files only: those of visible tests, those that are given, and empty ones."""
    outputs = map(output_of, plan.files.get("pairs", ()))
    blank = (name for name, data in project.items() if not data.strip())
    names = {*plan.test_files, *outputs, *plan.published, *blank}
    names -= files_with_hidden_tests(plan, project, whole, visible)
    files = {name: data for name, data in project.items() if name in names}
    tests = {test for test in visible if test.partition("::")[0] in files}
    while True:
        own_plan = _plan_for(plan, tests)
        own_plan = own_plan._replace(
            files={
                tool: [name for name in named if name in files]
                for tool, named in own_plan.files.items()
            }
        )
        own = _with_listings_of(plan, files, tests)
        session = whole if own == project else trial.listed(own_plan, own) if tests else Session()
        if tests <= passed_in(session):
            break
        tests &= passed_in(session)
    own_plan = own_plan._replace(
        published=sorted(own.keys() - _listings(plan)),
        lent=[name for name in plan.lent or () if name in own],
    )
    return Subset(own_plan, own, session.read)


def cut_copy(
    trial: Trial, plan: Plan, project: Project, whole: Session, wanted: Collection[str]
) -> Subset:
    """Cut the other tests out of their files. What is left may still hold their data."""
    tests = set(wanted)
    while True:
        own_plan = _plan_for(plan, tests)
        own = _with_listings_of(plan, _without_others(plan, project, whole, tests), tests)
        session = whole if own == project else trial.listed(own_plan, own) if tests else Session()
        if tests <= passed_in(session):
            break
        tests &= passed_in(session)
    needed = needed_of(own, own_plan, session) if tests else {}
    given = {name: own[name] for name in plan.published if name in own}
    return Subset(own_plan, {**needed, **given}, session.read)


def _listings(plan: Plan) -> set[str]:
    return {f"{tool}.json" for tool in _LISTINGS if tool in plan.files}


def _plan_for(plan: Plan, tests: Collection[str]) -> Plan:
    used = {test.partition("::")[0] for test in tests}
    used |= set(plan.files["command"]) if LISTING in used else set()
    files = {tool: [name for name in names if name in used] for tool, names in plan.files.items()}
    return plan._replace(
        files={tool: names for tool, names in files.items() if names},
        weights={test: weight for test, weight in plan.weights.items() if test in tests},
        bonuses={test: bonus for test, bonus in plan.bonuses.items() if test in tests},
    )


def _with_listings_of(plan: Plan, project: Project, tests: Collection[str]) -> Project:
    own, names = dict(project), {test.partition("::")[2] for test in tests}
    cutters = {"otter": otters.public_listing, "nbgrader": nbgraders.public_listing}
    for tool in plan.files.keys() & _LISTINGS:
        for file in own.keys() & {f"{tool}.json"}:
            listing = json.loads(own[file])
            kept = {key: test for key, test in listing.items() if key in names}
            if tool == "command" and "" in listing and names:
                kept = {"": listing[""] | {"is_quiet": not names >= set(listing[""]["names"])}}
            kept = cutters[tool](listing, names) if tool in cutters else kept
            own[file] = json.dumps(kept, indent=1).encode()
    return own


def _without_others(plan: Plan, project: Project, whole: Session, tests: set[str]) -> Project:
    if "command" in plan.files:  # its scripts cannot be cut
        return project
    used = {test.partition("::")[0] for test in tests}
    dropped = set(plan.test_files) - used
    dropped |= {output_of(name) for name in plan.files.get("pairs", ()) if name not in used}
    places: set[tuple[str, int]] = set()
    for test, result in whole.results.items():
        if "::" in test and test not in tests:
            place = result.about.get("place")
            places.update([(place[0], place[1])] if place else _places_by_name(test, project))
    code = {name: data for name, data in project.items() if name.endswith(".py")}
    others = {name: data for name, data in project.items() if name not in (*code, *dropped)}
    return others | without_functions(code, places, dropped & set(code))


def _places_by_name(test: str, project: Project) -> Iterator[tuple[str, int]]:
    """Find a test that ended its process before it could tell its place."""
    file, name = test.partition("::")[0], test.partition("[")[0].rpartition("::")[2]
    tree = parse(project.get(file, b"")) if file.endswith(".py") else None
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, DEFINITIONS) and node.name == name:
            yield file, first_line(node)


def roles_in_words(
    settings: Settings, handed_in: str, plan: Plan, project: Project, public: Subset
) -> Iterator[str]:
    """Yield a line for each role, with its files.

    `handed_in` is the name of the main file, which for a notebook is not that of its code.
    """
    listings = {f"{tool}.json" for tool in plan.files}
    filled = {name for name, data in project.items() if data.strip()} - listings
    staffs = filled - public.project.keys()
    own = {*settings.modules, settings.file, handed_in, *settings.own_data}
    shown = {*settings.given, *settings.data_names, *settings.starter, *(filled - staffs)} - own
    everything = {*own, *shown, *staffs}
    yield f"Students hand in:  {_listed(own - ({settings.file} - {handed_in}), everything)}"
    starter = "your starter" if settings.starter else "a starter made from the solution"
    yield f"They get:          {', '.join(filter(None, [starter, _listed(shown, everything)]))}"
    secret = ", ".join(filter(None, ["the solution", _listed(staffs, everything)]))
    yield f"Staff only:        {secret}"


def tests_that_students_lack(
    project: Project,
    public: Subset,
    visible: Collection[str],
    read: Collection[str],
    mixed: Collection[str],
) -> Iterator[str]:
    """Say which visible tests are not public, and why.

    A run of the visible ones opens the files that are `read`. The `mixed` files hold hidden ones.
    """
    if not (lacking := [test for test in visible if test not in public.plan.weights]):
        return
    names = _listed([printable(test.rpartition("::")[2], 60) for test in lacking], ())
    yield (
        f"Students cannot run {counted(len(lacking), 'visible test')} themselves: {names}. Those"
        " still count, and run on the upload page."
    )
    shared = {test.partition("::")[0] for test in lacking} & set(mixed)
    needs = (set(read) & set(project)) - public.project.keys() - set(mixed)
    if "run_autograder" in project:
        yield "  A Gradescope bundle stays with the staff."
        return
    if "otter.json" in mixed:
        yield "  They run with otter's secret seed."
        return
    if shared:
        yield (
            f"  A file that holds a hidden test is not published: {_listed(shared, ())}. To publish"
            " the others, move the hidden ones to a file of their own."
        )
    elif not needs:
        yield "  They pass only after a hidden test has run, or with that test's file."
    if needs:
        others = project.keys() - needs - public.project.keys()
        options = " ".join(f"--given {name}" for name in _by_folder(needs, others))
        yield f"  They need files of the staff's. If students may see those, add: {options}"


def _listed(names: Collection[str], everything: Collection[str]) -> str:
    """List the names. Among many, a folder stands for its files if all have the same role."""
    if everything and len(names) > _MOST_NAMED:
        names = _by_folder(names, set(everything) - set(names))
    return first_few(sorted(names), _MOST_NAMED)


def _by_folder(names: Collection[str], others: Collection[str]) -> list[str]:
    """Put a folder in the place of several files, unless it holds one of the `others`."""
    found = []
    for name in sorted(names):
        widest, folder = name, name
        while folder := posixpath.dirname(folder):
            if any(other.startswith(f"{folder}/") for other in others):
                break
            if sum(peer.startswith(f"{folder}/") for peer in names) > 1:
                widest = f"{folder}/"
        found.append(widest)
    return list(dict.fromkeys(found))
