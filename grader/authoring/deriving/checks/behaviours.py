"""Make one check of each behaviour of the solution.

The main behaviours are a class's methods; else the outputs, where there are several; else the
branches, each named as a student would. Each gets a few plain cases, so that a bug costs the
behaviour that it is in, however often input reaches it. Each kind of input gets a lesser check, and
one last check has all the rest.
"""

import ast
from collections.abc import Collection, Iterator, Sequence

from grader.authoring.deriving import questions
from grader.authoring.deriving.branches import CLAUSE, EXIT, TEST, Branches
from grader.authoring.deriving.checks import kinds
from grader.authoring.deriving.checks.group import (
    POINTS,
    REST,
    DraftCheck,
    name_for,
    with_different_names,
    with_points,
)
from grader.authoring.deriving.checks.kinds import has_collections, kinds_of, plainest_first
from grader.authoring.deriving.checks.outputs import (
    by_output,
    fixed_lines,
    messages_in,
    with_a_spare_line,
    wording,
)
from grader.authoring.deriving.drafts import Draft, draft, key_of, outcome_of, spread
from grader.authoring.deriving.gathering import Cases
from grader.authoring.deriving.task import Unit
from grader.core.arguments import Start
from grader.core.cases.notation import statements
from grader.core.printable import printable
from grader.core.uses import bound_by
from grader.core.values.kinds.steps import written
from grader.core.values.operators import SPELLINGS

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
    for prefixes, most in _LEVELS:
        paths: dict[tuple[str, ...], list[Draft]] = {}
        for case in cases:
            notes = (note for note in case.notes if note.startswith(prefixes))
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


_PLAIN_CASES, _CASES_OF_A_KIND = 6, 4
# Beside several main behaviours.
_MOST_KINDS = 4
_CASES_FOR_A_QUESTION, _STEADY_CASES = 5, 40
_FACETS = {
    "possible": ("example_possible", "Only outcomes that can occur"),
    "complete": ("complete", "Every outcome that can occur"),
    "often": ("often", "Each outcome about as often as it should"),
}


def checks_for(unit: Unit, cases: Cases, branches: Branches) -> list[DraftCheck]:
    if cases.by_chance:
        return [*_by_chance(cases), *_open_questions(cases)]
    whole = [case for case in (*cases.common, *cases.private) if not case.topic]
    if main := _by_method(unit, cases.common):
        lesser, rest = [], DraftCheck(REST, "Several methods in a row", whole)
    elif main := by_output(unit, whole or cases.samples):
        main = [group._replace(cases=_plainest(unit, group.cases)) for group in main]
        lesser = _by_kind(unit, [DraftCheck("", "", whole)], _MOST_KINDS)
        rest = DraftCheck(REST, "All of its output together", whole)
    else:
        main, lesser, rest = _by_branch(unit, whole, branches)
    in_order = [*cases.samples, *plainest_first(unit, whole)]
    lesser = [*lesser, *fixed_lines(in_order), *([rest] if rest.cases else [])]
    examples = [DraftCheck("example_1", "The examples", cases.samples)] if cases.samples else []
    if not main:
        main, examples = examples, []
    worded = wording(in_order)
    total = POINTS - sum(group.points for group in worded)
    scored = with_points(main, [*examples, *lesser], total)
    scored.sort(key=lambda group: group.name != "example_1")
    if unit.start in Start.PROGRAMS and worded:
        scored = [
            group._replace(cases=list(map(with_a_spare_line, group.cases))) for group in scored
        ]
    return with_different_names([*scored, *worded, *_open_questions(cases)])


def _by_method(unit: Unit, cases: Sequence[Draft]) -> list[DraftCheck]:
    by_topic: dict[str, list[Draft]] = {}
    for case in cases:
        if case.topic:
            by_topic.setdefault(case.topic, []).append(case)
    titles = {topic: _method_in_words(unit, topic) for topic in sorted(by_topic)}
    groups = [
        DraftCheck(
            name_for(title.removeprefix("The ")), title, _typical(by_topic[topic], _PLAIN_CASES)
        )
        for topic, title in titles.items()
    ]
    return groups if groups[1:] else []


def _method_in_words(unit: Unit, topic: str) -> str:
    if topic.startswith("."):
        return (
            f"{'Setting' if topic.endswith('=') else 'Reading'} the attribute {topic.strip('.=')}"
        )
    if topic == "__iter__":
        return "Looping over it"
    if topic in SPELLINGS:
        operands = [unit.name.lower(), "other"][: SPELLINGS[topic].count("{")]
        return f"The method {topic}, as in {written(topic, operands)}"
    return f"The {'method' if unit.start == Start.CALL else 'function'} {topic}"


def _by_branch(
    unit: Unit, cases: Sequence[Draft], branches: Branches
) -> tuple[list[DraftCheck], list[DraftCheck], DraftCheck]:
    """Return the main groups, the lesser ones, and the rest."""
    if not cases:
        return [], [], DraftCheck(REST, "", [])
    paths = by_branch(unit, cases, branches)
    # With single numbers, a case is about its branch and about nothing else.
    if paths[1:] and not any(has_collections(case) or case.now for case in cases):
        return paths, [], DraftCheck(REST, "", [])
    main = [_titled(unit, path._replace(cases=_plainest(unit, path.cases))) for path in paths]
    lesser = _by_kind(unit, paths, _MOST_KINDS if main[1:] else len(kinds.TITLES))
    taken = {key_of(case) for group in (*main, *lesser) for case in group.cases}
    rest = [case for case in cases if key_of(case) not in taken]
    return main, lesser, DraftCheck(REST, "Larger and mixed input", rest)


def _titled(unit: Unit, path: DraftCheck) -> DraftCheck:
    """A branch that only empty input takes is named so."""
    is_for_nothing = all("empty" in kinds_of(unit, case) for case in path.cases)
    is_unnamed = path.title.startswith(("When", "Input like"))
    return (
        path._replace(name="empty", title=kinds.TITLES["empty"])
        if is_for_nothing and is_unnamed
        else path
    )


def _least_kinds(unit: Unit, cases: Sequence[Draft]) -> frozenset[str]:
    """Return the kinds of the plainest case. A tiny one is plain only if there is no other."""
    found = (kinds_of(unit, case) for case in cases)
    return min(found, key=lambda own: len(own) + len(own & {"empty", "one_item"}))


def _plainest(unit: Unit, cases: Sequence[Draft]) -> list[Draft]:
    least = _least_kinds(unit, cases)
    return _typical([case for case in cases if kinds_of(unit, case) <= least], _PLAIN_CASES)


def _by_kind(unit: Unit, paths: Sequence[DraftCheck], most: int) -> list[DraftCheck]:
    """For each kind, group the cases that differ from the plainest of their branch in just that."""
    by_kind: dict[str, list[Draft]] = {}
    for path in sorted((path for path in paths if path.cases), key=lambda path: -len(path.cases)):
        least, own = _least_kinds(unit, path.cases), dict[str, list[Draft]]()
        for case in path.cases:
            if len(extra := kinds_of(unit, case) - least) == 1:
                own.setdefault(min(extra), []).append(case)
        by_kind = own | by_kind
    groups = [
        DraftCheck(kind, title, _typical(by_kind[kind], _CASES_OF_A_KIND))
        for kind, title in kinds.TITLES.items()
        if kind in by_kind
    ]
    kept = sorted(groups, key=lambda group: -len(by_kind[group.name]))[:most]
    return [group for group in groups if any(group is other for other in kept)]


def _typical(cases: Sequence[Draft], count: int) -> list[Draft]:
    """Choose small cases, with as many different answers as there are."""
    small = cases[: max(3 * count, len(cases) // 3)]
    by_outcome: dict[str, list[Draft]] = {}
    for case in cases:
        by_outcome.setdefault(outcome_of(case), []).append(case)
    firsts = [own[0] for own in by_outcome.values()]
    chosen = spread(firsts[: 2 * count], count)
    chosen += spread(
        [case for case in small if all(case is not one for one in chosen)], count - len(chosen)
    )
    return [case for case in cases if any(case is one for one in chosen)]


def _by_chance(cases: Cases) -> list[DraftCheck]:
    """Make three checks on the same cases, and one for those where the solution draws nothing."""
    plain = [*cases.samples, *spread([*cases.common, *cases.private], _STEADY_CASES)]
    steady = (
        [DraftCheck("steady", "Input that leaves nothing to chance", plain, 2)] if plain else []
    )
    left = POINTS - 2 * len(steady)
    shares = {"possible": (left - 2) // 2, "complete": (left - 1) // 2, "often": 2}
    groups = []
    for facet, (name, title) in _FACETS.items():
        own = [draft(case, answer=case.answer._replace(facet=facet)) for case in cases.by_chance]
        groups.append(DraftCheck(name, title, own, shares[facet]))
    return [*groups, *steady]


def _open_questions(cases: Cases) -> Iterator[DraftCheck]:
    for kind, title in questions.TITLES.items():
        if own := [case for case in cases.questions if case.question == kind and not case.topic]:
            yield DraftCheck(f"open_{kind}", title, own[:_CASES_FOR_A_QUESTION])
