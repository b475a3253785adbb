"""Generate all that follows from reference/ in an assignment that has a course's tests."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from grader.authoring import frozen
from grader.authoring.assignment import Assignment
from grader.authoring.checks_file import FILE_NAME, VISIBILITIES, Checks, Row, Section, read_checks
from grader.authoring.course_tests import FEEDBACK, PLAN, TESTS, Copy, Plan
from grader.authoring.settings import Settings, read_bytes, read_settings, read_text
from grader.authoring.suite import Suite, load_suite
from grader.cases.files import file_bytes, file_text
from grader.errors import InputError
from grader.grading.output import run_program
from grader.printable import counted, printable
from grader.record import total
from grader.recording import recording
from grader.runner.confined import ConfinedRunner
from grader.runner.packages import installed
from grader.runner.sessions import Session
from grader.scoring.watching import watch
from grader.tools import additions
from grader.tools.additions import Addition
from grader.tools.checks_writing import path_in, write_checks
from grader.tools.for_students import left_whole, templates_for
from grader.tools.public_copy import Public, public_copy
from grader.tools.trying import Project, Trial, passed_in, reason_for, solution_in
from grader.tools.writing import note_frozen, replace_folder, write_files, write_templates

_MOST_NAMED = 8
# A test that takes less needs no more than the usual limit.
_QUICK_SECONDS = 0.4


class Said(NamedTuple):
    """What the author should read. `ending` comes last, after all else."""

    lines: list[str]
    ending: Sequence[str] = ()


def freeze_tests(
    folder: Path,
    seed: int,
    progress: Callable[[str], None] = lambda text: None,
    just_made: tuple[Trial, Session] | None = None,
) -> Said:
    """`just_made` has the run of the tests from which checks.toml was written a moment ago."""
    settings, reference = read_settings(folder / "assignment.toml"), folder / "reference"
    whole, checks = Copy(reference), read_checks(path_in(folder))
    trial = just_made[0] if just_made else _trial_of(settings, reference)
    session = just_made[1] if just_made else trial.listed(whole.plan, whole.project)
    listed = {it.test: it for it in checks.rows if not it.is_added}
    for test in sorted(listed.keys() - passed_in(session)):
        raise InputError(
            f"the solution fails {printable(test, 200)}: {reason_for(session.result_of(test))}\n"
            f"Mend one of the two, or take that test out of reference/{FILE_NAME}."
        )
    plan = _as_run(whole.plan, session, checks)

    given = {name: file_bytes(text) for name, text in (*trial.given.items(), *trial.data.items())}
    starter = [read_bytes(folder / "student_template" / it) for it in settings.starter]
    visible = [test for test, it in listed.items() if it.visibility == "visible"]
    public = public_copy(trial, plan, whole.project, session, visible, [*given.values(), *starter])
    progress("Watching what the tests do")
    recorded = additions.record(trial, public.plan, public.project, public.plan.weights)
    shown = additions.additions(trial, recorded, seed, (), progress)
    others = additions.record(
        trial, plan, whole.project, listed.keys() - public.plan.weights.keys()
    )
    settled = [it.unit.id for it in shown if it.unit.has_added_cases]
    secret = additions.additions(trial, others, seed, settled, progress)
    shown = [additions.without_cases(it, secret) for it in shown]

    progress("Checking the assignment")
    write_files(folder / "student_template", given)
    replace_folder(folder / TESTS, public.project)
    _write_feedback_copy(reference / FEEDBACK, trial, plan, whole.project, session, listed, public)
    (reference / recording.FILE_NAME).unlink(missing_ok=True)
    if recorded:
        write_files(reference, {recording.FILE_NAME: recorded.dumps().encode()})
    while True:
        final = _write_plans(
            folder, trial, plan, public, checks, shown, secret, seed, bool(just_made)
        )
        kept = write_templates(folder, templates_for(folder, settings, trial, plan, public, final))
        if not (unsteady := set(_unsteady(load_suite(str(folder)), trial))):
            break
        shown, secret = (
            [it for it in own if it.unit.id not in unsteady] for own in (shown, secret)
        )
    _write_expected_output(Assignment(str(folder)), trial)
    own_files = [reference / it for it in (*given, *trial.file_names, trial.solution.name)]
    note_frozen(folder, [*filter(Path.exists, own_files), *whole.paths, path_in(folder)])

    lines = [*_overview(plan, final, public, visible), *kept, *load_suite(str(folder)).published()]
    if (names := list(left_whole(settings, trial, plan))) and "nbgrader" not in plan.files:
        lines.append(
            f"Warning: the template has the whole of {', '.join(names)}, since no BEGIN SOLUTION"
            " marks anything there. If that gives answers away, add markers or --starter."
        )
    added = [it for it in final.rows if it.is_added]
    if not added:
        return Said(
            lines, ["No check was added, since the tests make no calls that can be varied."]
        )
    ending = list(
        additions.what_the_tests_miss(trial, plan, whole.project, set(listed), [*shown, *secret])
    )
    if not any(it.points for it in added):
        ending.append(
            "The added check is advice, worth 0. To give it points, add --added-points N, or edit"
            f" reference/{FILE_NAME}."
        )
    return Said(lines, ending)


def private_additions(assignment: Assignment, seed: int) -> str:
    """The text of a cases.json, with other draws for the public added checks."""
    reference, text = (
        assignment.folder / "reference",
        read_text(assignment.folder / frozen.FILE_NAME),
    )
    if not reference.is_dir():
        raise InputError(f"new cases need the solution's answers, and {reference} is missing")
    answers, trial = (
        dict(frozen.loads(text, {}).answered),
        _trial_of(assignment.settings, reference),
    )
    if (path := reference / recording.FILE_NAME).exists():
        found = additions.additions(trial, recording.loads(read_text(path)), seed)
        answers |= {name: list(it) for name, it in additions.answers_of(found).items()}
    versions = dict(it.split("==") for it in frozen.requirements_of(text))
    return frozen.dumps(seed, {}, answers, {}, versions)


def _trial_of(settings: Settings, reference: Path) -> Trial:
    file_names = [*settings.modules, settings.file]
    given = {name: read_text(reference / name) for name in settings.given}
    names = (it for it in settings.handed_out if it != "INSTRUCTIONS.md" and ".ipynb" not in it)
    data = {name: file_text(read_bytes(reference / name)) for name in names}
    return Trial(
        solution_in(reference, file_names), file_names, given, data, tuple(settings.packages)
    )


def _as_run(plan: Plan, session: Session, checks: Checks) -> Plan:
    """A test that is left out still runs, since the next may build on it, unless it hangs."""
    results = {
        test: it
        for test, it in session.results.items()
        if "::" in test and not (it.stop and it.stop.is_costly)
    }
    weights = {test: it.about.get("points") for test, it in results.items()}
    if "nbgrader" in plan.files:  # a cell's last value is its score, out of these
        weights |= {it.test: it.points for it in checks.rows if it.test in weights}
        weights |= {test: it for test, it in plan.weights.items() if test in weights}
    slowest = session.slowest
    seconds = 0 if slowest < _QUICK_SECONDS else 2 ** math.ceil(math.log2(slowest))
    return plan._replace(weights=weights, seconds=seconds, units=(), added={})


def _write_feedback_copy(
    folder: Path,
    trial: Trial,
    plan: Plan,
    project: Project,
    session: Session,
    listed: Mapping[str, Row],
    public: Public,
) -> None:
    shown = [test for test, it in listed.items() if it.visibility != "hidden"]
    files = {}
    if len(public.plan.weights) < len(shown) < len(listed):
        own = public_copy(trial, plan, project, session, shown, list(project.values()))
        files = {f"{TESTS}/{name}": data for name, data in own.project.items()}
        files[PLAN] = own.plan.dumps().encode()
    replace_folder(folder, files)


def _write_plans(
    folder: Path,
    trial: Trial,
    plan: Plan,
    public: Public,
    checks: Checks,
    shown: Sequence[Addition],
    secret: Sequence[Addition],
    seed: int,
    is_new: bool,
) -> Checks:
    """And the cases. Gives the checks, less the added ones that have nothing to try."""
    in_public, in_secret = (dict(_units_by_check(checks, own)) for own in (shown, secret))
    in_secret = {name: it for name, it in in_secret.items() if name not in in_public}
    checks = checks.only({*plan.weights, *in_public, *in_secret})
    if is_new:
        checks = checks._replace(
            parts=[_as_hidden_as_its_tests(it, in_secret) for it in checks.parts]
        )
        write_checks(folder, checks)
    visible = {it.test for it in checks.rows if it.visibility == "visible"}
    own = checks.only(visible & {*public.plan.weights, *in_public})._replace(manual=[])
    names = {it.derived.unit.name: trial.file_names[-1] for it in (*shown, *secret)} | dict(
        plan.names
    )
    plans = {
        folder: public.plan._replace(
            added=in_public, checks=own.as_table(), has_more=len(own.rows) < len(checks.rows)
        ),
        folder / "reference": plan._replace(added=in_secret),
    }
    versions = installed((*trial.packages, *plan.packages)).versions
    for (place, its_plan), found in zip(plans.items(), (shown, secret), strict=True):
        text = its_plan._replace(units=[it.unit for it in found], names=names).dumps()
        cases = frozen.dumps(seed, {}, additions.answers_of(found), {}, versions)
        write_files(place, {PLAN: text.encode(), frozen.FILE_NAME: cases.encode()})
    return checks


def _units_by_check(checks: Checks, found: Sequence[Addition]) -> Iterator[tuple[str, list[str]]]:
    """A unit belongs to the Part that has the most of its tests. Each Part has at least one."""
    units = [it for it in found if it.unit.has_added_cases]
    uses = [
        Counter(it.unit.id for it in units for row in part.rows if row.test in _tests_of(it))
        for part in checks.parts
    ]
    for part, own in zip(checks.parts, uses, strict=True):
        chiefly = [name for name in own if own is max(uses, key=lambda it: it[name])]
        for row in part.rows if own else ():
            if row.is_added:
                yield row.test, chiefly or [own.most_common(1)[0][0]]


def _tests_of(addition: Addition) -> set[str]:
    return {test for sample in addition.derived.unit.samples for test in sample.tests}


def _as_hidden_as_its_tests(part: Section, secret: Mapping[str, object]) -> Section:
    """For an added check whose cases have grown from tests that are not public."""
    ranks = (VISIBILITIES.index(it.visibility) for it in part.rows if not it.is_added)
    visibility = VISIBILITIES[max(ranks)]
    rows = [it._replace(visibility=visibility) if it.test in secret else it for it in part.rows]
    return Section(part.title, rows)


def _unsteady(suite: Suite, trial: Trial) -> Iterator[str]:
    """The units on whose cases the solution itself fails, when it is run as a student's file is."""
    for plan, cases in suite.watched:
        if plan.units:
            runner = ConfinedRunner(suite.assignment.setup)
            watched = watch(plan, cases, trial.solution, runner, plan.weights)
            yield from (it.check.part.id for it in watched.verdicts.values() if it.verdict.flaw)


def _write_expected_output(assignment: Assignment, trial: Trial) -> None:
    if assignment.has_expected_output:
        source = trial.solution.sources(trial.file_names)
        printed, _ = run_program(assignment, source, ConfinedRunner(assignment.setup))
        path = assignment.expected_output
        write_files(path.parent, {path.name: file_bytes(printed)})


def _overview(plan: Plan, checks: Checks, public: Public, visible: Sequence[str]) -> Iterator[str]:
    tests = [it for it in checks.rows if not it.is_added]
    points = total(it.points for it in checks.rows)
    yield (
        f"{' and '.join(plan.files)}: {counted(len(tests), 'test')} in"
        f" {counted(len(checks.parts), 'Part')}, {counted(points, 'point')}."
        f" Hidden: {len(tests) - len(visible)}. reference/{FILE_NAME} lists them."
    )
    if idle := sum(not it.points for it in tests):
        yield f"Tests that are worth 0 points: {idle}."
    if checks.manual:
        items = ", ".join(f"{it.item} ({counted(it.points, 'point')})" for it in checks.manual)
        yield f"For marking by hand: {items}."
    if lacking := len(visible) - len(public.plan.weights):
        names = ", ".join(public.withheld[:_MOST_NAMED]) + " ..." * (
            len(public.withheld) > _MOST_NAMED
        )
        cause = (
            f"they need files that only the tests name: {names}"
            if names
            else "they need hidden tests"
        )
        remedy = " If students may see a file or folder, add it with --given." if names else ""
        yield (
            f"Visible tests that count, but that students cannot run: {lacking}, since"
            f" {cause}.{remedy}"
        )
