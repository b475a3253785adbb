"""Write the Part that grades students' own tests: its sources, its bugs and its template.

The bugs are faulty solutions that those tests are to catch. The hint for each says what kind of
input shows it, in words that give away no call and no line of the solution.
"""

import ast
import itertools
import operator
import re
from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from grader.assignment.compare.call import Call
from grader.assignment.compare.differences import differences
from grader.assignment.settings import is_a_file_name, read_settings, read_text
from grader.assignment.student_tests import LISTED, STORED, Bug, Bugs
from grader.assignment.suite import Suite, load_suite
from grader.authoring.deriving.checks.kinds import TITLES, kinds_in
from grader.authoring.recipe import Recipe, as_toml, files_in
from grader.authoring.solution_files import read_plain
from grader.authoring.trying import reason_for, solution_in
from grader.authoring.writing import write_files, write_templates
from grader.core.cases.digest import digest
from grader.core.editing.mutants import mutants
from grader.core.errors import InputError
from grader.core.faults import Faults
from grader.core.printable import counted, printable
from grader.core.sources import Sources
from grader.core.syntax import syntax_error
from grader.core.uses import DEFINITIONS, PROGRAM
from grader.core.values import Raised, show
from grader.grading.with_tests import ByTests
from grader.sandbox.runner.confined import ConfinedRunner
from grader.scoring.catching import StudentTestRunner
from grader.scoring.judge import Judge
from grader.scoring.verdicts import Verdict
from grader.submission.intake import MAX_FILE_BYTES, Submission
from grader.submission.loading.program import load

_MODEL, _BUGGY = "reference/model", "reference/buggy"
_HEADING = """\
# The bugs that students' tests are to catch, in their order. They share the Part's points.
# To strike one out, delete its entry. Students are told `function` and `shows`, which you may edit.
"""
_TEMPLATE = '''"""Write your tests here, with pytest or unittest. Try them with: pytest {name}

They are run on a right solution, and on solutions with one bug each. You earn points for each bug
that makes one of your tests fail. A test that fails on the right solution earns nothing.
"""

{imports}
# A test is a function whose name starts with test_, with an assert in it.
'''

MOST_BUGS, _MOST_TRIED = 20, 150
_CRASH = re.compile(r"(?!Assertion)\w+Error\b")

_UNKNOWN = "Try each case that the task tells apart, and look at all that should come of it."
_LOOK_AT = {
    "result": "what is returned",
    "argument": "what becomes of the argument",
    "file": "the file that is written",
    "status": "the exit status",
    "odds": "which results can come up",
    "unread": "how much input is read",
    "stop": "whether it ends without an error",
}
ANY_LIMIT = "Try values at and next to each limit of the task."
_SIDES = {-1: "just below", 0: "exactly at", 1: "just above"}
_RANKS = ("lowest", "second lowest", "third lowest")
_ORDERS: dict[type, Callable[[int, int], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def copy_sources(made: Path, recipe: Recipe) -> None:
    """Copy the author's model tests and faulty solutions into reference/."""
    assert recipe.student_tests
    path, settings = recipe.student_tests, read_settings(made / "assignment.toml")
    names = [*settings.modules, settings.file]
    if not is_a_file_name(path.name) or path.name in (*names, *settings.given):
        raise InputError(f"--student-tests {path} must be a file of its own, like test_{names[-1]}")
    files = {f"{_MODEL}/{path.name}": _python(path)}
    for faulty in recipe.buggy:
        for label, texts in _versions(faulty, names, made / "reference"):
            while any(written.startswith(f"{_BUGGY}/{label}/") for written in files):
                label += "_2"
            files |= {f"{_BUGGY}/{label}/{name}": text for name, text in texts.items()}
    write_files(made, {name: text.encode() for name, text in files.items()})
    with (made / "assignment.toml").open("a", encoding="utf-8", newline="\n") as file:
        file.write(as_toml({"student_tests": path.name}))


def _python(path: Path) -> str:
    if error := syntax_error(text := read_plain(path, MAX_FILE_BYTES)):
        raise InputError(f"{path}, line {error.lineno}: {error.msg}")
    return text


def _versions(
    path: Path, names: Sequence[str], reference: Path
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each faulty solution at this path, as a label and the texts of its files.

    A folder holds one if its files have the solution's names, and otherwise several.
    """
    if path.is_dir():
        if own := {name: _python(path / name) for name in names if (path / name).is_file()}:
            yield path.resolve().name, own
            return
        tops = {
            path / file.relative_to(path).parts[0]
            for file in files_in(path)
            if file.suffix == ".py"
        }
        if not tops:
            raise InputError(f"--buggy {path} holds no Python file")
        for top in sorted(tops):
            yield from _versions(top, names, reference)
        return
    text, right = _python(path), solution_in(reference, names).sources(names)

    def shared(name: str) -> tuple[bool, int]:
        return name == path.name, len(
            definitions_in(text).keys() & definitions_in(right.text_of(name))
        )

    label = path.resolve().parent.name if path.name in names else path.stem
    yield label, {max(reversed(names), key=shared): text}


def choose_bugs(folder: Path) -> list[str]:
    """Write the bugs and the students' template, if tests are asked for. Return what to say."""
    if not read_settings(folder / "assignment.toml").student_tests:
        return []
    suite = load_suite(str(folder))
    assignment, own = suite.assignment, suite.assignment.student_tests
    assert own
    reference, names = assignment.folder / "reference", assignment.file_names
    solution = solution_in(reference, names).sources(names)
    right = {name: plain(solution.text_of(name)) for name in names}
    model = read_text(assignment.folder / _MODEL / own.file_name)
    if own.file_name in assignment.settings.starter and plain(model) == plain(
        assignment.handouts()[own.file_name].decode("utf-8-sig", "replace")
    ):
        raise InputError(f"--starter would hand out your own {own.file_name}")
    earlier = own.bugs or Bugs({}, [], [])
    with ConfinedRunner(assignment.setup) as runner:
        chooser = Chooser(suite, StudentTestRunner(assignment, model, runner), runner, right)
        if faulty := sorted((assignment.folder / _BUGGY).glob("*/")):
            bugs = chooser.given(faulty)
        else:
            bugs = chooser.mutants(solution)
    edited = {bug.change: bug for bug in earlier.counting}
    bugs = [
        edited.get(bug.change, bug)._replace(files=bug.files)
        for bug in bugs
        if bug.change not in earlier.struck
    ]
    if not bugs:
        raise InputError(
            f"{own.file_name} catches no bug that could be graded. Name some with --buggy"
        )
    entries = (as_toml({key: getattr(bug, key) for key in Bug._fields[:3]}) for bug in bugs)
    listed = _HEADING + "".join(f"\n[[bugs]]\n{entry}" for entry in entries)
    write_files(
        folder,
        {STORED: Bugs(right, bugs, earlier.struck).dumps().encode(), LISTED: listed.encode()},
    )
    if own.file_name not in assignment.settings.starter:
        template = _TEMPLATE.format(name=own.file_name, imports=_imports(assignment.template))
        write_templates(folder, {own.file_name: template.encode()})
    lines = [
        f"Students' tests are to catch {counted(len(bugs), 'bug')}. To strike one out, edit"
        f" {LISTED}."
    ]
    lines += [printable(f"{at:>4}  {bug.change}", 160) for at, bug in enumerate(bugs, 1)]
    public = assignment.tests.public.project.values() if assignment.tests else ()
    if model.encode() in public:
        lines.append(
            f"Warning: {own.file_name} is among the public tests, so students can copy it. Give it"
            " with --hidden."
        )
    return [*lines, *chooser.notes]


def _imports(template: Sources) -> str:
    lines = []
    for file in template.files:
        if names := [node.name for node in template.body_of(file) if isinstance(node, DEFINITIONS)]:
            lines.append(f"from {file.removesuffix('.py')} import {', '.join(names)}\n")
    return "".join(lines)


class Candidate(NamedTuple):
    change: str
    function: str
    files: Mapping[str, str]
    is_at_a_limit: bool = False


def definitions_in(text: str) -> dict[str, ast.AST]:
    """Return each function, class and method by its name."""
    found: dict[str, ast.AST] = {}
    for node in ast.parse(text).body:
        if isinstance(node, DEFINITIONS):
            inner = node.body if isinstance(node, ast.ClassDef) else ()
            methods = {
                f"{node.name}.{member.name}": member
                for member in inner
                if isinstance(member, DEFINITIONS)
            }
            found |= methods or {node.name: node}
    return found


def plain(text: str) -> str:
    """Return the code without comments, docstrings and layout, in which versions might differ."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, (ast.Module, *DEFINITIONS)) and ast.get_docstring(node) is not None:
            node.body[:1] = [] if node.body[1:] else [ast.Pass()]
    return ast.unparse(tree)


class Chooser:
    def __init__(
        self,
        suite: Suite,
        test_runner: StudentTestRunner,
        runner: ConfinedRunner,
        right: Mapping[str, str],
    ) -> None:
        self._suite, self._test_runner, self._runner, self._right = (
            suite,
            test_runner,
            runner,
            right,
        )
        results, name = (
            test_runner.run(right, None, stops=False).results,
            suite.assignment.settings.student_tests,
        )
        self._tests = [test for test, result in results.items() if result.passed]
        self.notes = [
            f"Your {printable(test, 200)} fails on the solution: {reason_for(result)}"
            for test, result in results.items()
            if not result.passed
        ]
        if not self._tests:
            raise InputError(
                "\n".join([f"no test of {name} passes on the solution.", *self.notes[:3]])
            )

    def given(self, folders: Sequence[Path]) -> list[Bug]:
        bugs = []
        for folder in folders:
            files = {
                **self._right,
                **{path.name: plain(read_text(path)) for path in folder.glob("*.py")},
            }
            change = f"--buggy {folder.name}"
            candidate = Candidate(change, ", ".join(self._changed(files)) or PROGRAM, files)
            if files == self._right:
                self.notes.append(f"Left out: {change}, which is the solution itself.")
                continue
            session = self._test_runner.run(files, self._tests)
            if all(session.result_of(test).passed for test in self._tests):
                self.notes.append(f"Warning: your own tests miss {change}. It counts all the same.")
            bugs.append(self._bug(candidate, self._verdicts(files)))
        return bugs

    def mutants(self, solution: Sources) -> list[Bug]:
        """Choose bugs among the solution's mutants, with the functions taking turns.

        Those that merely crash are too easy, and come last.
        """
        by_function: dict[str, list[Candidate]] = {}
        for candidate in self._candidates(solution):
            by_function.setdefault(candidate.function, []).append(candidate)
        # Shuffled, so that a long function's bugs are not all in its first lines.
        spread = (
            sorted(own, key=lambda candidate: digest(candidate.change))
            for own in by_function.values()
        )
        in_turn = filter(None, itertools.chain(*itertools.zip_longest(*spread)))
        bugs: list[Bug] = []
        crashing: list[Bug] = []
        seen: set[object] = set()
        for candidate in itertools.islice(in_turn, _MOST_TRIED):
            session = self._test_runner.run(candidate.files, self._tests)
            failed = [
                result for test in self._tests if not (result := session.result_of(test)).passed
            ]
            if not failed or (failed[0].stop and failed[0].stop.kind != "exception"):
                continue
            verdicts = self._verdicts(candidate.files)
            wrong = [call for verdict in verdicts for call in verdict.calls if not call.passed]
            # What would earn a student full marks shows only on input outside the task.
            if not (self._suite.assignment.tests or any(verdict.flaw for verdict in verdicts)):
                continue
            behaviour = (
                len(failed),
                *(ascii([call.case, vars(call.case).get("then")]) for call in wrong),
            )
            behaviour += () if wrong else (candidate.change,)
            if behaviour not in seen:
                seen.add(behaviour)
                crashes = any(call.crash for call in wrong) or _CRASH.match(failed[0].message)
                (crashing if crashes else bugs).append(self._bug(candidate, verdicts))
            if len(bugs) == MOST_BUGS:
                break
        order = list(by_function)
        return sorted(bugs or crashing[:MOST_BUGS], key=lambda bug: order.index(bug.function))

    def _candidates(self, solution: Sources) -> Iterator[Candidate]:
        assignment = self._suite.assignment
        names = [node.name for node in solution.body if isinstance(node, DEFINITIONS)] or [PROGRAM]
        for mutant in mutants(solution, names, assignment.constants):
            files = {name: plain(mutant.source.text_of(name)) for name in self._right}
            function = next(iter(self._changed(files)), PROGRAM)
            # Such as `<` for `<=`, or a number that is off by one in a comparison.
            is_near = mutant.old.replace("=", "") == mutant.new.replace("=", "")
            is_near |= isinstance(mutant.edit.site.node, ast.Constant)
            is_at_a_limit = is_near and any(sign in mutant.old for sign in "<>")
            yield Candidate(
                f"{function}: {mutant.old} -> {mutant.new}", function, files, is_at_a_limit
            )

    def _changed(self, files: Mapping[str, str]) -> Iterator[str]:
        for file, text in self._right.items():
            theirs = definitions_in(files[file])
            for name, node in definitions_in(text).items():
                if name not in theirs or ast.dump(theirs[name]) != ast.dump(node):
                    yield name

    def _verdicts(self, files: Mapping[str, str]) -> list[Verdict]:
        """Return what the assignment's own cases make of these files, as a student's code."""
        suite, runner = self._suite, self._runner
        assignment, submission = suite.assignment, Submission.of_sources(Sources.of(files))
        if assignment.tests:
            verdicts = ByTests(suite, submission, False, runner, Faults()).judge(assignment.checks)
            return [outcome.shown_by.verdict for outcome in verdicts.values() if outcome.shown_by]
        program = load(assignment, runner, submission, suite.files, False)
        checks = [] if program.problem else [check for check in assignment.checks if check.points]
        found = Judge(suite, runner, program).verdicts(checks)
        flawed = {check.part for check, verdict in found.items() if verdict.flaw}
        return [verdict for check, verdict in found.items() if check.part in flawed]

    def _at_a_limit(self, candidate: Candidate) -> str:
        if not candidate.is_at_a_limit:
            return ""
        for file, text in self._right.items():
            right, faulty = (
                definitions_in(version).get(candidate.function)
                for version in (text, candidate.files[file])
            )
            if right and faulty:
                return which_limit(right, faulty)
        return ANY_LIMIT

    def _bug(self, candidate: Candidate, verdicts: Sequence[Verdict]) -> Bug:
        calls = [call for verdict in verdicts for call in verdict.calls]
        wrong, right = (
            [call for call in calls if call.passed == wanted] for wanted in (False, True)
        )
        names = {
            name.rpartition(".")[2]
            for text in self._right.values()
            for name in definitions_in(text)
        }
        shows = what_shows(wrong, right, self._at_a_limit(candidate), names)
        return Bug(candidate.change, candidate.function, shows, candidate.files)


class _Limit(NamedTuple):
    """A comparison of some `subject` with a whole number."""

    subject: str
    order: Callable[[int, int], bool]
    number: int


def _limits(function: ast.AST) -> Iterator[_Limit]:
    for node in ast.walk(function):
        match node:
            case ast.Compare(left, [sign], [ast.Constant(int(number))]) if type(sign) in _ORDERS:
                yield _Limit(ast.unparse(left), _ORDERS[type(sign)], number)


def which_limit(right: ast.AST, faulty: ast.AST) -> str:
    """Say which of a function's limits has moved, and to which side, without its number."""
    limits = list(_limits(right))
    for old, new in zip(limits, _limits(faulty), strict=False):
        near = {side: old.number + side for side in _SIDES}
        sides = [
            side
            for side, value in near.items()
            if old.order(value, old.number) != new.order(value, new.number)
        ]
        numbers = sorted({limit.number for limit in limits if limit.subject == old.subject})
        rank = numbers.index(old.number)
        names = ["highest"] if old.number == numbers[-1] else _RANKS[rank : rank + 1]
        if len(sides) == 1 and names and len({limit.subject for limit in limits}) == 1:
            which = f"{names[0]} limit" if numbers[1:] else "limit"
            return f"Try a value {_SIDES[sides[0]]} the task's {which}."
    return ANY_LIMIT


def what_shows(
    wrong: Sequence[Call], right: Sequence[Call], at_a_limit: str, functions: Container[str]
) -> str:
    """Word a hint from the calls on which the faulty solution goes `wrong`, and the Part's others.

    `functions` has the names of the solution's functions and methods. `at_a_limit` is the advice
    for a bug that shows only there.
    """
    if not (wrong := [call for call in wrong if differences(call)]):
        return _UNKNOWN
    counts = Counter(kind for call in right for kind in _kinds(call))
    common = sorted(set.intersection(*map(_kinds, wrong)), key=lambda kind: (counts[kind], kind))
    smallest = min(wrong, key=lambda call: len(_steps(call)))
    steps = [step for step in _steps(smallest) if step in functions]
    sentences = []
    if at_a_limit:
        sentences.append(at_a_limit)
    elif len(wrong) > len(right):
        sentences.append("Most input shows it.")
    elif common and counts[common[0]] < len(right) / 2:
        sentences.append(f"Try this kind of input: {TITLES[common[0]].lower()}.")
    elif not steps:
        sentences.append("Try each case that the task tells apart.")
    if steps:
        sentences.append(
            f"It shows after {', then '.join(step.strip('_') for step in steps[-3:])}."
        )
    return " ".join([*sentences, f"Look at {_where(smallest)}."])


def _steps(call: Call) -> list[str]:
    """Return the methods and attributes that are used, up to the one that goes wrong."""
    first = differences(call)[0]
    steps = call.case.then[: first.at + 1] if first.kind == "result" else call.case.then
    return [step.name for step in steps]


def _kinds(call: Call) -> set[str]:
    later = (call.case.but(args=step.args) for step in call.case.then)
    return {kind for case in (call.case, *later) for kind in kinds_in(case)}


def _where(call: Call) -> str:
    first = differences(call)[0]
    expected = first.expected if first.kind == "result" else ()
    if call.expected_errors or any(type(value) is Raised for value in expected):
        return "the error that should be raised"
    if (steps := _steps(call)) and steps[-1].startswith("."):
        return f"the attribute {steps[-1][1:]}"
    if expected and _differ_in_order(expected[0], first.actual):
        return "the order of what is returned"
    return _LOOK_AT.get(first.kind, "what is printed")


def _differ_in_order(expected: object, actual: object) -> bool:
    if not (isinstance(expected, list) and isinstance(actual, list)):
        return False
    return sorted(map(show, expected)) == sorted(map(show, actual))
