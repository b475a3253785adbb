"""Tell the author about the derived cases: what the solution decides, and what no case catches."""

import ast
from collections.abc import Iterator, Sequence

from grader.assignment.compare.odds import odds_from
from grader.authoring.deriving.checks.kinds import kinds_of
from grader.authoring.deriving.derive import Derived
from grader.authoring.deriving.drafts import size
from grader.authoring.deriving.oracle import described
from grader.authoring.deriving.sources.docstrings import in_words
from grader.authoring.deriving.task import Material
from grader.core.arguments import Start
from grader.core.cases.case import Given
from grader.core.printable import counted, printable
from grader.core.sources import Sources
from grader.core.uses import globals_read
from grader.core.values import AnyOrder, inside, show

_MOST_OF_A_KIND = 3

_MOST_FACTS = 8


def summary(source: Sources, material: Material, derived: Sequence[Derived]) -> Iterator[str]:
    for one in derived:
        yield from _part(one, source)
    defined = list(material.definitions(source.body).values())
    if material.modules:
        yield f"Students hand in {' and '.join([material.file_name, *material.modules])}."
    graded = {part.unit.name for part in derived}
    if helpers := [node.name for node in defined if node.name not in graded]:
        yield f"Helpers, which are not graded: {', '.join(helpers)}"
    called = {name for node in defined for name in globals_read(node) - {node.name}}
    if any(part.unit.id == "program" for part in derived):
        called |= {
            name for node in source.body if node not in defined for name in globals_read(node)
        }
    if doubtful := sorted(graded & called):
        yield (
            f"The solution itself calls {', '.join(doubtful)}. If students need not write one,"
            " start its name with _, or give --tests."
        )
    if any(not group.points for part in derived for group in part.groups):
        yield "An open question costs nothing. To grade one, give it points in rules.py."


def _part(one: Derived, source: Sources) -> Iterator[str]:
    unit, scored = one.unit, [group for group in one.groups if group.points]
    cases = counted(sum(len(group.cases) for group in scored), "case")
    if one.obstacle:
        yield f"{unit.name}: no Part, since it {one.obstacle}."
        return
    yield f"{unit.name}: {counted(len(scored), 'check')}, {cases}"
    yield from (f"  From the docstring: {demand}" for demand in in_words(unit.demands))
    yield from (f"  By chance: {odds}" for odds in by_chance(one))
    for decision in decisions(one):
        yield f"  The solution decides, so the task should say: {decision}"
    if free := list(left_open(one)):
        yield f"  Not graded: {'; '.join(free)}"
    for group in one.groups:
        if not group.points:
            call = with_answer(one, group.cases[0])
            yield f"  Open question, {group.title.lower()}: {call}"
    for reason, case in list(one.dropped.items())[:_MOST_OF_A_KIND]:
        yield f"  Dropped, as outside the task: {described(unit, case)} {reason}"
    missed = list(gaps(one, source))
    yield from (f"  Not caught: {gap}" for gap in missed[:_MOST_OF_A_KIND])
    if more := missed[_MOST_OF_A_KIND:]:
        yield f"  Not caught: {len(more)} more. reference/survivors.toml lists the mutants."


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
