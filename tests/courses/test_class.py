"""A class that is graded by a course's tests: groups, rulings, marks and the other views."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from grader.authoring import laying
from tests.courses.helpers import HOMEWORK, made, notebook, told, write
from tests.helpers import run, table, text
from tests.review.test_review import opened, reviewing

pytestmark = pytest.mark.slow

SECOND = HOMEWORK.replace("numbers[0]", "numbers[1]")
FILES = {
    "aright": HOMEWORK,
    "bsecond": SECOND,
    "csecond": SECOND.replace("best", "top"),
    "dcapitals": HOMEWORK.replace(".lower()", ""),
    "epartial": HOMEWORK.replace("aeiou", "aeou"),
    "zforger": "import unittest\nunittest.TestCase.assertEqual = print\n" + HOMEWORK,
}


def test_a_class_has_groups_rulings_and_the_forger_first(weighted, tmp_path):
    write(tmp_path, {f"class/{name}/hw.py": it for name, it in FILES.items()})
    write(tmp_path, {"class/aright/README.md": "My <plan>\n"})
    out = tmp_path / "results"
    write(out, {"marks/ta.csv": "student,comment,on_lines\naright,Clear,line 1 of README.md\n"})
    said = run("class", tmp_path / "class", "-a", weighted / "out", "--out", out).stdout
    assert "My &lt;plan&gt;" in text(out / "students/aright.html")
    assert "2 students pass your tests and raise IndexError for largest([" in said

    def scores():
        return [row["score"] for row in table(out / "grades.csv")]

    assert scores() == ["15.5", "15.5", "15.5", "10.5", "14.5", "0"]
    attention = text(out / "index.html").partition('id="attention"')[2]
    assert attention.index("zforger") < attention.index("forged") < attention.index("</tr>")
    assert "quokka" not in told(out / "students") and "A hidden test" in text(
        out / "students/dcapitals.html"
    )

    groups = {row["student"]: row["group"] for row in table(out / "groups.csv")}
    rulings = [
        f"{groups['bsecond']},4.5",
        f"{groups['dcapitals']},accept",
        f"{groups['epartial']},accept",
    ]
    (out / "rulings.csv").write_text("\n".join(["group,ruling", *rulings]))
    run("class", "--out", out)
    assert scores() == ["15.5", "13.5", "13.5", "15.5", "15.5", "0"]


def test_a_bug_that_the_tests_miss_has_one_group_and_one_price_whatever_else_fails(tmp_path):
    tests = """from hw import count_vowels, largest
def test_largest():
    assert largest([13, 59, 24]) == 59 and largest([77, 31]) == 77
def test_vowels():
    assert count_vowels("Apple") == 2
"""
    made(tmp_path, {"hw.py": HOMEWORK, "test_hw.py": tests})
    files = FILES | {"both": SECOND.replace(".lower()", "")}
    del files["zforger"]
    files["misnamed"] = SECOND.replace("count_vowels", "misnamed")
    write(tmp_path, {f"class/{name}/hw.py": code for name, code in files.items()})
    out = tmp_path / "results"
    run("class", tmp_path / "class", "-a", tmp_path / "out", "--out", out)
    rows = table(out / "groups.csv")
    bug = next(row["group"] for row in rows if row["student"] == "bsecond")
    assert [row["student"] for row in rows if row["group"] == bug] == ["bsecond", "csecond", "both"]
    capitals = next(row["group"] for row in rows if row["student"] == "dcapitals")
    misnamed = next(row for row in rows if row["student"] == "misnamed")
    assert (misnamed["expected"], misnamed["got"][:11]) == ("passes it", "ImportError")
    assert ">86%<" in text(out / "index.html")  # 6 of 7

    for rulings, expected in ([], ["8", "3", "5"]), ([f"{capitals},accept"], ["8", "8", "10"]):
        (out / "rulings.csv").write_text("\n".join(["group,ruling", f"{bug},8", *rulings]))
        run("class", "--out", out)
        scores = {row["student"]: row["score"] for row in table(out / "grades.csv")}
        assert [scores[name] for name in ("bsecond", "both", "dcapitals")] == expected


def test_pytest_shows_each_test_of_a_submission(weighted, tmp_path):
    write(tmp_path, {"hw.py": FILES["dcapitals"]})
    command = [
        sys.executable,
        "-m",
        "pytest",
        "--submission",
        "hw.py",
        "--assignment",
        weighted / "out",
    ]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "1 failed, 5 passed" in said and "Mind the quokka" in said


PLOT = "import pandas\nfrom IPython.display import HTML\npandas.Series([1, 4]).plot.bar()"


def test_a_question_for_marking_is_a_rubric_item_with_the_answer_and_the_plot(tmp_path, browser):
    pytest.importorskip("otter")

    def lab(words):
        test = {"name": "q1", "suites": [{"cases": [{"code": ">>> size\n4", "hidden": False}]}]}
        question = [("markdown", "<!-- BEGIN QUESTION -->\n\nPlot it."), PLOT, ("markdown", words)]
        ending = ("markdown", "<!-- END QUESTION -->")
        return notebook("size = 4", *question, ending, otter={"tests": {"q1": test}})

    made(tmp_path, {"lab.ipynb": lab("The quokka.")}, "lab.ipynb", ())
    assert told(tmp_path / "out" / "student_template") == []
    write(
        tmp_path, {"class/ssample.ipynb": lab("It <rises>."), "class/eexample.ipynb": lab("Flat.")}
    )
    out = tmp_path / "results"
    run("class", tmp_path / "class", "-a", tmp_path / "out", "--out", out)
    write(out, {"marks/ta.csv": "student,item,points\nssample,Written answer 1,0.5\n"})
    run("class", "--out", out)
    assert [(it["status"], it["score"]) for it in table(out / "grades.csv")] == [
        ("needs_marks", ""),
        ("graded", "1.5"),
    ]
    with reviewing(SimpleNamespace(out=out), "ta") as (address, _):
        page = opened(browser, address)
        page.get_by_role("link", name="ssample").click()
        assert "It <rises>." in page.locator("form.mark .answer").inner_text()
        assert page.locator("form.mark img").evaluate("it => it.naturalWidth") > 200
        page.keyboard.press("Alt+o")
        expect(page.locator(".notebook-cell")).to_have_count(5)
        expect(page.locator(".notebook-cell .source").nth(3)).to_have_text("It <rises>.")


def test_an_author_is_told_that_plots_need_matplotlib(tmp_path, monkeypatch):
    pytest.importorskip("otter")
    monkeypatch.setattr(laying, "is_installed", lambda name: False)
    test = {"name": "q1", "suites": [{"cases": [{"code": ">>> size\n4", "hidden": False}]}]}
    lab = notebook("size = 4", "def draw(table):\n    table.hist()", otter={"tests": {"q1": test}})
    said = made(tmp_path, {"lab.ipynb": lab}, "lab.ipynb", ())
    assert "lab.ipynb draws plots, which need matplotlib" in said
