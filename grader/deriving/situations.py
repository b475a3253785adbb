"""Cases made from type hints: arguments, method calls and files."""

import contextlib
import itertools
import random
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from grader.cases.case import Given
from grader.child.arguments import Start
from grader.deriving.clues import Clues
from grader.deriving.files import Files, reduced
from grader.deriving.palette import LARGE, SMALL, TINY, WORDS, Palette, Pick, atoms, size_of
from grader.deriving.shapes import fits
from grader.deriving.solution import Signature, Unit
from grader.values import Do

MAX_ENUMERATED = 500


class Situations:
    def __init__(self, unit: Unit, shown: Sequence[Given], files: Mapping[str, str]) -> None:
        """`shown` are the docstring's cases, and `files` the author's samples."""
        self._unit = unit
        self._shown = shown
        # What a case starts with. Importing the file takes no arguments.
        self._opening = unit.signature if unit.start == Start.CALL else Signature(unit.name)
        self._files = {name: reduced(text) for name, text in files.items()}
        self._clues = Clues(unit)
        named = [pair for it in shown for pair in zip(unit.signature.parameters, it, strict=False)]
        self.palette = Palette(unit, [((name,), value) for name, value in named])
        self._fixed = [name for name in files if name in unit.texts]
        self._models = {name: Files([{name: it}], self._clues) for name, it in self._files.items()}

    def enumerated(self) -> list[Given]:
        unit, pick = self._unit, random.Random(0).choice
        if unit.signature.files or self._fixed:
            return [self.some(pick, TINY) for _ in range(MAX_ENUMERATED // 3)]
        if not unit.methods:
            return [Given(*it) for it in self._every(self._opening)]
        calls = [Do(it.name, *args) for it in unit.methods for args in self._every(it)[:2]]
        stories = (it for size in (1, 2, 3, 4) for it in itertools.product(calls, repeat=size))
        made = self._every(self._opening)[:3]
        cases = (Given(*args, then=then) for then in stories if self._tells(then) for args in made)
        return list(itertools.islice(cases, 3 * MAX_ENUMERATED))

    def some(self, pick: Pick, size: int) -> Given:
        unit = self._unit
        args = self._arguments(self._opening, pick, size)
        case = Given(*args, files={name: self._text(name, pick, size) for name in self._fixed})
        count = pick(range(6, 14) if size == LARGE else range(2, 7)) if unit.methods else 0
        scale = pick((TINY, SMALL))
        methods = [pick(unit.methods) for _ in range(count)]
        if methods:
            if not self._tells(methods):
                methods.insert(pick(range(count)), unit.signature)
            case.then = [Do(it.name, *self._arguments(it, pick, scale)) for it in methods]
        for at, mode in unit.signature.files.items():
            if at < len(args) and (mode == "r" or pick((True, False, False))):
                case.files = {**case.files, str(args[at]): self._text(str(args[at]), pick, size)}
        return case

    def _tells(self, calls: Sequence[Do | Signature]) -> bool:
        """Whether these later calls are about the unit, and not only about its neighbours."""
        return self._unit.start != Start.IMPORT or any(it.name == self._unit.name for it in calls)

    def _every(self, signature: Signature) -> list[tuple[Any, ...]]:
        pairs = zip(signature.shapes, signature.parameters, strict=True)
        options = [self.palette.every(shape, (name,)) for shape, name in pairs]
        share = int((40 * MAX_ENUMERATED) ** (1 / max(1, len(options))))
        rows = sorted(itertools.product(*(it[: max(2, share)] for it in options)), key=size_of)
        shorter = [row[: len(row) - signature.optional] for row in rows[:1] if signature.optional]
        return shorter + rows[:MAX_ENUMERATED]

    def _arguments(self, signature: Signature, pick: Pick, size: int) -> list[Any]:
        pairs = zip(signature.shapes, signature.parameters, strict=True)
        args = [self.palette.some(shape, (name,), pick, size) for shape, name in pairs]
        for _ in range(pick((0, 1, 2, 3, 4)) if self._unit.promises else 0):
            with contextlib.suppress(LookupError, TypeError):
                args = _if_fitting(signature, _tidied(args, pick), args)
        if len(args) > 1 and not self.palette.has_a_clock and pick((True, False)):
            at = pick(range(len(args)))
            vocabulary = self.palette.vocabulary((signature.parameters[at],))
            args = _if_fitting(signature, _coinciding(args, at, vocabulary, pick), args)
        for at, mode in signature.files.items():
            samples = [
                str(it[at]) for it in self._shown if at < len(it) and str(it[at]) in self._files
            ]
            name = pick(samples) if samples else f"{'data' if mode == 'r' else 'out'}{at or ''}.txt"
            args[at] = Path(name) if signature.shapes[at].name == "Path" else name
        return args[: len(args) - pick((0, 0, *range(signature.optional + 1)))]

    def _text(self, name: str, pick: Pick, size: int) -> str:
        """A file like the author's sample; without one, words or numbers."""
        if self._files:
            sample = name if name in self._files else pick(list(self._files))
            files, rng = {sample: self._files[sample]}, random.Random(pick(range(10**6)))
            for _ in range(pick((1, 2, 4, 6))):
                files = self._models[sample].vary(files, rng)
            return files[sample].removesuffix(pick(("", "", "", "\n")))
        numeric = self._unit.called & {"int", "float"}
        count = range(pick(range(5, 12) if size == LARGE else range(4)))
        items = [str(it) for it in range(-3, 30)] if numeric else WORDS
        widths = (1,) if numeric else (0, 1, 1, 2, 3, 5)
        lines = [" ".join(pick(items) for _ in range(pick(widths))) for _ in count]
        ending = pick(("\n", "\n", "\n", "")) if lines else ""
        return "\n".join(lines) + ending


def _if_fitting(signature: Signature, changed: list[Any], args: list[Any]) -> list[Any]:
    return changed if all(map(fits, signature.shapes, changed)) else args


def _tidied(args: list[Any], pick: Pick) -> list[Any]:
    """Nearer to what callers commonly promise: sorted, different, positive, in range."""
    at = pick(range(len(args)))
    value, kind = args[at], type(args[at])
    sizes = [len(it) for it in args if isinstance(it, list | tuple | str)]
    options: list[Callable[[], Any]] = [lambda: _positive(value)]
    if kind in (list, tuple):
        field = pick((0, 1, -1))
        options += [
            lambda: kind(sorted(value)),
            lambda: kind(sorted(value, reverse=pick((True, False)))),
            lambda: kind({repr(it): it for it in value}.values()),
            lambda: kind({it[field]: it for it in value}.values()),
            lambda: value[: min(sizes)],
            lambda: kind(row[: len(value)] for row in value[: len(value[0])]),
        ]
    elif kind is str:
        options = [value.lower, value.upper, lambda: "".join(filter(str.isalpha, value))]
        options.append(lambda: value[: pick((1, min(sizes)))])
    elif kind is int:
        options.append(lambda: value % (pick([*sizes, 10]) + 1))
    return [*args[:at], pick(options)(), *args[at + 1 :]]


def _positive(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_positive, value))
    return (abs(value) or type(value)(1)) if type(value) in (int, float) else value


def _coinciding(args: list[Any], at: int, vocabulary: list[str], pick: Pick) -> list[Any]:
    """With one argument equal to another, to an item of another, or to its length."""
    others = args[:at] + args[at + 1 :]
    found = [*others, *(atom for _, atom in atoms(others))]
    found += [
        len(it) + by for it in others if isinstance(it, list | tuple | str) for by in (-1, 0, 1)
    ]
    found += [it[start : start + 2] for it in others if type(it) is str for start in (0, 1)]
    found += [word for it in others if type(it) is str for word in it.split()]
    alike = [it for it in found if type(it) is type(args[at]) and type(it) in (int, float, str)]
    alike = [it for it in alike if it in vocabulary or not vocabulary]  # a month is never a day
    return [*args[:at], pick(alike), *args[at + 1 :]] if alike else args
