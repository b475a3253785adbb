"""Sort cases by the branch that the solution takes, and name each branch as a student would."""

import ast
from collections.abc import Collection, Sequence

from grader.authoring.deriving.branches import CLAUSE, EXIT, TEST, Branches
from grader.authoring.deriving.checks.group import DraftCheck, name_for
from grader.authoring.deriving.checks.kinds import plainest_first
from grader.authoring.deriving.checks.outputs import messages_in
from grader.authoring.deriving.drafts import Draft, outcome_of
from grader.authoring.deriving.task import Unit
from grader.core.arguments import Start
from grader.core.cases.notation import statements
from grader.core.printable import printable
from grader.core.uses import bound_by

# From the finest way of telling branches apart to the coarsest, each with how many it may give.
_LEVELS = (((CLAUSE, EXIT), 6), ((TEST, EXIT), 8), ((EXIT,), 8))
_LONGEST_OUTCOME = 50
_COMPARISONS: dict[type, tuple[str, str]] = {
    ast.Lt: ("is less than", "is at least"),
    ast.LtE: ("is at most", "is more than"),
    ast.Gt: ("is more than", "is at most"),
    ast.GtE: ("is at least", "is less than"),
    ast.Eq: ("is", "is not"),
    ast.NotEq: ("is not", "is"),
    ast.Is: ("is", "is not"),
    ast.IsNot: ("is not", "is"),
    ast.In: ("is in", "is not in"),
    ast.NotIn: ("is not in", "is in"),
}


def by_branch(unit: Unit, cases: Sequence[Draft], branches: Branches) -> list[DraftCheck]:
    """Group the cases, which come smallest first. With too many branches, they stay one group."""
    # A condition that can come out both ways in one run is about an item, and not about the case.
    repeated = {
        note.removesuffix(" True")
        for case in cases
        for note in case.notes
        if note.endswith(" True") and note.replace(" True", " False") in case.notes
    }
    for kinds, most in _LEVELS:
        paths: dict[tuple[str, ...], list[Draft]] = {}
        for case in cases:
            notes = (note for note in case.notes if note.startswith(kinds))
            path = [note for note in notes if note.rpartition(" ")[0] not in repeated]
            paths.setdefault(tuple(path), []).append(case)
        if 1 < len(paths) <= most:
            return _named(unit, paths, branches)
    return [DraftCheck("ordinary", "Ordinary input", cases)]


def _named(
    unit: Unit, paths: dict[tuple[str, ...], list[Draft]], branches: Branches
) -> list[DraftCheck]:
    """Try what each branch gives, then when it is taken, and last of all its smallest case."""
    known = _known_names(unit)
    options = [
        {path: _by_its_outcome(own) for path, own in paths.items()},
        {path: _by_its_conditions(path, branches, known, 2) for path in paths},
        {path: _by_its_conditions(path, branches, known, 1) for path in paths},
    ]
    groups = []
    for path, own in paths.items():
        unique = (titles[path] for titles in options if [*titles.values()].count(titles[path]) == 1)
        title = next(filter(None, unique), "") or _by_an_example(unit, plainest_first(unit, own)[0])
        groups.append(DraftCheck(name_for(title.removeprefix("Input that should ")), title, own))
    return groups


def _known_names(unit: Unit) -> set[str]:
    """Return the variables that a student can recognise: the parameters, and what is typed."""
    typed = (
        name
        for node in unit.nodes
        if isinstance(node, ast.Assign) and "input(" in ast.unparse(node.value)
        for name in bound_by(node)
    )
    return {*unit.signature.parameters, *typed}


def _by_its_outcome(cases: Sequence[Draft]) -> str:
    def title(case: Draft) -> str:
        answer = case.answer
        if answer.error:
            return f"Input that should raise {answer.error}"
        if answer.fails:
            return "Input that should end the program with an error status"
        if answer.results and not answer.after:
            return f"Input that should give {outcome_of(case)}"
        lines = list(messages_in(case).values())
        return f'Input that should print "{lines[-1]}"' if lines else ""

    first = title(cases[0])
    is_shared = all(title(case) == first for case in cases)
    return first if is_shared and len(first) < 25 + _LONGEST_OUTCOME else ""


def _by_its_conditions(
    path: Sequence[str], branches: Branches, known: Collection[str], count: int
) -> str:
    conditions = list(filter(None, map(branches.condition_of, path)))[-count:]
    phrases = [_in_words(node, outcome, known) for node, outcome in conditions]
    if not (phrases and all(phrases)):
        return ""
    subject = phrases[0].partition(" is ")[0]
    return "When " + " and ".join(phrases).replace(f" and {subject} is ", " and ")


def _in_words(node: ast.expr, holds: bool, known: Collection[str]) -> str:
    """Put the condition in words, or return "" if it is about more than input and constants."""
    match node:
        case ast.UnaryOp(ast.Not(), inner):
            return _in_words(inner, not holds, known)
        case ast.Name(name) if name in known:
            return f"{name} is {'neither empty nor' if holds else 'empty or'} zero"
        case ast.Compare(
            ast.BinOp(left, ast.Mod(), right), [ast.Eq() | ast.NotEq() as sign], [ast.Constant(0)]
        ):
            verb = "is" if holds == isinstance(sign, ast.Eq) else "is not"
            pieces = [_operand(left, known), f"{verb} a multiple of", _operand(right, known)]
        case ast.Compare(left, [sign], [right]):
            verb = _COMPARISONS[type(sign)][not holds]
            pieces = [_operand(left, known), verb, _operand(right, known)]
        case _:
            return ""
    return " ".join(pieces) if all(pieces) else ""


def _operand(node: ast.expr, known: Collection[str]) -> str:
    match node:
        case ast.Name(name) if name in known:
            return name
        case ast.Constant() | ast.UnaryOp(ast.USub(), ast.Constant()):
            return printable(ast.unparse(node), 20)
        case ast.Call(ast.Name("len"), [ast.Name(name)]) if name in known:
            return f"the length of {name}"
    return ""


def _by_an_example(unit: Unit, case: Draft) -> str:
    if case.lines:
        example = f"typing {', '.join(line or 'Enter' for line in case.lines)}"
    elif unit.start in Start.PROGRAMS and not case.argv:
        return "Running the program with no arguments"
    elif unit.start in Start.PROGRAMS:
        example = f"the command line {' '.join(case.argv)}"
    else:
        example = statements(unit.name, case, unit.signature.parameters)[0]
    return f"Input like {printable(example, 70)}"
