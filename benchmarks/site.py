"""The page that grades in the browser: its size, its speed, and its scores beside `grade FILE`.

Run from the project's folder: python -m benchmarks.site
"""

import gzip
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from grader.apps.site.building import build_site
from tests import browsing, course, helpers
from tests.corpus import CORRECT, MISTAKES

ROUNDS = 5


def seconds(page: Page, source: str) -> float:
    page.wait_for_timeout(1500)  # as a person would, which lets the next worker start
    start = time.perf_counter()
    browsing.checked(page, source)
    return time.perf_counter() - start


def agreeing(page: Page, assignment: str, sources: list[str]) -> int:
    records = (helpers.graded(source, assignment) for source in sources)
    expected = [f"{it['score']} / {it['max_score']}" for it in records]
    return sum(
        browsing.checked(page, it) == score for it, score in zip(sources, expected, strict=True)
    )


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as name,
        sync_playwright() as playwright,
        browsing.serving(name) as url,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def opened(assignment: str) -> Page:
            out = Path(name, f"site-{Path(assignment).name}")
            build_site([helpers.suite(assignment)], out, None)
            start = time.perf_counter()
            page = browser.new_page()
            page.set_default_timeout(300_000)
            page.goto(f"{url}/{out.name}/")
            page.locator("#code").wait_for()
            print(f"{out.name}: one can type after {time.perf_counter() - start:.1f} s")
            page.locator("#status", has_text="Ready").wait_for()
            ready = time.perf_counter() - start
            size = sum(
                len(gzip.compress(it.read_bytes())) for it in out.rglob("*.*") if it.is_file()
            )
            print(
                f"{out.name}: {size / 10**6:.1f} MB compressed, ready in {ready:.1f} s", flush=True
            )
            return page

        page, start = opened("battleship"), time.perf_counter()
        page.reload()
        page.locator("#status", has_text="Ready").wait_for()
        print(f"a later visit: ready in {time.perf_counter() - start:.1f} s")
        for file in (helpers.REFERENCE, helpers.TWO_SLIPS):
            times = [seconds(page, helpers.text(file)) for _ in range(ROUNDS)]
            print(f"{file.name}: {statistics.median(times):.1f} s", flush=True)
        page.close()
        page = opened("classic")
        print(f"the classic reference: {seconds(page, helpers.text(helpers.CLASSIC)):.0f} s")
        print(page.inner_text("#score"), flush=True)
        page.close()

        groups = {"battleship": [*CORRECT.values(), *(it.source for it in MISTAKES)]}
        for exercise in course.EXERCISES:
            course.make(exercise, folder := Path(name, exercise))
            samples = course.samples(exercise, "right") | course.samples(exercise, "wrong")
            settings = helpers.suite(str(folder)).assignment.settings
            if not (settings.packages or settings.modules):  # it is pasted into one box
                groups[str(folder)] = list(samples.values())
        for assignment, sources in groups.items():
            page = opened(assignment)
            print(
                f"the same score: {agreeing(page, assignment, sources)} of {len(sources)}",
                flush=True,
            )
            page.close()


if __name__ == "__main__":
    main()
