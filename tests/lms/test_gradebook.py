"""Filling in each LMS's gradebook. Every student here is invented."""

import codecs
import io
import pickle
import random
import zipfile

import pytest

from grader.classroom.lms import Gradebook, Learner, UnclearColumn
from grader.core.errors import InputError

# Each has a slot for Sam's grade and one for Pat's. Dee has a grade already.
BLACKBOARD = (
    '"Last Name","First Name","Username","Student ID","Last Access","Availability",'
    '"Total [Total Pts: up to 100 Score] |11","Project [Total Pts: 100 Score] |123456"\n'
    '"Sample","Zo\u00eb ""Sam""","ssample","001","","Yes","0.00","{}"\n'
    '"Test, Jr.","Pat","ptest","002","","Yes","0.00",{}\n'
    '"Demo","Dee","ddemo","003","","Yes","70.00","70.00"\n'
)
CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Project (4321),Current Score\n"
    ",,,,,Manual Posting,\n"
    "    Points Possible,,,,,100.00,(read only)\n"
    '"Sample, Sam",101,001,ssample,A,{},\n'
    '"Test, Pat",102,104,ptest,A,{},\n'
    '"Demo, Dee",103,003,ddemo,A,70.00,70.00\n'
)
MOODLE = (
    'Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed",'
    '"Last modified (grade)","Feedback comments"\n'
    '"Participant 501","Sam Sample",ssample@example.edu,Submitted,{},100.00,Yes,-,"One,\ntwo"\n'
    '"Participant 502","Pat Test",ptest@example.edu,Submitted,{},100.00,Yes,-,\n'
    '"Participant 503","Dee Demo",ddemo@example.edu,Submitted,70.00,100.00,Yes,-,\n'
)
BOOKS = {
    "blackboard": (BLACKBOARD, ["ssample", "ptest", "ddemo"]),
    "canvas": (CANVAS, ["101", "102", "103"]),
    "moodle": (MOODLE, ["501", "502", "503"]),
}
SAVED_AS = {
    "utf-8": lambda text: text.encode(),
    "mark and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "1252, no last line end": lambda text: text.rstrip().encode("cp1252"),
    "utf-16 tabs": lambda text: text.replace(",", "\t").encode("utf-16"),
    "utf-16-be, no mark": lambda text: text.encode("utf-16-be"),
    "semicolons": lambda text: ("sep=;\n" + text.replace(",", ";")).encode(),
    "title and blank rows": lambda text: f"Spring term\n\n{text}\n,,\n".encode(),
}


def student(id):
    return Learner(id, "", None, "submitted", None, [])


@pytest.fixture
def book(tmp_path):
    def open_book(data, column=None):
        (tmp_path / "book.xls").write_bytes(data if isinstance(data, bytes) else data.encode())
        return Gradebook.open(tmp_path / "book.xls", column)

    return open_book


def fill(gradebook, scores):
    students = [student(id) for id in scores]
    return gradebook.filled(gradebook.roster("folder", students), students, scores, 100)


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("lms", BOOKS)
def test_only_the_scored_cells_change(book, lms, form):
    text, (sam, pat, dee) = BOOKS[lms]
    gradebook = book(SAVED_AS[form](text.format("", "")))
    filled = fill(gradebook, {sam: 94.5, pat: 0, "104": 50})
    assert gradebook.lms == lms
    expected = SAVED_AS[form](text.format("94.5", "0"))
    # Each LMS takes the first row as the header.
    assert filled.data == expected.removeprefix(b"sep=;\n").removeprefix(b"Spring term\n\n")
    assert (filled.only_in_gradebook, filled.only_in_download) == ([dee], ["104"])
    unreadable = ("1252", "utf-16", "semicolons")[
        : {"blackboard": 0, "canvas": 2, "moodle": 3}[lms]
    ]
    warned = form.startswith(unreadable) and not (expected.isascii() and "1252" in form)
    assert ["expects UTF-8" in note for note in filled.notes] == [True] * warned


@pytest.mark.parametrize(
    "title", ["Project Final Score (4321)", "Current Points, A (1)", "Final Grade"]
)
def test_a_column_that_canvas_would_drop_is_refused(book, title):
    with pytest.raises(InputError, match="Rename the assignment"):
        book(CANVAS.format("", "").replace("Project (4321)", f'"{title}"'))


@pytest.mark.parametrize(("yes", "no"), [("Ja", "Nein"), ("S\u00ed", "No"), ("Oui", "Non")])
def test_a_lock_in_a_translated_worksheet_is_noted(book, yes, no):
    text = "a,b,c,d,e,f,g,h,i\n" + MOODLE.format("", "").partition("\n")[2]
    filled = fill(book(text.replace("Yes", no, 1).replace("Yes", yes)), {"501": 1, "502": 2})
    assert filled.notes == ["501: not written; the grade is locked in Moodle."]
    assert "which grades are locked" in fill(book(text.replace("Yes", "Bai")), {}).notes[0]


@pytest.mark.parametrize("lms", BOOKS)
def test_no_score_never_touches_a_grade(book, lms):
    text, (sam, pat, dee) = BOOKS[lms]
    before = text.format("88", "Needs Grading")
    filled = fill(book(before), dict.fromkeys((sam, pat, dee)))
    assert (filled.data, filled.only_in_gradebook) == (before.encode(), [])


def test_a_replaced_grade_is_noted_and_an_equal_one_left_as_written(book):
    filled = fill(book(CANVAS.format("88.00", "")), {"101": 100, "103": 70})
    assert filled.data.decode() == CANVAS.format("100", "")
    assert filled.notes == ["101: 100 replaces 88.00."]


@pytest.mark.parametrize(
    ("text", "id", "words"),
    [
        (CANVAS.format("EX", ""), "101", "says EX"),
        (BLACKBOARD.format("Exempt", ""), "ssample", "says Exempt"),
        (MOODLE.format("", "").replace("Yes", "No"), "501", "locked"),
    ],
)
def test_excused_and_locked_cells_are_kept(book, text, id, words):
    filled = fill(book(text), {id: 50})
    assert filled.data.decode() == text
    assert words in filled.notes[0]


@pytest.mark.parametrize("lms", BOOKS)
def test_scores_are_scaled_to_the_columns_maximum(book, lms):
    text, (sam, pat, _) = BOOKS[lms]
    text = text.replace("100", "4")
    filled = fill(book(text.format("", "")), {sam: 94, pat: 100})
    assert filled.data.decode() == text.format("3.76", "4")
    assert filled.notes[0].endswith("is out of 4: scores are scaled from 100.")


@pytest.mark.parametrize(
    ("text", "written"),
    [
        (CANVAS.replace(",", ";").replace(".00", ",00"), "94,5"),
        (CANVAS.replace(",", ";").replace(".00", ""), "94,5"),
        (CANVAS.replace("100.00", '"100,00"').replace("70.00", ""), '"94,5"'),
        (CANVAS.replace("100.00", '"1,000.00"'), "945"),
        (CANVAS.replace("    Points Possible,,,,,100.00,(read only)\n", ""), "94.5"),
        (CANVAS.replace(" (4321)", ""), "94.5"),
    ],
)
def test_numbers_are_written_as_the_file_writes_them(book, text, written):
    assert fill(book(text.format("", "")), {"101": 94.5}).data.decode() == text.format(written, "")


def test_a_row_without_its_last_empty_cells_is_completed(book):
    text = "Username,Note,A [Total Pts: 100] |1\nssample"
    assert fill(book(text), {"ssample": 9}).data.decode() == text + ",,9"


def test_ids_that_a_spreadsheet_gave_a_decimal_point_still_match(book):
    text = CANVAS.replace("101", "101.0")
    assert fill(book(text.format("", "")), {"101": 9}).data.decode() == text.format("9", "")


def test_one_row_without_its_maximum_does_not_stop_the_scaling(book):
    text = MOODLE.replace("100.00", "", 1).replace("100.00", "4.00")
    assert fill(book(text.format("", "")), {"501": 50}).data.decode() == text.format("2", "")


def test_translated_headers(book):
    moodle = "Kennung,Name,E-Mail,Status,Bewertung,Bestwertung,Offen,Zuletzt,Kommentar\n"
    moodle += MOODLE.partition("\n")[2].replace("Participant ", "Teilnehmer/in")
    assert fill(book(moodle.format("", "")), {"501": 9}).data.decode() == moodle.format("9", "")
    board = BLACKBOARD.replace("Last Name", "Achternaam").replace("Username", "Gebruikersnaam")
    assert fill(book(board.format("", "")), {"ssample": 9}).data.decode() == board.format("9", "")


@pytest.mark.parametrize("lms", BOOKS)
def test_a_plain_folders_logins_match_any_gradebook(book, lms):
    text, _ = BOOKS[lms]
    assert fill(book(text.format("", "")), {"SSample": 9}).data.decode() == text.format("9", "")


def test_an_unclear_match_writes_nothing(book):
    text = MOODLE.format("", "")
    assert fill(book(text), {"ssample": 1, "SSAMPLE": 2}).data.decode() == text
    shared = text.replace("ptest@example.edu", "ssample@example.org")
    filled = fill(book(shared), {"ssample": 1})
    assert (filled.data.decode(), filled.only_in_download) == (shared, ["ssample"])
    assert "right file" in filled.notes[0]


def test_logins(book):
    def login(text, name):
        return book(text).roster("folder", [student(name)]).logins.get(name)

    assert [login(CANVAS, it) for it in ("101", "PTEST", "999")] == ["ssample", "ptest", None]
    assert login(BLACKBOARD, "ddemo") == "ddemo"
    assert not login(MOODLE, "501")


SEVERAL = "Student,ID,Quiz (1),Quiz (2),Project (3)\nSam Sample,101,,,\n"


@pytest.mark.parametrize("column", ["3", " project", "Project (3)"])
def test_a_column_is_chosen_by_id_title_or_header(book, column):
    assert fill(book(SEVERAL, column), {"101": 9}).data.endswith(b"101,,,9\n")


@pytest.mark.parametrize(("column", "count"), [(None, 3), ("Exam", 3), ("Quiz", 2)])
def test_an_unclear_column_comes_with_its_choices(book, column, count):
    with pytest.raises(UnclearColumn, match=r"(?s)--column.*Quiz \(2\)") as raised:
        book(SEVERAL, column)
    assert raised.value.choices == ["Quiz (1)", "Quiz (2)", "Project (3)"][:count]
    assert pickle.loads(pickle.dumps(raised.value)).choices == raised.value.choices


def workbook():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("xl/workbook.xml", "")
    return buffer.getvalue()


UNUSABLE = {
    r"Excel workbook \(\.xlsx\)": workbook(),
    "binary Excel": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "is empty": "",
    "none of the known headers": "Name,Mark\n",
    "grading worksheet": "First name,Last name,Username,Email address,Assignment: A (Real)\n",
    "no students": BLACKBOARD.partition("\n")[0],
    "no column that can take": "Username,Project\nssample,\n",
    "no Username": BLACKBOARD.replace("Username", "Login"),
    "cut short": BLACKBOARD.encode("utf-16")[:-1],
    "never closed, on line 7": CANVAS + '"Mock, Max',
    "more cells on line 6": CANVAS.replace('"Demo, Dee"', "Demo, Dee"),
    "worth 0 points": CANVAS.replace("100.00", "0.00"),
    "not clearly one number": BLACKBOARD.replace("100", "1,000"),
    "shown as a percentage": BLACKBOARD.replace("100 Score", "4 Percentage"),
    "scale of words": MOODLE.replace("Maximum Grade", "Scale"),
}


@pytest.mark.parametrize("words", UNUSABLE)
def test_an_unusable_gradebook_is_refused_on_opening(book, words):
    with pytest.raises(InputError, match=words):
        book(UNUSABLE[words])


def test_a_path_that_is_no_file_is_refused(tmp_path):
    for path, words in [(tmp_path, "is a folder"), (tmp_path / "gone.csv", "no file or folder")]:
        with pytest.raises(InputError, match=words):
            Gradebook.open(path)


def test_a_damaged_gradebook_is_refused_or_kept_byte_for_byte(book):
    rng = random.Random(5)
    opened = 0
    for _ in range(300):
        text, ids = rng.choice(list(BOOKS.values()))
        data = bytearray(rng.choice(list(SAVED_AS.values()))(text.format("", "")))
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(len(data))] = rng.choice([*b'",;\r\n\0\xd8\xdc', rng.randrange(256)])
        try:
            gradebook = book(bytes(data))
        except InputError:
            continue
        opened += 1
        assert data.endswith(fill(gradebook, dict.fromkeys(ids)).data.lstrip(codecs.BOM_UTF8))
        assert fill(gradebook, dict.fromkeys(ids, 50)).data
    assert opened > 50
