"""What the solution decides that its docstring may not, and what the cases cannot catch."""

import ast
import re
from collections.abc import Iterator

from grader.authoring.odds import odds_from
from grader.cases.case import Given
from grader.child.arguments import Start
from grader.deriving.choosing import Derived
from grader.deriving.oracle import described
from grader.deriving.palette import atoms
from grader.printable import printable
from grader.sources import Sources
from grader.values import AnyOrder, inside, show

_MOST_FACTS = 8


def with_answer(derived: Derived, case: Given) -> str:
    answer = case.answer
    printed = "".join(turn.printed for turn in answer.dialogue or ()).strip()
    if answer.error:
        outcome = f"raises {answer.error}"
    elif answer.results:
        outcome = f"gives {show([*answer.results.values()][-1])}"
    else:
        outcome = f"prints {printed!r}" if printed else "gives nothing"
    return f"{described(derived.unit, case)} {printable(outcome, 80)}"


def decisions(derived: Derived) -> Iterator[str]:
    """Each is graded as the solution has it, though no docstring has a word for it."""
    unit = derived.unit
    said = " ".join(re.sub(r"(?m)^\s*>>>.*", "", text) for text in unit.docstrings).lower()
    groups = {group.name.rstrip("_0123456789"): group.cases for group in derived.groups}
    cases = [it for group in derived.groups if group.points for it in group.cases if not it.runs]

    def silent(pattern: str) -> bool:
        return not re.search(pattern, said)

    def shown(case: Given) -> str:
        return with_answer(derived, case)

    empty = [
        it
        for it in cases
        if any(isinstance(arg, list | tuple | dict | set | str) and not arg for arg in it)
    ]
    if empty and silent("empty|no items"):
        yield f"empty input: {shown(empty[0])}"
    negative = [
        it for it in cases if any(type(atom) in (int, float) and atom < 0 for _, atom in atoms(it))
    ]
    if negative and silent("negative|below zero|any (int|number)"):
        yield f"negative numbers: {shown(negative[0])}"
    ranks = any(isinstance(it, ast.keyword) and it.arg == "key" for it in unit.nodes)
    ranks |= bool(unit.words & {"index", "most_common"})
    ranks |= any(isinstance(it, ast.For | ast.While) for it in unit.nodes) and any(
        isinstance(it, ast.Lt | ast.Gt | ast.LtE | ast.GtE) for it in unit.nodes
    )
    if ranks and "repeats" in groups and silent(r"\bties?\b|equal|same|stable"):
        tied = groups["repeats"]
        yield f"the order of equal items, or which one wins a tie: {shown(tied[len(tied) // 4])}"
    if cases and unit.start == Start.IMPORT and silent("each (call|time)|earlier|next|so far"):
        yield f"it remembers earlier calls: {shown(cases[len(cases) // 8])}"
    for at in sorted({at for case in cases for at in case.answer.after}):
        if silent("in place|change|modif|mutat|remove|add|append|updat"):
            yield f"it changes {unit.signature.parameters[at]}, so students must change it too"
    raising = {case.answer.error: case for case in reversed(cases) if case.answer.error}
    yield from (
        f"an exception: {shown(it)}" for name, it in raising.items() if silent(name.lower())
    )
    if unit.words & {"lower", "upper", "casefold"} and silent("case|capital"):
        yield "capital and small letters are treated alike somewhere"
    if any(case.answer.dialogue for case in cases) and silent("print"):
        yield "what it prints is graded"


def by_chance(derived: Derived) -> Iterator[str]:
    """What its first case of chance is held to."""
    for case in derived.cases.by_chance[:1] if derived.cases else ():
        facts = []
        for name, it in odds_from(case.answer.odds).aspects.items():
            values = sorted(it.counts, key=lambda text: (len(text), text))
            if values == ["False"]:
                facts.append(f"never {name}")
            elif it.edges:
                facts.append(f"{name}{it.edges[0]:g} to {it.edges[-1]:g}")
            elif values and " of type " not in name:
                shown = values if len(values) < 7 else [*values[:2], "...", values[-1]]
                facts.append(name + printable(", ".join(shown), 80))
        yield f"{described(derived.unit, case)}, gives {'; '.join(facts[:_MOST_FACTS])}"


def left_open(derived: Derived) -> Iterator[str]:
    answers = [case.answer for group in derived.groups for case in group.cases]
    values = inside([[dict(it.results), dict(it.after)] for it in answers])
    if any(it.any_order for it in answers) or any(type(it) is AnyOrder for it in values):
        yield "the order of its items"


def gaps(derived: Derived, source: Sources) -> Iterator[str]:
    yield from (f"no case runs line {source.numbered(line)}" for line in derived.unrun)
    for mutant in derived.survivors:
        yield f"this mutant of line {source.numbered(mutant.line)} survives: {mutant.new}"
