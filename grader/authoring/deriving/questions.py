"""Decide which input is an open question: the task does not say what is right for it.

Such a case is run and costs nothing. A case comes here with the name of its kind in `question` if
no sample is of that kind, and leaves with that name only if it is open.
"""

import ast
from collections.abc import Sequence

from grader.authoring.deriving.answers import Answerer, Observed
from grader.authoring.deriving.branches import ROUND, Branches
from grader.authoring.deriving.drafts import Draft, draft, spread
from grader.authoring.deriving.inputs.strategy import follows_hints
from grader.authoring.deriving.oracle import Oracle
from grader.authoring.deriving.task import Unit
from grader.core.uses import words_in
from grader.core.values import Raised
from grader.sandbox.runner.interface import Observation

TITLES = {
    "empty": "Empty input",
    "negative": "Negative numbers",
    "zero": "Zero",
    "ties": "Ties",
    "unmet": "Something empty or missing, as in no test",
    "longer": "More than one character",
    "capitals": "Capital letters where the samples have small ones, or the reverse",
    "decimals": "Numbers with decimals",
    "raises": "Input for which the solution raises an exception",
    "fails": "Input for which the solution ends with an error status",
    "arguments": "More or fewer words on the command line",
    "nothing": "Input for which the solution returns None",
}
# These kinds are only made for a solution that calls `lower` or `float`, and so expects them.
_EXPECTED = ("capitals", "decimals")
_MOST_HEAVY = 6


def with_new_outcomes_open(
    answerer: Answerer, samples: Sequence[Observed], observed: Sequence[Observed]
) -> list[Observed]:
    """An exception or a None that no test has met is this solution's own idea."""

    def outcomes(case: Draft, seen: Observation) -> set[tuple[str, str]]:
        if seen.stop:
            return {("raises", seen.stop.error)}
        if answerer.fails(case, seen):
            return {("fails", "")}
        found = set()
        for name, result in answerer.results(case, seen):
            if type(result) is Raised:
                found.add(("raises", name))
            elif result is None:
                found.add(("nothing", name))
            elif type(result) is tuple and any(item is None for item in result):
                found.add(("nothing", f"{name}[]"))
        return found

    met = {outcome for pair in samples for outcome in outcomes(*pair)}
    marked = []
    for case, seen in observed:
        new = sorted(outcomes(case, seen) - met)
        marked.append((draft(case, question=case.question or new[0][0]) if new else case, seen))
    return marked


def beside_tests(oracle: Oracle, samples: Sequence[Draft], cases: Sequence[Draft]) -> list[Draft]:
    """A case is open too if another solution that passes the tests' own cases differs on it."""
    light = [sample for sample in samples if not sample.heavy]
    kinds = oracle.unsettled(
        light + spread([case for case in samples if case.heavy], _MOST_HEAVY), cases
    )
    return [draft(case, question=case.question or kinds.get(id(case), "")) for case in cases]


def without_tests(
    unit: Unit, branches: Branches, samples: Sequence[Draft], cases: Sequence[Draft]
) -> list[Draft]:
    """Unusual input is graded where a hint allows it, or the solution has plainly thought of it."""
    usual = {note for case in (*samples, *cases) if not case.question for note in case.notes}
    is_hinted = follows_hints(unit)
    own_names = set(unit.signature.parameters) | {"len", "self"}

    def is_meant(case: Draft) -> bool:
        if case.question in _EXPECTED or case.answer.error or case.answer.fails:
            return True
        if not unit.lack and any(value in ([], (), {}) for value in case):
            return True
        conditions = filter(None, map(branches.condition_of, set(case.notes) - usual))
        return is_hinted or any(_names_in(node) <= own_names for node, _ in conditions)

    cases = [
        draft(case, question="") if case.question and is_meant(case) else case for case in cases
    ]
    for position in range(len(unit.signature.parameters)) if not unit.methods else ():
        if _falls_through(unit, position, samples, cases):
            cases = [
                draft(case, question="negative") if _is_negative(case, position) else case
                for case in cases
            ]
    return list(cases)


def _names_in(node: ast.expr) -> set[str]:
    return {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}


def _is_negative(case: Draft, position: int) -> bool:
    return position < len(case) and type(case[position]) is int and case[position] < 0


def _falls_through(
    unit: Unit, position: int, samples: Sequence[Draft], cases: Sequence[Draft]
) -> bool:
    """Tell whether the solution merely gets to its end when this argument is negative.

    So it is with a count: its loop does not start, and no branch of the solution's is for that.
    """
    negative = [case for case in cases if _is_negative(case, position)]
    if not negative or any(_is_negative(sample, position) for sample in samples):
        return False
    theirs = {note for case in negative for note in case.notes}
    others = {note for case in cases if not _is_negative(case, position) for note in case.notes}
    if not theirs <= others or all(case.answer.error for case in negative):
        return False
    parameter = unit.signature.parameters[position]
    is_a_place = any(
        isinstance(node, ast.Subscript) and parameter in words_in([node.slice])
        for node in unit.nodes
    ) and not any(isinstance(node, ast.Mod) for node in unit.nodes)
    repeats_a_text = any(
        isinstance(node, ast.BinOp)
        and isinstance(node.op, ast.Mult)
        and parameter in map(ast.unparse, (node.left, node.right))
        for node in unit.nodes
    ) and all(case.answer.results.get(0) in ("", []) for case in negative)
    return is_a_place or repeats_a_text or (ROUND in others and ROUND not in theirs)
