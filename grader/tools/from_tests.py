"""Write an assignment from a course's own tests, with the points that its own tool gives."""

import ast
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from grader.authoring import settings
from grader.authoring.checks_file import ADDED, Checks, Manual, Row, Section
from grader.authoring.course_tests import PLAN, TESTS
from grader.cases.files import file_bytes
from grader.deriving.checks.group import POINTS
from grader.errors import InputError
from grader.formats import check50s, notebooks, otter_masters, otters, pairs, python_tests
from grader.formats.finding import tests_at
from grader.formats.found import AFTER_PUBLISHED, HANDED_IN, Found, Source
from grader.printable import printable
from grader.runner.packages import installed, is_installed
from grader.sources import Sources
from grader.tools import data_files
from grader.tools.checks_writing import write_checks
from grader.tools.freezing_tests import Said, freeze_tests
from grader.tools.project import STOOD_IN_FOR, Layout, best_layout, own_modules, test_files
from grader.tools.recipe import Recipe, as_toml
from grader.tools.solution_files import read_solution_files, title_of
from grader.tools.trying import Trial, confirm_installed, passed_in, reason_for, solution_in
from grader.tools.writing import write_files
from grader.uses import DEFINITIONS, PROGRAM, bound_by, file_of

_MOST_LEFT_OUT = 20


def from_tests(
    made: Path, recipe: Recipe, own: Source | None, progress: Callable[[str], None]
) -> Said:
    """`own` are the tests that the solution's notebook holds."""
    path, given = recipe.solution, list(recipe.given)
    if path.suffix == ".ipynb":
        given += [path.parent / it for it in otter_masters.support_files(notebooks.read(path))]
    recipe = recipe._replace(given=given)
    read = read_solution_files(path, recipe.given_modules())
    name = read.path.name
    texts = {it: text for it, text in read.texts.items() if it != name or path.suffix == ".py"}
    copies = {it: text.encode() for it, text in texts.items()}
    if path.suffix == ".ipynb":
        copies[path.name] = path.read_bytes()
    write_files(made / "reference", copies)
    data = data_files.published(path, read.source, [it for it in given if it.suffix != ".py"])
    packages = tuple(it for it in read.packages if it not in STOOD_IN_FOR)
    # pandas imports it only as it draws.
    draws = path.suffix == ".ipynb" and re.search(r"%matplotlib|\.plot\b", read.texts[name])
    if draws and "matplotlib" not in packages and is_installed("matplotlib"):
        packages += ("matplotlib",)
    file_names, modules = [*read.modules, name], {it: texts[it] for it in read.given}
    trial = Trial(solution_in(made / "reference", file_names), file_names, modules, data, packages)

    students = Sources(tuple(it for it in trial.source.sections if it.file in file_names))
    public = [tests_at(it, path, students) for it in recipe.tests] or list(filter(None, [own]))
    hidden = [tests_at(it, path, students) for it in recipe.hidden]
    installed(tuple(it for source in (*public, *hidden) for it in source.packages))
    progress("Running the tests")
    layout = best_layout(trial, path, [*public, *hidden], recipe.cwd)
    found = _found(layout, public, hidden, title_of(name, read.texts[name]))
    passing, notes = _passing(trial, layout, found)
    manual = [it for source in (*public, *hidden) for it in source.manual]
    if not manual and path.suffix == ".ipynb":
        manual = list(own.manual if own else otters.manual_in(notebooks.read(path)))

    starter, handout = recipe.starter_files(read.modules), recipe.handout_files()
    starter = {it: content for it, content in starter.items() if it not in (*modules, *data)}
    makes_a_notebook = path.suffix == ".ipynb" and not {name, path.name} & set(starter)
    keys = {
        "format": settings.FORMAT,
        "name": path.stem,
        "title": title_of(name, read.texts[name]),
        "file": name,
        "has_tests": True,
        "modules": read.modules,
        "given": read.given,
        "packages": packages,
        "starter": list(starter),
        "handout": "".join(handout),
        "handed_out": [
            *["INSTRUCTIONS.md"] * (not handout),
            *[path.name] * makes_a_notebook,
            *data,
        ],
        "typed": recipe.typed_samples(),
        "args": recipe.args,
    }
    plan = layout.plan._replace(names=_names(students, layout))
    write_files(
        made, {"assignment.toml": as_toml({key: it for key, it in keys.items() if it}).encode()}
    )
    write_files(made / "student_template", starter | handout)
    write_files(made / "reference", {it: file_bytes(text) for it, text in data.items()})
    write_files(made / "reference" / TESTS, layout.project)
    write_files(made / "reference", {PLAN: plan.dumps().encode()})
    write_checks(made, _checks(found, passing, manual, recipe.added_points))
    said = freeze_tests(made, 0, progress, (trial, layout.session))
    return said._replace(lines=[*notes, *said.lines])


def _found(
    layout: Layout, public: Sequence[Source], hidden: Sequence[Source], title: str
) -> list[Found]:
    found: dict[str, Found] = {}
    for source in (*public, *hidden):
        files = [it.resolve().relative_to(layout.root).as_posix() for it in source.files]
        results = {
            test: it
            for test, it in layout.session.results.items()
            if test.partition("::")[0] in files
        }
        own = list(source.found)
        if source.tool == "pairs":
            own += pairs.found_in(files)
        elif source.tool == "check50":
            own += check50s.found_in(results, layout.project, title)
        else:
            own += python_tests.found_in(results)
        for it in own:
            is_hidden = any(source is other for other in hidden) and it.visibility == "visible"
            found[it.test] = it._replace(visibility=AFTER_PUBLISHED) if is_hidden else it
    return list(found.values())


def _passing(trial: Trial, layout: Layout, found: Sequence[Found]) -> tuple[set[str], list[str]]:
    """The tests that the solution passes, and a note on each other one."""
    session, name = layout.session, trial.file_names[-1]
    passing = passed_in(session)
    unread = [it for it in test_files(layout.plan) if it in session.results]
    failing = [*unread, *(it.test for it in found if it.test not in passing)]
    reasons = [f"{printable(it, 200)}: {reason_for(session.result_of(it))}" for it in failing]
    if failing:
        confirm_installed(session, own_modules(trial, layout.project))
    is_by_hand = all(it.title == HANDED_IN for it in found)
    if not passing or not (is_by_hand or _depend_on_the_solution(trial, layout, passing)):
        cause = f"the tests pass whatever {name} holds." if passing else "no test was found."
        if failing:
            cause = f"the solution fails every test{' that uses it' * bool(passing)}. {reasons[0]}"
        raise InputError(
            f"{cause}\nRun grade in the folder where you run the tests, and give the solution the"
            " name under which they look for it."
        )
    notes = [f"Left out, since the solution fails it: {it}" for it in reasons]
    if more := notes[_MOST_LEFT_OUT:]:
        notes[_MOST_LEFT_OUT:] = [f"{len(more)} more are left out."]
    return passing, notes


def _depend_on_the_solution(trial: Trial, layout: Layout, tests: set[str]) -> bool:
    blank = Sources.of(dict(trial.given) | dict.fromkeys(trial.file_names, "raise ImportError\n"))
    session = trial.run(
        layout.plan, layout.project, blank, only=list(tests), stops_at_a_failure=True
    )
    return not tests <= passed_in(session)


def _checks(
    found: Sequence[Found], passing: Collection[str], manual: Sequence[Manual], added: float
) -> Checks:
    """Where any of a tool's tests has points, those without have none, as on Gradescope."""
    by_part: dict[str, list[Found]] = {}
    for it in found:
        if it.test in passing:
            by_part.setdefault(it.part, []).append(it)
    titles = list(by_part)
    if all(re.fullmatch(r"Question \d+", it) for it in titles):
        titles.sort(key=lambda it: int(it.split()[1]))
    has_points = any(it.points is not None for it in found)
    parts, unnamed = [], 0
    for title in titles:
        own = by_part[title]
        share = 0 if has_points else POINTS / len(own)
        rows = [Row(it.test, it.title, it.points or share, it.visibility) for it in own]
        if all(it.visibility != "visible" and _is_named_after(title, it.test) for it in own):
            unnamed += 1
            title = "Hidden tests" + (f" {unnamed}" if unnamed > 1 else "")
        rows.append(Row(ADDED + title, "Many more inputs, like those of the tests", added))
        parts.append(Section(title, rows))
    return Checks(parts, list(manual))


def _is_named_after(title: str, test: str) -> bool:
    """Whether a Part's title would tell the name of a test's class or file."""
    return ".py::" in test and title in re.findall(r"\w+", test.rpartition("::")[0])


def _names(source: Sources, layout: Layout) -> dict[str, str]:
    """What the tests want of students, each with its file."""
    code = (
        it
        for name, it in layout.project.items()
        if name.endswith((".py", *test_files(layout.plan)))
    )
    text = b"\n".join(code).decode(errors="replace").replace("\\n", " ")
    words = set(re.findall(r"\w+", text))
    taken = (
        words
        if layout.plan.files.keys() & {"doctest", "otter", "nbgrader"}
        else set(_taken(text, source))
    )
    names: dict[str, str] = {}
    for statement in source.body:
        if isinstance(statement, DEFINITIONS):
            wanted = {statement.name} & words
        else:
            is_a_variable = isinstance(statement, ast.Assign | ast.AnnAssign)
            wanted = bound_by(statement) & taken if is_a_variable else set()
        names |= {name: file_of(statement) for name in sorted(wanted) if name not in names}
    if not names or layout.plan.files.keys() & {"pairs", "check50"}:
        names[PROGRAM] = source.files[-1]
    return names


def _taken(text: str, source: Sources) -> Iterator[str]:
    """The names that the text takes from the students' modules."""
    for module in (it.removesuffix(".py") for it in source.files):
        if re.search(rf"\b{module} import \*", text):
            yield from re.findall(r"\w+", text)
        for listed in re.findall(rf"\b{module} import (\([^)]*|.*)", text):
            yield from re.findall(r"\w+", listed)
        for alias in (module, *re.findall(rf"\b{module} as (\w+)", text)):
            yield from re.findall(rf"\b{alias}\.(\w+)", text)
