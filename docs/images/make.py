"""Make the guides' screenshots again from the examples: `python -m docs.images.make`.

Run it at the top of the project. It needs the `test` extra, the system's Chromium, and a font
with the ship's symbol, such as Noto Color Emoji.
"""

import contextlib
import io
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from tests.browsing import serving

IMAGES = Path(__file__).resolve().parent
EXAMPLES = IMAGES.parents[1] / "examples"
GRADE = [sys.executable, "-m", "grader"]

RUBRIC = "item,points,description\nStyle,5,Names and layout\n"
MARKS = (
    "student,item,points,comment,on_lines\n"
    "ssample,Style,-1,Compare the cell with each symbol,line 35\n"
)


def grade(*arguments: str | Path) -> None:
    """Run a `grade` command, and stop if it fails."""
    subprocess.run([*GRADE, *arguments], check=True, stdout=subprocess.DEVNULL)


@contextlib.contextmanager
def reviewing(results: Path) -> Iterator[str]:
    """Run `grade review`, and give the address that it prints."""
    command = [*GRADE, "review", str(results), "--marker", "ta"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def save(page: Page, name: str, *, top: str, height: int) -> None:
    """Save a strip of the page that starts at the first element which the selector `top` finds."""
    start = page.locator(top).first.evaluate("node => node.getBoundingClientRect().top + scrollY")
    width = page.evaluate("innerWidth")
    picture = page.screenshot(
        full_page=True, clip={"x": 0, "y": max(start - 12, 0), "width": width, "height": height}
    )
    # A palette halves the file's size.
    Image.open(io.BytesIO(picture)).convert("RGB").quantize(256).save(IMAGES / name, optimize=True)
    print(f"wrote {name}")


def student_pages(page: Page, folder: Path) -> None:
    """Check `two_slips.py` on the browser page, and show the editor and the report."""
    grade("site", folder / "site")
    with serving(folder / "site") as address:
        page.goto(address)
        page.locator("#status", has_text="Ready").wait_for()
        page.locator("#code").fill((EXAMPLES / "two_slips.py").read_text(encoding="utf-8"))
        page.locator("#check").click()
        page.locator("#score").wait_for()
        page.locator(".prism-code-editor").evaluate("node => node.scrollTo(0, 0)")
        save(page, "browser.png", top="h1", height=740)
        save(page, "report.png", top="#report", height=880)


def author_pages(page: Page, folder: Path) -> None:
    """Show the browser page that the shopping list's students get."""
    shopping = folder / "shopping"
    with contextlib.chdir(shutil.copytree(EXAMPLES / "with_tests", folder / "course")):
        grade("new", shopping, "--from", "shopping.py", "--tests", "test_shopping.py")
    grade("site", folder / "shopping-site", "-a", shopping)
    with serving(folder / "shopping-site") as address:
        page.goto(address)
        page.locator("#status", has_text="Ready").wait_for()
        save(page, "shopping.png", top="h1", height=620)


def class_pages(page: Page, folder: Path) -> None:
    """Grade the sample class, and show its dashboard and one student on the review page."""
    results = folder / "results"
    grade("class", EXAMPLES / "class", "--out", results, "--due", "2026-01-05T23:59")
    page.goto((results / "index.html").as_uri())
    save(page, "dashboard.png", top="h2", height=860)

    (results / "rubric.csv").write_text(RUBRIC, encoding="utf-8")
    (results / "marks").mkdir()
    (results / "marks" / "ta.csv").write_text(MARKS, encoding="utf-8")
    grade("class", "--out", results)
    with reviewing(results) as address:
        page.goto(address)
        page.locator("a[href*='/student'][href*='ssample']").first.click()
        page.locator("#code .comment").evaluate("node => node.scrollIntoView({block: 'center'})")
        save(page, "review.png", top="h1", height=720)


def term_pages(page: Page, folder: Path) -> None:
    """Run the sample course, and show the term's page."""
    grade("course", EXAMPLES / "term" / "course.toml", "--out", folder / "term")
    page.goto((folder / "term" / "index.html").as_uri())
    save(page, "term.png", top="h1", height=720)


def main() -> None:
    """Make every screenshot, working in a temporary folder."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        sys.exit("Install Chromium first.")
    with (
        tempfile.TemporaryDirectory() as folder,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=program)
        for make_pictures in (student_pages, author_pages, class_pages, term_pages):
            page = browser.new_page(viewport={"width": 1000, "height": 700})
            page.set_default_timeout(90_000)
            make_pictures(page, Path(folder))
            page.close()
        browser.close()


if __name__ == "__main__":
    main()
