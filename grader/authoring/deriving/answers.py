"""Turn what the solution did into the answers that students are held to."""

import builtins
from collections.abc import Mapping, Sequence
from typing import Any

from grader.assignment.compare.answers import Answer, given_words, printed_in
from grader.assignment.compare.messages import messages_of
from grader.assignment.compare.python_messages import quotes_an_error
from grader.assignment.compare.text import as_data, lines_of
from grader.authoring.deriving.drafts import Draft, draft
from grader.authoring.deriving.task import Unit
from grader.authoring.deriving.variants import unordered
from grader.authoring.recording.variants import PROGRAM, Variant
from grader.core.arguments import Start
from grader.core.cases.case import Given
from grader.core.cases.files import is_binary
from grader.core.cases.stories import name_of
from grader.core.values import AnyOrder, Do, Instance, Loosely, Raised, Var, inside, mapped, same
from grader.sandbox.runner.interface import Observation

Observed = tuple[Draft, Observation]
_PICTURES = (".png", ".jpg", ".jpeg", ".pdf", ".svg")
_WAYS = (Variant.SEQUENCE, Variant.NUMBER, Variant.TRUTH)


class Answerer:
    """Makes answers. A student is free in what the solution never does, or tests pass without."""

    def __init__(self, unit: Unit, observed: Sequence[Observed]) -> None:
        self._unit, self._demands = unit, unit.demands
        self._recording = recording = unit.demands.tests
        self._uses_argparse = "argparse" in unit.words
        results = [pair for case, seen in observed for pair in self.results(case, seen)]
        returning = {
            name for name, result in results if result is not None and type(result) is not Raised
        }
        changed = {at for case, seen in observed for at in seen.changed if _differs(case, seen, at)}
        turns = [turn for _, seen in observed for turn in seen.dialogue]
        prints = any(turn.printed or (turn.prompt is not None and not recording) for turn in turns)
        names = {name for name, _ in results} | {self._own_name}
        self._returning = {
            name for name in returning if not self._demands.frees(name, Variant.HIDDEN_RESULT)
        }
        self._changed = (
            changed if self._demands.forbids([unit.name], Variant.HIDDEN_CHANGE) else set()
        )
        self._prints = prints and self._demands.forbids(names, Variant.QUIET)
        self._has_failures = any(self.fails(case, seen) for case, seen in observed)
        writes = any(self._graded_files(seen.files) or seen.removed for _, seen in observed)
        if not (self._returning or self._changed or self._prints or writes):
            # The tests only call it. Then all that it shows is the task.
            self._returning, self._changed, self._prints = returning, changed, prints
        self._any_order = (
            self._prints
            and any(self._demands.frees(name, Variant.LINES_REVERSED) for name in names)
            and not self._demands.forbids(names, Variant.LINES_REVERSED)
        )
        self._messages = self._messages_of(observed)

    @property
    def _own_name(self) -> str:
        return PROGRAM if self._unit.start in Start.PROGRAMS else self._unit.name

    def _graded_files(self, files: Mapping[str, str]) -> dict[str, str]:
        """A picture's bytes differ with each version of what drew it, so they are not graded."""
        private = self._recording.private if self._recording else ()
        return {
            name: text
            for name, text in files.items()
            if name.removeprefix("my_") not in private and not self._is_drawn(name)
        }

    def _is_drawn(self, name: str) -> bool:
        return "savefig" in self._unit.words and name.lower().endswith(_PICTURES)

    def results(self, case: Given, seen: Observation) -> list[tuple[str, Any]]:
        """Return each result, with the name of the function or method that gave it."""
        if seen.stop or case.start in Start.PROGRAMS:
            return []
        if not case.then:
            return [(self._own_name, seen.value)]
        names = [name_of(step) if case.start == Start.IMPORT else step.name for step in case.then]
        return list(zip(names, seen.value, strict=True))

    def fails(self, case: Given, seen: Observation) -> bool:
        """Tell whether the case is a program that ends with an error status."""
        return case.start in Start.PROGRAMS and bool(seen.value)

    def _is_output_graded(self, case: Given, seen: Observation) -> bool:
        """argparse ends with the status 2, in words that are its own and not the task's."""
        is_argparse = self.fails(case, seen) and seen.value == 2 and self._uses_argparse
        return self._prints and not is_argparse

    def spoken(self, case: Given, seen: Observation) -> list[str]:
        """Return the lines that it prints or writes, or that its objects print as. JSON is data."""
        lines = lines_of(seen.dialogue, False) if self._is_output_graded(case, seen) else ()
        texts = ["\n".join(line.text for line in lines if not line.optional)]
        texts = [] if '"' in texts[0] and as_data(texts[0]) else texts
        written = (text for text in self._graded_files(seen.files).values() if not is_binary(text))
        texts += [text for text in written if not as_data(text)]
        for name, result in self.results(case, seen):
            texts += printed_in(name, self._from_outside(result))
        return [line for text in texts for line in text.splitlines()]

    def _messages_of(self, observed: Sequence[Observed]) -> str:
        heard = [pair for pair in observed if self._is_output_graded(*pair) == self._prints]
        spoken = [(self.spoken(case, seen), case) for case, seen in heard if not case.question]
        if not any(lines for lines, _ in spoken):
            return ""
        outputs = [(lines, given_words(case)) for lines, case in spoken]
        return messages_of(self._unit.texts, outputs).dumps()

    def answered(self, case: Draft, seen: Observation) -> Draft:
        results = {}
        for at, (name, result) in enumerate(self.results(case, seen)):
            step = case.then[at] if case.then else None
            if type(result) is Raised:
                results[at] = Raised([self._error(result.names)], result.line)
            elif type(step) is Var:
                results[at] = self._from_outside(result)
            elif name in self._returning and name:
                results[at] = self._loosened(name, self._from_outside(result))
        after = {
            at: self._from_outside(seen.changed.get(at, case[at]))
            for at in sorted(self._changed)
            if at < len(case)
        }
        answer = Answer(
            results=results,
            error=self._error(seen.stop.errors) if seen.stop else "",
            after=after,
            dialogue=seen.dialogue if self._is_output_graded(case, seen) else None,
            files={**self._graded_files(seen.files), **dict.fromkeys(seen.removed)},
            any_order=self._prints and (self._any_order or self._demands.any_order),
            messages=self._messages,
            private=len(self._graded_files(seen.files)) < len(seen.files),
            fails=self.fails(case, seen) if self._has_failures else None,
            caught=list(map(list, seen.caught)) if quotes_an_error(seen) else (),
        )
        return draft(case, answer=answer)

    def _error(self, names: Sequence[str]) -> str:
        """A class of the solution's own counts only if the tests know of it."""
        known = self._recording.words if self._recording else names
        return next((name for name in names if name in known or hasattr(builtins, name)), names[0])

    def _from_outside(self, value: Any) -> Any:
        def seen_from_outside(item: Any) -> Any:
            if type(item) is Instance:
                visible = self._unit.visible.get(item.name, ())
                item.fields = {
                    name: field for name, field in item.fields.items() if name in visible
                }
                item.args = item.args if "__str__" in visible else ()
            return item

        # An object that a story makes is known by the steps that follow.
        if self._recording and type(value) is Instance and type(value.origin) is Var:
            return Instance(value.name, (), {}, value.origin)
        return mapped(value, seen_from_outside)

    def _loosened(self, name: str, value: Any) -> Any:
        is_unordered = self._demands.any_order or self._demands.frees(name, Variant.ORDER)
        if is_unordered and type(value) in (list, tuple):
            value = AnyOrder(value)
        ways = [way for way in _WAYS if self._demands.frees(name, way)]
        return Loosely(value, ways) if ways and type(value) is not str else value


def in_any_order(case: Draft, seen: Observation) -> Draft:
    """Give the case an answer that `seen` could meet too. Raise Different if there is none."""
    answer: Answer = case.answer
    theirs = dict(enumerate(seen.value)) if case.then and not seen.stop else {0: seen.value}

    def either(ours: Any, other: Any) -> Any:
        if type(ours) is Loosely:
            return Loosely(unordered(ours.value, other), ours.ways)
        return unordered(ours, other)

    results = {at: either(result, theirs.get(at)) for at, result in answer.results.items()}
    after = {
        at: unordered(value, seen.changed.get(at, case[at])) for at, value in answer.after.items()
    }
    reordered = answer.dialogue is not None and list(answer.dialogue) != list(seen.dialogue)
    return draft(case, answer=answer._replace(results=results, after=after, any_order=reordered))


def _differs(case: Given, seen: Observation, at: int) -> bool:
    """The child reports an argument with objects in it only if it has changed."""
    return any(type(value) is Do for value in inside(case[at])) or not same(
        case[at], seen.changed[at]
    )
