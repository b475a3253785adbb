"""Hints about positions. Each speaks only when the Part's calls, taken together, bear it out."""

from collections.abc import Iterator, Sequence

from battleship import Board
from grader import Call

from .boards import Position, holds, positions, wrapped


def _board(call: Call) -> Board:
    """The board that the call's positions are on."""
    board: Board = call.args[1 if "attacker_board" in call.parameters else 0]
    return board


def _targets(call: Call) -> list[Position]:
    if "attacker_board" in call.parameters:
        return [(1, call.args[2])]
    return list(call.args[1:]) if "new_location" in call.parameters else [call.args[1:]]


def _coordinates(call: Call) -> Iterator[tuple[str, int, int]]:
    board = _board(call)
    for row, col in _targets(call):
        if "attacker_board" not in call.parameters:
            yield "row", row, board.num_rows
        yield "column", col, board.num_cols


def _altered(call: Call) -> set[Position]:
    before = _board(call)
    after = call.after(call.parameters[1 if "attacker_board" in call.parameters else 0])
    try:
        return {
            (row, col)
            for row, col in positions(before.num_rows, before.num_cols)
            if after.cells[row - 1][col - 1] != before.cells[row - 1][col - 1]
        }
    except (AttributeError, LookupError, TypeError):
        return set()


def _refused(call: Call) -> bool:
    return call.result is False and not call.changed_something


def _should_refuse(call: Call) -> bool:
    return call.expected_results == (False,)


def _misjudged(call: Call) -> bool:
    """Whether the call was wrongly let through or wrongly refused, not just badly carried out."""
    if _should_refuse(call):
        return call.result is True or call.seen.stop is not None or bool(_altered(call))
    return _refused(call)


def swapped(failing: Call, calls: Sequence[Call]) -> str | None:
    """Either the transposed cell changes, or the transposed board's bounds explain everything."""

    def transposed(call: Call) -> bool:
        altered = _altered(call)
        return bool(altered) and altered == {(col, row) for row, col in _targets(call)}

    def fits_when_turned(call: Call) -> bool:
        board = _board(call)
        size = {"row": board.num_cols, "column": board.num_rows}
        return all(1 <= value <= size[axis] for axis, value, _ in _coordinates(call))

    failed = [call for call in calls if not call.passed]
    moved = [call for call in failed if _altered(call)]
    if len(moved) > 5 and all(map(transposed, moved)):
        return "The cell that changes is at (col, row). Are rows and columns swapped?"
    oblong = all(_board(call).num_rows != _board(call).num_cols for call in failed)
    turned = all(_misjudged(call) for call in failed) and all(
        fits_when_turned(call) == _should_refuse(call) or call.seen.stop for call in failed
    )
    both_ways = {_board(call).num_rows > _board(call).num_cols for call in failed} == {True, False}
    if oblong and turned and both_ways and _misjudged(failing):
        return (
            "This goes wrong only on boards that are not square. Are the number of rows and"
            " the number of columns swapped somewhere?"
        )
    return None


def edge(failing: Call, calls: Sequence[Call]) -> str | None:
    """One value next to an edge is misjudged, and its neighbours on both sides are not."""
    if not _misjudged(failing):
        return None

    def verdicts(axis: str, from_end: bool, offset: int) -> set[bool]:
        """Whether calls were misjudged that have this coordinate, and the others well inside."""
        found = set()
        for call in calls:
            outer = [item for item in _coordinates(call) if not 1 < item[1] < item[2]]
            if len(outer) > 1:
                continue
            for name, value, size in outer or _coordinates(call):
                if name == axis and size > 2 and value == from_end * size + offset:
                    found.add(_misjudged(call))
        return found

    for axis, value, size in _coordinates(failing):
        for from_end, offset in ((False, 0), (False, 1), (True, 0), (True, 1)):
            if value != from_end * size + offset or True not in verdicts(axis, from_end, offset):
                continue
            # Several coordinates can be off at once, but not the next value in or out.
            if all(verdicts(axis, from_end, offset + step) == {False} for step in (-1, 1)):
                side = "off" if _should_refuse(failing) and not 1 <= value <= size else "on"
                return (
                    f"{axis.capitalize()} {value} is {side} this board, whose {axis}s run from 1"
                    f" to {size}. The {axis}s next to it are handled right, so one edge of your"
                    " check is off by one."
                )
    return None


def wrapped_index(failing: Call, calls: Sequence[Call]) -> str | None:
    """A position before the first row or column changed a cell on the far side."""
    board = _board(failing)
    altered = _altered(failing)
    for row, col in _targets(failing):
        landing = wrapped(board.num_rows, board.num_cols, row, col)
        if min(row, col) < 1 and not holds(board, row, col) and landing in altered:
            return (
                "A cell on the far side of the board changed. Python reads a negative index"
                " from the end of a list, so a position below 1 causes no error by itself."
            )
    return None


HINTS = (swapped, edge, wrapped_index)
