"""Tell the author about an assignment that was made from a solution."""

from collections.abc import Iterator, Sequence

from grader.authoring import advice
from grader.authoring.deriving.derive import Derived
from grader.authoring.deriving.oracle import described
from grader.authoring.deriving.sources.docstrings import in_words
from grader.authoring.deriving.task import Material
from grader.core.printable import counted
from grader.core.sources import Sources
from grader.core.uses import globals_read

_MOST_OF_A_KIND = 3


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
    yield from (f"  By chance: {odds}" for odds in advice.by_chance(one))
    for decision in advice.decisions(one):
        yield f"  The solution decides, so the task should say: {decision}"
    if free := list(advice.left_open(one)):
        yield f"  Not graded: {'; '.join(free)}"
    for group in one.groups:
        if not group.points:
            call = advice.with_answer(one, group.cases[0])
            yield f"  Open question, {group.title.lower()}: {call}"
    for reason, case in list(one.dropped.items())[:_MOST_OF_A_KIND]:
        yield f"  Dropped, as outside the task: {described(unit, case)} {reason}"
    gaps = list(advice.gaps(one, source))
    yield from (f"  Not caught: {gap}" for gap in gaps[:_MOST_OF_A_KIND])
    if more := gaps[_MOST_OF_A_KIND:]:
        yield f"  Not caught: {len(more)} more. reference/survivors.toml lists the mutants."
