"""`grade site`: the built folder, from a plain file server, in Chromium and in Firefox."""

import gzip
import re
import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from grader.apps.site import pyodide
from grader.apps.site.building import build_site
from grader.assignment.suite import load_suite
from grader.core.errors import InputError
from grader.feedback.reports.findings import findings
from tests.browsing import checked, failing_while, firefox, opened, serving
from tests.conftest import unavailable
from tests.corpus import BASE
from tests.course import COURSE, make, samples
from tests.courses.helpers import HOMEWORK, WEIGHTED, made, told
from tests.helpers import REFERENCE, ROOT, TWO_SLIPS, graded, run, started, suite, text
from tests.intake.test_notebooks import notebook

pytestmark = pytest.mark.slow

DIE = "import random\ndef roll():\n    return random.randint({}, 6)\n"
LOOPS = (
    "guess = int(input())\nwhile guess < 42:\n    print('Too low')\nprint('Right! Guesses: 1')\n"
)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """The site lies under a sub-path."""
    folder = tmp_path_factory.mktemp("www")
    try:
        build_site([suite("battleship")], folder / "cse101", None)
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
    page.locator("#code").fill("# mine")
    page.set_input_files("input[type=file]", TWO_SLIPS)
    page.locator("#score", has_text="92 / 100").wait_for()
    assert "small change on line 35" in page.inner_text("#result")
    assert page.input_value("#code") == text(TWO_SLIPS)
    page.get_by_role("button", name="Next").last.click()
    assert "Step 2 of" in page.locator(".run ol").last.inner_text()
    page.get_by_role("button", name="Bring back").click()
    assert page.input_value("#code") == "# mine"
    assert checked(page, text(REFERENCE)) == "100 / 100"
    assert "matches the expected output" in page.inner_text("#result")
    big5 = "# \u5f88\u597d\n"
    page.set_input_files("#file", {"name": "a.py", "mimeType": "", "buffer": big5.encode("cp950")})
    page.locator("#status", has_text="Checked a.py").wait_for()
    assert page.input_value("#code") == big5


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
sys.modules["grader.apps.site.in_browser"].page = markup.format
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


def test_no_text_and_no_report_is_lost_to_a_file_or_a_reload(page):
    def choose(name, data):
        page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": data})

    page.locator("#code").fill("typed = 1")
    for name, source in (("one.py", "one = 1\n"), ("two.py", BASE)):
        choose(name, source.encode())
        page.locator("#status", has_text=f"Checked {name}").wait_for()
    expect(page.locator("#score")).to_be_in_viewport()
    choose("a.pdf", b"%PDF-1.7")
    page.locator("#status", has_text="is a PDF document").wait_for()
    choose("notes.txt", b"I found this hard.")
    page.locator("#status", has_text="notes.txt is not Python code").wait_for()
    expect(page.get_by_role("heading", name="Your report")).to_be_visible()
    assert (page.inner_text("#score"), page.input_value("#code")) == ("100 / 100", BASE)
    page.locator("#check").click()
    page.locator("#status", has_text="Checked two.py: 100").wait_for()
    page.reload()
    assert page.inner_text("#score") == "100 / 100" and page.locator("#older").is_hidden()
    for earlier in ("one = 1\n", "typed = 1"):
        page.locator("#swap").click()
        assert page.input_value("#code") == earlier
    assert page.locator("#older").is_visible()
    task, editor = (page.locator(it).bounding_box() for it in ("#handout", "#editor"))
    assert task["x"] + task["width"] <= editor["x"] and task["y"] < editor["y"]
    page.locator("#status", has_text="Ready").wait_for()


def test_without_webassembly_the_page_says_so(root, browser):
    page = browser.new_page()
    page.add_init_script("delete window.WebAssembly")
    with serving(root) as url:
        page.goto(f"{url}/cse101/")
        assert "no WebAssembly" in page.locator("#status.bad").inner_text()


@pytest.mark.full
def test_a_student_on_a_phone_loses_nothing_and_gets_a_republished_task(root, browser, tmp_path):
    make("guess", tmp_path / "guess")
    out, broken = shutil.copytree(root / "cse101", tmp_path / "site"), [True]
    page, asked = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.set_default_timeout(90_000)
    with serving(out, failing_while(broken)) as url:
        page.goto(url)
        page.locator("#status.bad", has_text="the download failed").wait_for()
        page.locator("#code").fill("")
        page.keyboard.type("def attack(board, row, col):\nreturn board.nothing")
        page.reload()
        assert page.input_value("#code") == "def attack(board, row, col):\n    return board.nothing"
        page.get_by_role("button", name="Try again").wait_for()
        broken.clear()
        page.get_by_role("button", name="Try again").click()
        page.locator("#code").click()
        for key in ("Escape", "Tab", "Enter"):
            page.keyboard.press(key)
        assert page.inner_text("#score") == "0 / 100"
        assert "return board.nothing" in page.inner_text("#editor .marked")
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        assert page.locator("#handout").evaluate("task => task.scrollHeight == task.clientHeight")

        page.evaluate("navigator.serviceWorker.ready.then(() => {})")
        build_site([load_suite(str(tmp_path / "guess"))], out, None)
        page.on("request", lambda request: asked.append(request.url))
        page.reload()
        assert "attack" not in page.input_value("#code")
        assert "Too low" in page.inner_text(".instructions")
        right = samples("guess", "right")["script"]
        assert checked(page, right) == "10 / 10"
        assert page.locator("#result .bad").count() == 0
        assert checked(page, LOOPS) == f"{graded(LOOPS, str(tmp_path / 'guess'))['score']} / 10"
    assert asked and all(it.removeprefix("blob:").startswith((url, "data:")) for it in asked)
    assert len(list(out.glob("grader-*.zip"))) == 1


@pytest.mark.full
def test_a_course_has_one_address_and_keeps_each_exercises_code_and_score(browser, tmp_path):
    for name in ("rectangle", "birthday"):
        make(name, tmp_path / name)
    (tmp_path / "die").mkdir()
    (tmp_path / "die" / "roll.py").write_text(DIE.format(1))
    run("new", "roll", "--from", "die/roll.py", cwd=tmp_path)
    names = ("-a", "rectangle", "-a", "birthday", "-a", "roll")
    entries = (f'[[assignments]]\nname = "{name}"\n' for name in names[1::2])
    (tmp_path / "course.toml").write_text(f'title = "CS 0"\n{"".join(entries)}')
    assert started("site", "www", "-a", "course.toml", cwd=tmp_path).returncode == 0
    assert len(list(tmp_path.glob("www/**/*.wasm"))) == len(list(tmp_path.glob("www/*.zip"))) == 1
    assert "two assignments are named" in run("site", "x", *names, *names, cwd=tmp_path).stderr

    with serving(tmp_path / "www") as url:
        page = browser.new_page()
        page.set_default_timeout(90_000)
        page.goto(url)
        page.get_by_role("link", name="Rectangle").click()
        folder = COURSE / "rectangle" / "wrong" / "two_sides"
        page.set_input_files("#file", sorted(folder.glob("*.py")))
        assert page.inner_text("#score") == "20 / 30"
        assert "2 * width + height" in page.inner_text("#editor .marked:visible")
        page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    for title, source in (("Ages", samples("birthday", "right")["now"]), ("Roll", DIE.format(0))):
        page.get_by_text("All exercises").click()
        page.get_by_role("link", name=title).click()
        checked(page, source)
    assert "gave 0 in" in page.inner_text("#result")
    page.get_by_text("All exercises").click()
    page.get_by_text("6 / 10").wait_for()
    assert page.locator("td.number").all_inner_texts() == ["20 / 30", "20 / 20", "6 / 10"]
    page.get_by_role("link", name="Rectangle").click()
    page.get_by_role("tab", name="shapes.py").click()
    mended = page.input_value("#code").replace("2 * width + height", "2 * (width + height)")
    assert checked(page, mended) == "30 / 30"
    page.set_input_files("#file", folder / "rectangle.py")
    page.locator("#status", has_text="Checked rectangle.py: 30 / 30").wait_for()


@pytest.mark.full
def test_public_tests_run_on_the_page_and_the_others_are_named(browser, weighted, tmp_path):
    tests = """import subprocess, hw
def test_sum():
    assert hw.largest([1, 2]) == 2
def test_process():
    assert subprocess.run(["python", "hw.py"]).returncode == 0
"""
    made(
        tmp_path,
        {"other.py": HOMEWORK, "test_it.py": tests.replace("hw", "other")},
        "other.py",
        ["test_it.py"],
    )
    with pytest.raises(InputError, match="has no test that is published"):
        build_site([load_suite(str(weighted / "out"))], tmp_path / "www", None)
    public = re.sub(
        r"(?s)    @weight\([35]\).*?\n\n|# The quokka.*?7193|self.wombats = .*?]", "", WEIGHTED
    )
    made(tmp_path / "public", {"hw.py": HOMEWORK, "test_hw.py": public})
    suites = [load_suite(str(it / "out")) for it in (tmp_path / "public", tmp_path)]
    build_site(suites, tmp_path / "www", None)
    shutil.unpack_archive(next(tmp_path.glob("www/*.zip")), tmp_path / "unpacked")
    assert (
        told(tmp_path / "unpacked" / "assignments", *map(text, tmp_path.glob("www/*.html"))) == []
    )
    with serving(tmp_path / "www") as url:
        page = opened(browser, f"{url}/exercise-hw.html")
        assert checked(page, HOMEWORK.replace("> best", "< best")) == "5.5 / 7.5"
        assert "expected output" not in page.inner_text("#handout")
        assert "Look at every item" in page.inner_text("#result")
        assert "number < best" in page.inner_text("#editor .marked")
        looping = HOMEWORK.replace("return best", "while True: pass")
        assert checked(page, looping) == "5.5 / 7.5"
        page = opened(browser, f"{url}/exercise-other.html")
        assert checked(page, HOMEWORK) == "5 / 10"
        assert "cannot run here, and count all the same: test_process" in page.inner_text("#result")


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.py", "def attack(:\n"),
        ("a.py", "def attack():\n\tif 1:\n        pass"),
        ("a.py", f"print(nothing)\n{BASE}"),
        ("a.py", f"while True: pass\n{BASE}"),
        ("a.py", "print('\u4e88\u5b9a\u8868')".encode("shift_jis")),
        ("a.ipynb", notebook("!pip install a \\\n  b", "oops(", f"%matplotlib inline\n{BASE}")),
        ("a.py", f"from zoneinfo import ZoneInfo\nZoneInfo('Europe/Oslo')\n{BASE}"),
    ],
    ids=range(7),
)
def test_an_odd_file_gets_the_commands_score_and_words(page, name, source):
    data = source if isinstance(source, bytes) else source.encode()
    record = graded(data, name=name)
    page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": data})
    assert page.inner_text("#score") == f"{record['score']} / 100"
    assert ("did not load" in page.inner_text("#result")) == bool(record["problem"])
    assert page.locator("#result .note").count() == len(record["warnings"])
    cells = page.locator("#editor [data-cell][data-number='1']")
    assert cells.count() == (3 if name.endswith(".ipynb") else 0)


def test_an_endless_loop_that_prints_gets_the_commands_score_and_line(page):
    source = in_attack("while True:\n            sys.stdout.write(f'{row}\\n')") + "import sys\n"
    record = graded(source)
    assert checked(page, source) == f"{record['score']} / 100"
    assert findings(record)[0].shown.failure["where"][0]["text"] in page.inner_text("#result")


@pytest.mark.full
def test_firefox_retries_a_failed_download_grades_and_keeps_the_code(root, tmp_path):
    from marionette_driver import By, Wait

    broken = [True]
    with firefox(tmp_path) as driver, serving(root, failing_while(broken)) as url:

        def wait_for(*words):
            status = driver.find_element(By.ID, "status")
            Wait(driver, timeout=120).until(lambda _: status.text.startswith(words))
            return status.text

        driver.navigate(f"{url}/cse101/")
        wait_for("The grader cannot start")
        broken.clear()
        driver.find_element(By.ID, "retry").click()
        driver.find_element(By.ID, "file").send_keys(str(TWO_SLIPS))
        assert wait_for("Checked", "The check") == "Checked two_slips.py: 92 / 100."
        driver.find_element(By.ID, "code").send_keys("# more")
        driver.refresh()
        kept = driver.find_element(By.ID, "code").get_property("value")
        assert kept.replace("# more", "") == text(TWO_SLIPS) != kept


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
        build_site([suite("battleship")], tmp_path / "out", tmp_path)
    assert not (tmp_path / "out").exists()


def test_a_released_site_is_built_again_in_its_folder(root, tmp_path):
    shutil.unpack_archive(ROOT / "tests" / "released" / "306c864.zip", tmp_path)
    old = {path.name for path in tmp_path.glob("site/grader-*.zip")}
    build_site([suite("battleship")], tmp_path / "site", None)
    new = {path.name for path in tmp_path.glob("site/grader-*.zip")}
    assert len(old) == len(new) == 1 and old != new
