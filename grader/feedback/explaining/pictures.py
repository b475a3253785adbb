"""Describe values for people, so that two values that differ never look alike."""

from collections.abc import Container, Mapping
from typing import Any, TypeGuard

from grader.core.printable import printable
from grader.core.record import Picture
from grader.core.values import ANY, Shared, is_object, same, show

LONGEST = 300
_MAX_GRID_SIDE = 40
_MAX_FIELDS = 12


def is_grid(value: object) -> TypeGuard[list[list[Any]]]:
    """Tell whether the value is a rectangle of short texts or numbers, small enough to draw."""
    return (
        type(value) is list
        and 0 < len(value) <= _MAX_GRID_SIDE
        and all(type(row) is list and len(row) == len(value[0]) for row in value)
        and 0 < len(value[0]) <= _MAX_GRID_SIDE
        and all(_fits_cell(cell) for row in value for cell in row)
    )


def _fits_cell(cell: object) -> bool:
    return type(cell) in (str, int, bool, type(None)) and len(ascii(cell)) <= 16


def shortened(first: str, second: str, longest: int = LONGEST) -> tuple[str, str]:
    """Return both texts, cut to the stretch around their first difference."""
    if max(len(first), len(second)) <= longest:
        return first, second
    pairs = enumerate(zip(first + "\0", second + "\1", strict=False))
    start = max(0, next(at for at, (one, other) in pairs if one != other) - longest // 2)
    lead = "..." if start else ""
    return printable(lead + first[start:], longest), printable(lead + second[start:], longest)


class Painter:
    def __init__(self, symbols: Mapping[str, str]) -> None:
        self.symbols = symbols

    def text(self, value: object) -> str:
        return show(value, self.symbols)

    def brief(self, value: object) -> str:
        """Return the value as a short text, with the assignment's symbols by name."""
        text = self.text(value)
        for symbol, name in self.symbols.items():
            text = text if symbol.isascii() else text.replace(f"'{symbol}'", name)
        return printable(text, 80)

    def picture(self, value: Any, fields: Container[str] = ()) -> Picture:
        """Draw an argument before the call. Beside a grid stand only the `fields` named."""
        picture = Picture(grid=[], marks=[], facts=[])
        if not is_object(value):
            picture["facts"].append(printable(self.text(value), 2000))
            return picture
        drawn = any(map(is_grid, vars(value).values()))
        for name, field in vars(value).items():
            if is_grid(field) and not picture["grid"]:
                picture["grid"] = self._cells(field)
            elif name in fields or not drawn:
                picture["facts"].append(printable(f"{name} = {self.text(field)}", LONGEST))
        return picture

    def compare(self, expected: Any, actual: Any) -> tuple[Picture, Picture]:
        """Draw only what differs between two values, and mark the differing cells."""
        left, right = (Picture(grid=[], marks=[], facts=[]) for _ in range(2))

        def contrast(label: str, wanted: str, found: str) -> None:
            for picture, text in zip((left, right), shortened(wanted, found), strict=True):
                picture["facts"].append(label + text)

        if not (is_object(expected) and type(expected) is type(actual)):
            contrast("", self.text(expected), self.text(actual))
            return left, right
        fields = vars(actual)
        for name, wanted in list(vars(expected).items())[:_MAX_FIELDS]:
            if wanted is ANY or (name in fields and same(wanted, fields[name])):
                continue
            if name not in fields:
                contrast(f"{name} = ", self.text(wanted), "<deleted>")
            elif not is_grid(wanted) or left["grid"]:
                contrast(f"{name} = ", self.text(wanted), self.text(fields[name]))
            else:
                left["grid"] = self._cells(wanted)
                self._compare_grid(name, wanted, fields[name], left, right)
        return left, right

    def _compare_grid(
        self, name: str, wanted: list[list[Any]], found: Any, left: Picture, right: Picture
    ) -> None:
        if not is_grid(found):
            if type(found) is list and any(type(row) is Shared for row in found):
                fact = (
                    f"{name} holds the same list as more than one row, here or in an earlier call"
                )
            else:
                fact = f"{name} = {shortened(self.text(wanted), self.text(found))[1]}"
            right["facts"].append(fact)
            return
        right["grid"] = self._cells(found)
        for picture, ours, theirs in ((left, wanted, found), (right, found, wanted)):
            picture["marks"] = [
                [row + 1, col + 1]
                for row, cells in enumerate(ours)
                for col, cell in enumerate(cells)
                if row >= len(theirs) or col >= len(theirs[0]) or not same(cell, theirs[row][col])
            ]

    def _cells(self, grid: list[list[Any]]) -> list[list[str]]:
        return [
            [
                cell if type(cell) is str and cell in self.symbols else self.text(cell)
                for cell in row
            ]
            for row in grid
        ]
