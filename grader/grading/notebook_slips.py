"""Name the slips in handling a notebook that make right code fail."""

import re
from collections.abc import Collection, Iterator

from grader.core.printable import printable
from grader.core.record import Failure, HintRecord
from grader.core.syntax import parse
from grader.core.uses import bound_by
from grader.submission.intake import SourceFile

_MOST_TOLD = 4
_LACKING = re.compile(
    r"name '(\w+)' is not defined|has no attribute '(\w+)'|cannot import name '(\w+)'"
    r"|does not define (\w+)"
)


def copied_cells(notebook: SourceFile) -> list[str]:
    """Return a warning for each of nbgrader's cells that is there more than once."""
    by_id: dict[str, list[int]] = {}
    for cell in notebook.cells:
        by_id.setdefault(cell.id, []).append(cell.number)
    copies = [numbers for name, numbers in by_id.items() if name and numbers[1:]]
    return [
        f"Cell {numbers[0]} and cell {numbers[-1]} are copies of one cell of the assignment. Only"
        f" the last counts as that cell, and cell {numbers[0]} ran as code of your own, where"
        " it stands. Keep one of them, and write your own code in a new cell."
        for numbers in copies[:_MOST_TOLD]
    ]


def name_markdown(notebook: SourceFile, failure: Failure) -> None:
    """If the failure is for want of a name that a cell which is not code defines, say so."""
    lacking = {name for names in _LACKING.findall(failure["message"]) for name in names}
    for number, name in _defined_in_prose(notebook, lacking):
        _tell(
            failure,
            f"Cell {number} defines {name}, but it is a text cell (Markdown or raw), which never"
            " runs. Change its type to Code.",
        )
        return


def _defined_in_prose(notebook: SourceFile, names: Collection[str]) -> Iterator[tuple[int, str]]:
    for cell in notebook.prose if names else ():
        tree = parse(cell.code)
        for statement in tree.body if tree else ():
            for name in sorted(bound_by(statement).intersection(names)):
                yield cell.number, name


def name_lost_check(notebook: SourceFile, question: str, failure: Failure) -> None:
    """If the notebook uses otter and never checks this question, say what follows from that."""
    call = re.compile(rf"""check\(\s*["']([^"']*/)?{re.escape(question)}(\.py)?["']""")
    is_checked = any(question in cell.checks or call.search(cell.code) for cell in notebook.cells)
    if "otter" in notebook.text and not is_checked and not failure["hint"]:
        failure["hint"] = HintRecord(
            kind="lost_check",
            text=f'No cell has `grader.check("{printable(question, 80)}")`, so this test ran after'
            " the last cell, and saw what later cells had changed. If you deleted that line, put"
            " it back right after your answer.",
        )


def _tell(failure: Failure, text: str) -> None:
    """Put this in place of any guess at the cause."""
    failure["reason"] = None
    failure["hint"] = HintRecord(kind="text_cell", text=printable(text, 400))
