"""Comments on lines, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.helpers import table, text
from tests.review.test_following import student
from tests.review.test_review import opened, reviewing

pytestmark = pytest.mark.slow


def test_a_comment_is_written_picked_changed_and_removed(term, browser):
    project = term.path / "class" / "ssample"
    project.mkdir()
    own = (term.path / "class" / "ssample.py").rename(project / "stats.py")
    own.write_text("# <one>\nimport limits\n" + text(own))
    (project / "limits.py").write_text("LOW = 0\nPASS = 50\nHIGH = 100\n")
    term.write("rubric.csv", "item,points\nStyle,5\n")
    term.run()
    with reviewing(term, "ann") as (address, _):
        page = opened(browser, student(address, "ssample"))

        def press(keys):
            for key in keys.split():
                page.keyboard.press(key)

        press("Alt+l ArrowDown Shift+ArrowDown Enter")
        page.keyboard.type("=Too <i>long</i>")
        press("Tab Tab ArrowDown Tab 1 Enter")
        expect(page.locator(".comment")).to_contain_text("lines 2-3 of limits.py (Style -1)")
        expect(page.locator("#final")).to_have_text("22 / 25")

        lines = page.locator("[data-section='stats.py'] .line")
        lines.first.drag_to(lines.nth(1))
        press("Enter Tab ArrowDown Enter")
        expect(page.locator("#final")).to_have_text("21 / 25")

        page.get_by_label("Change the comment on lines 1-2 of stats.py").press("Enter")
        page.get_by_label("Take off").fill("7")
        press("Enter")
        expect(page.locator("#line-comment output")).to_contain_text("from -5 to 0, not -7")
        page.get_by_label("Take off").fill("2")
        press("Enter")
        expect(page.locator("#final")).to_have_text("20 / 25")
        page.get_by_label("Remove the comment on lines 2-3").press("Enter")
        expect(page.locator("#final")).to_have_text("21 / 25")

        page.get_by_label("Points for Style").fill("5")
        press("Tab")
        expect(page.locator("#given-1")).to_contain_text("the mark of 5 replaces that")
    rows = table(term.out / "marks/ann.csv")
    assert [(row["points"], row["comment"], row["on_lines"]) for row in rows] == [
        ("-2", "'=Too <i>long</i>", "lines 1-2 of stats.py"),
        ("5", "", ""),
    ]
    page.goto((term.out / "students" / "ssample.html").as_uri())
    card = page.locator(".card", has_text="On lines 1-2 of stats.py")
    expect(card.locator(".marked")).to_have_text(["# <one>", "import limits"])
    expect(card.locator(".note")).to_have_text("=Too <i>long</i>")
