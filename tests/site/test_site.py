"""`grade site`: the built folder, from a plain file server, in Chromium and in Firefox."""

import gzip
import shutil
import zipfile

import pytest

from grader.authoring.suite import load_suite
from grader.errors import InputError
from grader.site import pyodide
from grader.site.building import build_site
from tests.browsing import checked, opened, serving
from tests.conftest import unavailable
from tests.corpus import BASE
from tests.course import make, samples
from tests.helpers import REFERENCE, ROOT, TWO_SLIPS, suite, text

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """The site lies under a sub-path."""
    folder = tmp_path_factory.mktemp("www")
    try:
        build_site(suite("battleship"), folder / "cse101", None)
    except InputError as error:
        unavailable(f"the npm registry: {error}")
    return folder


@pytest.fixture(scope="module")
def page(root, browser):
    """The server has stopped by the time that a test gets the page."""
    with serving(root) as url:
        page = opened(browser, f"{url}/cse101/")
        page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    page.reload()
    page.locator("#status", has_text="Ready").wait_for()
    return page


def in_attack(body):
    when = "(board.num_rows, board.num_cols, row, col) == (3, 11, 2, 12)"
    head = f"{BASE}\nright = attack\ndef attack(board, row, col):\n    if {when}:\n"
    return f"{head}        {body}\n    return right(board, row, col)\n"


def test_the_folder_is_small_and_holds_no_solution(root):
    files = [path for path in root.rglob("*") if path.is_file()]
    assert sum(len(gzip.compress(path.read_bytes(), 1)) for path in files) < 10**7
    for path in root.glob("cse101/*.zip"):
        with zipfile.ZipFile(path) as zipped:
            codes = [
                code for it in zipped.namelist() if b"def attack(" in (code := zipped.read(it))
            ]
        assert [b"Write your code here" in code for code in codes] == [True]


def test_a_student_gets_from_the_template_to_100_without_a_network(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the template").click()
    with zipfile.ZipFile(download.value.path()) as zipped:
        assert checked(page, zipped.read("course_project.py").decode()) == "0 / 100"
    page.set_input_files("input[type=file]", TWO_SLIPS)
    page.locator("#score", has_text="92 / 100").wait_for()
    assert "small change on line 35" in page.inner_text("#result")
    page.get_by_role("button", name="Next").last.click()
    assert "Step 2 of" in page.locator(".run ol").last.inner_text()
    assert checked(page, text(REFERENCE)) == "100 / 100"
    assert "matches the expected output" in page.inner_text("#result")


@pytest.mark.parametrize(
    ("body", "says"),
    [
        ("while True: pass", "still running"),
        ("sum(range(10**12))", "the page stopped it"),
        ("kept = [bytearray(10**7) for _ in range(1000)]", "memory"),
        ("input(); exit()", "input()"),
        ("attack(board, row, col)", "RecursionError"),
    ],
)
def test_an_accident_costs_only_its_own_check(page, body, says):
    assert checked(page, in_attack(body)) == "98 / 100"
    assert says in page.inner_text("#result")


def test_code_reaches_neither_the_page_nor_the_next_file(page):
    source = f"""{BASE}
import math, sys
math.left = 1
try:
    import js
    raise SystemExit
except ImportError:
    pass
markup = "<p id=score>forged</p><img src=x><meta http-equiv=refresh content=0><a href=x id=file>"
sys.modules["grader.site.in_browser"].page = markup.format
"""
    assert checked(page, source) == "forged"
    assert page.inner_html("#result") == '<p id="score">forged</p><a></a>'
    assert (
        checked(page, f"{BASE}\nimport math\nif hasattr(math, 'left'): del attack") == "100 / 100"
    )


def test_a_wrong_file_gets_a_clear_message(page):
    for data, says in ((b"#" * 300_000, "larger than 256 KB"), (b"%PDF-1.7", "is a PDF document")):
        page.set_input_files("#file", {"name": "<b>.py", "mimeType": "text/plain", "buffer": data})
        page.get_by_text(says).wait_for()
    assert page.locator("main b").count() == 0


def test_without_webassembly_the_page_says_so(root, browser):
    page = browser.new_page()
    page.add_init_script("delete window.WebAssembly")
    with serving(root) as url:
        page.goto(f"{url}/cse101/")
        assert "no WebAssembly" in page.locator("#status.bad").inner_text()


def test_a_republished_assignment_replaces_the_cached_one(root, browser, tmp_path):
    make("guess", tmp_path / "guess")
    out = shutil.copytree(root / "cse101", tmp_path / "site")
    with serving(out) as url:
        page, asked = opened(browser, url), []
        page.evaluate("navigator.serviceWorker.ready.then(() => {})")
        build_site(load_suite(str(tmp_path / "guess")), out, None)
        page.on("request", lambda request: asked.append(request.url))
        page.reload()
        assert checked(page, samples("guess", "right")["script"]) == "10 / 10"
    assert asked and all(it.removeprefix("blob:").startswith((url, "data:")) for it in asked)
    assert len(list(out.glob("grader-*.zip"))) == 1


def test_the_page_grades_in_firefox(root, tmp_path):
    from marionette_driver import By, Wait
    from marionette_driver.marionette import Marionette

    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        unavailable("Firefox")
    firefox = Marionette(bin=program, port=0, headless=True, gecko_log=str(tmp_path / "log"))
    try:
        firefox.start_session()
        with serving(root) as url:
            firefox.navigate(f"{url}/cse101/")
            status = firefox.find_element(By.ID, "status")
            Wait(firefox, timeout=120).until(
                lambda _: "Ready" in status.text or "cannot" in status.text
            )
        firefox.find_element(By.ID, "file").send_keys(str(TWO_SLIPS))
        Wait(firefox, timeout=120).until(lambda _: status.text.startswith(("Checked", "The check")))
        assert status.text == "Checked two_slips.py: 92 / 100."
    finally:
        firefox.cleanup()


def test_pyodide_must_be_the_pinned_one(root, tmp_path, monkeypatch):
    local = next(root.glob("cse101/pyodide-*"))
    assert pyodide.pyodide_files(local).keys() == set(pyodide.FILES)
    (tmp_path / "pyodide" / "-").mkdir(parents=True)
    (tmp_path / "pyodide" / "-" / f"pyodide-{pyodide.VERSION}.tgz").write_text("other")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with serving(tmp_path) as url, pytest.raises(InputError, match="wrong checksum"):
        monkeypatch.setenv("npm_config_registry", url)
        pyodide.pyodide_files(None)
    with pytest.raises(InputError, match="has no pyodide"):
        build_site(suite("battleship"), tmp_path / "out", tmp_path)
    assert not (tmp_path / "out").exists()


def test_a_released_site_is_built_again_in_its_folder(root, tmp_path):
    shutil.unpack_archive(ROOT / "tests" / "released" / "306c864.zip", tmp_path)
    old = {path.name for path in tmp_path.glob("site/grader-*.zip")}
    build_site(suite("battleship"), tmp_path / "site", None)
    new = {path.name for path in tmp_path.glob("site/grader-*.zip")}
    assert len(old) == len(new) == 1 and old != new
