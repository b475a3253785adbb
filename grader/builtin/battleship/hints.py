"""Hints about positions. Each speaks only when the Part's calls, taken together, bear it out."""

import functools
from collections.abc import Callable, Iterator, Sequence

from battleship import COMPUTER_LOST, PLAYER_LOST, SHIP, Board

from grader import Call

from .boards import Position, holds, positions, wrapped

# A coordinate on or just past an edge: its index in the call, which end, and how far on.
Edge = tuple[int, bool, int]


def _board(call: Call) -> Board:
    """Return the board that the call's positions are on."""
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
    if not call.seen.changed:
        return set()
    before = _board(call)
    after = call.after(call.parameters[1 if "attacker_board" in call.parameters else 0])
    try:
        if set(map(type, after.cells)) != {list}:
            return set()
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
    """Tell whether the call was wrongly let through or refused, not just badly carried out."""
    if _should_refuse(call):
        return call.result is True or call.seen.stop is not None or bool(_altered(call))
    return _refused(call)


def swapped(failing: Call, calls: Sequence[Call]) -> str | None:
    """Hint at a swap if the transposed cell changes, or transposed bounds explain everything."""

    def transposed(call: Call) -> bool:
        altered = _altered(call)
        return bool(altered) and altered == {(col, row) for row, col in _targets(call)}

    def fits_when_turned(call: Call) -> bool:
        board = _board(call)
        size = {"row": board.num_cols, "column": board.num_rows}
        return all(1 <= value <= size[axis] for axis, value, _ in _coordinates(call))

    failed = [call for call in calls if not call.passed]
    if transposed(failing):
        moved = [call for call in failed if _altered(call)]
        if all(map(transposed, moved)) and any(
            _altered(call) != set(_targets(call)) for call in moved
        ):
            return "The cell that changes is at (col, row). Are rows and columns swapped?"
    if any(_board(call).num_rows == _board(call).num_cols for call in failed):
        return None
    turned = all(_misjudged(call) for call in failed) and all(
        fits_when_turned(call) == _should_refuse(call) or call.seen.stop for call in failed
    )
    both_ways = {_board(call).num_rows > _board(call).num_cols for call in failed} == {True, False}
    if turned and both_ways and _misjudged(failing):
        return (
            "This goes wrong only on boards that are not square. Are the number of rows and"
            " the number of columns swapped somewhere?"
        )
    return None


def _edges(call: Call) -> set[Edge]:
    return {
        (index, from_end, offset)
        for index, (_, value, size) in enumerate(_coordinates(call))
        for from_end, offset in ((False, value), (True, value - size))
        if offset in (0, 1)
    }


@functools.lru_cache(maxsize=1)
def _misplaced_edges(calls: Sequence[Call]) -> set[Edge]:
    """Return the edge values misjudged on boards of every size, if they explain every failure."""
    failed = [_edges(call) for call in calls if not call.passed]
    if not all(failed):
        return set()
    by_size: dict[Edge, dict[int, bool]] = {}
    for call in calls:
        outer = [size for _, value, size in _coordinates(call) if not 1 < value < size]
        if len(outer) == 1 and outer[0] > 2:
            for near_edge in _edges(call):
                sizes = by_size.setdefault(near_edge, {})
                sizes[outer[0]] = sizes.get(outer[0]) or (not call.passed and _misjudged(call))
    culprits = {
        near_edge for near_edge, sizes in by_size.items() if len(sizes) > 2 and all(sizes.values())
    }
    return culprits if all(edges & culprits for edges in failed) else set()


def edge(failing: Call, calls: Sequence[Call]) -> str | None:
    if not (_misjudged(failing) and (culprits := _misplaced_edges(calls))):
        return None
    if not (found := _edges(failing) & culprits):
        return None
    index, from_end, offset = min(found)
    axis, value, _ = list(_coordinates(failing))[index]
    place = (("just before the first", "the first"), ("the last", "just past the last"))
    return (
        f"{axis.capitalize()} {value} is {place[from_end][offset]} {axis}. Other {axis}s are"
        " handled right, so that edge of your check is off by one."
    )


def _lines(board: Board) -> dict[str, set[Position]]:
    rows, cols = range(1, board.num_rows + 1), range(1, board.num_cols + 1)
    return {
        "first row": {(1, col) for col in cols},
        "last row": {(board.num_rows, col) for col in cols},
        "first column": {(row, 1) for row in rows},
        "last column": {(row, board.num_cols) for row in rows},
    }


def _loop_skips(lines_missed: Callable[[Call], set[str]], calls: Sequence[Call]) -> str | None:
    failed = [call for call in calls if not call.passed]
    common = set.intersection(*map(lines_missed, failed)) if failed else set()
    if len(common) != 1 or len({_board(call).num_rows for call in failed}) < 3:
        return None
    return f"Only cells in the {common.pop()} are missed. Is your loop's range off by one?"


def unseen_edge(failing: Call, calls: Sequence[Call]) -> str | None:
    """Hint if, in every failing call, one board has all of its ships along the same edge."""

    def lines_missed(call: Call) -> set[str]:
        found: set[str] = set()
        for board in call.args if call.result in (PLAYER_LOST, COMPUTER_LOST) else ():
            cells = positions(board.num_rows, board.num_cols)
            ships = {cell for cell in cells if holds(board, *cell) == SHIP}
            found |= {name for name, line in _lines(board).items() if ships and ships <= line}
        return found

    # A loop that uses the wrong size is right on square boards; one that is off by one is not.
    square = any(
        not call.passed
        and len({n for board in call.args for n in (board.num_rows, board.num_cols)}) == 1
        for call in calls
    )
    return _loop_skips(lines_missed, calls) if square and lines_missed(failing) else None


def unstruck_edge(failing: Call, calls: Sequence[Call]) -> str | None:
    """Hint if, in every failing call, the strike is right but for one cell in the same edge row."""

    def lines_missed(call: Call) -> set[str]:
        before, wanted = _board(call), (call.expected_after or {}).get(1, _board(call))
        column = [(row, call.args[2]) for row in range(1, before.num_rows + 1)]
        due = {cell for cell in column if holds(before, *cell) != holds(wanted, *cell)}
        missed = due - _altered(call) if call.result is True else set()
        lines = _lines(before)
        return {name for name in ("first row", "last row") if missed and missed <= lines[name]}

    return _loop_skips(lines_missed, calls) if lines_missed(failing) else None


def wrapped_index(failing: Call, calls: Sequence[Call]) -> str | None:
    """Hint if a position before the first row or column changed a cell on the far side."""
    board = _board(failing)
    altered = _altered(failing)
    for row, col in _targets(failing):
        landing = wrapped(board.num_rows, board.num_cols, row, col)
        column = {(any_row, landing[1]) for any_row in range(1, board.num_rows + 1)}
        reached = column if "attacker_board" in failing.parameters else {landing}
        if min(row, col) < 1 and reached & altered:
            return (
                "A cell on the far side of the board changed. Python reads a negative index"
                " from the end of a list, so a position below 1 causes no error by itself."
            )
    return None


HINTS = (swapped, edge, wrapped_index)
