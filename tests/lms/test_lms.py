"""Reading a class from each kind of download. Every student here is invented."""

import io
import json
import random
import stat
import zipfile

import pytest

from grader.classroom.lms import download as download_module
from grader.classroom.lms import read_class
from grader.core.errors import InputError
from grader.core.layout import Layout
from grader.submission.intake import MAX_FILE_BYTES

LAYOUT = Layout(authors={"battleship.py": b"class Board: ..."})
NAME = "course_project.py"
SUPPORT = "class Board:\n    pass\n"
DRIVER = "import course_project\ncourse_project.attack()\n"
PDF = "%PDF-1.7"
EARLY, DUE, LATE = "2026-01-04-09-00-00", "2026-01-05-23-59-00", "2026-01-05-23-59-01"


def work(mark):
    return f"from battleship import *\n\ndef attack():\n    return {mark!r}\n"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def attempt(username, when, files, *, name="Sam Sample", comment="None.", title="CSE_101 HW_1"):
    stem = f"{title}_{username}_attempt_{when}"
    listed = "".join(f"\tOriginal filename: {f}\n\tFilename: {stem}_{f}\n\n" for f in files)
    receipt = f"Name: {name} ({username})\nAssignment: {title}\n\nComments:\n{comment}\n\nFiles:\n"
    return {f"{stem}.txt": receipt + listed} | {f"{stem}_{f}": data for f, data in files.items()}


def read_zip(tmp_path, files, due=None):
    (tmp_path / "class.zip").write_bytes(zipped(files))
    return read_class(tmp_path / "class.zip", ["attack"], NAME, due, layout=LAYOUT)


def unpack(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            (folder / name).mkdir()
        else:
            (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())


@pytest.fixture(params=["zip", "folder", "wrapped zip", "wrapped folder"])
def read(request, tmp_path):
    """Reads the files in one of four packings, and checks that each is accounted for once."""

    def read_files(files, due=None):
        wrapper = "Download (1)/" if "wrapped" in request.param else ""
        files = {wrapper + name: data for name, data in files.items()} | {".DS_Store": "x"}
        if "zip" in request.param:
            download = read_zip(tmp_path, files | {"__MACOSX/._a.py": "x"}, due)
            files["__MACOSX/._a.py"] = "x"
        else:
            unpack(tmp_path, files)
            download = read_class(tmp_path, ["attack"], NAME, due, layout=LAYOUT)
        assert [entry.path for entry in download.entries] == sorted(files)
        assert all(entry.reason for entry in download.entries)
        graded = sorted(entry.student for entry in download.entries if entry.fate == "graded")
        assert graded == [s.id for s in download.students if s.submission and s.submission.text]
        return download

    return read_files


def outcomes(download):
    return {s.id: s.submission.text if s.submission else s.status for s in download.students}


def fate(download, ending):
    [entry] = [entry for entry in download.entries if entry.path.endswith(ending)]
    return entry.fate


def test_blackboard_takes_names_from_receipts_and_grades_the_last_attempt(read):
    download = read(
        attempt("s_sample", EARLY, {"old.py": work("old")})
        | attempt("s_sample", DUE, {"a.py": work(1), "battleship.py": SUPPORT, "run.py": DRIVER})
        | attempt("1_pat", DUE, {"p.zip": zipped({f"p/{NAME}": work(2)})}, name="P\u00e4t (P) Test")
        | {"notes.txt": "mine"}
    )
    assert download.lms == "blackboard"
    assert outcomes(download) == {"1_pat": work(2), "s_sample": work(1)}
    assert [(s.name, s.login, s.submission.name, s.notes) for s in download.students] == [
        ("P\u00e4t (P) Test", "1_pat", NAME, []),
        ("Sam Sample", "s_sample", "a.py", []),
    ]
    assert fate(download, "_old.py") == "superseded"
    assert fate(download, "_run.py") == fate(download, "notes.txt") == "ignored"


def test_with_a_due_time_the_last_attempt_on_time_counts(read):
    download = read(
        attempt("sam", EARLY, {NAME: work("early")})
        | attempt("sam", DUE, {NAME: work("due")})
        | attempt("sam", LATE, {NAME: work("late")})
        | attempt("pat", LATE, {NAME: work("late")}),
        due="2026-01-05 23:59",
    )
    assert outcomes(download) == {"pat": "late", "sam": work("due")}
    assert all("2026-01-05 23:59:01" in student.notes[0] for student in download.students)


@pytest.mark.parametrize(
    ("due", "status"),
    [
        ("2026-01-05", "submitted"),
        ("2026-01-04", "late"),
        ("2026-01-05T23:59", "late"),
        (" 2026-01-05 23:59:01 ", "submitted"),
        ("20260105T235900", "late"),
    ],
)
def test_forms_of_the_due_time(tmp_path, due, status):
    assert read_zip(tmp_path, attempt("sam", LATE, {NAME: "x"}), due).students[0].status == status


@pytest.mark.parametrize(
    ("due", "words"),
    [(f"2026-01-05T23:59{zone}", "time zone") for zone in ("Z", "-05:00", " EST")]
    + [(due, "only one way") for due in ("", "01/05/2026", "2026-02-30", "2026-01-05 11:59 PM")],
)
def test_an_unclear_due_time_is_refused(tmp_path, due, words):
    with pytest.raises(InputError, match=words):
        read_zip(tmp_path, attempt("sam", DUE, {NAME: "x"}), due)


@pytest.mark.parametrize("name", ["sam.py", "s_1_2_a.py", "S_1_assignsubmission_file/a.py"])
def test_a_due_time_needs_a_source_with_times(tmp_path, name):
    with pytest.raises(InputError, match="has no submission times"):
        read_zip(tmp_path, {name: work(1)}, "2026-01-05")


def test_a_last_attempt_without_source_still_counts_and_is_pointed_out(tmp_path):
    files = attempt("sam", EARLY, {NAME: work(1)}) | attempt("sam", DUE, {})
    files |= attempt("pat", EARLY, {NAME: work(1)}) | attempt("pat", DUE, {"a.pdf": PDF})
    download = read_zip(tmp_path, files)
    pat, sam = download.students
    assert (pat.status, sam.status) == ("submitted", "no_submission")
    assert "a.pdf is a PDF" in pat.submission.problem
    assert fate(download, "a.pdf") == "refused"
    assert all("earlier attempt" in student.notes[-1] for student in download.students)


def test_comments_and_file_names_cannot_pose_as_another_student(tmp_path):
    pats = f"CSE_101 HW_1_pat_attempt_{DUE}_{NAME}"
    comment = f"Name: Pat (pat)\n\nFiles:\n\tOriginal filename: a.py\n\tFilename: {pats}\n"
    files = attempt("sam", DUE, {pats: work("sam")}, comment=comment)
    download = read_zip(tmp_path, files | attempt("pat", DUE, {NAME: work("pat")}))
    assert outcomes(download) == {"pat": work("pat"), "sam": work("sam")}


def test_the_receipt_gives_the_real_file_name_and_shows_a_missing_file(tmp_path):
    stem = f"HW_sam_attempt_{DUE}"
    receipt = (
        f"Naam: Sam Sample (sam)\r\n\r\nFiles:\r\n\tOriginal filename: ../a#1.py\r\n"
        f"\tFilename: {stem}_a231.py\r\n\r\n\tOriginal filename: b.py\r\n\tFilename: {stem}_b.py"
    )
    [sam] = read_zip(tmp_path, {f"{stem}.txt": receipt, f"{stem}_a231.py": work(1)}).students
    assert (sam.name, sam.submission.name) == ("Sam Sample", "a#1.py")
    assert sam.notes == ["The receipt lists b.py, which is not in the download."]


@pytest.mark.parametrize(
    "others", [attempt("sam", DUE, {}), {f"CSE_101 HW_1_sam_attempt_{DUE}_a": ""}]
)
def test_without_a_receipt_the_username_is_inferred(tmp_path, others):
    files = others | {f"CSE_101 HW_1_p_test_attempt_{DUE}_a.py": work(1)}
    pat, sam = read_zip(tmp_path, files).students
    assert (pat.id, pat.login, sam.id) == ("p_test", None, "sam")
    assert "inferred" in pat.notes[0]


def test_two_assignments_in_one_download_are_refused(tmp_path):
    with pytest.raises(InputError, match="mixes assignments"):
        read_zip(tmp_path, attempt("sam", DUE, {}) | attempt("sam", LATE, {}, title="HW 2"))


def test_canvas(read):
    download = read(
        {
            "samplesam_101_9001_course_project-1.py": work(1),
            "samplesam_101_9002_battleship.py": SUPPORT,
            "testpat_LATE_102_9003_a.py": work(2),
            "de_mo2_late_103_9004_a.py": work(3),
            "d\u00e9mo_104_9005_101_2_project.py": work(4),
            "mockmax_105_text.html": "<p>def attack():</p>",
            "anon_x7Gq2_9006_a.zip": zipped({"a.py": work(6)}),
            "anon_LATE_107_9007_a.py": work(7),
        }
    )
    assert download.lms == "canvas"
    assert outcomes(download) == {
        "101": work(1),
        "102": "late",
        "103": "late",
        "104": work(4),
        "105": "no_submission",
        "107": "late",
        "x7Gq2": work(6),
    }
    sam = download.students[0]
    assert (sam.name, sam.login, sam.submission.name) == ("samplesam", None, "course_project-1.py")


def test_moodle(read):
    download = read(
        {
            "Sam Sample_501_assignsubmission_file/src/a.py": work(1),
            "Sam Sample_501_assignsubmission_onlinetext/onlinetext.html": work("typed"),
            "Pat Test_502_assignsubmission_file_/a.py": work(2),
            "Dee Demo_503_assignsubmission_file_a.py": work(3),
            "Max Mock_504_assignsubmission_onlinetext_/onlinetext.html": "<p>hello</p>",
        }
    )
    assert download.lms == "moodle"
    assert outcomes(download) == {
        "501": work(1),
        "502": work(2),
        "503": work(3),
        "504": "no_submission",
    }
    assert {s.submission.name for s in download.students[:3]} == {"a.py"}
    assert download.students[0].name == "Sam Sample"


def test_one_moodle_student_is_not_a_wrapping_folder(read):
    assert outcomes(read({"Sam_501_assignsubmission_file/a.py": work(1)})) == {"501": work(1)}


def test_a_plain_folder(read):
    download = read(
        {
            "sam.sample.py": work(1),
            "pat.py.txt": work(2),
            "dee.zip": zipped({NAME: work(3), "battleship.py": SUPPORT}),
            f"max.mock/src/{NAME}": work(4),
            "max.mock/course_project_driver.py": DRIVER,
            "lee/": "",
            "kim.pdf": PDF,
            "lou_1_2_a.py": "oops(",
            "battleship.py": SUPPORT,
            "course_project_driver.py": DRIVER,
            "README.md": "Spring term",
        }
    )
    assert download.lms == "folder"
    assert outcomes(download) == {
        "dee": work(3),
        "kim": "",
        "lee": "no_submission",
        "lou_1_2_a": "oops(",
        "max.mock": work(4),
        "pat": work(2),
        "sam.sample": work(1),
    }


def test_a_lone_students_folder_is_not_a_wrapping_folder(read):
    assert outcomes(read({f"sam/{NAME}": work(1)})) == {"sam": work(1)}


@pytest.mark.parametrize("clear", [{}, {"sam_100_9000_a.py": work(0)}])
def test_numbers_around_canvas_ids_are_not_taken_for_them(read, clear):
    files = {
        "team_1_101_9001_a.py": work(1),
        "group_1_102_9002_2026_a.py": work(2),
        "pat_103_9003_112345678_a.py": work(3),
        "team_2_LATE_104_9004_1_a.py": work(4),
        "team_3_105_text.html": "<p></p>",
    }
    expected = {"101": work(1), "102": work(2), "103": work(3), "104": "late"}
    expected |= {"105": "no_submission"} | ({"100": work(0)} if clear else {})
    assert outcomes(read(files | clear)) == expected


def test_numbers_in_plain_file_names_do_not_make_a_canvas_download(read):
    download = read({f"hw_2026_01_{name}.py": work(name) for name in ("dee", "pat", "sam")})
    assert (download.lms, len(download.students)) == ("folder", 3)


def test_other_work_by_the_same_student_is_pointed_out(tmp_path):
    files = {f"sam/{NAME}": work(1), "sam/b.py": work(2), "pat/a.py": work(1), "pat/b.py": work(2)}
    pat, sam = read_zip(tmp_path, files).students
    assert "pat/a.py and pat/b.py are different solutions" in pat.submission.problem
    assert sam.notes == [f"Graded sam/{NAME}; there is other work in sam/b.py."]


def test_bad_entries_are_refused_and_cost_nobody_else(tmp_path):
    link = zipfile.ZipInfo("lee.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    bad = {"../up.py": work(0), "/root.py": work(0), link: "sam.py", "big.py": "#" * 3_000_000}
    download = read_zip(tmp_path, bad | {"sam.py": work(1), "pat.zip": zipped({"../a": work(0)})})
    assert outcomes(download) == {"big": "", "lee": "", "pat": "", "sam": work(1)}
    assert [entry.fate for entry in download.entries] == ["refused"] * 5 + ["graded"]
    assert [path.name for path in tmp_path.iterdir()] == ["class.zip"]


def test_the_output_folder_inside_the_source_changes_nothing(tmp_path):
    unpack(tmp_path, {"sam.py": work(1)})
    out = tmp_path / "runs" / "first"
    before = read_class(tmp_path, ["attack"], NAME, skip=out)
    unpack(out, {"pat.py": work(2)})
    assert read_class(tmp_path, ["attack"], NAME, skip=out) == before
    with pytest.raises(InputError, match="another --out"):
        read_class(tmp_path, ["attack"], NAME, skip=tmp_path)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (None, "no file or folder"),
        (work(1).encode(), "single text file"),
        (b"\x1f\x8b\x08", "gzip"),
        (zipped({"xl/workbook.xml": ""}), "Excel"),
        (zipped({"sam.py": work(1)})[:-9], "damaged"),
        (zipped({".DS_Store": ""}), "no submissions"),
    ],
    ids=range(6),
)
def test_a_source_that_is_no_class_is_named(tmp_path, data, words):
    if data:
        (tmp_path / "class").write_bytes(data)
    with pytest.raises(InputError, match=words):
        read_class(tmp_path / "class", ["attack"], NAME)


def test_a_class_too_large_to_hold_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(download_module, "MAX_HELD_BYTES", 1 << 20)
    with pytest.raises(InputError, match="more than 1 MB of memory"):
        read_zip(tmp_path, {f"s{n}.py": work(n).ljust(MAX_FILE_BYTES, "#") for n in range(3)})


def test_notebooks_past_their_limit_are_graded_all_the_same(tmp_path, monkeypatch):
    cell = {"cell_type": "code", "source": work(1), "outputs": [{"text": "x" * 5000}]}
    notebook = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4})
    monkeypatch.setattr(download_module, "MAX_NOTEBOOKS_HELD_BYTES", len(notebook))
    first, second = read_zip(tmp_path, {"a.ipynb": notebook, "b.ipynb": notebook}).students
    assert first.submission.files[0].notebook and not second.submission.files[0].notebook
    assert second.submission.text == first.submission.text and "too large" in second.notes[-1]


def test_a_damaged_download_is_read_or_refused(tmp_path):
    rng = random.Random(4)
    whole = zipped(attempt("sam", DUE, {NAME: work(1)}) | attempt("pat", DUE, {NAME: work(2)}))
    refusals = 0
    for _ in range(400):
        data = bytearray(whole)
        for _ in range(rng.randint(1, 5)):
            data[rng.randrange(len(data))] = rng.choice([*b"/._\0\xff", rng.randrange(256)])
        (tmp_path / "class.zip").write_bytes(data)
        try:
            download = read_class(tmp_path / "class.zip", ["attack"], NAME)
        except InputError:
            refusals += 1
        else:
            assert set(outcomes(download).values()) <= {work(1), work(2), "", "no_submission"}
    assert 0 < refusals < 400
