"""An edit changes its own cells, and nothing else in the file."""

from pathlib import Path

import pytest

from grader.classroom.instructor.editing import Conflict, edited
from grader.classroom.instructor.files import columns_of
from grader.classroom.instructor.sheet import Names, Sheet

FILE = 'Spring\r\n\r\nStudent;Mine;Points\r\n"007" ;"a;b";1\r\nss;keep; 2\r\n\r\nss;;2\r\n'


def sheet(data):
    return Sheet(Path("decisions.csv"), columns_of("decisions.csv"), data)


def edit(student, was, **cells):
    students = Names.of_students(["007", "ss", "new"])
    return edited(sheet(FILE.encode()), students, {"student": student}, was, cells)


def test_other_rows_and_columns_stay_as_they_were():
    expected = FILE.replace("keep; 2", "keep;-3").replace("ss;;2", "ss;;-3")
    assert edit("ss", {"points": "2"}, points="-3").decode() == expected


def test_a_row_that_says_nothing_any_more_goes():
    assert edit("ss", {"points": "2"}, points="").decode().endswith("ss;keep;\r\n\r\n")


def test_a_comment_stays_text_and_is_read_back_as_typed():
    comment = '=1+1; -"Zo\u00eb"'
    data = edit("new", {}, comment=comment)
    assert b"new;;;\"'=1+1;' -" in data
    assert sheet(data).rows[-1].cells["comment"] == comment


def test_a_cell_that_was_changed_elsewhere_is_not_overwritten():
    with pytest.raises(Conflict, match="its points here is now 2"):
        edit("ss", {"points": "1"}, points="5")
