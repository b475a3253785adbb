"""Makes the page's changes. Each is on the disk when it returns, or an error says why."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from grader.classroom.folder import DECISIONS
from grader.classroom.instructor.files import RUBRIC, InstructorFiles
from grader.classroom.instructor.marks import Rubric
from grader.classroom.instructor.sheet import (
    Conflict,
    RowError,
    Sheet,
    edited,
    figure,
    rows_of,
    with_values,
    without,
)
from grader.classroom.review.view import View
from grader.classroom.run import ClassRun
from grader.classroom.scores.results import Results
from grader.core.errors import InputError
from grader.core.printable import counted
from grader.core.staging import write


class SheetEdit(NamedTuple):
    """Holds new `cells` for the entry that `key` names in the file `name`, and what each `was`.

    A mark is for the `version` of the work that the page showed. A `new` entry must not exist.
    """

    name: str
    key: Mapping[str, str]
    was: Mapping[str, str]
    cells: Mapping[str, str]
    version: str = ""
    new: bool = False


def preview(view: View, edit: SheetEdit) -> tuple[Results, Results]:
    """Return the results before and after the edit. Nothing is written."""
    before = view.results()
    return before, _results_after(view, before, edit)


def save(view: View, edit: SheetEdit) -> Results:
    with view.editing():
        before = view.results()
        after = _results_after(view, before, edit)
        sheet, data = sheet_of(before, edit.name), after.decided.files.sheets[edit.name].data
        if edit.name == DECISIONS and edit.cells.get("file"):
            manifest = view.stored().manifest
            with without_rows(sheet):  # only the download tells whether that work exists
                ClassRun.again(view.folder, manifest, manifest.choices, {DECISIONS: data})
        write_sheet(view, sheet, data)
    run = view.follow()
    if edit.name != DECISIONS:
        return after
    run.result()  # a new deadline may admit an attempt that has yet to be graded
    return view.results()


def rename_item(view: View, item: str, name: str) -> None:
    """Rename an item in the rubric and in every marker's file."""
    # No run reads the files halfway, and they can be read at each step, in case of a kill.
    with view.editing(), view.folder.locked(lambda: None):
        now = view.results()
        rubric, rows = sheet_of(now, RUBRIC), _rows_of_item(now, item)
        renamed = with_values(rubric, {row: {"item": name} for row in rows})
        with without_rows(rubric):
            Rubric(view.files().sheet(RUBRIC, renamed), now.graded.manual)
        if name.casefold() != item.casefold():
            points = figure(now.decided.rubric.items[item].points)
            write_sheet(view, rubric, with_values(rubric, {}, [{"item": name, "points": points}]))
        for sheet in now.decided.files.marks:
            if marked := rows_of(sheet, {"item": item}, now.names):
                write_sheet(
                    view, sheet, with_values(sheet, {row.number: {"item": name} for row in marked})
                )
        write(rubric.path, renamed, lasting=True)
    view.follow()


def remove_item(view: View, item: str) -> None:
    with view.editing():
        now = view.results()
        rubric, numbers = sheet_of(now, RUBRIC), _rows_of_item(now, item)
        marked = [
            student
            for student, marks in now.marks.by_student.items()
            if any(mark.item == item for mark in marks)
        ]
        if marked:
            raise InputError(
                f"{item} has marks for {counted(len(marked), 'student')}, such as {marked[0]},"
                " which would be lost. Clear those first."
            )
        data = without(rubric, [row for row in rubric.rows if row.number in numbers])
        view.results(InstructorFiles(view.folder, True, {RUBRIC: data}))
        write_sheet(view, rubric, data)
    view.follow()


def _results_after(view: View, now: Results, edit: SheetEdit) -> Results:
    sheet, cells = sheet_of(now, edit.name), dict(edit.cells)
    if edit.new and rows_of(sheet, edit.key, now.names):
        raise InputError(f"there is already an item {edit.key.get('item')}.")
    was = dict(edit.was)
    for grade in now.everyone if "item" in edit.key else ():
        if grade.student.id != edit.key.get("student"):
            continue
        if edit.version not in ("", grade.version):
            raise Conflict("Another file of this student counts now. Reload the page to see it.")
        # Where two files have been marked, a row must say which one it is for.
        marks = [marked for marked in grade.marks if marked.item.name == edit.key["item"]]
        is_new_mark = "points" in cells or not any(marked.offered for marked in marks)
        if is_new_mark and (
            any(marked.others for marked in marks) or was.get("file", "").startswith("f-")
        ):
            says_something = any((was | cells).get(column) for column in ("points", "comment"))
            cells["file"] = grade.version if says_something else ""
    with without_rows(sheet):
        data = edited(sheet, now.names, edit.key, was, cells)
        return view.results(InstructorFiles(view.folder, True, {edit.name: data}))


@contextlib.contextmanager
def without_rows(sheet: Sheet) -> Iterator[None]:
    """Take the row out of an error: the files were sound before, so it is about what was typed."""
    try:
        yield
    except RowError as error:
        if error.path == sheet.path or error.cause not in str(error):
            raise InputError(error.cause) from None
        raise


def sheet_of(now: Results, name: str) -> Sheet:
    return now.decided.files.sheets.get(name) or now.decided.files.sheet(name)


def _rows_of_item(now: Results, item: str) -> list[int]:
    if any(question.item.casefold() == item.casefold() for question in now.graded.manual):
        raise InputError(f"{item} is a question of the assignment, and can be changed only there.")
    if item not in now.decided.rubric.items:
        raise Conflict(f"{item} is no longer in the rubric. Reload the page.")
    return [row.number for row in rows_of(sheet_of(now, RUBRIC), {"item": item}, now.names)]


def write_sheet(view: View, sheet: Sheet, data: bytes) -> None:
    """Write the file, unless someone has saved it since it was read."""
    name = sheet.path.relative_to(view.folder.path).as_posix()
    if view.files().sheet(name).data != sheet.data:
        raise Conflict(f"{name} has just been changed elsewhere. Nothing was saved.")
    write(sheet.path, data, lasting=True)
