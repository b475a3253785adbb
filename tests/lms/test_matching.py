"""Whose row is whose: groups, Brightspace and repositories. Every student here is invented."""

import csv
import html
import io
import json
import zipfile
from datetime import datetime

import pytest

from grader.classroom.lms import Gradebook, read_class
from grader.core.errors import InputError
from tests.corpus import BASE
from tests.helpers import TWO_SLIPS, run, table, text
from tests.lms.test_gradebook import BLACKBOARD, CANVAS, MOODLE

GROUPS = (
    "Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed\n"
    "Participant 11,Sam Sample,s@example.edu,Submitted,Team A,,100.00,Yes\n"
    "Participant 12,Pat Test,p@example.edu,Submitted,Team_B,,100.00,Yes\n"
    "Participant 13,Dee Demo,d@example.edu,Submitted,Team A,,100.00,Yes\n"
    "Participant 14,Max Madeup,m@example.edu,No submission,Team C,,100.00,Yes\n"
)
TEAMS = ["Team A_12_assignsubmission_file/a.py", "Team B_14_assignsubmission_file/a.py"]
BRIGHTSPACE = (
    "OrgDefinedId,Username,Last Name,First Name,"
    "HW Points Grade <Numeric MaxPoints:10 Weight:5>,End-of-Line Indicator\n"
    "#001,#ssample,Sample-Smith,Zo\u00eb,,#\n#002,#ptest,Test,Pat,,#\n#003,#ptest2,Test,Pat,,#\n"
)


def folder_of(tmp_path, files):
    for name, source in files.items():
        (path := tmp_path / "download" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source, encoding="utf-8")
    return tmp_path / "download"


def read(tmp_path, names, due=None):
    folder = folder_of(tmp_path, dict.fromkeys(names, BASE))
    return read_class(folder, ["attack"], "course_project.py", due)


def fill(tmp_path, names, book):
    """The students get 10, 20 and so on, in the order of their ids."""
    download = read(tmp_path, names)
    (tmp_path / "book.csv").write_text(book, encoding="utf-8")
    gradebook, students = Gradebook.open(tmp_path / "book.csv"), download.students
    scores = {it.id: 10 * number for number, it in enumerate(students, 1)}
    filled = gradebook.filled(gradebook.roster(download.lms, students), students, scores, 100)
    rows = csv.DictReader(io.StringIO(filled.data.decode()))
    return [row[gradebook.column] for row in rows], filled


@pytest.mark.parametrize("header", [None, "Kennung,Name,E-Mail,Status,Gruppe,Note,Bestwert,Offen"])
def test_each_member_of_a_moodle_group_gets_its_grade(tmp_path, header):
    book = f"{header}\n{GROUPS.partition(chr(10))[2]}" if header else GROUPS
    assert fill(tmp_path, TEAMS, book)[0] == ["10", "20", "10", ""]


def test_group_work_without_a_group_column_stops_the_run(tmp_path):
    book = GROUPS.replace("Group,", "Notes,")
    with pytest.raises(InputError, match=r"'Team A' under the number 12.*Group column"):
        fill(tmp_path, TEAMS, book)


@pytest.mark.parametrize("name", ["Pat Test", "Participant", "Team B-Pat Test"])
def test_a_single_students_number_is_their_own(tmp_path, name):
    grades, _ = fill(tmp_path, [f"{name}_12_assignsubmission_file/a.py"], GROUPS)
    assert grades == ["", "10", "", ""]


def test_a_groups_feedback_goes_to_its_members(tmp_path, confined):
    folder_of(tmp_path, dict(zip(TEAMS, (BASE, "x = 1"), strict=True)))
    (tmp_path / "book.csv").write_text(GROUPS)
    said = run("class", "download", "--out", "out", "--gradebook", "book.csv", cwd=tmp_path).stdout
    with zipfile.ZipFile(tmp_path / "out" / "feedback.zip") as zipped:
        owners = sorted(name.split("_")[:2] for name in zipped.namelist())
    assert owners == [["Team A", "11"], ["Team A", "13"], ["Team B", "12"]]
    assert "upload the worksheet first" in said and "Enter the 0 by hand for: Pat Test (12)" in said
    assert "Participant 14" in text(tmp_path / "out" / "index.html")


@pytest.mark.parametrize("extra", ["0,00", "12,50"])
@pytest.mark.parametrize("maximum", ["100,00", "100,0", "100"])
def test_a_translated_worksheet_may_have_other_numbers(tmp_path, extra, maximum):
    row = f'Teilnehmer/in12,Pat Test,p@example.edu,"{extra}",,"{maximum}",Ja,-,"{extra}"\n'
    names = ["Pat Test_12_assignsubmission_file/a.py"]
    grades, filled = fill(tmp_path, names, "a,b,c,d,Note,f,g,h,i\n" + row)
    assert (grades, filled.notes) == (["10"], [])


@pytest.mark.parametrize("between", ["/", " - "])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Jan 5, 2026 926 AM", "Jan 5, 2026 1005 PM"),
        ("5 January, 2026 926", "5 January, 2026 2205"),
    ],
)
def test_brightspace_attempts_belong_to_one_student(tmp_path, between, first, second):
    names = [f"111-222 - Ann-Marie Sample - {it}{between}a - b.py" for it in (first, second)]
    for due, hour, minute in ((None, 22, 5), ("2026-01-05T12:00", 9, 26)):
        download = read(tmp_path, [*names, "index.html"], due)
        (student,) = download.students
        assert (download.lms, student.id, student.name) == (
            "brightspace",
            "111",
            "Ann-Marie Sample",
        )
        assert student.time == datetime(2026, 1, 5, hour, minute)


def test_brightspace_dates_that_cannot_be_read_put_no_attempts_in_order(tmp_path):
    names = [f"111-222 - Sam Sample - {day} janv. 2026 926/a.py" for day in (5, 12)]
    assert len(read(tmp_path, names[:1]).students) == 1
    with pytest.raises(InputError, match="several attempts, and the dates"):
        read(tmp_path, names)


def test_brightspace_is_matched_by_a_name_that_is_unique(tmp_path):
    people = ("111-9 - Zo\u00eb Sample-Smith", "112-9 - Pat Test")
    grades, filled = fill(
        tmp_path, [f"{it} - Jan 5, 2026 926 PM/a.py" for it in people], BRIGHTSPACE
    )
    assert (grades, filled.only_in_download) == (["1", "", ""], ["112"])


@pytest.mark.parametrize("prefix", ["hw6-", "cse-101-hw6-"])
@pytest.mark.parametrize("book", [BLACKBOARD, CANVAS, MOODLE, BRIGHTSPACE], ids=range(4))
def test_cloned_repositories_match_their_logins(tmp_path, prefix, book):
    book = book.format("", "").replace("ptest,", "p-test,").replace("ptest@", "p-test@")
    book = book.replace('"ptest"', '"p-test"')
    names = [f"{prefix}{it}/a.py" for it in ("ssample", "p-test", "zzz")]
    _, filled = fill(tmp_path, names, book)
    assert filled.only_in_download == [f"{prefix}zzz"]


def test_an_anonymous_download_is_named_as_the_cause(tmp_path):
    _, filled = fill(tmp_path, ["anon_Ab3dE_9001_a.py"], CANVAS.format("", ""))
    assert "is anonymous" in filled.notes[0]


def test_canvas_feedback_opens_as_the_kind_of_file_that_it_is_named(tmp_path, confined):
    files = {"sam_101_9001_a.pdf": "%PDF-1.7", "pat_LATE_102_9002_a.ipynb": '{"cells": []}'}
    folder_of(tmp_path, files)
    book = CANVAS.format("", "").replace("Current Score", "Quiz (7)")
    (tmp_path / "book.csv").write_text(book)
    options = ("--gradebook", "book.csv", "--column", "4321", "--late", 10)
    said = run("class", "download", "--out", "out", *options, cwd=tmp_path).stdout
    with zipfile.ZipFile(tmp_path / "out" / "feedback.zip") as zipped:
        (name,) = zipped.namelist()
        assert "Your score" in json.loads(zipped.read(name))["cells"][0]["source"]
    for words in ("in students/ instead: 101", "late policy in Canvas", 'such as "Quiz"'):
        assert words in said


def test_blackboards_feedback_keeps_its_signs(tmp_path, confined):
    folder_of(tmp_path, {"P_ssample_attempt_2026-01-05-10-00-00_a.py": text(TWO_SLIPS)})
    (tmp_path / "book.csv").write_text(BLACKBOARD.format("", ""), encoding="utf-8")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "decisions.csv").write_text('student,comment\nssample,"row <= 9; -1"\n')
    run("class", "download", "--out", "out", "--gradebook", "book.csv", cwd=tmp_path)
    (row,) = table(tmp_path / "out" / "feedback.csv")
    assert "row <= 9; -1" in html.unescape(row["Feedback to Learner"])


def class_run(tmp_path, files, book):
    (tmp_path / "book.csv").write_text(book, encoding="utf-8")
    folder_of(tmp_path, files)
    ran = run("class", "download", "--out", "out", "--gradebook", "book.csv", cwd=tmp_path)
    return ran.stdout, table(tmp_path / "out" / "gradebook_filled.csv")


@pytest.mark.slow
def test_moodles_default_group_is_graded_and_each_member_with_a_zero_is_named(tmp_path, confined):
    book = GROUPS.replace("Team A,,", "Default group,80.00,")
    files = {"Default group_assignsubmission_file/a.py": "def attack(:", TEAMS[1]: BASE}
    said, rows = class_run(tmp_path, files, book)
    assert [it["Grade"] for it in rows] == ["0", "100", "0", ""]
    assert "Sam Sample (11), who has 80.00; Dee Demo (13), who has 80.00" in said


@pytest.mark.slow
def test_a_canvas_groups_other_members_are_not_passed_over_in_silence(tmp_path, confined):
    book = "Student,ID,Section,HW (7)\n" + '"Sample, Sam",101,A,\n"Test, Pat",102,A,\nDee,103,A,\n'
    files = {"team1_101_9001_a.py": BASE, "testpat_102_9002_a.py": BASE}
    said, _ = class_run(tmp_path, files, book)
    assert "the other members have the grade too: team1 (Sample, Sam)\n" in said


@pytest.mark.slow
def test_brightspace_with_student_numbers_and_its_feedback(tmp_path, confined):
    flat = "111-222 - N0123456 - Pat Test- Jan 5, 2026 926 PM"
    folder = "112-222 - Pat Test - N0123457 - Jan 5, 2026 927 PM"
    files = {f"{flat} - hw.py": BASE, f"{folder}/hw.py": text(TWO_SLIPS), "index.html": "<p>"}
    book = BRIGHTSPACE.replace("#002", "#N0123456").replace("#003", "#N0123457")
    _, rows = class_run(tmp_path, files, book)
    assert [list(it.values())[4] for it in rows] == ["", "10", "9.2"]
    with zipfile.ZipFile(tmp_path / "out" / "feedback.zip") as feedback:
        assert feedback.namelist() == [f"{flat}/feedback.html", f"{folder}/feedback.html"]


def test_a_zip_of_exactly_500_files_is_read(tmp_path):
    (tmp_path / "download").mkdir()
    with zipfile.ZipFile(tmp_path / "download" / "sam.zip", "w") as own:
        for number in range(500):
            own.writestr(f"{number:03}.py", BASE if number == 499 else f"x = {number}")
    (student,) = read_class(tmp_path / "download", ["attack"], "a.py").students
    assert student.submission.name == "499.py"
