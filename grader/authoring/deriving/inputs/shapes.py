"""Infer a strategy from the samples: what they share stays, and the rest is like what was seen."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from hypothesis import strategies as st

from grader.assignment.compare.answers import given_words
from grader.authoring.deriving.drafts import Draft, draft
from grader.authoring.deriving.inputs.atoms import WORDS, Drawer, Model, Texts, fitting
from grader.authoring.deriving.inputs.constants import Constants
from grader.authoring.deriving.inputs.containers import Records, Relations
from grader.authoring.deriving.inputs.files import LARGE_BYTES, Files, reduced
from grader.core.cases.stories import call_of, name_of
from grader.core.values import Code, Do, Let, Var, inside, mapped, show

_LONGEST = 8


class CommandLines:
    """A word is known by the option before it, or else by its place among the other words."""

    def __init__(self, seen: Sequence[Sequence[str]], constants: Constants) -> None:
        self._constants, self._lengths = constants, set(map(len, seen))
        by_place: dict[str, list[str]] = {}
        for argv in seen:
            for at, place in _places(argv).items():
                by_place.setdefault(place, []).append(argv[at])
        self._words = {place: Texts(own, constants, False) for place, own in by_place.items()}

    def like(self, argv: Sequence[str], drawer: Drawer) -> list[str]:
        words, places = list(argv), _places(argv)
        for at in drawer.some([at for at in places if places[at] in self._words]):
            words[at] = self._words[places[at]].like(words[at], drawer)
        is_a_list = self._constants.takes_many_words and len(places) == len(words)
        if is_a_list and drawer.one_in(2):
            more = [drawer.pick(words) for _ in range(1 + drawer.below(3))]
            return words[:-1] if words[1:] and drawer.one_in(2) else [*words, *more][:_LONGEST]
        return words

    def of_other_lengths(self, argv: Sequence[str]) -> Iterator[list[str]]:
        for words in ([], argv[:-1], [*argv, *argv[-1:]]):
            if len(words) not in self._lengths:
                yield list(words)


def _is_option(word: str) -> bool:
    return bool(re.match(r"--?[^\W\d]", word))


def _places(argv: Sequence[str]) -> dict[int, str]:
    """Return, by index, the place of each word that is not an option."""
    places: dict[int, str] = {}
    for at, word in enumerate(argv):
        if not _is_option(word):
            follows = at and _is_option(argv[at - 1])
            places[at] = argv[at - 1] if follows else str(sum(map(str.isdigit, places.values())))
    return places


_LONGEST_STORY, _LONGEST_SESSION = 30, 40
# Half of the cases keep about the sizes of their sample, and the others are cut to a few items.
_SIZES = (0, 2, 0, 1, 0, 3, 0, 2, 0, 3, 0, 4)
_WORD = re.compile(r"[^\W\d_]+")


class SampleShapes:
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
            name for case in samples for name, text in case.files.items() if len(text) > LARGE_BYTES
        }
        # A word list is of no use in other words.
        self._has_fixed_words = bool(large)
        words = (
            {word for case in samples for word in given_words(case.but(files={}))} if large else ()
        )
        texts = {text for case in samples for text in case.files.values()}
        smaller = {text: reduced(text, words) for text in texts}
        self._samples = samples = [_shortened(case, smaller) for case in samples]
        self._arguments = Records([Do("", *case) for case in samples], constants, False)
        calls = [_flat(step) for case in samples for step in case.then]
        self._calls = Records(calls, constants, True) if calls else Model([])
        by_site: dict[str, list[str]] = {}
        for sample in samples:
            for site, line in zip(sample.sites, sample.lines, strict=True):
                by_site.setdefault(site, []).append(line)
        self._lines = {site: Texts(lines, constants, False) for site, lines in by_site.items()}
        self._between_lines = Relations([_asked_once(case) for case in samples])
        self._commands = CommandLines([case.argv for case in samples], constants)
        self._files = Files([case.files for case in samples], constants)
        known = (word for sample in samples for word in given_words(sample))
        self._real_words = {*map(str.casefold, known), *WORDS, *constants.words, "my"}
        keys = (
            key for case in samples for one in _dicts_in(case) for key in one if type(key) is str
        )
        self._codes = _repeated_words(samples) | {
            word for key in keys for word in _WORD.findall(key)
        }
        self._repeating = {place for sample in samples for place in _repeats(sample, constants)}

    def strategy(self) -> st.SearchStrategy[Draft]:
        @st.composite
        def cases(draw: st.DrawFn) -> Draft:
            return self._case(Drawer(draw, draw(st.sampled_from(_SIZES))))

        return cases()

    def _case(self, drawer: Drawer) -> Draft:
        case = drawer.pick(self._samples)
        may_change_files = case.files and not (self._has_fixed_words and (case or case.lines))
        places = [
            (case, self._with_other_arguments),
            (case.argv, self._with_another_command),
            (case.then, self._with_other_steps),
            (case.then, self._with_other_calls),
            (case.lines, self._with_other_turns),
            (case.lines, self._with_other_lines),
            (may_change_files, self._with_other_files),
        ]
        changes = [change for is_there, change in places if is_there]
        changes = changes if drawer.size else drawer.some(changes)
        if drawer.one_in(5):
            changes.append(self._reworded)
        for change in changes:
            case = fitting(functools.partial(change, case, drawer), self._repeats_as_seen, case)
        case = self._with_other_names(case) if self._file_names and drawer.one_in(2) else case
        words = {word.casefold() for word in given_words(case)}
        return draft(case, made_up_words=len(words - self._real_words))

    def _repeats_as_seen(self, case: Draft) -> bool:
        return _repeats(case, self._constants) <= self._repeating

    def unusual(self) -> Iterator[Draft]:
        """Yield cases with input of a kind that no sample has."""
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

    def _with_other_arguments(self, case: Draft, drawer: Drawer) -> Draft:
        return draft(case, args=self._arguments.like(Do("", *case), drawer).args)

    def _with_another_command(self, case: Draft, drawer: Drawer) -> Draft:
        return draft(case, argv=self._commands.like(case.argv, drawer))

    def _with_other_files(self, case: Draft, drawer: Drawer) -> Draft:
        return draft(case, files=self._files.like(case.files, drawer))

    def _with_other_calls(self, case: Draft, drawer: Drawer) -> Draft:
        steps = list(case.then)
        for at in drawer.some([at for at, step in enumerate(steps) if _flat(step).args]):
            steps[at] = self._step(steps[at], drawer)
        return draft(case, then=steps)

    def _step(self, step: Do, drawer: Drawer) -> Do:
        return _refilled(step, self._calls.like(_flat(step), drawer))

    def _with_other_steps(self, case: Draft, drawer: Drawer) -> Draft:
        """A few steps are left out, or come once more, later on."""
        steps = list(case.then)
        for _ in range(drawer.pick((0, 1, 1, 2, 3))):
            if free := [at for at, step in enumerate(steps) if type(step) is not Let]:
                at = drawer.pick(free)
                if free[1:] and drawer.one_in(3):
                    del steps[at]
                else:
                    later = at + 1 + drawer.below(len(steps) - at)
                    steps.insert(later, self._step(steps[at], drawer))
        return draft(case, then=steps)

    def _with_other_lines(self, case: Draft, drawer: Drawer) -> Draft:
        def changed() -> Draft:
            lines = list(case.lines)
            for at in drawer.some(range(len(lines))):
                lines[at] = self._lines[case.sites[at]].like(lines[at], drawer)
            return draft(case, typed=lines)

        return fitting(changed, lambda new: self._between_lines.hold(_asked_once(new)), case)

    def _with_other_turns(self, case: Draft, drawer: Drawer) -> Draft:
        """Join the case's start to another session's end, at a question that is the same."""
        other, at = drawer.pick([case, *self._samples]), drawer.below(len(case.sites))
        joins = [index for index, site in enumerate(other.sites) if site == case.sites[at]]
        if not joins or other.files.keys() != case.files.keys():
            return case
        join = drawer.pick(joins)
        lines, sites = case.lines[:at] + other.lines[join:], [*case.sites[:at], *other.sites[join:]]
        new = draft(case, typed=lines, sites=sites)
        fits = len(lines) <= 2 * _LONGEST_SESSION and self._between_lines.hold(_asked_once(new))
        return new if fits else case

    def _reworded(self, case: Draft, drawer: Drawer) -> Draft:
        """Return the same case in other letters, which repeat wherever the old ones did."""
        constants, letters = self._constants, dict[str, str]()
        if case.files or self._has_fixed_words or self._has_labels or len(constants.letters) > 12:
            return case
        for alphabet in ("aeiou", "bcdfghjklmnpqrstvwxyz"):
            free = [letter for letter in alphabet if letter not in constants.letters]
            shift = drawer.below(len(free))
            letters |= dict(zip(free, free[shift:] + free[:shift], strict=True))
        cipher = str.maketrans(letters | {key.upper(): new.upper() for key, new in letters.items()})

        def word(found: re.Match[str]) -> str:
            is_fixed = found[0].casefold() in constants.words or found[0] in self._codes
            return found[0] if is_fixed else found[0].translate(cipher)

        return _with_texts(
            case, lambda text: text if constants.is_keyword(text) else _WORD.sub(word, text)
        )

    def _with_other_names(self, case: Draft) -> Draft:
        """Rename the files that the case itself names, so that nobody can count on a name."""
        given = {
            str(value)
            for value in inside([list(case), list(case.then), case.lines, list(case.argv)])
            if isinstance(value, str | PurePath)
        }
        names = {
            name: str(PurePath(name).with_name(f"my_{PurePath(name).name}"))
            for name in self._file_names
            if name in given
        }
        new = _with_texts(case, lambda text: names.get(text, text))
        return draft(new, files={names.get(name, name): text for name, text in case.files.items()})


def _with_texts(case: Draft, change: Callable[[str], str]) -> Draft:
    def changed(value: Any) -> Any:
        if isinstance(value, PurePath):
            return type(value)(change(value.as_posix()))
        return change(value) if type(value) is str else value

    def outside_variables(value: Any) -> Any:
        classes = {item.name: item for item in inside(value) if type(item) is Var}
        return mapped(
            value, lambda item: classes[item.name] if type(item) is Var else changed(item)
        )

    then = outside_variables(list(case.then))
    typed, argv = (list(map(change, texts)) for texts in (case.lines, case.argv))
    return draft(case, args=mapped(list(case), changed), then=then, typed=typed, argv=argv)


def _flat(step: Do) -> Do:
    """Return the step as one call, under the name that all its like have."""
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
    changes: dict[str, Any] = {"files": {name: smaller[text] for name, text in case.files.items()}}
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
    """Return the places where a story or session has one name twice, or two records share one."""
    names: list[tuple[object, Any]] = list(zip(case.sites, case.lines, strict=True))
    for record in {show(one): one for one in _dicts_in(case)}.values():
        names += [(key, field) for key, field in record.items() if type(field) is str][:1]
    for call in map(_flat, case.then):
        names += [((call.name, at), arg) for at, arg in enumerate(call.args)]
    counts = Counter(
        (place, name)
        for place, name in names
        if type(name) is str and _WORD.search(name) and not constants.is_keyword(name)
    )
    return {place for (place, _), count in counts.items() if count > 1}


def _dicts_in(case: Draft) -> list[dict[Any, Any]]:
    return [value for value in inside([list(case), list(case.then)]) if type(value) is dict]


def _repeated_words(samples: Sequence[Draft]) -> set[str]:
    """Return the words that most samples have, such as a field's name or a code."""
    sets = [given_words(sample) for sample in samples]
    everything = {word for own in sets for word in own}
    return {word for word in everything if 2 * sum(word in own for own in sets) > len(sets) >= 3}
