"""An edit changes its own cells, and nothing else in the file."""

from pathlib import Path

import pytest

from grader.classroom.instructor.files import columns_of
from grader.classroom.instructor.sheet import Conflict, Names, Sheet, edited
from grader.core.errors import InputError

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


HEADER = "student,due,points,score,comment\n"


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        ('ss,,1,,"Appeal upheld\nee,,2,,\nii,,3,,"Fine, thanks"\n', "row 2: a quotation mark"),
        ('ss,,1,,"Appeal upheld\nee,,2,,the nails of 5"\n', "takes in the row 'ee,,2"),
        ('ee,,2,,\nss,,1,,"Appeal upheld', "row 3: a quotation mark"),
        ("ss,,1,5,\n", "row 2: 1,5 may be one number or two cells"),
        ("ss,,,27,5\n", "row 2: 27,5 may be"),
        ("ss,,-1,5,,Late\n", "row 2: -1,5 may be"),
    ],
)
def test_a_row_that_can_be_read_in_two_ways_is_named(rows, says):
    with pytest.raises(InputError, match=says):
        sheet((HEADER + rows).encode())


@pytest.mark.parametrize(
    ("row", "column", "read"),
    [
        ('ss,,"1,5",,', "points", "1,5"),
        ("ss,,1.0,5,", "score", "5"),
        ("ss,,1,5,Appeal", "score", "5"),
        ('ss,,1,,"One,\nand two, 3, 4, 5, 6"', "comment", "One,\nand two, 3, 4, 5, 6"),
        ('ss,,1,,"Good" work', "comment", '"Good" work'),
    ],
)
def test_a_row_that_can_be_read_in_one_way_is(row, column, read):
    assert sheet((HEADER + row).encode()).rows[0].cells[column] == read


def test_the_page_never_writes_a_row_that_can_be_read_in_two_ways():
    students, cells = Names.of_students(["ss"]), {"points": "1", "score": "5"}
    data = edited(sheet(HEADER.encode()), students, {"student": "ss"}, {}, cells)
    assert cells.items() < sheet(data).rows[0].cells.items()


@pytest.mark.parametrize(
    ("encoding", "comment"),
    [
        ("cp1250", "P\u0159\u00edli\u0161 dlouh\u00e9 \u0159e\u0161en\u00ed"),
        ("cp1251", "\u041e\u0447\u0435\u043d\u044c \u0445\u043e\u0440\u043e\u0448\u043e"),
        ("utf-16", "Zo\u00eb"),
    ],
)
def test_rows_that_were_not_edited_keep_their_bytes(encoding, comment):
    before = f"{HEADER}007,,1,,{comment}\n".encode(encoding)
    students = Names.of_students(["007", "new"])
    after = edited(sheet(before), students, {"student": "new"}, {}, {"comment": "Tr\u00e8s bien"})
    assert after.startswith(before)
    was, now = sheet(before).rows, sheet(after).rows
    assert [it.cells["comment"] for it in now] == [was[0].cells["comment"], "Tr\u00e8s bien"]
