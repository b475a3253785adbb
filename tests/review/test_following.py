"""The review page beside other tabs, other runs and runs that fail."""

import httpx
import pytest
from playwright.sync_api import expect

from tests.browsing import firefox
from tests.helpers import table, text
from tests.review.test_review import opened, reviewing

pytestmark = pytest.mark.slow

BOOK = "Last Name,Username,P [Total Pts: 25] |1\nSample,ssample,\nOnly,oonly,\n"


@pytest.fixture
def marking(term):
    term.write("rubric.csv", "item,points\nStyle,5\n")
    (term.path / "book.csv").write_text(BOOK)
    term.run(gradebook=str(term.path / "book.csv"))
    return term


def student(address, name):
    return address.replace("/?", f"/student?id={name}&")


def test_back_saves_nothing_that_was_not_typed(marking, browser):
    with reviewing(marking, "ann") as (address, _):
        tabs = [opened(browser, student(address, "eexample"))]
        tabs[0].get_by_label("Comment on Style").fill("OLD")
        tabs[0].keyboard.press("Alt+n")
        expect(tabs[0].locator("h1")).to_contain_text("iinvented")
        tabs.append(opened(browser, student(address, "eexample")))
        tabs[1].get_by_label("Comment on Style").fill("NEW")
        tabs[1].keyboard.press("Tab")
        expect(tabs[1].get_by_text("Saved", exact=True)).to_be_visible()
        tabs[0].go_back()
        expect(tabs[0].get_by_label("Comment on Style")).to_have_value("NEW")
        tabs[0].keyboard.press("Alt+n")
        expect(tabs[0].locator("h1")).to_contain_text("iinvented")
    assert table(marking.out / "marks/ann.csv")[0]["comment"] == "NEW"


@pytest.mark.full
def test_back_saves_nothing_that_was_not_typed_in_firefox(marking, tmp_path):
    from marionette_driver import By, Wait
    from marionette_driver.keys import Keys

    with reviewing(marking, "ann") as (address, _), firefox(tmp_path) as driver:

        def field(name):
            return driver.find_element(By.CSS_SELECTOR, f".mark [name={name}]")

        def go_on():
            field("points").send_keys(Keys.ALT + "n")
            Wait(driver, timeout=20).until(lambda it: "iinvented" in it.get_url())

        driver.navigate(student(address, "eexample"))
        field("comment").send_keys("OLD")
        go_on()
        marking.write("marks/ann.csv", text(marking.out / "marks/ann.csv").replace("OLD", "NEW"))
        driver.go_back()
        Wait(driver, timeout=20).until(lambda _: field("comment").get_property("value") == "NEW")
        go_on()
    assert table(marking.out / "marks/ann.csv")[0]["comment"] == "NEW"


def test_the_page_follows_a_run_and_offers_the_mark_of_the_earlier_file(marking, browser):
    marking.write("marks/ann.csv", "student,item,points\nssample,Style,4\n")
    book = str(marking.path / "book.csv")
    marking.run(gradebook=book)
    with reviewing(marking, "ann") as (address, _):
        overview, page = opened(browser, address), opened(browser, student(address, "ssample"))
        page.get_by_label("Points for Style").fill("9")
        page.keyboard.press("Tab")
        expect(page.get_by_text("Not saved: Style has 0 to 5 points")).to_be_visible()
        own = next((marking.path / "class").glob("ssample*"))
        own.write_text(text(own) + "\n# handed in again\n")
        own.with_name("newcomer.py").write_text(text(own))
        marking.run(gradebook=book)
        expect(overview.get_by_role("link", name="newcomer")).to_be_visible()
        expect(page.locator("#final")).to_have_text("not yet marked")
        expect(page.locator("#code")).to_contain_text("handed in again")
        expect(page.locator("#refused")).to_contain_text("You typed: 9")
        page.get_by_role("button", name="Keep 4").click()
        expect(page.locator("#way")).to_contain_text("Style: 4 of 5")
    assert marking.column("marked")["ssample"] == "4"


def test_a_failing_run_shows_until_one_succeeds_and_in_the_exit(marking, browser):
    book, away = marking.path / "book.csv", marking.path / "away.csv"
    with reviewing(marking, "ann") as (address, process):
        page = opened(browser, student(address, "ssample"))

        def mark_without_the_gradebook(points):
            book.rename(away)
            page.get_by_label("Points for Style").fill(points)
            page.keyboard.press("Tab")
            expect(page.locator("#trouble")).to_contain_text("book.csv")

        mark_without_the_gradebook("4")
        for _ in range(3):
            page.reload()
            assert "have not followed" in page.inner_text("#trouble")
        away.rename(book)
        expect(page.locator("#trouble")).to_be_empty(timeout=15_000)
        assert marking.column("marked")["ssample"] == "4"
        mark_without_the_gradebook("3")
        process.terminate()
        assert process.wait() == 2


def test_changes_outlast_starting_the_page_and_saving_a_comment(term):
    term.write("rulings.csv", f"group,ruling\n{term.group('ssample')},accept\n")
    changes = [it.student for it in term.run().changes]
    edit = {"name": "decisions.csv", "key": {"student": "ddummy"}, "was": {}}
    with reviewing(term, "ann") as (address, _), httpx.Client(trust_env=False) as client:
        save = address.replace("/?", "/save?")
        assert client.post(save, json=edit | {"cells": {"comment": "Hello"}}).status_code == 200
        refused = client.post(save, json=edit | {"cells": {"due": "soon"}}).json()["error"]
    assert refused.startswith("'soon' is not a date") and "Hello" in term.page("ddummy")
    assert changes and [it["student"] for it in table(term.out / "changes.csv")] == changes


def test_withdrawing_renaming_removing_and_someone_who_is_only_on_the_gradebook(marking, browser):
    group = marking.group("ssample")
    marking.write("rulings.csv", f"group,ruling,comment\n{group},accept,You are right\n")
    marking.write("marks/bo.csv", "student,item,points\nssample,style,4\n")
    with reviewing(marking, "ann") as (address, _):
        page = opened(browser, address.replace("/?", f"/group?id={group}&"))
        page.get_by_role("button", name="Withdraw").click()
        expect(page.locator("#preview")).to_contain_text("Saving changes 5 scores, and lowers 5")
        assert "accept" in text(marking.out / "rulings.csv")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        expect(page.get_by_text("Ruled:")).to_have_count(0)
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#ruling output")).to_contain_text("nothing to save")
        page.get_by_text("Overview").click()
        expect(page.get_by_text("Rule on it")).to_be_visible()

        for name in ("style", "Tests"):
            page.get_by_label("A new item").fill(name)
            page.locator("#new-item").get_by_label("Points").fill("2")
            page.get_by_role("button", name="Add").click()
            expect(page.locator("#new-item output")).to_contain_text(
                "already an item style" if name == "style" else "Saved"
            )
        with page.expect_navigation():
            page.get_by_label("Remove Tests").click()
        page.once("dialog", lambda dialog: dialog.accept("Layout"))
        page.get_by_label("Rename Style").click()
        page.get_by_label("Remove Layout").click()
        expect(page.get_by_text("Layout has marks for 1 student")).to_be_visible()

        page.get_by_role("link", name="oonly").click()
        page.get_by_label("Add points").fill("1")
        page.get_by_label("Set the score").fill("12")
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#warnings")).to_contain_text("The points have no effect")
    assert text(marking.out / "rubric.csv") == "item,points\nLayout,5\n"
    assert (marking.column("marked")["ssample"], marking.column("score")["oonly"]) == ("4", "12")
    assert "You are right" not in marking.page("ssample")
    assert "for ssample: Style" not in text(marking.out / "index.html")
