"""Choose the faulty solutions that students' own tests are to catch."""

import ast
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from grader.assignment.settings import read_text
from grader.assignment.student_tests import Bug
from grader.assignment.suite import Suite
from grader.authoring.bug_hints import ANY_LIMIT, what_shows, which_limit
from grader.authoring.trying import reason_for
from grader.core.cases.digest import digest
from grader.core.editing.mutants import mutants
from grader.core.errors import InputError
from grader.core.faults import Faults
from grader.core.printable import printable
from grader.core.sources import Sources
from grader.core.uses import DEFINITIONS, PROGRAM
from grader.grading.with_tests import ByTests
from grader.sandbox.runner.confined import ConfinedRunner
from grader.scoring.catching import StudentTestRunner
from grader.scoring.judge import Judge
from grader.scoring.verdicts import Verdict
from grader.submission.intake import Submission
from grader.submission.loading.program import load

MOST_BUGS, _MOST_TRIED = 20, 150
_CRASH = re.compile(r"(?!Assertion)\w+Error\b")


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
