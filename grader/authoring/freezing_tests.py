"""Generate all that follows from reference/ in an assignment that has a course's tests."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from grader.assignment import frozen
from grader.assignment.assignment import Assignment
from grader.assignment.checks_file import (
    FILE_NAME,
    VISIBILITIES,
    Checks,
    CheckSetting,
    PartSetting,
    read_checks,
)
from grader.assignment.course_tests import (
    ADDED_CASES,
    FEEDBACK,
    PLAN,
    TESTS,
    VISIBLE,
    Plan,
    TestsCopy,
)
from grader.assignment.ledger import digest_of
from grader.assignment.settings import Settings, read_bytes, read_settings, read_text
from grader.assignment.suite import Suite, load_suite
from grader.authoring import additions
from grader.authoring.additions import Addition, Deriver
from grader.authoring.checks_writing import path_in, write_checks
from grader.authoring.public_copy import (
    Subset,
    cut_copy,
    files_with_hidden_tests,
    public_copy,
    roles_in_words,
    tests_that_students_lack,
)
from grader.authoring.recording import recording
from grader.authoring.template import handed_in_as, left_whole, templates_for
from grader.authoring.trying import Project, Trial, passed_in, reason_for, solution_in
from grader.authoring.writing import note_frozen, replace_folder, write_files, write_templates
from grader.core.cases.files import file_bytes, file_text
from grader.core.errors import InputError
from grader.core.printable import counted, printable
from grader.core.record import total
from grader.grading.output import run_program
from grader.sandbox.runner.confined import ConfinedRunner
from grader.sandbox.runner.packages import installed
from grader.sandbox.runner.sessions import Session
from grader.scoring.watching import watch

# A test that takes less needs no more than the usual limit.
_QUICK_SECONDS = 0.4


class AuthorNotes(NamedTuple):
    """Holds what the author should read. `ending` comes last, after all else."""

    lines: list[str]
    ending: Sequence[str] = ()


class _Tier(NamedTuple):
    """A copy of the tests in its `folder`, with the cases of the tests that it is first to have.

    The public one comes first and the whole one last. That of the visible tests may lie between.
    """

    folder: Path
    plan: Plan
    additions: list[Addition]


def _additions_in(tiers: Sequence[_Tier]) -> list[Addition]:
    return [addition for tier in tiers for addition in tier.additions]


def freeze_tests(
    folder: Path, seed: int, deriver: Deriver, just_made: tuple[Trial, Session] | None = None
) -> AuthorNotes:
    """Write the copies of the tests, the added cases and the template.

    `just_made` has the run of the tests from which checks.toml was written a moment ago.
    """
    settings, reference = read_settings(folder / "assignment.toml"), folder / "reference"
    whole, checks = TestsCopy(reference), read_checks(path_in(folder))
    trial = just_made[0] if just_made else _trial_of(settings, reference)
    unlent = whole.plan._replace(lent=())  # so that the run tells what the solution opens
    session = just_made[1] if just_made else trial.listed(unlent, whole.project)
    listed = {row.test: row for row in checks.rows if not row.is_added}
    for test in sorted(listed.keys() - passed_in(session)):
        raise InputError(
            f"the solution fails {printable(test, 200)}: {reason_for(session.result_of(test))}\n"
            f"Mend one of the two, or take that test out of reference/{FILE_NAME}."
        )
    plan = _as_run(whole.plan, session, checks)

    given = {name: file_bytes(text) for name, text in (*trial.given.items(), *trial.data.items())}
    visible = [test for test, row in listed.items() if row.visibility == "visible"]
    mixed = files_with_hidden_tests(plan, whole.project, session, visible)
    _confirm_secret(folder, settings, plan, {name: whole.project[name] for name in sorted(mixed)})
    public = public_copy(trial, plan, whole.project, session, visible)
    for_students = _write_cut_copies(reference, trial, plan, whole.project, session, listed, public)
    deriver.progress("Watching what the tests do")
    recorded = additions.record(trial, public.plan, public.project, public.plan.weights)
    tiers = [_Tier(folder, public.plan, deriver.additions(trial, recorded, seed))]

    def add_tier(place: Path, copy: Subset, tests: Collection[str]) -> None:
        new = set(tests).difference(*(tier.plan.weights for tier in tiers))
        calls = additions.record(trial, copy.plan, copy.project, new)
        settled = [added.unit.id for added in _additions_in(tiers) if added.unit.has_added_cases]
        tiers.append(_Tier(place, copy.plan, deriver.additions(trial, calls, seed, settled)))

    if for_students is not public:
        add_tier(reference / VISIBLE, for_students, for_students.plan.weights)
    add_tier(reference, Subset(plan, whole.project), listed)
    for tier in tiers[:-1]:
        tier.additions[:] = [
            additions.without_cases(addition, tiers[-1].additions) for addition in tier.additions
        ]

    deriver.progress("Checking the assignment")
    write_files(folder / "student_template", given)
    replace_folder(folder / TESTS, public.project)
    (reference / recording.FILE_NAME).unlink(missing_ok=True)
    if recorded:
        write_files(reference, {recording.FILE_NAME: recorded.dumps().encode()})
    while True:
        final = _write_plans(folder, trial, tiers, checks, seed, bool(just_made))
        kept = write_templates(folder, templates_for(folder, settings, trial, plan, public, final))
        if not (unsteady := set(_unsteady(load_suite(str(folder)), trial))):
            break
        for tier in tiers:
            tier.additions[:] = [
                addition for addition in tier.additions if addition.unit.id not in unsteady
            ]
    _write_expected_output(Assignment(str(folder)), trial)
    main = handed_in_as(trial)
    own_files = [reference / name for name in (*given, *trial.file_names, main, *settings.own_data)]
    note_frozen(folder, [*filter(Path.exists, own_files), *whole.paths, path_in(folder)])

    read = for_students.read if len(visible) < len(listed) else session.read
    lines = [
        *_overview(plan, final, visible),
        *roles_in_words(settings, main, plan, whole.project, public),
        *tests_that_students_lack(whole.project, public, visible, read, mixed),
        *kept,
        *load_suite(str(folder)).shown_in_reports(),
    ]
    if (names := list(left_whole(settings, trial, plan))) and "nbgrader" not in plan.files:
        lines.append(
            f"Warning: the template has the whole of {', '.join(names)}, since no BEGIN SOLUTION"
            " marks anything there. If that gives answers away, add markers or --starter."
        )
    added = [row for row in final.rows if row.is_added]
    if not added:
        return AuthorNotes(
            lines, ["No check was added, since no calls were seen that can be varied."]
        )
    ending = list(
        additions.what_the_tests_miss(trial, plan, whole.project, set(listed), _additions_in(tiers))
    )
    if not any(row.points for row in added):
        ending.append(
            "The added check is advice, worth 0. To give it points, add --added-points N, or edit"
            f" reference/{FILE_NAME}."
        )
    return AuthorNotes(lines, ending)


def private_additions(assignment: Assignment, seed: int) -> str:
    """Return the text of a cases.json, with other draws for the public added checks."""
    reference = assignment.folder / "reference"
    text = read_text(assignment.folder / frozen.FILE_NAME)
    if not reference.is_dir():
        raise InputError(f"new cases need the solution's answers, and {reference} is missing")
    answers = dict(frozen.loads(text, {}).answered)
    trial = _trial_of(assignment.settings, reference)
    found = Deriver().additions(trial, recording.stored_in(reference), seed)
    # The tests' own calls stay as they were frozen, since the plan names their groups.
    drawn = additions.answers_of(found).items()
    answers |= {name: list(cases) for name, cases in drawn if name.endswith(f".{ADDED_CASES}")}
    versions = dict(requirement.split("==") for requirement in frozen.requirements_of(text))
    return frozen.dumps(seed, {}, answers, {}, versions)


def _trial_of(settings: Settings, reference: Path) -> Trial:
    file_names = [*settings.modules, settings.file]
    given = {name: read_text(reference / name) for name in settings.given}
    names = (
        name for name in settings.handed_out if name != "INSTRUCTIONS.md" and ".ipynb" not in name
    )
    data = {name: file_text(read_bytes(reference / name)) for name in names}
    solution = solution_in(reference, file_names, settings.own_data)
    return Trial(solution, file_names, given, data, tuple(settings.packages))


def _as_run(plan: Plan, session: Session, checks: Checks) -> Plan:
    """Return the plan with the weights and limits that this run of the tests showed.

    A test that is left out still runs, since the next may build on it, unless it hangs.
    """
    results = {
        test: result
        for test, result in session.results.items()
        if "::" in test and not (result.stop and result.stop.is_costly)
    }
    weights = {test: result.about.get("points") for test, result in results.items()}
    if "nbgrader" in plan.files:  # a cell's last value is its score, out of these
        weights |= {row.test: row.points for row in checks.rows if row.test in weights}
        weights |= {test: weight for test, weight in plan.weights.items() if test in weights}
    else:
        scores = {test: result.score or 0 for test, result in results.items() if not weights[test]}
        bonuses = {test: score for test, score in scores.items() if score > 0}
        plan = plan._replace(bonuses=bonuses, scale=session.scale)
    plan, slowest = plan._replace(has_wildcards=session.has_wildcards), session.slowest
    seconds = 0 if slowest < _QUICK_SECONDS else 2 ** math.ceil(math.log2(slowest))
    return plan._replace(
        weights=weights, seconds=seconds, units=(), added={}, lent=sorted(session.trespassed)
    )


def _confirm_secret(folder: Path, settings: Settings, plan: Plan, mixed: Project) -> None:
    """Stop if one of the `mixed` files, which hold hidden tests, would be handed out."""
    starter = {
        digest_of(read_bytes(folder / "student_template" / name)) for name in settings.starter
    }
    for name, data in mixed.items():
        if name in plan.published or (name.endswith(".py") and digest_of(data) in starter):
            raise InputError(
                f"{name} holds a hidden test, and --given or --starter would hand it out. Take it"
                " out of those, or move the hidden tests to a file of their own."
            )


def _write_cut_copies(
    reference: Path,
    trial: Trial,
    plan: Plan,
    project: Project,
    session: Session,
    listed: Mapping[str, CheckSetting],
    public: Subset,
) -> Subset:
    """Write each copy that has more tests than the one before. Return that of the visible tests."""
    copies = [public]
    for name, kept in ((VISIBLE, VISIBILITIES[:1]), (FEEDBACK, set(VISIBILITIES) - {"hidden"})):
        tests = [test for test, row in listed.items() if row.visibility in kept]
        files = {}
        if len(copies[-1].plan.weights) < len(tests) < len(listed):
            copies.append(cut := cut_copy(trial, plan, project, session, tests))
            files = {f"{TESTS}/{path}": data for path, data in cut.project.items()}
            files[PLAN] = cut.plan.dumps().encode()
        else:
            copies.append(copies[-1])
        replace_folder(reference / name, files)
    return copies[1]


def _write_plans(
    folder: Path, trial: Trial, tiers: Sequence[_Tier], checks: Checks, seed: int, is_new: bool
) -> Checks:
    """Write each tier's plan and cases. Return the checks, less added ones with nothing to try."""
    public, whole = tiers[0].plan, tiers[-1].plan
    added: list[dict[str, list[str]]] = []
    for tier in tiers:
        units = _units_by_check(checks, tier.additions)
        added.append(
            {name: ids for name, ids in units if not any(name in earlier for earlier in added)}
        )
    checks = checks.only(set(whole.weights).union(*added))
    if is_new:
        parts = [_as_hidden_as_its_tests(part, added[-1]) for part in checks.parts]
        write_checks(folder, checks := checks._replace(parts=parts))
    visible = {row.test for row in checks.rows if row.visibility == "visible"}
    own = checks.only(visible & {*public.weights, *added[0]})._replace(manual=[])
    names = {addition.derived.unit.name: trial.file_names[-1] for addition in _additions_in(tiers)}
    versions = installed((*trial.packages, *whole.packages)).versions
    for (place, plan, found), its_added in zip(tiers, added, strict=True):
        plan = plan._replace(
            added=its_added,
            units=[addition.unit for addition in found],
            names=names | dict(whole.names),
        )
        if place == folder:
            plan = plan._replace(checks=own.as_table(), has_more=len(own.rows) < len(checks.rows))
        cases = frozen.dumps(seed, {}, additions.answers_of(found), {}, versions)
        write_files(place, {PLAN: plan.dumps().encode(), frozen.FILE_NAME: cases.encode()})
    return checks


def _units_by_check(checks: Checks, found: Sequence[Addition]) -> Iterator[tuple[str, list[str]]]:
    """Yield each added check with the ids of its units.

    A unit belongs to the Part that has the most of its tests. Each Part has at least one.
    """
    units = [addition for addition in found if addition.unit.has_added_cases]
    uses = [
        Counter(
            addition.unit.id
            for addition in units
            for row in part.rows
            if row.test in _tests_of(addition)
        )
        for part in checks.parts
    ]
    for part, own in zip(checks.parts, uses, strict=True):
        chiefly = [name for name in own if own is max(uses, key=lambda counts: counts[name])]
        for row in part.rows if own else ():
            if row.is_added:
                yield row.test, chiefly or [own.most_common(1)[0][0]]


def _tests_of(addition: Addition) -> set[str]:
    return {test for sample in addition.derived.unit.samples for test in sample.tests}


def _as_hidden_as_its_tests(part: PartSetting, secret: Mapping[str, object]) -> PartSetting:
    """Hide an added check whose cases have grown from tests that are not public."""
    ranks = (VISIBILITIES.index(row.visibility) for row in part.rows if not row.is_added)
    visibility = VISIBILITIES[max(ranks)]
    rows = [row._replace(visibility=visibility) if row.test in secret else row for row in part.rows]
    return PartSetting(part.title, rows)


def _unsteady(suite: Suite, trial: Trial) -> Iterator[str]:
    """Yield the units on whose cases the solution itself fails, when run as a student's file."""
    for plan, cases in suite.watched:
        if plan.units:
            runner = ConfinedRunner(suite.assignment.setup)
            watched = watch(plan, cases, trial.solution, runner, plan.weights)
            yield from (
                judged.check.part.id for judged in watched.verdicts.values() if judged.verdict.flaw
            )


def _write_expected_output(assignment: Assignment, trial: Trial) -> None:
    if assignment.has_expected_output:
        source = trial.solution.sources(trial.file_names)
        printed, _ = run_program(assignment, source, ConfinedRunner(assignment.setup))
        path = assignment.expected_output
        write_files(path.parent, {path.name: file_bytes(printed)})


def _overview(plan: Plan, checks: Checks, visible: Sequence[str]) -> Iterator[str]:
    tests = [row for row in checks.rows if not row.is_added]
    points = total(row.points for row in checks.rows)
    yield (
        f"{' and '.join(plan.files)}: {counted(len(tests), 'test')} in"
        f" {counted(len(checks.parts), 'Part')}, {counted(points, 'point')}."
        f" Hidden: {len(tests) - len(visible)}. reference/{FILE_NAME} lists them."
    )
    if idle := sum(not row.points for row in tests):
        advice = "" if points else f" Give them points in reference/{FILE_NAME}."
        yield f"Tests that are worth 0 points: {idle}.{advice}"
    if checks.manual:
        items = ", ".join(
            f"{entry.item} ({counted(entry.points, 'point')})" for entry in checks.manual
        )
        yield f"For marking by hand: {items}."
