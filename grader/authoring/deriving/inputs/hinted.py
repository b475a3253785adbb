"""Draw a whole case from type hints: its arguments, its later calls and its files."""

import ast
import contextlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from hypothesis import strategies as st

from grader.authoring.deriving.drafts import atoms
from grader.authoring.deriving.inputs.atoms import WORDS, Drawer
from grader.authoring.deriving.inputs.clocks import calendar_field
from grader.authoring.deriving.inputs.constants import Constants
from grader.authoring.deriving.inputs.files import Files, reduced
from grader.authoring.deriving.inputs.hints import RANGES, Hints, Range
from grader.authoring.deriving.task import Signature, Unit
from grader.core.arguments import Start
from grader.core.cases.case import Given
from grader.core.uses import words_in
from grader.core.values import Do

Draw = Callable[[st.SearchStrategy[Any]], Any]


def _pick(draw: Draw, options: Sequence[Any]) -> Any:
    return options[draw(st.integers(0, len(options) - 1))]


class HintedCases:
    """Draws cases from hints. `files` are the author's data files, the models for others."""

    def __init__(self, unit: Unit, files: Mapping[str, str]) -> None:
        self._unit, self._constants = unit, Constants(unit)
        # What a case starts with. Importing the file takes no arguments.
        self._opening = unit.signature if unit.start == Start.CALL else Signature("")
        self._files = {name: reduced(text) for name, text in files.items()}
        self._named = [name for name in files if name in unit.texts]
        self._models = {
            name: Files([{name: text}], self._constants) for name, text in self._files.items()
        }
        self._values = {
            (within, signature.name): self._strategies(signature, hints)
            for within in RANGES
            for hints in [Hints(unit, within)]
            for signature in (*unit.methods, self._opening)
        }

    def _strategies(self, signature: Signature, hints: Hints) -> list[st.SearchStrategy[Any]]:
        fields = (calendar_field(self._unit, name) for name in signature.parameters)
        return [
            st.sampled_from(field) if field and ast.unparse(hint) == "int" else hints.strategy(hint)
            for hint, field in zip(signature.hints, fields, strict=True)
        ]

    def case(self, draw: Draw, ranges: Sequence[Range]) -> Given:
        unit, within = self._unit, _pick(draw, ranges)
        args = self._arguments(draw, self._opening, within)
        case = Given(*args, files={name: self._text(draw, name, within) for name in self._named})
        if unit.methods:
            count = _pick(draw, (3, 2, 4, 5, 7, 10) if within.is_wide else (2, 1, 3, 4))
            methods = [_pick(draw, unit.methods) for _ in range(count)]
            if unit.start == Start.IMPORT and all(method.name != unit.name for method in methods):
                methods.append(unit.signature)
            case.then = [
                Do(method.name, *self._arguments(draw, method, within)) for method in methods
            ]
        for position, mode in self._opening.files.items():
            if position < len(args) and (mode == "r" or (within.is_wide and _pick(draw, (0, 1)))):
                name = str(args[position])
                case.files = {**case.files, name: self._text(draw, name, within)}
        return case

    def _arguments(self, draw: Draw, signature: Signature, within: Range) -> list[Any]:
        most = _pick(draw, (3, 5, 8, 14) if within.is_wide else (2, 1, 3, 4))
        args = [
            _cut(draw(values), most, self._is_fixed(hint))
            for values, hint in zip(
                self._values[within, signature.name], signature.hints, strict=True
            )
        ]
        is_promised = self._unit.asserts or self._unit.demands.promises
        for _ in range(_pick(draw, (0, 1, 2, 3) if is_promised else (0, 0, 1)) if args else 0):
            position = _pick(draw, range(len(args)))
            if self._may_change(signature, position, args[position]):
                # Items that cannot be sorted or told apart stay as they are.
                with contextlib.suppress(LookupError, TypeError):
                    args[position] = _pick(draw, _changes(args, position))()
        for position, mode in signature.files.items():
            shown = (
                str(sample[position]) for sample in self._unit.samples if position < len(sample)
            )
            names = [name for name in shown if name in self._files]
            made_up = f"{'data' if mode == 'r' else 'out'}{position or ''}.txt"
            name = _pick(draw, names) if names else made_up
            args[position] = Path(name) if isinstance(args[position], Path) else name
        left_out = _pick(draw, (0, 0, *range(signature.optional + 1))) if signature.optional else 0
        return args[: len(args) - left_out]

    def _words(self, hint: ast.expr) -> set[str]:
        """Return the words of the hint, and of the aliases that it names."""
        words = words_in([hint])
        return words | words_in(node for name, node in self._unit.types.items() if name in words)

    def _is_fixed(self, hint: ast.expr) -> bool:
        """Tell whether a tuple of this hint has a fixed number of fields."""
        text = ast.unparse(self._unit.types.get(ast.unparse(hint), hint))
        return not (text.endswith("...]") or text.lower() == "tuple" or "tuple" not in text.lower())

    def _may_change(self, signature: Signature, position: int, value: Any) -> bool:
        hint = signature.hints[position]
        if type(value) in (list, tuple):
            return type(value) is list or not self._is_fixed(hint)
        is_a_date_part = calendar_field(self._unit, signature.parameters[position])
        return not ("Literal" in self._words(hint) or is_a_date_part)

    def _text(self, draw: Draw, name: str, within: Range) -> str:
        """Draw a file like the author's or, without one, a file of words or of numbers."""
        rows = _pick(draw, (3, 5, 9) if within.is_wide else (2, 1, 3))
        if self._files:
            sample = name if name in self._files else _pick(draw, list(self._files))
            text = self._models[sample].like({sample: self._files[sample]}, Drawer(draw, rows))[
                sample
            ]
        else:
            are_numbers = self._unit.called & {"int", "float"}
            items = [str(number) for number in range(1, 30)] if are_numbers else list(WORDS)
            widths = (1,) if are_numbers else (1, 2, 3) if within.is_plain else (1, 2, 0, 5)
            if not within.is_plain:
                items += ["0", "-3"] if are_numbers else ["Cat", "A"]
                rows = _pick(draw, (rows, rows, 0))
            lines = ([_pick(draw, items) for _ in range(_pick(draw, widths))] for _ in range(rows))
            text = "".join(" ".join(line) + "\n" for line in lines)
        return text if within.is_plain else text.removesuffix(_pick(draw, ("", "", "\n")))


def _cut(value: Any, most: int, is_fixed: bool = False) -> Any:
    """Keep so many items at most. Lists in a list become rows of one length."""
    if type(value) is dict:
        return {key: _cut(item, 3, True) for key, item in list(value.items())[:most]}
    if type(value) in (set, frozenset):
        return type(value)(sorted(value, key=repr)[:most])
    if type(value) is Do:
        return Do(value.name, *(_cut(item, 3, True) for item in value.args))
    if type(value) not in (list, tuple):
        return value
    is_record = type(value) is tuple and is_fixed
    items = [_cut(item, min(most, 4), True) for item in (value if is_record else value[:most])]
    if not is_record and items and all(type(item) is list for item in items):
        width = max(map(len, items))
        items = [(row * width)[:width] for row in items if row]
    return type(value)(items)


def _changes(args: list[Any], position: int) -> list[Callable[[], Any]]:
    """List ways to bring an argument nearer to what callers promise, or in step with the others."""
    value, others = args[position], args[:position] + args[position + 1 :]
    cls = type(value)
    sizes = [len(other) for other in others if isinstance(other, list | tuple | str)]
    if cls in (list, tuple):
        return [
            lambda: cls(sorted(value)),
            lambda: cls(sorted(value, reverse=True)),
            lambda: cls({repr(item): item for item in value}.values()),
            lambda: cls({item[0]: item for item in value}.values()),
            lambda: cls({item[-1]: item for item in value}.values()),
            lambda: (value * sizes[0])[: sizes[0]],
            lambda: cls(row[: len(value)] for row in value[: len(value[0])] if type(row) is list),
        ]
    found = [atom for atom in atoms(others) if type(atom) is cls]
    if cls is int:
        found += [size + step for size in sizes for step in (-1, 0, 1)]
        found += [value % (size + 1) for size in sizes]
    if cls is str:
        found += [piece for text in found for piece in (text[:1], text[1:3], *text.split())]
        found += [value[:1], value.lower(), "".join(filter(str.isalpha, value))]
    return [lambda new=new: new for new in found[:30] or [value]]  # type: ignore[misc]
