"""`grade class` and `grade similar`, on the invented class in examples/."""

import json
import re
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from grader.classroom.folder import stem_of
from tests.corpus import BASE
from tests.helpers import ROOT, TEMPLATE, TWO_SLIPS, graded, run, started, table, text

CLASS = ROOT / "examples" / "class"
POLICY = ("--due", "2026-01-05", "--gradebook", ROOT / "examples" / "gradebook.csv")

pytestmark = [pytest.mark.usefixtures("confined"), pytest.mark.slow]


def grades(out):
    return {
        it["student"]: (it["status"], it["score"], it["extra_credit"])
        for it in table(out / "grades.csv")
    }


def contents(folder):
    """All but what tells of the source and of the run before."""
    told = ("class.json", "changes.csv", "history.csv", "index.html")
    history = re.compile(rb"<h2>How your score has changed.*?</ul>\n", re.DOTALL)
    files = (it for it in folder.rglob("*") if it.is_file() and it.name not in told)
    return {it.relative_to(folder): history.sub(b"", it.read_bytes()) for it in files}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    assert started("class", CLASS, "--out", folder, *POLICY).returncode == 0
    return folder


def test_each_student_gets_the_grade_of_the_file_that_counts(out):
    assert grades(out) == {
        "ccopycat": ("graded", "100", "4.0"),
        "ddummy": ("late", "", ""),
        "eexample": ("graded", "100", "4.0"),
        "ffictional": ("did_not_load", "0", "0.0"),
        "iinvented": ("graded", "100", "4.0"),
        "mmadeup": ("graded", "80", "3.2"),
        "pplaceholder": ("graded", "94", "3.76"),
        "ssample": ("graded", "92", "3.68"),
    }
    (file,) = CLASS.glob("*ssample*.py")
    assert json.loads(text(out / "students" / "ssample.json")) == graded(file.read_bytes())
    assert len(table(out / "entries.csv")) == len(list(CLASS.iterdir()))


def test_the_gradebook_is_filled_only_where_there_is_a_score(out):
    filled = {
        row["Username"]: list(row.values())[-1] for row in table(out / "gradebook_filled.csv")
    }
    assert [filled[it] for it in ("ssample", "ffictional", "ddummy", "nnobody")] == [
        "92",
        "0",
        "",
        "",
    ]


def test_the_overview_in_a_browser(out, browser):
    page = browser.new_page()
    loads, errors = [], []
    page.on("request", lambda request: loads.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto((out / "index.html").as_uri())
    assert (len(loads), errors) == (1, [])
    for said in (
        "but the login is ccopycat",
        "Only in the gradebook: nnobody",
        "Group 1. ccopycat (Cory Copycat), iinvented (Ira Invented)",
        "1 student has not written Part VI, air_strike.",
        "1 student fails to load: Python cannot read the file: expected ':'.",
    ):
        assert said in page.inner_text("main")
    assert page.locator(".sides mark").count() > 20

    page.get_by_role("button", name="Score").click()
    scores = page.locator("#students tbody td:last-child").all_inner_texts()
    assert scores == ["", "0", "80", "92", "94", "100", "100", "100"]
    page.get_by_label("Status").select_option("late")
    assert page.locator("#students tbody tr:visible th").all_inner_texts() == ["ddummy\nDee Dummy"]
    page.locator("#group-1 p").get_by_text("ccopycat").click()
    assert page.inner_text("#students tr:target a[href^='#group']") == "group\xa01"
    page.get_by_label("Status").select_option("")
    page.get_by_label("Search").fill("sam SAMPLE")
    assert page.inner_text("#found") == "1 of 8"
    page.locator("#students").get_by_text("ssample").click()
    assert page.inner_text("#total") == "92 / 100"
    assert page.locator("a:not([href^='#'])").count() == 0
    page.go_back()
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_rerun_regrades_only_what_changed(out, tmp_path):
    source = shutil.copytree(CLASS, tmp_path / "class")
    again = shutil.copytree(out, tmp_path / "out")
    next(source.glob("*ssample*.py")).write_text(BASE)
    (again / "students" / "mmadeup.json").write_text('{"format": ')
    ran = run("class", source, "--out", again, *POLICY, "--zero", "ccopycat")
    assert "7 records were still valid" in ran.stdout
    assert grades(again)["ssample"][1] == "100"
    assert grades(again)["ccopycat"] == ("zeroed", "0", "0.0")

    assert "still valid" not in run("class", source, "--out", again, "--salvage").stdout
    assert grades(again)["ccopycat"][0] == "zeroed"
    assert grades(again)["ffictional"][:2] == ("graded", "80")
    run("class", CLASS, "--out", again, "--drop", "salvage", "--drop", "zero")
    assert contents(again) == contents(out)


@pytest.mark.parametrize("victim", ["the run", "a worker"])
def test_a_killed_run_ends_with_the_same_files(out, tmp_path, victim):
    command = [sys.executable, "-m", "grader", "class", CLASS, "--out", tmp_path, *POLICY]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL) as process:
        while not list(tmp_path.glob(".kept/*.summary")):
            assert process.poll() is None
            time.sleep(0.01)
        family = psutil.Process(process.pid).children(recursive=True)
        forks = psutil.Process(process.pid).children()
        worker = next(it for it in forks if it.cmdline() == list(map(str, command)))
        (process if victim == "the run" else worker).kill()
    _, alive = psutil.wait_procs(family, timeout=10)
    assert [it for it in alive if it.status() != psutil.STATUS_ZOMBIE] == []
    if victim == "the run":
        assert "still valid" in run(*command[3:]).stdout
    assert contents(tmp_path) == contents(out)


def test_names_stay_text(tmp_path):
    names = ["=1+1", "@sum;=2", "<img src=x>", "Con", "con", "\u00e9l\u00e8ve"]
    for name in names:
        (tmp_path / f"{name}.py").write_text(text(TWO_SLIPS))
    run("class", tmp_path, "--out", tmp_path / "out", "--part", 1)
    assert set(grades(tmp_path / "out")) == {"'=1+1", "'@sum;'=2", *names[2:]}
    assert "<img" not in text(tmp_path / "out" / "index.html")
    assert len({stem_of(name).lower() for name in names} - {"con"}) == len(names)


def test_private_cases_are_kept_with_the_results(tmp_path):
    run("class", CLASS, "--out", tmp_path, "--seed", 5, "--part", 3)
    assert json.loads(text(tmp_path / "cases.json"))["seed"] == 5
    assert json.loads(text(tmp_path / "students" / "ssample.json"))["case_set"]["seed"] == 5


@pytest.mark.parametrize(
    ("args", "environment", "says"),
    [
        ([], {"GRADE_WITHOUT": "landlock"}, "--allow-unconfined"),
        (["--zero", "stranger"], {}, "no such student"),
        (["--due", "next week"], {}, "--due"),
    ],
)
def test_a_wrong_call_writes_nothing(tmp_path, args, environment, says):
    ran = run("class", CLASS, "--out", tmp_path, *args, **environment)
    assert (ran.returncode, list(tmp_path.iterdir())) == (2, [])
    assert says in ran.stderr


def test_earlier_results_and_a_zipped_download_are_not_students(out, tmp_path):
    shutil.make_archive(tmp_path / "download", "zip", CLASS)
    shutil.copytree(out, tmp_path / "earlier")
    ran = run("class", tmp_path, "--out", tmp_path / "out")
    assert ran.returncode == 2 and "download.zip. Name that file itself" in ran.stderr


@pytest.mark.parametrize("name", ["grades.csv", "gradebook_filled.xlsx"])
def test_somebody_elses_files_are_not_overwritten(tmp_path, name):
    (tmp_path / name).write_text("last term")
    assert run("class", CLASS, "--out", tmp_path).returncode == 2
    assert text(tmp_path / name) == "last term"


def test_similar_names_the_files(tmp_path):
    for file in CLASS.glob("*01-05*.py"):
        shutil.copy(file, tmp_path / f"{file.name.split('_')[1]}.py")
    for name in ("blank1.py", "blank2.py"):
        shutil.copy(TEMPLATE, tmp_path / name)
    pairs = json.loads(run("similar", tmp_path, "--json", "--template", TEMPLATE).stdout)["pairs"]
    assert [(it["a"], it["b"]) for it in pairs if it["flagged"]] == [
        ("ccopycat.py", "iinvented.py")
    ]
    assert set(pairs[0]) == {"a", "b", "score", "flagged"}
