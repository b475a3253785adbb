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
from grader.grading.with_tests import Testing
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
    """Each function, class and method by its name."""
    found: dict[str, ast.AST] = {}
    for node in ast.parse(text).body:
        if isinstance(node, DEFINITIONS):
            inner = node.body if isinstance(node, ast.ClassDef) else ()
            methods = {f"{node.name}.{it.name}": it for it in inner if isinstance(it, DEFINITIONS)}
            found |= methods or {node.name: node}
    return found


def plain(text: str) -> str:
    """Without comments, docstrings and layout, in which two versions might differ."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, (ast.Module, *DEFINITIONS)) and ast.get_docstring(node) is not None:
            node.body[:1] = [] if node.body[1:] else [ast.Pass()]
    return ast.unparse(tree)


class Chooser:
    def __init__(
        self,
        suite: Suite,
        bench: StudentTestRunner,
        runner: ConfinedRunner,
        right: Mapping[str, str],
    ) -> None:
        self._suite, self._bench, self._runner, self._right = suite, bench, runner, right
        results, name = (
            bench.run(right, None, stops=False).results,
            suite.assignment.settings.student_tests,
        )
        self._tests = [test for test, it in results.items() if it.passed]
        self.notes = [
            f"Your {printable(test, 200)} fails on the solution: {reason_for(it)}"
            for test, it in results.items()
            if not it.passed
        ]
        if not self._tests:
            raise InputError(
                "\n".join([f"no test of {name} passes on the solution.", *self.notes[:3]])
            )

    def given(self, folders: Sequence[Path]) -> list[Bug]:
        bugs = []
        for folder in folders:
            files = {**self._right, **{it.name: plain(read_text(it)) for it in folder.glob("*.py")}}
            change = f"--buggy {folder.name}"
            candidate = Candidate(change, ", ".join(self._changed(files)) or PROGRAM, files)
            if files == self._right:
                self.notes.append(f"Left out: {change}, which is the solution itself.")
                continue
            session = self._bench.run(files, self._tests)
            if all(session.result_of(test).passed for test in self._tests):
                self.notes.append(f"Warning: your own tests miss {change}. It counts all the same.")
            bugs.append(self._bug(candidate, self._verdicts(files)))
        return bugs

    def mutants(self, solution: Sources) -> list[Bug]:
        """The functions take turns. Those that merely crash are too easy, and come last."""
        by_function: dict[str, list[Candidate]] = {}
        for candidate in self._candidates(solution):
            by_function.setdefault(candidate.function, []).append(candidate)
        # Shuffled, so that a long function's bugs are not all in its first lines.
        spread = (sorted(own, key=lambda it: digest(it.change)) for own in by_function.values())
        in_turn = filter(None, itertools.chain(*itertools.zip_longest(*spread)))
        bugs: list[Bug] = []
        crashing: list[Bug] = []
        seen: set[object] = set()
        for candidate in itertools.islice(in_turn, _MOST_TRIED):
            session = self._bench.run(candidate.files, self._tests)
            failed = [it for test in self._tests if not (it := session.result_of(test)).passed]
            if not failed or (failed[0].stop and failed[0].stop.kind != "exception"):
                continue
            verdicts = self._verdicts(candidate.files)
            wrong = [call for it in verdicts for call in it.calls if not call.passed]
            # What would earn a student full marks shows only on input outside the task.
            if not (self._suite.assignment.tests or any(it.flaw for it in verdicts)):
                continue
            behaviour = (
                len(failed),
                *(ascii([it.case, vars(it.case).get("then")]) for it in wrong),
            )
            behaviour += () if wrong else (candidate.change,)
            if behaviour not in seen:
                seen.add(behaviour)
                crashes = any(call.crash for call in wrong) or _CRASH.match(failed[0].message)
                (crashing if crashes else bugs).append(self._bug(candidate, verdicts))
            if len(bugs) == MOST_BUGS:
                break
        order = list(by_function)
        return sorted(bugs or crashing[:MOST_BUGS], key=lambda it: order.index(it.function))

    def _candidates(self, solution: Sources) -> Iterator[Candidate]:
        assignment = self._suite.assignment
        names = [it.name for it in solution.body if isinstance(it, DEFINITIONS)] or [PROGRAM]
        for it in mutants(solution, names, assignment.constants):
            files = {name: plain(it.source.text_of(name)) for name in self._right}
            function = next(iter(self._changed(files)), PROGRAM)
            # Such as `<` for `<=`, or a number that is off by one in a comparison.
            is_near = it.old.replace("=", "") == it.new.replace("=", "")
            is_near |= isinstance(it.edit.site.node, ast.Constant)
            is_at_a_limit = is_near and any(sign in it.old for sign in "<>")
            yield Candidate(f"{function}: {it.old} -> {it.new}", function, files, is_at_a_limit)

    def _changed(self, files: Mapping[str, str]) -> Iterator[str]:
        for file, text in self._right.items():
            theirs = definitions_in(files[file])
            for name, node in definitions_in(text).items():
                if name not in theirs or ast.dump(theirs[name]) != ast.dump(node):
                    yield name

    def _verdicts(self, files: Mapping[str, str]) -> list[Verdict]:
        """What the assignment's own cases make of it, as a student's code."""
        suite, runner = self._suite, self._runner
        assignment, submission = suite.assignment, Submission.of_sources(Sources.of(files))
        if assignment.tests:
            run = Testing(suite, submission, assignment.checks, False, runner, Faults())
            return [it.shown_by.verdict for it in run.verdicts.values() if it.shown_by]
        program = load(assignment, runner, submission, suite.files, False)
        checks = [] if program.problem else [it for it in assignment.checks if it.points]
        found = Judge(suite, runner, program).verdicts(checks)
        flawed = {check.part for check, it in found.items() if it.flaw}
        return [it for check, it in found.items() if check.part in flawed]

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
        wrong, right = ([it for it in calls if it.passed == wanted] for wanted in (False, True))
        names = {
            it.rpartition(".")[2] for text in self._right.values() for it in definitions_in(text)
        }
        shows = what_shows(wrong, right, self._at_a_limit(candidate), names)
        return Bug(candidate.change, candidate.function, shows, candidate.files)
