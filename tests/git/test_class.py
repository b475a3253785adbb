"""A class of repositories. The scores were worked out by hand: HALF earns 10, and FULL 20."""

import shutil
from datetime import UTC, datetime

import pytest
from markdown_it import MarkdownIt

from grader.classroom.lms import read_class
from tests.git.repositories import commit, git, with_history
from tests.helpers import run, table, text
from tests.term.helpers import FULL, HALF

pytestmark = pytest.mark.slow
HEADER = "username,first_name,last_name,email,datetime,submission_tag,review_url,late\n"


def row(user, name, repository="", tag="", late=""):
    link = repository and f"https://github.com/school/{repository}/compare/a...b"
    return f"{user},{name},Test,{name.lower()}@example.edu,,{tag},{link},{late}\n"


@pytest.fixture
def download(tmp_path):
    """The deadline is the end of 5 January in New York. `ann` is also the end of `mary-ann`."""
    top = tmp_path / "hw1"
    commit(top / "cs-hw1-ann", 4, HALF)
    commit(top / "cs-hw1-ann", 12, FULL)  # a week late
    commit(top / "cs-hw1-mary-ann", 4, HALF)
    commit(top / "cs-hw1-mary-ann", 7, FULL)  # two days late
    evening = commit(top / "cs-hw1-pat", 6, FULL, "03:00:00Z")  # 22:00 the day before
    commit(top / "cs-hw1-pat", 9, {"README.md": "Done"})
    commit(top / "cs-hw1-group-1", 6, FULL)  # a day late
    (top / "scores.csv").write_text(
        HEADER
        + row("ann", "Ann")
        + row("Mary-Ann", "Mary")
        + row("pat", "Pat", tag=f"submit/x-{evening}", late="true")
        + row("bo", "Bo", "cs-hw1-group-1")
        + row("cy", "Cy", "cs-hw1-group-1")
        + row("dee", "Dee")
    )
    logins = ("ann", "bo", "cy", "dee", "mary", "pat")
    rows = "".join(f"Test,{login},\n" for login in logins)
    (tmp_path / "book.csv").write_text(f"Last Name,Username,HW [Total Pts: 20 Score] |1\n{rows}")
    return top


def test_a_class_with_a_late_commit_an_extension_and_a_team(download, assignment, tmp_path):
    out = tmp_path / "out"

    def scores(*options, decided=""):
        if decided:
            (out / "decisions.csv").write_text(f"student,due,file\n{decided}\n")
        ran = run("class", *options, "--out", out, cwd=tmp_path)
        assert ran.returncode == 0 and "A student can set a commit's time" in ran.stdout, ran.stderr
        return [[*row.values()][-1] for row in table(out / "gradebook_filled.csv")]

    options = "--due", "2026-01-05", "--zone", "America/New_York", "--gradebook", "book.csv"
    assert scores(download, "-a", assignment, *options) == ["10", "", "", "", "10", "20"]
    assert scores("--late", "10,60") == ["10", "18", "18", "", "10", "20"]
    assert scores(decided="cs-hw1-mary-ann,2026-01-07,") == ["10", "18", "18", "", "20", "20"]
    late = git(download / "cs-hw1-ann", "rev-parse", "HEAD")[:7]
    assert f"commit {late} of 2026-01-12 07:00:00 came too late" in text(
        out / "students/cs-hw1-ann.html"
    )
    assert f"commit {late} of" in text(out / "students/cs-hw1-ann.md")
    assert scores(decided=f"cs-hw1-ann,2026-01-11,{late}")[0] == "18"

    rows = {row["student"]: row for row in table(out / "grades.csv")}
    assert rows["cs-hw1-group-1"]["name"] == "Bo Test, Cy Test"
    pat = rows["cs-hw1-pat"]
    assert (pat["committed"], pat["email"]) == ("2026-01-05 22:00:00", "pat@example.edu")
    assert "Your attempts" not in text(out / "students/cs-hw1-pat.html")
    assert f"as late. Here the commit {pat['commit'][:7]}" in text(out / "index.html")
    assert "Your score: 20 / 20" in text(out / "students/cs-hw1-pat.md")


@pytest.mark.parametrize("has_a_gradebook", [True, False])
def test_a_term_follows_each_student_through_their_repositories(
    download, assignment, tmp_path, has_a_gradebook
):
    for user in ("bo", "mary-ann"):
        commit(tmp_path / "hw2" / f"cs-hw2-{user}", 13, FULL)  # a day late
    (tmp_path / "hw2/scores.csv").write_text(HEADER + row("bo", "Bo") + row("mary-ann", "Mary"))
    top = 'title = "CS 0"\nlate = [10, 60]\nlate_days = 1\nzone = "America/New_York"\n'
    top += 'gradebook = "book.csv"\n' if has_a_gradebook else ""
    for name, day in (("hw1", "05"), ("hw2", "12")):
        top += f'[[assignments]]\nname = "{name}"\nassignment = "{assignment.as_posix()}"\n'
        top += f'download = "{name}"\ndue = 2026-01-{day}\n'
    (tmp_path / "course.toml").write_text(top)
    (tmp_path / "term/hw1").mkdir(parents=True)
    (tmp_path / "term/hw1/decisions.csv").write_text("student,due\ncs-hw1-mary-ann,2026-01-07\n")
    assert run("course", "course.toml", "--out", "term", cwd=tmp_path).returncode == 0
    totals = {row["student"]: row["total"] for row in table(tmp_path / "term/term.csv")}
    # The team spends bo's free day, so his second assignment loses 10%.
    mary, absent = ("mary", {"dee": "0"}) if has_a_gradebook else ("mary-ann", {})
    assert totals == {"ann": "25", "bo": "95", "cy": "50", mary: "100", "pat": "50", **absent}
    assert "Running" not in run("course", "course.toml", "--out", "term", cwd=tmp_path).stdout


def read(top, **options):
    download = read_class(top, ["double", "square"], "task.py", "2026-01-05", zone="UTC", **options)
    return {student.id: student for student in download.students}


def test_nothing_of_a_clones_configuration_runs(tmp_path):
    commit(tmp_path / "source", 4, {"task.py": FULL, ".gitattributes": "* filter=own diff=own\n"})
    git(tmp_path / "source", "config", "uploadpack.allowFilter", "true")
    (top := tmp_path / "class").mkdir()
    git(top, "clone", tmp_path / "source", "sam")
    git(top, "clone", "--filter=blob:none", "--no-checkout", (tmp_path / "source").as_uri(), "pat")
    (script := tmp_path / "script").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    script.chmod(0o755)
    keys = "core.fsmonitor core.pager core.sshCommand filter.own.smudge filter.own.clean"
    keys += " diff.own.textconv remote.origin.uploadpack core.alternateRefsCommand"
    for clone in (top / "sam", top / "pat"):
        for hook in ("post-checkout", "reference-transaction", "post-index-change"):
            shutil.copy(script, clone / ".git/hooks" / hook)
        for key in keys.split():
            git(clone, "config", key, script)
    students = read(top)
    assert students["sam"].submission.text == FULL and not (tmp_path / "ran").exists()
    assert "not in this clone" in (said := str(students["pat"].notes)) or "incomplete" in said
    git(top / "sam", "status")
    assert (tmp_path / "ran").exists()


def test_each_odd_repository_gets_the_right_work_or_a_note_that_names_the_cause(tmp_path):
    top = tmp_path / "class"
    for name in ("branch", "detached", "uncommitted", "backdated", "large"):
        commit(top / name, 3, HALF)
    git(top / "branch", "checkout", "-b", "dev")
    commit(top / "branch", 4, FULL)
    commit(top / "detached", 4, FULL)
    git(top / "detached", "checkout", "HEAD~1")
    (top / "uncommitted/task.py").write_text(FULL)
    commit(top / "backdated", 9, FULL)
    commit(top / "backdated", 4, FULL + "\n")
    commit(top / "large", 4, {"task.py": FULL, "data.py": "#" * 3_000_000})
    commit(top / "lfs", 4, "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n")
    for name in ("link", "submodule", "empty"):
        git(tmp_path, "init", "-b", "main", top / name)
    (tmp_path / "outside.py").write_text(FULL)
    (top / "link/task.py").symlink_to(tmp_path / "outside.py")
    commit(top / "link", 4, {})
    commit(top / "submodule/work", 3, FULL)
    commit(top / "submodule", 4, {})
    commit(tmp_path / "source", 4, HALF)
    commit(tmp_path / "source", 9, FULL)
    git(top, "clone", "--bare", tmp_path / "source", "bare.git")
    git(top, "clone", "--depth", 1, (tmp_path / "source").as_uri(), "shallow")
    commit(top / "damaged", 4, FULL)
    (top / "damaged/.git/config").write_text("[broken")
    (top / "plain.py").write_text(FULL)
    expected = {
        "backdated": (FULL + "\n", "is dated 2026-01-04 12:00:00, but was made after"),
        "bare": (HALF, "came after 2026-01-05"),
        "branch": (HALF, "other commits on dev"),
        "damaged": ("", "is damaged"),
        "detached": (FULL, "another commit than the last: task.py"),
        "empty": ("", "has no commit"),
        "large": (FULL, "data.py is larger than"),
        "lfs": ("", "Git LFS"),
        "link": ("", "is a link"),
        "plain": (FULL, "no git repository"),
        "shallow": ("", "git fetch --unshallow"),
        "submodule": ("", "is a submodule"),
        "uncommitted": (HALF, "not committed"),
    }
    students = read(top)
    assert students.keys() == expected.keys()
    for name, (code, cause) in expected.items():
        work = students[name].submission
        assert (work.text if work else "") == code and cause in " ".join(students[name].notes), name


def test_of_a_long_history_only_each_days_last_commit_is_read(tmp_path):
    start = int(datetime(2026, 1, 1, tzinfo=UTC).timestamp())
    versions = [(start + 1800 * number, f"{FULL}# {number}\n") for number in range(500)]
    with_history(tmp_path / "sam", "task.py", versions)
    sam = read(tmp_path, late_days=2)["sam"]
    assert [days for _, days in sam.attempts] == [0, 1, 2, 6]
    assert [own.submission.text.split()[-1] for own in (sam, *sam.others)] == ["239", "335"]


def test_scores_csv_may_have_been_through_a_spreadsheet(download):
    def people():
        return {name: student.members for name, student in read(download).items()}

    before, scores = people(), download / "scores.csv"
    saved = f"Scores\n\n{text(scores).replace(HEADER, HEADER.upper())}".replace(",", ";")
    scores.write_text(saved, encoding="utf-16")
    assert people() == before
    scores.unlink()
    assert [own[0].key for own in people().values()] == ["ann", "group-1", "mary-ann", "pat"]


def test_a_students_text_stays_text_in_their_markdown(tmp_path, assignment):
    code = 'def double(n):\n    raise ValueError("\\n````\\n<img src=x> @all")\n'
    commit(tmp_path / "class/sam", 4, code)
    run("class", "class", "--out", "out", "-a", assignment, cwd=tmp_path)
    (block,) = MarkdownIt().parse(text(tmp_path / "out/students/sam.md"))
    assert block.type == "fence" and "<img src=x>" in block.content


def test_clones_that_were_graded_as_folders_keep_their_students_and_decisions(tmp_path, assignment):
    (clone := tmp_path / "class/hw6-sam").mkdir(parents=True)
    (clone / "task.py").write_text(HALF)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/decisions.csv").write_text("student,points\nhw6-sam,3\n")
    run("class", "class", "--out", "out", "-a", assignment, cwd=tmp_path)
    git(clone, "init", "-b", "main")
    commit(clone, 4, {})
    assert "Changed since the last run: 0" in run("class", "--out", tmp_path / "out").stdout
    said = run("class", "--out", tmp_path / "out", "--due", "2026-01-01").stdout
    assert "hw6-sam: 13 -> late (option added: --due 2026-01-01)" in said
