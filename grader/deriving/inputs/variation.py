"""Make new cases that are like the samples, with no need of a type hint."""

import re
import string
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import PurePath
from random import Random
from typing import Any

from grader.cases.stories import call_of, name_of
from grader.compare.answers import given_words
from grader.deriving.drafts import Draft, draft
from grader.deriving.inputs.atoms import WORDS, Model, Texts, cased_like
from grader.deriving.inputs.command_lines import CommandLines
from grader.deriving.inputs.constants import Constants
from grader.deriving.inputs.containers import Records
from grader.deriving.inputs.files import LARGE_BYTES, Files, reduced
from grader.deriving.inputs.relations import Relations
from grader.values import Code, Do, Let, Var, inside, mapped

_LONGEST_STORY, _LONGEST_SESSION = 30, 40
_WORD = re.compile(r"[^\W\d_]+")


class Variation:
    def __init__(
        self,
        samples: Sequence[Draft],
        constants: Constants,
        file_names: Collection[str],
        has_labels: bool,
    ) -> None:
        """`file_names` are all that the solution read or wrote. Labels must stay as they are."""
        self._has_labels = has_labels
        self._constants, self._file_names = constants, file_names
        constants.keywords |= set(file_names)
        large = {
            name for it in samples for name, text in it.files.items() if len(text) > LARGE_BYTES
        }
        # A word list is of no use in other words.
        self._has_fixed_words = bool(large)
        words = {word for it in samples for word in given_words(it.but(files={}))} if large else ()
        texts = {text for it in samples for text in it.files.values()}
        smaller = {text: reduced(text, words) for text in texts}
        self._samples = samples = [_shortened(it, smaller) for it in samples]
        self._arguments = Records([Do("", *it) for it in samples], constants, False)
        calls = [_flat(step) for it in samples for step in it.then]
        self._calls = Records(calls, constants, True) if calls else Model([])
        by_site: dict[str, list[str]] = {}
        for sample in samples:
            for site, line in zip(sample.sites, sample.lines, strict=True):
                by_site.setdefault(site, []).append(line)
        self._lines = {site: Texts(lines, constants, False) for site, lines in by_site.items()}
        self._between_lines = Relations([_asked_once(it) for it in samples])
        self._commands = CommandLines([it.argv for it in samples], constants)
        self._files = Files([it.files for it in samples], constants)
        known = (word for sample in samples for word in given_words(sample))
        self._real_words = {*map(str.casefold, known), *WORDS, *constants.words, "my"}
        self._codes = _repeated_words(samples)
        self._repeating = {place for sample in samples for place in _repeats(sample, constants)}

    def varied(self, rng: Random) -> Draft:
        """One of the samples after a few changes. Half of them are cut to a few items first."""
        case = rng.choice(self._samples)
        moves: list[Callable[[Draft, Random], Draft]] = [self._reworded]
        if case:
            moves += [self._with_other_arguments] * 4
        if case.argv:
            moves += [self._with_another_command] * 4
        if case.then:
            moves += [self._with_another_call] * 3 + [self._with_other_steps] * 2
        if case.lines:
            moves += [self._with_other_lines] * 4 + [self._with_other_turns] * 2
        if case.files and not (self._has_fixed_words and (case or case.lines)):
            moves += [self._with_another_file] * 4
        if rng.randrange(2):
            case = self._resized(case, rng.choice((1, 2, 2, 3, 3, 4)), rng)
        for _ in range(rng.choice((1, 1, 2, 2, 3, 5))):
            new = rng.choice(moves)(case, rng)
            case = new if _repeats(new, self._constants) <= self._repeating else case
        case = self._with_other_names(case) if rng.randrange(2) else case
        words = {word.casefold() for word in given_words(case)}
        return draft(case, made_up_words=len(words - self._real_words))

    def _resized(self, case: Draft, count: int, rng: Random) -> Draft:
        args = self._arguments.resized(Do("", *case), count, rng).args
        steps = [_refilled(it, self._calls.resized(_flat(it), count, rng)) for it in case.then]
        may_change_files = case.files and not (self._has_fixed_words and (case or case.lines))
        files = self._files.resized(case.files, count, rng) if may_change_files else case.files
        new = draft(case, args=args, then=steps, files=files)
        return new if _repeats(new, self._constants) <= self._repeating else case

    def unusual(self) -> Iterator[Draft]:
        """Cases with input of a kind that no sample has."""
        for case in self._samples[:8]:
            for argv in self._commands.of_other_lengths(case.argv):
                yield draft(case, argv=argv, question="arguments")
            for kind, new in self._arguments.unusual(Do("", *case)):
                yield draft(case, args=new.args, question=kind)
            for at, step in enumerate(case.then[:6]):
                for kind, new in self._calls.unusual(_flat(step)):
                    steps = [*case.then[:at], _refilled(step, new), *case.then[at + 1 :]]
                    yield draft(case, then=steps, question=kind)
            for at, (site, line) in enumerate(zip(case.sites[:6], case.lines, strict=False)):
                for kind, new in self._lines[site].unusual(line):
                    lines = [*case.lines[:at], new, *case.lines[at + 1 :]]
                    yield draft(case, typed=lines, question=kind)
            for row in self._between_lines.ties(_asked_once(case)):
                pairs = zip(case.sites, case.lines, strict=True)
                yield draft(case, typed=[row.get(*pair) for pair in pairs], question="ties")

    def _with_other_arguments(self, case: Draft, rng: Random) -> Draft:
        return draft(case, args=self._arguments.vary(Do("", *case), rng).args)

    def _with_another_command(self, case: Draft, rng: Random) -> Draft:
        return draft(case, argv=self._commands.vary(case.argv, rng))

    def _with_another_file(self, case: Draft, rng: Random) -> Draft:
        return draft(case, files=self._files.vary(case.files, rng))

    def _with_another_call(self, case: Draft, rng: Random) -> Draft:
        share = rng.choice((0.2, 0.5, 1))
        steps = [self._varied(it, rng) if rng.random() < share else it for it in case.then]
        return draft(case, then=steps)

    def _varied(self, step: Do, rng: Random) -> Do:
        return _refilled(step, self._calls.vary(_flat(step), rng))

    def _with_other_steps(self, case: Draft, rng: Random) -> Draft:
        """One step less, or one of them once more, later on."""
        steps = list(case.then)
        free = [at for at, it in enumerate(steps) if type(it) is not Let]
        if not free:
            return case
        at = rng.choice(free)
        if rng.randrange(3) or len(free) == 1:
            steps.insert(rng.randint(at + 1, len(steps)), self._varied(steps[at], rng))
        else:
            del steps[at]
        return draft(case, then=steps)

    def _with_other_lines(self, case: Draft, rng: Random) -> Draft:
        for _ in range(6):
            lines, share = list(case.lines), rng.choice((0.1, 0.5, 1))
            chosen = rng.randrange(len(lines))
            for at, site in enumerate(case.sites):
                if at == chosen or rng.random() < share:
                    lines[at] = self._lines[site].vary(lines[at], rng)
            if self._between_lines.hold(_asked_once(new := draft(case, typed=lines))):
                return new
        return case

    def _with_other_turns(self, case: Draft, rng: Random) -> Draft:
        """Its start, and then another session's end from a question that is the same."""
        other, at = rng.choice([case, *self._samples]), rng.randrange(len(case.sites))
        joins = [it for it, site in enumerate(other.sites) if site == case.sites[at]]
        if not joins or other.files.keys() != case.files.keys():
            return case
        join = rng.choice(joins)
        lines, sites = case.lines[:at] + other.lines[join:], [*case.sites[:at], *other.sites[join:]]
        new = draft(case, typed=lines, sites=sites)
        fits = len(lines) <= 2 * _LONGEST_SESSION and self._between_lines.hold(_asked_once(new))
        return new if fits else case

    def _reworded(self, case: Draft, rng: Random) -> Draft:
        """The same case in other words or letters, which repeat wherever the old ones did."""
        constants, letters = self._constants, dict[str, str]()
        for alphabet in ("aeiou", "bcdfghjklmnpqrstvwxyz"):
            free = [it for it in alphabet if it not in constants.letters]
            letters |= dict(zip(free, rng.sample(free, len(free)), strict=True))
        if constants.letters.issuperset(string.ascii_lowercase) or len(constants.letters) > 12:
            letters = {}
        cipher = str.maketrans(letters | {key.upper(): it.upper() for key, it in letters.items()})
        spare = rng.sample(WORDS, len(WORDS)) if rng.randrange(2) else None
        swapped: dict[str, str] = {}

        def word(found: re.Match[str]) -> str:
            old = found[0]
            if old.casefold() in constants.words or old in self._codes:
                return old
            if spare is None:
                return old.translate(cipher)
            if old.casefold() not in swapped:
                alike = next((it for it in spare if len(it) == len(old)), old)
                swapped[old.casefold()] = alike if alike not in swapped.values() else old
                spare.sort(key=alike.__eq__)
            return cased_like(old, swapped[old.casefold()])

        def text(value: str) -> str:
            return value if constants.is_keyword(value) else _WORD.sub(word, value)

        # Real words bring other letters.
        if self._has_fixed_words or self._has_labels or (constants.letters and spare):
            return case
        new = _with_texts(case, text)
        return draft(new, files={name: _WORD.sub(word, it) for name, it in case.files.items()})

    def _with_other_names(self, case: Draft) -> Draft:
        """For the files that the case itself names, so that nobody can count on a name."""
        given = {
            str(it)
            for it in inside([list(case), list(case.then), case.lines, list(case.argv)])
            if isinstance(it, str | PurePath)
        }
        names = {
            it: str(PurePath(it).with_name(f"my_{PurePath(it).name}"))
            for it in self._file_names
            if it in given
        }
        new = _with_texts(case, lambda text: names.get(text, text))
        return draft(new, files={names.get(name, name): it for name, it in case.files.items()})


def _with_texts(case: Draft, change: Callable[[str], str]) -> Draft:
    def changed(value: Any) -> Any:
        if isinstance(value, PurePath):
            return type(value)(change(value.as_posix()))
        return change(value) if type(value) is str else value

    def outside_variables(value: Any) -> Any:
        classes = {it.name: it for it in inside(value) if type(it) is Var}
        return mapped(value, lambda it: classes[it.name] if type(it) is Var else changed(it))

    then = outside_variables(list(case.then))
    typed, argv = (list(map(change, it)) for it in (case.lines, case.argv))
    return draft(case, args=mapped(list(case), changed), then=then, typed=typed, argv=argv)


def _flat(step: Do) -> Do:
    """The step as one call, under the name that all its like have."""
    call = call_of(step)
    return Do(name_of(step), *(() if type(call) in (Var, Code) else call.args))


def _refilled(step: Do, flat: Do) -> Do:
    call = call_of(step)
    if type(call) in (Var, Code):
        return step
    new = type(call)(call.name, *flat.args)
    return new if call is step else type(step)(step.name, new)


def _asked_once(case: Draft) -> dict[str, str]:
    pairs = zip(case.sites, case.lines, strict=True)
    return {site: line for site, line in pairs if case.sites.count(site) == 1}


def _shortened(case: Draft, smaller: Mapping[str, str]) -> Draft:
    changes: dict[str, Any] = {"files": {name: smaller[it] for name, it in case.files.items()}}
    if len(case.then) > _LONGEST_STORY:
        changes["then"] = case.then[:_LONGEST_STORY]
    if len(case.lines) > _LONGEST_SESSION:
        # Its end follows from the last time that it is asked what it was asked early on.
        cut = _LONGEST_SESSION // 2
        join = max(at for at, site in enumerate(case.sites) if site == case.sites[cut])
        changes["typed"] = case.lines[:cut] + case.lines[join:]
        changes["sites"] = [*case.sites[:cut], *case.sites[join:]]
    return draft(case, heavy=False, **changes)


def _repeats(case: Draft, constants: Constants) -> set[object]:
    """The places in which a story or a session has one name twice."""
    names: list[tuple[object, Any]] = list(zip(case.sites, case.lines, strict=True))
    for call in map(_flat, case.then):
        names += [((call.name, at), it) for at, it in enumerate(call.args)]
    counts = Counter(
        (place, it)
        for place, it in names
        if type(it) is str and _WORD.search(it) and not constants.is_keyword(it)
    )
    return {place for (place, _), count in counts.items() if count > 1}


def _repeated_words(samples: Sequence[Draft]) -> set[str]:
    """Words that most samples have, such as a field's name or a code."""
    sets = [given_words(it) for it in samples]
    everything = {word for own in sets for word in own}
    return {it for it in everything if 2 * sum(it in own for own in sets) > len(sets) >= 3}
