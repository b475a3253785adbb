"""The column `file` of decisions.csv, and the score EX, in one class."""

import zipfile

import pytest

from tests.helpers import run, table, text
from tests.term.helpers import FULL, HALF, assignment

__all__ = ["assignment"]
pytestmark = pytest.mark.slow
BROKEN = "def double(n:\n"


@pytest.fixture
def decide(tmp_path, assignment):
    """Returns sam's row, or the error. The deadline is the end of 5 January."""
    (download := tmp_path / "in").mkdir()
    for day, name, code in (
        ("03", "task.py", HALF),
        ("04", "task.py", BROKEN + FULL),
        ("04", "second try.py", FULL),
        ("06", "task.py", FULL + "# a day late\n"),
        ("09", "task.py", FULL + "# too late\n"),
    ):
        (download / f"P_sam_attempt_2026-01-{day}-10-00-00_{name}").write_text(code)
    with zipfile.ZipFile(download / "P_pat_attempt_2026-01-04-10-00-00_all.zip", "w") as zipped:
        zipped.writestr("old/task.py", HALF)
        zipped.writestr("new/task.py", FULL)
    (tmp_path / "out").mkdir()

    def decided(file, student="sam"):
        (tmp_path / "out/decisions.csv").write_text(f"student,file\n{student},{file}\n")
        options = "-a", assignment, "--due", "2026-01-05", "--late", "80,90"
        ran = run("class", download, "--out", tmp_path / "out", *options)
        if ran.returncode:
            return ran.stderr
        rows = table(tmp_path / "out/grades.csv")
        return next(row["score"] for row in rows if row["student"] == student)

    return decided


def test_another_attempt_file_or_copy_counts_with_its_own_report(decide, tmp_path):
    assert decide("") == "4"
    assert decide("2026-01-03 10:00") == "10"
    assert "a decision: file 2026-01-03 10:00" in text(tmp_path / "out/changes.csv")
    assert decide("second try.py") == "20"
    page = text(tmp_path / "out/students/sam.html")
    assert "Graded: second try.py" in page and "did not load" not in page
    assert decide("P_sam_attempt_2026-01-09-10-00-00_task.py") == "2"  # with the last penalty
    (tmp_path / "out/mended.py").write_text(FULL)
    assert decide("mended.py") == "20"
    assert decide("") == "4"


def test_a_folder_in_a_zip_can_be_chosen_and_an_unclear_name_stops_the_run(decide):
    assert (decide("old", "pat"), decide("new/task.py", "pat")) == ("10", "20")
    assert "row 2: task.py may be several files of pat" in decide("task.py", "pat")
    assert "row 2: sam handed in no tusk.py" in decide("tusk.py")


def test_canvas_gets_its_mark_for_excused_work(tmp_path, assignment):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/samplesam_101_9001_task.py").write_text(HALF)
    (tmp_path / "book.csv").write_text('Student,ID,Section,Task (7)\n"Sample, Sam",101,A,\n')
    (tmp_path / "out").mkdir()
    (tmp_path / "out/decisions.csv").write_text("student,score\n101,EX\n")
    run("class", "in", "--out", "out", "-a", assignment, "--gradebook", "book.csv", cwd=tmp_path)
    assert table(tmp_path / "out/gradebook_filled.csv")[0]["Task (7)"] == "EX"
    (row,) = table(tmp_path / "out/grades.csv")
    assert (row["status"], row["score"], row["autograded"]) == ("excused", "", "10")
