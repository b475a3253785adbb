"""From what the solution did, to the answers that students are held to."""

from collections.abc import Sequence
from typing import Any

from grader.authoring.answers import Answer
from grader.cases.case import Given
from grader.deriving.solution import Unit
from grader.deriving.twins import unordered
from grader.runner.interface import Observation
from grader.values import Do, Instance, Raised, inside, mapped, same

Observed = tuple[Given, Observation]


def answered(unit: Unit, observed: Sequence[Observed]) -> list[Given]:
    """Each case with its answer. What the solution never does, a student is free to do."""
    turns = [turn for _, seen in observed for turn in seen.dialogue]
    prints = any(turn.printed or turn.prompt is not None for turn in turns)
    changed = {at for case, seen in observed for at in seen.changed if _differs(case, seen, at)}
    returning = {
        name
        for case, seen in observed
        for name, result in _results(case, seen)
        if result is not None and type(result) is not Raised
    }

    def from_outside(value: Any) -> Any:
        if type(value) is Instance:
            visible = unit.visible.get(value.name, ())
            value.fields = {name: it for name, it in value.fields.items() if name in visible}
        return value

    cases = []
    for case, seen in observed:
        results = {
            at: mapped(result, from_outside)
            for at, (name, result) in enumerate(_results(case, seen))
            if name in returning or type(result) is Raised
        }
        after = {
            at: mapped(seen.changed.get(at, case[at]), from_outside)
            for at in sorted(changed)
            if at < len(case)
        }
        error = seen.stop.error if seen.stop else ""
        dialogue = seen.dialogue if prints else None
        cases.append(case.but(answer=Answer(results, error, after, dialogue, seen.files)))
    return cases


def in_any_order(case: Given, seen: Observation) -> Given:
    """The case with an answer that `seen` could meet too. Raises Different if there is none."""
    answer: Answer = case.answer
    theirs = dict(enumerate(result for _, result in _results(case, seen)))
    results = {at: unordered(it, theirs.get(at)) for at, it in answer.results.items()}
    after = {at: unordered(it, seen.changed.get(at, case[at])) for at, it in answer.after.items()}
    reordered = answer.dialogue is not None and list(answer.dialogue) != list(seen.dialogue)
    return case.but(answer=answer._replace(results=results, after=after, any_order=reordered))


def _differs(case: Given, seen: Observation, at: int) -> bool:
    """The child reports an argument with objects in it only if it has changed."""
    return any(type(it) is Do for it in inside(case[at])) or not same(case[at], seen.changed[at])


def _results(case: Given, seen: Observation) -> list[tuple[str, Any]]:
    """Each with the name of the later call that gave it."""
    if seen.stop:
        return []
    if not case.then:
        return [("", seen.value)]
    return list(zip([it.name for it in case.then], seen.value, strict=True))
