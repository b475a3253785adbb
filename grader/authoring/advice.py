"""Tell the author what the solution decides that a task may leave out, and what no case catches."""

import ast
from collections.abc import Iterator

from grader.assignment.compare.odds import odds_from
from grader.authoring.deriving.checks.kinds import kinds_of
from grader.authoring.deriving.derive import Derived
from grader.authoring.deriving.drafts import size
from grader.authoring.deriving.oracle import described
from grader.core.arguments import Start
from grader.core.cases.case import Given
from grader.core.printable import printable
from grader.core.sources import Sources
from grader.core.values import AnyOrder, inside, show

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
    """Yield each choice that is graded as the solution has it, although no example shows it."""
    unit = derived.unit
    cases = [
        case for group in derived.groups if group.points for case in group.cases if not case.runs
    ]
    shown = {
        kind
        for case in (derived.cases.samples if derived.cases else ())
        for kind in kinds_of(unit, case)
    }
    ranks = any(isinstance(node, ast.keyword) and node.arg == "key" for node in unit.nodes)
    ranks |= bool(unit.words & {"index", "most_common"})
    topics = {"empty": "empty input", "negative": "negative numbers"}
    topics |= {"repeats": "the order of equal items, or which one wins a tie"} if ranks else {}
    for kind, topic in topics.items():
        own = [case for case in cases if kind in kinds_of(unit, case)]
        if own and kind not in shown:
            yield f"{topic}: {with_answer(derived, min(own, key=size))}"
    if cases and unit.start == Start.IMPORT:
        yield f"it remembers earlier calls: {with_answer(derived, cases[len(cases) // 8])}"
    for at in sorted({at for case in cases for at in case.answer.after}):
        yield f"it changes {unit.signature.parameters[at]}, so students must change it too"
    raising = {case.answer.error: case for case in reversed(cases) if case.answer.error}
    yield from (f"an exception: {with_answer(derived, case)}" for case in raising.values())
    if unit.words & {"lower", "upper", "casefold"}:
        yield "capital and small letters are treated alike somewhere"


def by_chance(derived: Derived) -> Iterator[str]:
    """Say what the unit's first case of chance is held to."""
    for case in derived.cases.by_chance[:1] if derived.cases else ():
        facts = []
        for name, aspect in odds_from(case.answer.odds).aspects.items():
            values = sorted(aspect.counts, key=lambda text: (len(text), text))
            if values == ["False"]:
                facts.append(f"never {name}")
            elif aspect.edges:
                facts.append(f"{name}{aspect.edges[0]:g} to {aspect.edges[-1]:g}")
            elif values and " of type " not in name:
                shown = values if len(values) < 7 else [*values[:2], "...", values[-1]]
                facts.append(name + printable(", ".join(shown), 80))
        yield f"{described(derived.unit, case)}, gives {'; '.join(facts[:_MOST_FACTS])}"


def left_open(derived: Derived) -> Iterator[str]:
    answers = [case.answer for group in derived.groups for case in group.cases]
    values = inside([[dict(answer.results), dict(answer.after)] for answer in answers])
    if any(answer.any_order for answer in answers) or any(
        type(value) is AnyOrder for value in values
    ):
        yield "the order of its items"


def gaps(derived: Derived, source: Sources) -> Iterator[str]:
    yield from (f"no case runs line {source.numbered(line)}" for line in derived.coverage.unrun)
    for mutant in derived.coverage.survivors:
        yield f"this mutant of line {source.numbered(mutant.line)} survives: {mutant.new}"
