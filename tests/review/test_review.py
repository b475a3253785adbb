"""`grade review` on loopback, in a browser and without one."""

import contextlib
import subprocess
import sys

import httpx
import pytest
from playwright.sync_api import expect

from tests.helpers import ROOT, run, table, text

pytestmark = pytest.mark.slow


@contextlib.contextmanager
def reviewing(term, marker):
    command = [sys.executable, "-m", "grader", "review", str(term.out), "--marker", marker]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip(), process
        finally:
            process.terminate()


def opened(browser, address):
    page = browser.new_page()
    page.goto(address)
    return page


def test_one_ruling_and_two_markers_give_the_right_totals(term, browser):
    with reviewing(term, "ann") as (first, _), reviewing(term, "bo") as (second, _):
        ann = opened(browser, first)
        ann.get_by_text("Rule on it").click()
        ann.get_by_label("Accept").check()
        expect(ann.locator("#preview")).to_contain_text("ssample:")
        assert not (term.out / "rulings.csv").exists()
        ann.get_by_role("button", name="Save").click()
        expect(ann.get_by_text("Ruled: accept")).to_be_visible()

        ann.get_by_text("Overview").click()
        ann.get_by_label("A new item").fill("Style")
        ann.get_by_label("Points").fill("5")
        ann.get_by_role("button", name="Add").click()
        ann.get_by_text("Start marking").click()
        bo = opened(browser, second)
        bo.get_by_role("link", name="ssample").click()
        for page, points in ((ann, "4"), (bo, "5")):
            expect(page.get_by_label("Points for Style")).to_be_focused()
            page.keyboard.type(points)
            page.keyboard.press("Tab")
            page.keyboard.type("Clear names")
        for page in (ann, bo):
            page.keyboard.press("Enter")
            expect(page.locator("h1")).to_contain_text("eexample")
        expect(bo.locator("#progress")).to_have_text("4 of 6 left to mark")
        assert bo.locator("#used-1 option").get_attribute("value") == "Clear names"

        bo.get_by_label("Own deadline").fill("2026-02-01")
        bo.get_by_role("button", name="Save").click()
        expect(bo.get_by_text("Saved", exact=True)).to_be_visible()

        (term.out / "mended.py").write_text(text(term.path / "class" / "ssample.py"))
        for name, answer in (("mendde.py", "handed in no mendde.py"), ("mended.py", "Saved")):
            bo.get_by_label("What counts instead").fill(name)
            bo.keyboard.press("Enter")
            expect(bo.locator("#decision output")).to_contain_text(answer)
        expect(bo.locator("#facts")).to_contain_text("Graded: mended.py")
        ann.get_by_label("Set the score").fill("EX")
        ann.keyboard.press("Enter")
        expect(ann.locator("#final")).to_have_text("excused")
    scores = term.column("score")
    assert (scores["ddummy"], scores["ssample"], scores["eexample"]) == ("14", "25", "")
    assert table(term.out / "decisions.csv")[0]["due"] == "2026-02-01"


def test_it_answers_only_its_own_page_and_loses_nothing_that_it_saved(term):
    term.write("rubric.csv", "item,points\nStyle,5\n")
    key = {"student": "ssample", "item": "Style", "on_lines": ""}
    edit = {"name": "marks/ann.csv", "key": key, "was": {}, "cells": {"points": "4"}}
    with reviewing(term, "ann") as (address, process), httpx.Client(trust_env=False) as client:
        assert address.startswith("http://127.0.0.1:")
        save = address.replace("/?", "/save?")
        refused = [
            client.get(address.partition("?")[0]),
            client.get(address + "x"),
            client.get(address, headers={"Host": "example.invalid"}),
            client.post(save, json=edit, headers={"Origin": "http://example.invalid"}),
        ]
        assert [it.status_code for it in refused] == [403] * 4
        for wrong in ({"name": "marks/bo.csv"}, {"name": "../a.csv"}, {"cells": {"item": "x"}}):
            assert client.post(save, json=edit | wrong).status_code == 400
        too_many = client.post(save, json=edit | {"cells": {"points": "6"}})
        assert "Style has 0 to 5 points" in too_many.json()["error"]
        assert not (term.out / "marks").exists()

        term.write("marks/ann.csv", "student,item,points,mine\nssample,Style,3,x\n")
        assert client.post(save, json=edit).status_code == 409
        assert client.post(save, json=edit | {"was": {"points": "3"}}).status_code == 200
        process.kill()
    assert text(term.out / "marks/ann.csv") == "student,item,points,mine\nssample,Style,4,x\n"
    assert run("class", "--out", term.out).returncode == 0
    assert term.column("marked")["ssample"] == "4"


def test_a_folder_without_a_class_is_refused(tmp_path):
    ran = run("review", tmp_path)
    assert ran.returncode == 2 and "First run: grade class" in ran.stderr
    assert list(tmp_path.iterdir()) == []


def test_the_dashboard_keeps_its_view_and_its_scores_in_sight(term, browser):
    page = opened(browser, (term.out / "index.html").as_uri())
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_role("button", name="Score").click()
    page.get_by_label("Search").fill("m")
    rows = page.locator("#students tbody tr:visible th")
    order = rows.all_inner_texts()
    assert order[0] == "mmadeup" and "iinvented" not in order
    box = page.locator("#students tbody tr:visible td:last-child").first.bounding_box()
    assert box["x"] + box["width"] <= 360
    rows.first.get_by_role("link").click()
    expect(page.locator("#final")).to_be_visible()
    page.go_back()
    expect(rows).to_have_text(order)


def test_the_search_takes_names_as_people_type_them(term, browser):
    own = next((term.path / "class").glob("ssample*"))
    for name in ("Ana Garc\u00eda", "Pat O'Test"):
        own.with_name(f"{name}.py").write_text(text(own))
    term.run()
    page = opened(browser, (term.out / "index.html").as_uri())
    for typed in ("Garc\u00eda, Ana", "O\u2019Test"):
        page.get_by_label("Search").fill(typed)
        expect(page.locator("#found")).to_have_text("1 of 8")
