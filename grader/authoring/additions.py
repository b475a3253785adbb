"""Add to a course's tests: take their own calls as cases, and derive many more like those."""

import ast
import json
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from grader.assignment.compare.answers import plain
from grader.assignment.course_tests import ADDED_CASES, Plan, RecordedUnit
from grader.authoring.advice import with_answer
from grader.authoring.deriving.checks.outputs import with_a_spare_line
from grader.authoring.deriving.derive import Derived, derive
from grader.authoring.deriving.drafts import Draft, atoms, key_of
from grader.authoring.deriving.oracle import described
from grader.authoring.deriving.task import Material
from grader.authoring.recording.learning import learn
from grader.authoring.recording.recording import Recording
from grader.authoring.recording.variants import GAVE_UP
from grader.authoring.trying import Project, Trial, passed_in, text_of_tests
from grader.core.arguments import Start
from grader.core.cases.case import Given
from grader.core.printable import counted, printable
from grader.core.uses import DEFINITIONS, nodes_in
from grader.scoring.commands import LISTING

# Each variant is tried on all functions at once. This many further runs may tell which of them
# the tests minded it in; after that, it is each one that the failing tests call.
_RUNS_FOR_SINGLE_VARIANTS = 8
_RUNS_FOR_MUTANTS = 6
# A run counts once more for each so many tests, and for each so many bytes that are recorded.
_TESTS_PER_RUN, _BYTES_PER_RUN = 40, 500_000
_MOST_RECORDED_BYTES = 40_000_000
_LONGEST_EXAMPLE = 117
_DRAWS_ITS_INPUT = re.compile(rb"^(from|import) hypothesis\b", re.MULTILINE)
# Of the solution with its given modules. Finding cases for a larger one takes minutes.
_MOST_LINES = 2000


class Addition(NamedTuple):
    """Holds the cases that are added for one unit, by their group."""

    unit: RecordedUnit
    cases: Mapping[str, Sequence[Draft]]
    derived: Derived


def record(trial: Trial, plan: Plan, project: Project, tests: Collection[str]) -> Recording | None:
    """Return the calls of these tests, if any can be written down."""
    definitions = {node.name for node in trial.source.body if isinstance(node, DEFINITIONS)}
    has_only_variables = trial.solution.files[0].cells and definitions.isdisjoint(plan.names)
    # The calls of a command that reports its own checks cannot be told apart by check.
    reports = "" in json.loads(project.get(LISTING, b"{}"))
    # Tests that draw their own input make other calls in each run, and thousands of them.
    drawing = {name for name, data in project.items() if _DRAWS_ITS_INPUT.search(data)}
    steady = {
        test: weight for test, weight in plan.weights.items() if test.split("::")[0] not in drawing
    }
    plan, tests = plan._replace(weights=steady), [test for test in tests if test in steady]
    if not tests or reports or has_only_variables or len(trial.source.lines) > _MOST_LINES:
        return None
    session = trial.recorded(plan, project)
    if len(session.recorded) > _MOST_RECORDED_BYTES or GAVE_UP in session.recorded.splitlines():
        return None
    passing = passed_in(session)
    weight = 1 + len(steady) // _TESTS_PER_RUN + len(session.recorded) // _BYTES_PER_RUN

    def failing(variant: str, names: Sequence[str]) -> set[str]:
        return passing - passed_in(trial.recorded(plan, project, variant, names))

    text = text_of_tests(plan, project)
    spare_runs = _RUNS_FOR_SINGLE_VARIANTS // weight
    recording = learn(session, passing, trial.source, text, failing, spare_runs).of_tests(tests)
    cases = (*recording.stories, *recording.runs)
    # A case holds the files that it reads, and those that students write are the solution.
    solved = {
        posixpath.basename(name) for name in (*trial.file_names, *dict(trial.solution.others))
    }
    reads_the_solution = any(
        posixpath.basename(name) in solved for case in cases for name in case.files
    )
    return recording if cases and not reads_the_solution else None


class Deriver:
    """Finds the additions for one command. An update asks for most of them twice."""

    def __init__(self, progress: Callable[[str], None] = lambda stage: None) -> None:
        self.progress = progress
        self._derived: dict[object, list[Derived]] = {}

    def additions(
        self, trial: Trial, recording: Recording | None, seed: int, settled: Collection[str] = ()
    ) -> list[Addition]:
        """Derive cases from the recording. The units that are `settled` get no new ones."""
        if not recording:
            return []
        *modules, name = trial.file_names
        given = list(trial.given)
        material = Material(name, (), (), trial.data, None, modules, given, trial.packages, settled)
        if (key := (trial.source, repr(material), recording.dumps(), seed)) not in self._derived:
            material = material._replace(recording=recording)
            self._derived[key] = derive(trial.source, material, seed, progress=self.progress)
        return [_addition(derived, trial) for derived in self._derived[key] if derived.cases]


def _addition(derived: Derived, trial: Trial) -> Addition:
    assert derived.cases
    unit, (known, small, large, _, by_chance) = derived.unit, derived.cases
    groups, cases = {}, dict[str, list[Draft]]()
    for test in dict.fromkeys(test for case in known for test in case.tests):
        own = [case for case in known if test in case.tests]
        same = (
            name for name, grouped in cases.items() if list(map(id, grouped)) == list(map(id, own))
        )
        groups[test] = next(same, f"example_{len(cases) + 1}")
        cases[groups[test]] = own
    if added := list(by_chance) or [*small, *large]:
        cases[ADDED_CASES] = added
    every, is_a_program = [*known, *added], unit.start in Start.PROGRAMS
    if is_a_program:
        cases = {
            name: [with_a_spare_line(case) if case.answer.messages else case for case in own]
            for name, own in cases.items()
        }
    signature = None if is_a_program else f"{unit.name}({', '.join(unit.signature.parameters)})"
    recorded_unit = RecordedUnit(
        unit.id, signature, groups, bool(added), is_a_program or prints(every)
    )
    recorded_unit = recorded_unit._replace(
        unchanged=unit.demands.unchanged, telling=_telltale_values(known, trial)
    )
    if seconds := seconds_for(every, bool(trial.packages)):
        recorded_unit = recorded_unit._replace(seconds=seconds)
    return Addition(recorded_unit, cases, derived)


def prints(cases: Sequence[Draft]) -> bool:
    return any(
        case.lines or case.answer.dialogue is not None or (case.runs and case.answer.messages)
        for case in cases
    )


def seconds_for(cases: Sequence[Draft], has_packages: bool) -> int:
    """Return the time limit for one call, or 0 where the usual limit is enough."""
    if any(case.heavy for case in cases):
        return 2
    return 1 if has_packages or any(case.runs for case in cases) else 0


def _telltale_values(known: Sequence[Given], trial: Trial) -> list[str]:
    """Return the values of the tests' cases that the solution's own code does not hold."""
    values: list[Any] = []
    for case in known:
        numbers = [int(line) for line in case.lines if line.isdecimal() and len(line) < 16]
        results = list(map(plain, case.answer.results.values()))
        words = [line for line in case.lines if not line.isdecimal()]
        values += atoms([list(case), results, numbers, words])
    own = {
        repr(node.value) for node in nodes_in(trial.source.body) if isinstance(node, ast.Constant)
    }
    texts = {repr(value) for value in values if type(value) is str and 1 < len(value) < 80}
    numbers_held = {
        repr(abs(value)) for value in values if type(value) in (int, float) and abs(value) > 2
    }
    return sorted((texts | numbers_held) - own)


def without_cases(addition: Addition, secret: Sequence[Addition]) -> Addition:
    """Drop each new case that happens to be that of a hidden test."""
    keys = {
        key_of(case)
        for other in secret
        if other.unit.id == addition.unit.id
        for name, cases in other.cases.items()
        if name != ADDED_CASES
        for case in cases
    }
    cases = dict(addition.cases)
    if added := [case for case in cases.pop(ADDED_CASES, ()) if key_of(case) not in keys]:
        cases[ADDED_CASES] = added
    return addition._replace(unit=addition.unit._replace(has_added_cases=bool(added)), cases=cases)


def answers_of(found: Sequence[Addition]) -> dict[str, Sequence[Given]]:
    return {
        f"{addition.unit.id}.{name}": cases
        for addition in found
        for name, cases in addition.cases.items()
    }


def what_the_tests_miss(
    trial: Trial, plan: Plan, project: Project, tests: set[str], found: Sequence[Addition]
) -> Iterator[str]:
    """Try the tests on some mutants that only the new cases tell from the solution, and report."""
    every = {mutant.source for one in found for mutant in one.derived.coverage.mutants}
    subtle = {
        mutant.source: (one, mutant, case)
        for one in found
        for mutant, case in one.derived.coverage.subtle
    }
    runs = max(1, _RUNS_FOR_MUTANTS // (1 + len(tests) // _TESTS_PER_RUN))
    missed, is_whole = [], len(subtle) <= runs
    for source, row in list(subtle.items())[:runs]:
        session = trial.run(plan, project, source, only=list(tests), stops_at_a_failure=True)
        missed += [row] if tests <= passed_in(session) else []
    if not missed:
        if every:
            tried = "" if is_whole else f", of {runs} tried"
            yield (
                f"Of {counted(len(every), 'mutant')} of the solution, your tests miss 0 that the"
                f" added check catches{tried}."
            )
        return
    one, mutant, case = min(missed, key=lambda miss: len(described(miss[0].derived.unit, miss[2])))
    yield (
        f"Of {counted(len(every), 'mutant')} of the solution, your tests miss"
        f" {'' if is_whole else 'at least '}{len(missed)} that the added check catches."
    )
    example = f"One has `{printable(mutant.new, 40)}` in line {trial.source.numbered(mutant.line)}"
    with_case = f"{example}, and misses that {with_answer(one.derived, case)}"
    yield f"  {with_case if len(with_case) <= _LONGEST_EXAMPLE else example}."
