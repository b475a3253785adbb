"""A class over a term: decisions, late work, changes, and feedback that goes back."""

import codecs
import shutil
import zipfile
from datetime import datetime
from decimal import Decimal

import pytest

from grader.authoring.starting import new_assignment
from grader.classroom.folder import ClassFolder
from grader.classroom.instructor.decisions import Decision, Decisions
from grader.classroom.instructor.files import InstructorFiles
from grader.classroom.instructor.sheet import Names
from grader.core.errors import InputError
from tests.corpus import BASE
from tests.helpers import ROOT, TWO_SLIPS, run, table, text

CLASS, GRADEBOOK = ROOT / "examples" / "class", ROOT / "examples" / "gradebook.csv"
HEADER = "student,due,points,score,comment\n"

pytestmark = [pytest.mark.usefixtures("confined"), pytest.mark.slow]


def snapshot(folder):
    return {it: it.read_bytes() for it in folder.rglob("*") if it.is_file()}


def test_a_term_plays_through(tmp_path):
    source, out = shutil.copytree(CLASS, tmp_path / "class"), tmp_path / "out"

    def step(*args, decided=None):
        if decided is not None:
            (out / "decisions.csv").write_text(HEADER + decided)
        ran = run("class", *args, "--out", out, cwd=tmp_path)
        assert ran.returncode == 0, ran.stderr
        book = {it["Username"]: [*it.values()][-1] for it in table(out / "gradebook_filled.csv")}
        changes = {it["student"]: [*it.values()][1:] for it in table(out / "changes.csv")}
        for name, (_, after, why) in changes.items():
            assert book[name] == after.replace("late", "") and why in ran.stdout
        return changes

    assert step("class", "--due", "2026-01-05", "--gradebook", GRADEBOOK) == {}
    assert text(out / "decisions.csv") == HEADER
    assert "does not count" in text(out / "students" / "ddummy.html")
    assert step("--late", "10,25,50") == {"ddummy": ["late", "90", "option added: --late 10,25,50"]}

    # A better late attempt counts, and one that its penalty makes worse does not.
    for name, day in (("mmadeup", "06"), ("ssample", "07")):
        (source / f"Project_{name}_attempt_2026-01-{day}-09-00-00_course_project.py").write_text(
            BASE
        )
    assert step() == {"mmadeup": ["80", "90", "a new file"]}
    assert "would give 75 after its penalty" in text(out / "students" / "ssample.html")
    fates = [it["fate"] for it in table(out / "entries.csv") if it["student"] == "mmadeup"]
    assert fates == ["ignored", "superseded", "graded"]

    extension = "ssample,2026-01-07,,,\n"
    assert step(decided=extension) == {
        "ssample": ["92", "100", "a decision: due 2026-01-07 23:59:59"]
    }
    records = {it: it.stat().st_mtime_ns for it in out.glob("*/*.json") if it.stem != "graded"}
    changes = step(decided=f"{extension}pplaceholder,,+10,,<b>Appeal</b>\nffictional,,,40.5,\n")
    assert {name: it[1] for name, it in changes.items()} == {
        "pplaceholder": "100",
        "ffictional": "40.5",
    }
    assert records == {it: it.stat().st_mtime_ns for it in records}
    assert "&lt;b&gt;Appeal" in text(out / "students" / "pplaceholder.html")
    row = next(it for it in table(out / "grades.csv") if it["student"] == "pplaceholder")
    assert [*row.values()][-7:] == ["100", "4.0", "94", "0", "6", "94", ""]

    assert step("--zero", "ccopycat")["ccopycat"] == ["100", "0", "option added: --zero ccopycat"]
    page = text(out / "students" / "ccopycat.html")
    assert '<span id="final">0 / 100' in page
    assert "iinvented" not in page.replace("# iinvented", "")  # the copied file's own header
    assert step("--due", "2026-01-06").keys() == {"ddummy", "mmadeup"}
    assert step("class", "--drop", "zero")["ccopycat"][2] == "option dropped: --zero ccopycat"

    (out / "decisions.csv").write_text(f"{HEADER}\nsample,,5,,\n")
    before = snapshot(out)
    ran = run("class", "--out", out)
    assert "row 3: there is no student 'sample'. Did you mean ssample?" in ran.stderr
    assert (ran.returncode, snapshot(out)) == (2, before)


def test_a_corrected_rule_is_named_as_the_reason(tmp_path):
    solution = new_assignment(tmp_path / "homework")
    (tmp_path / "class").mkdir()
    (tmp_path / "class" / "sam.py").write_text(text(solution).replace("items[:] =", "items ="))
    run("class", "class", "--out", "out", "-a", "homework", cwd=tmp_path)
    rules = tmp_path / "homework" / "rules.py"
    rules.write_text(text(rules).replace("    call.leaves(items=kept)\n", ""))
    assert "sam: 20 -> 27 (changed rules)" in run("class", "--out", tmp_path / "out").stdout


@pytest.mark.parametrize("moved", [False, True])
def test_a_killed_run_leaves_the_last_results_or_is_finished_by_the_next(tmp_path, moved):
    folder = ClassFolder(tmp_path)
    (tmp_path / "grades.csv").write_text("old")
    folder.stage("grades.csv", "new")
    if moved:
        (tmp_path / ".next" / "ready.json").write_text('["grades.csv"]')
    assert text(tmp_path / "grades.csv") == "old"
    folder.recover()
    assert text(tmp_path / "grades.csv") == ("new" if moved else "old")


def decided(tmp_path, data):
    (path := tmp_path / "decisions.csv").write_bytes(data if type(data) is bytes else data.encode())
    sheet = InstructorFiles(ClassFolder(tmp_path), True).sheets[path.name]
    return Decisions(sheet, 100).of(Names.of_students(["ssample", "007"]))


CLEAN = HEADER + 'ssample,2026-01-17 18:30,-2.5,,"Zo\u00eb, well done"\n007,,,90,\n'
SAVED = {
    "clean": CLEAN,
    "mark and CRLF": codecs.BOM_UTF8 + CLEAN.replace("\n", "\r\n").encode(),
    "1252": CLEAN.encode("cp1252"),
    "utf-16 tabs": CLEAN.replace(",", "\t").replace("\t well", ", well").encode("utf-16"),
    "semicolons": "sep=;\n"
    + CLEAN.replace(",", ";").replace("; well", ", well").replace("2.5", "2,5"),
    "title and blanks": f"Decisions, spring\n\n{CLEAN},,,,\n\n",
    "capitals": CLEAN.replace(HEADER, HEADER.title().replace(",", ", ")).replace(
        "ssample", "SSample "
    ),
    "lost zeros": CLEAN.replace("007", "7"),
    "two rows that agree": CLEAN + "007,,,90.0,\n",
    **{
        date: CLEAN.replace("2026-01-17 18:30", date)
        for date in (
            "1/17/2026 6:30 PM",
            "17/01/26 18:30:00",
            "17.01.2026 18:30",
            "17 Jan 2026 18:30",
        )
    },
}


@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
def test_decisions_read_the_same_however_they_are_saved(tmp_path, data):
    assert decided(tmp_path, data) == {
        "ssample": Decision(
            datetime(2026, 1, 17, 18, 30), Decimal("-2.5"), None, "Zo\u00eb, well done"
        ),
        "007": Decision(score=Decimal(90)),
    }


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        ("ssample,01/07/2026,,,", "row 2: the date '01/07/2026' is ambiguous"),
        ("ssample,Jan 7,,,", "row 2: 'Jan 7' is not a date with a year"),
        ("ssample,46029,,,", "row 2: '46029' is not a date"),
        ("ssample,2026-01-07T10:00Z,,,", "row 2: .* time zone"),
        ("ssample,,five,,", "row 2: 'five' under points"),
        ("ssample,,nan,,", "row 2: 'nan' under points"),
        ("ssample,,,101,", "row 2: the score 101"),
        ("ssample,,1,,\n\nSSAMPLE,,2,,", "row 4: its points for SSAMPLE disagrees with row 2"),
        ("ssample,,,,Well, then", "row 2: it has a cell under no heading"),
        ('ssample,,,,"Well\n007,,5,,\n', "row 2: a quotation mark is never closed"),
        (",,5,,", "row 2: it names no student"),
    ],
)
def test_a_bad_decision_names_its_row(tmp_path, rows, says):
    with pytest.raises(InputError, match=says):
        decided(tmp_path, HEADER + rows)


def feedback(tmp_path, files, *options):
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as download:
        for name, source in files.items():
            download.writestr(name, source)
    run("class", tmp_path / "download.zip", "--out", tmp_path / "out", "--part", 3, *options)
    with zipfile.ZipFile(tmp_path / "out" / "feedback.zip") as zipped:
        return {name: zipped.read(name).decode() for name in zipped.namelist()}


def test_moodle_gets_a_page_in_each_students_folder(tmp_path):
    folder = "Sam Sample_501_assignsubmission_file"
    ((name, page),) = feedback(tmp_path, {f"{folder}/a.py": text(TWO_SLIPS)}).items()
    assert name == f"{folder}/feedback.html"
    assert "16 / 20" in page and "index.html" not in page


def test_canvas_gets_each_upload_back_with_the_report_on_top(tmp_path):
    files = {"samplesam_101_9001_a.py": text(TWO_SLIPS), "testpat_LATE_102_9002_a.py": BASE}
    found = feedback(tmp_path, files, "--late", "10,50")
    assert found.keys() == files.keys()
    assert found["testpat_LATE_102_9002_a.py"].startswith("# Your score: 18 / 20")
    assert found["samplesam_101_9001_a.py"].endswith(text(TWO_SLIPS))


def test_blackboard_gets_its_feedback_column_filled(tmp_path):
    for name in ("ssample", "ptest"):
        stem = f"P_{name}_attempt_2026-01-05-10-00-00"
        (tmp_path / f"{stem}_a.py").write_text(text(TWO_SLIPS))
    (book := tmp_path / "book.csv").write_text(
        "Last Name,Username,P [Total Pts: 100] |1,Feedback to Learner,Feedback Format\n"
        "S,ssample,,,\nT,ptest,,See me,\n"
    )
    said = run("class", tmp_path, "--out", tmp_path / "out", "--gradebook", book).stdout
    sam, pat = table(tmp_path / "out" / "gradebook_filled.csv")
    assert (
        "small change on line 35" in sam["Feedback to Learner"] and sam["Feedback Format"] == "HTML"
    )
    assert pat["Feedback to Learner"] == "See me" and "already there was kept" in said
