"""No grade and no decision goes astray in a class folder."""

import errno
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from grader.apps.cli import cli
from grader.classroom.folder import ClassFolder
from tests.corpus import BASE
from tests.helpers import ROOT, TWO_SLIPS, run, started, table, text

pytestmark = [pytest.mark.usefixtures("confined"), pytest.mark.slow]

HEADER = "student,due,points,score,comment\n"
OPTIONS = ("--due", "2026-01-05", "--gradebook", "book.csv")


def hand_in(term, student, day, source):
    name = f"P_{student}_attempt_2026-01-{day:02}-10-00-00_a.py"
    (term / "download" / name).write_text(source, encoding="utf-8")


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    term = tmp_path_factory.mktemp("term")
    (term / "download").mkdir()
    for student, day, source in (("sam", 4, BASE), ("sam", 6, text(TWO_SLIPS)), ("pat", 5, BASE)):
        hand_in(term, student, day, source)
    (term / "book.csv").write_text(
        "Last Name,Username,P [Total Pts: 100] |1\nS,sam,\nT,pat,\nD,dee,\n"
    )
    assert started("class", "download", "--out", "out", *OPTIONS, cwd=term).returncode == 0
    return term


@pytest.fixture
def term(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "term")


def again(term, *args, decided=None):
    if decided is not None:
        (term / "out" / "decisions.csv").write_text(decided)
    return run("class", *args, "--out", "out", cwd=term)


def scores(term):
    return {row["student"]: row["score"] for row in table(term / "out" / "grades.csv")}


def test_a_second_run_waits_for_the_first(term):
    command = [sys.executable, "-m", "grader", "class", "--out", term / "out", "--zero", "pat"]
    with ClassFolder(term / "out").locked(print):
        second = subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True)
        assert "Another run is using" in second.stderr.readline()
        assert scores(term)["pat"] == "100"
    second.communicate()
    assert (second.returncode, scores(term)["pat"]) == (0, "0")


class Killed(BaseException):
    pass


def test_a_run_that_is_killed_at_any_moment_loses_no_change(term, tmp_path, monkeypatch):
    (term / "out" / "decisions.csv").write_text(f"{HEADER}pat,,-5,,\n")
    left = -1

    def counted(real):
        def step(*args, **keywords):
            nonlocal left
            left -= 1
            if left == 0:
                raise Killed
            return real(*args, **keywords)

        return step

    for name in ("replace", "unlink", "touch"):
        monkeypatch.setattr(Path, name, counted(getattr(Path, name)))
    monkeypatch.setattr(shutil, "rmtree", counted(shutil.rmtree))
    for moment in range(1, 100):
        copy = shutil.copytree(term, tmp_path / str(moment))
        command = ["class", "--out", str(copy / "out"), "--allow-unconfined"]
        left = moment
        try:
            said = CliRunner().invoke(cli, command, catch_exceptions=False).output
            break
        except Killed:
            told = not (copy / "out" / ".untold").exists() and scores(copy)["pat"] == "95"
            said = CliRunner().invoke(cli, command, catch_exceptions=False).output
        assert scores(copy) == {"pat": "95", "sam": "100"}
        assert told or [it["after"] for it in table(copy / "out" / "changes.csv")] == ["95"]
        assert [it["after"] for it in table(copy / "out" / "history.csv")] == ["95"]
    assert 15 < moment < 99 and "pat: 100 -> 95" in said


def test_a_copy_of_the_term_reads_its_own_download(term):
    hand_in(term, "pat", 5, text(TWO_SLIPS))
    assert "pat: 100 -> 92" in again(term).stdout


def test_options_stay_until_they_are_withdrawn_by_name(term):
    again(term, "--zero", "pat")
    (term / "download").rename(term / "moved")
    assert "grade class NEW_PLACE --out out" in again(term).stderr
    assert "Changed since the last run: 0" in again(term, "moved").stdout
    again(term, "--zero", "sam")
    assert scores(term) == {"pat": "0", "sam": "0"}
    assert "It has: zero=pat, zero=sam, due, gradebook" in again(term, "--drop", "late").stderr
    said = again(term, "--drop", "zero=sam", "--drop", "due").stdout
    assert "option dropped: --due" in said and scores(term) == {"pat": "0", "sam": "92"}


def test_a_mark_is_for_the_file_that_was_marked(term):
    (term / "out" / "rubric.csv").write_text("item,points\nStyle,5\n")
    (marks := term / "out" / "marks" / "ann.csv").parent.mkdir()
    marks.write_text("student,item,points\nsam,Style,4\npat,Style,3\ndee,Style,2\n")
    assert "dee has no file, so this in marks/ann.csv is not used: Style 2" in again(term).stdout
    assert scores(term) == {"pat": "103", "sam": "104"}
    hand_in(term, "sam", 5, text(TWO_SLIPS))
    for _ in range(2):
        said = again(term).stdout
        assert "sam was marked for another file than the one that counts now: Style 4" in said
        assert scores(term) == {"pat": "103", "sam": ""}
    version = said.partition(" or put ")[2].split()[0]
    marks.write_text(f"student,item,points,file\nsam,Style,4,{version}\n")
    assert "Withdrawn from marks/ann.csv, for pat: Style 3" in again(term).stdout
    assert scores(term) == {"pat": "", "sam": "96"}
    marks.write_text("student,item,points\nsam,Style,2\n")
    assert "Changed in marks/ann.csv, for sam: Style 4 to 2" in again(term).stdout
    assert scores(term)["sam"] == "94"


def test_the_last_changes_and_their_notes_stay_on_the_dashboard(term):
    again(term, decided=f"{HEADER}sam,,,,Well done\n")
    again(term, decided=f"{HEADER}pat,,-5,,\n")
    assert "Changed since the last run: 0" in again(term).stdout
    page = text(term / "out" / "index.html")
    assert "100 &rarr; 95" in page and "Withdrawn from decisions.csv, for sam" in page
    again(term, decided=f"{HEADER}pat,,-6,,\n")
    page = text(term / "out" / "index.html")
    assert "100 &rarr; 95" not in page and "Withdrawn" not in page


def test_a_disk_without_locks_still_takes_one_run_at_a_time(tmp_path, monkeypatch):
    def refuse(*args):
        raise OSError(errno.ENOLCK, "No locks available")

    def stop_waiting():
        raise TimeoutError

    monkeypatch.setattr("fcntl.flock", refuse)
    folder = ClassFolder(tmp_path)
    with folder.locked(stop_waiting), pytest.raises(TimeoutError), folder.locked(stop_waiting):
        pass
    assert not list(tmp_path.glob("*holder"))


def test_decisions_are_withdrawn_only_row_by_row_and_by_name(term):
    both = f"{HEADER}pat,,-5,,\nsam,,,,Well done\n"
    again(term, decided=both)
    emptied = again(term, decided="")
    (term / "out" / "decisions.csv").unlink()
    for ran in (emptied, again(term)):
        assert ran.returncode == 2 and "put back out/decisions_read/002.csv" in ran.stderr
    assert (text(term / "out" / "decisions_read" / "002.csv"), scores(term)["pat"]) == (both, "95")
    said = again(term, decided=f"{HEADER}pat,,-5,,\n").stdout
    assert "Withdrawn from decisions.csv, for sam: comment Well done" in said


def test_every_change_stays_in_the_history_and_on_the_page(term):
    again(term, decided=f"{HEADER}pat,,-5,,\n")
    again(term, decided=HEADER)
    again(term)
    rows = table(term / "out" / "history.csv")
    assert [(it["after"], it["why"]) for it in rows] == [
        ("95", "a decision: points -5"),
        ("100", "a decision withdrawn: points -5"),
    ]
    page = text(term / "out" / "students" / "pat.html")
    assert f"{rows[0]['when'][:16]}: 100 &rarr; 95 (a decision: points -5)" in page


def test_an_extension_never_lowers_a_score(term):
    again(term, decided=f"{HEADER}sam,2026-01-07,,,\n")
    assert scores(term)["sam"] == "100"
    page = text(term / "out" / "students" / "sam.html")
    assert "2026-01-04 10:00:00 counts" in page and "2026-01-06 10:00:00 would give 92" in page


def test_whoever_hands_in_nothing_needs_attention_and_can_get_a_decision(term):
    assert "D is on the gradebook, and has no work" in text(term / "out" / "index.html")
    said = again(term, decided=f"{HEADER}dee,,,70,Ill\n").stdout
    assert "dee: nothing -> 70 (a decision: score 70)" in said
    assert "D,dee,70" in text(term / "out" / "gradebook_filled.csv")
