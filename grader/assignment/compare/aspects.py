"""What can be told about the outcomes of a case of chance, however they were drawn.

Where there are few outcomes, each counts as a whole. A password or a shuffled deck has too many, so
it is known by its length, the items that it can hold, and what is true of every one.
"""

import difflib
import functools
import itertools
import operator
import re
import string
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from grader.assignment.compare.matching import Matcher
from grader.assignment.compare.messages import words_of
from grader.assignment.compare.text import lines_of
from grader.core.printable import printable
from grader.core.values import Instance, Raised, Table, show
from grader.sandbox.runner.interface import Observation, Turn

_ALIKE, _MUCH_ALIKE = 0.5, 0.7
# What counts of an aspect: how often each value occurs; only which can; or that it is always
# the one value, or never true, where that is so for the solution.
How = Literal["often", "possible", "fixed", "never"]
# The index of an outcome, and a value in it.
OutcomeValue = tuple[int, Any]
OUTPUT, LAST_WORD = "the output ", "the last word "
_MOST_FIELDS, _MOST_STEPS = 6, 20
# In a shorter sequence, all items are often the same by chance.
_LONG_ENOUGH = 5
_CLASSES = {
    "a small letter": set(string.ascii_lowercase),
    "a capital": set(string.ascii_uppercase),
    "a digit": set(string.digits),
    "a special character": set(string.punctuation),
}
_KINDS = {"str": "a string", "int": "a whole number", "bool": "True or False", "NoneType": "None"}
_PATTERN = str.maketrans(string.ascii_letters + string.digits, "a" * 26 + "A" * 26 + "9" * 10)


class Aspect(NamedTuple):
    """One property of each outcome. `name` and a value make a phrase: "a result of length 5"."""

    name: str
    how: How
    rows: Sequence[OutcomeValue]


def in_words(phrase: str) -> str:
    """Turn an aspect's name and value, which are stored so, into what a beginner would say."""
    phrase = re.sub(r" of type (\w+)$", lambda found: f" that is {_kind(found[1])}", phrase)
    phrase = re.sub(r" whose item (\d+) is one that is ", r" whose item \1 is ", phrase)
    phrase = re.sub(r"\b(is|item) one (that is |(?=of |with))", r"\1 ", phrase)
    phrase = re.sub(r"whose item (\d+) is ", r"with, in place \1, ", phrase)
    return printable(" ".join(phrase.split()), 120)


def _kind(type_name: str) -> str:
    return _KINDS.get(type_name, f"a {type_name}")


class AspectFinder:
    """Finds the aspects of results, arguments and output.

    `free` may hold "sequence", "number", "order", "repeats" and, for a text's, "letters".
    `looks_inside` says whether a value, which it is shown as a whole, has further aspects.
    """

    def __init__(self, free: Collection[str], looks_inside: Callable[[Aspect], bool]) -> None:
        self._free = free
        self._looks_inside = looks_inside

    def of_results(self, results: Sequence[Any], steps: Sequence[str]) -> Iterator[Aspect]:
        """Yield the results' aspects. With later calls, named by `steps`, each result is a list."""
        rows = [(at, self._levelled(result)) for at, result in enumerate(results)]
        if not steps:
            yield from self._of(rows, "", "a result", "often")
            return
        rows = [
            (at, result)
            for at, result in rows
            if type(result) is list and len(result) == len(steps)
        ]
        for place, step in list(enumerate(steps))[:_MOST_STEPS]:
            if step:
                own, said = (
                    [(at, result[place]) for at, result in rows],
                    f"at step {place + 1}, {step},",
                )
                yield from self._of(own, f"{said} the result ", f"{said} a result", "often")
                repeats = [(at, result[place] in result[:place]) for at, result in rows]
                is_new = [(at, not is_repeat) for at, is_repeat in repeats]
                yield Aspect(f"{said} a result that no earlier step gave", "never", is_new)

    def of_argument(self, name: str, values: Sequence[Any]) -> Iterator[Aspect]:
        rows = [(at, self._levelled(value)) for at, value in enumerate(values)]
        return self._of(rows, f"{name} as ", name, "often")

    def of_output(self, seen: Sequence[Observation], matcher: Matcher) -> Iterator[Aspect]:
        screens = [_until_the_lines_ran_out(observation.dialogue) for observation in seen]
        placer = _LinePlacer(matcher)
        said = [placer.placed(lines) for lines in screens]
        whole = [(at, " / ".join(line.text for line in own)) for at, own in enumerate(said)]
        yield (aspect := Aspect(OUTPUT, "often", [(at, ascii(text)) for at, text in whole]))
        if not self._looks_inside(aspect):
            return
        messages = [(at, ascii(line.message)) for at, own in enumerate(said) for line in own]
        yield Aspect("an output with the message ", "often", messages)
        numbers = [(at, [n for line in own for n in line.numbers]) for at, own in enumerate(said)]
        yield from self._of(numbers, "an output with the numbers ", "an output", "often")
        words = [" ".join(text for text, _ in lines).split() or [""] for lines in screens]
        last = [(at, own[-1]) for at, own in enumerate(words)]
        yield from self._of(last, LAST_WORD, LAST_WORD.strip(), "often")

    def _levelled(self, value: Any) -> Any:
        cls = type(value)
        if cls is float:
            is_whole = "number" in self._free and value.is_integer()
            return int(value) if is_whole else float(f"{value:.9g}")
        if cls in (int, str, bool) or value is None:
            return value
        if cls in (list, tuple):
            items = [self._levelled(item) for item in value]
            return items if cls is list or "sequence" in self._free else tuple(items)
        if cls in (set, frozenset):
            return sorted(map(self._levelled, value), key=repr)
        if cls is dict:
            pairs = ((show(key), self._levelled(item)) for key, item in value.items())
            return dict(sorted(pairs, key=operator.itemgetter(0)))
        if cls is Instance:
            return "".join(value.args) or value.name
        if cls is Table:
            return self._levelled(value.cells)
        return f"raises {value.names[-1]}" if cls is Raised else show(value)

    def _of(
        self, rows: Sequence[OutcomeValue], whole: str, subject: str, how: How
    ) -> Iterator[Aspect]:
        if "order" in self._free:
            rows = [(at, _in_order(value) if type(value) is list else value) for at, value in rows]
        atoms = [(at, value if type(value) in (int, float) else ascii(value)) for at, value in rows]
        yield (aspect := Aspect(whole, how, atoms))
        if not self._looks_inside(aspect):
            return
        yield Aspect(
            f"{subject} of type ", "fixed", [(at, type(value).__name__) for at, value in rows]
        )
        if sequences := [(at, value) for at, value in rows if type(value) in (list, tuple, str)]:
            yield from self._of_sequences(sequences, subject, how)
        tables = [(at, value) for at, value in rows if type(value) is dict]
        for key in list(tables[0][1])[: 2 * _MOST_FIELDS] if tables else ():
            own, said = [(at, table.get(key)) for at, table in tables], f"{subject} whose {key} is "
            yield from self._of(own, said, f"{said}one", how)

    def _of_sequences(
        self, rows: Sequence[OutcomeValue], subject: str, how: How
    ) -> Iterator[Aspect]:
        def each(what: Callable[[Any], Any]) -> list[OutcomeValue]:
            return [(at, what(value)) for at, value in rows]

        yield Aspect(f"{subject} of length ", how, each(len))
        if are_texts := all(type(value) is str for _, value in rows):
            yield from self._of_texts(rows, subject)
        else:
            ends = range(min(len(value) for _, value in rows))
            for place in ends if len(ends) <= _MOST_FIELDS else (ends[0], ends[-1]):
                said = f"{subject} whose item {place + 1} is "
                yield from self._of(each(operator.itemgetter(place)), said, f"{said}one", how)
            yield Aspect(f"{subject} that adds up to ", "fixed", each(_total))
            if "order" not in self._free:
                yield Aspect(f"{subject} out of order", "never", each(_is_out_of_order))
        different = [(at, len(value), len(set(map(repr, value)))) for at, value in rows]
        alike = [(at, size >= _LONG_ENOUGH and count == 1) for at, size, count in different]
        yield Aspect(f"{subject} whose items are all the same", "never", alike)
        if ("letters" if are_texts else "repeats") not in self._free:
            repeats = [(at, count < size) for at, size, count in different]
            yield Aspect(f"{subject} with an item twice", "never", repeats)
        yield Aspect(f"{subject} made of ", "fixed", each(lambda value: ascii(_in_order(value))))
        if any(type(value) is not str or len(value) > 1 for _, value in rows):
            items = [(at, item) for at, value in rows for item in value]
            said = f"{subject} with an item"
            yield from self._of(items, f"{subject} with the item ", said, "possible")

    def _of_texts(self, rows: Sequence[OutcomeValue], subject: str) -> Iterator[Aspect]:
        for name, characters in _CLASSES.items():
            lacks = [(at, characters.isdisjoint(text)) for at, text in rows]
            yield Aspect(f"{subject} without {name}", "never", lacks)
        if "order" not in self._free:
            patterns = [(at, ascii(text.translate(_PATTERN))) for at, text in rows]
            yield Aspect(f"{subject} of the form ", "fixed", patterns)
        for size in (1, 2, 4):
            starts = [(at, ascii(text[:size])) for at, text in rows]
            yield Aspect(f"{subject} that starts with{' ' * size}", "fixed", starts)


def _until_the_lines_ran_out(dialogue: Sequence[Turn]) -> list[tuple[str, bool]]:
    """Return each line, and whether it came before the first question."""
    ends = (
        at for at, turn in enumerate(dialogue, 1) if turn.prompt is not None and turn.typed is None
    )
    lines = lines_of(dialogue[: next(ends, None)], False)
    first_question = next((at for at, line in enumerate(lines) if line.asks), 0)
    return [(line.text, at < first_question) for at, line in enumerate(lines) if not line.optional]


def _are_numbers(items: Sequence[Any]) -> bool:
    return set(map(type, items)) <= {int, float}


def _in_order(items: Sequence[Any]) -> list[Any]:
    return sorted(items) if _are_numbers(items) else sorted(items, key=repr)


def _is_out_of_order(items: Sequence[Any]) -> bool:
    return list(items) != _in_order(items)


def _total(items: Sequence[Any]) -> float | None:
    return sum(items) if set(map(type, items)) <= {int} else None


class _PlacedLine(NamedTuple):
    """A line as the solution's nearest message, and its values."""

    message: str
    numbers: list[float]
    names: list[str]

    @property
    def text(self) -> str:
        return " ".join(filter(None, [self.message, *self.names, *map(str, self.numbers)]))


class _LinePlacer:
    """Takes each printed line for the solution's message that it is nearest to.

    No run of the student's pairs with a run of the solution's, so there is nothing to learn their
    words from.
    """

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._placed = functools.cache(self._place)

    def placed(self, lines: Iterable[tuple[str, bool]]) -> list[_PlacedLine]:
        """Leave out banners and remarks. Each line comes with whether nothing was typed yet."""
        return [placed for line in lines if (placed := self._placed(*line))]

    def _place(self, line: str, is_opening: bool) -> _PlacedLine | None:
        matcher, messages = self._matcher, self._matcher.messages
        own, texts, values = matcher.ours(line)
        # Its other words may be a message's in another form, or only a remark beside it.
        whole = " ".join(word.casefold() for word in words_of(line) if word not in matcher.given)
        pairs = itertools.product(messages.known or [""], (own, whole))
        message, own = max(pairs, key=lambda pair: _likeness(*pair) if all(pair) else 0)
        is_a_message = message and _likeness(message, own) >= _MUCH_ALIKE
        is_fixed = any(matcher.ours(fixed).message == message for fixed in messages.fixed)
        tells_nothing = is_fixed or not is_a_message or matcher.may_lack(line)
        if tells_nothing and matcher.may_add(line, is_opening):
            return None
        numbers = [
            int(text[:99]) if text.lstrip("-").isdigit() else round(float(text), 2)
            for text in texts
        ]
        if _likeness(message, own) < _ALIKE or (message in messages.steady and numbers):
            message = ""
        names = [value for value in values if value in matcher.given or not (message or numbers)]
        return _PlacedLine(line.rstrip() if messages.has_layout else message, numbers, names)


@functools.lru_cache(maxsize=4096)
def _likeness(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, one[:200], other[:200], autojunk=False).ratio()
