"""Tell an author, in a few lines, which role each file has been given."""

import posixpath
from collections.abc import Collection, Iterator

from grader.assignment.course_tests import Plan
from grader.assignment.settings import Settings
from grader.authoring.public_copy import Subset
from grader.authoring.trying import Project
from grader.core.printable import counted, first_few, printable

_MOST_NAMED = 8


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
