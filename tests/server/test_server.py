"""`grade serve`, on loopback, by its API and in a browser."""

import asyncio
import contextlib
import io
import socket
import subprocess
import sys
import zipfile
from concurrent.futures import Future, ThreadPoolExecutor

import httpx
import psutil
import pytest
from starlette.exceptions import HTTPException

from grader.apps.server import queue
from grader.grading.pipeline import Options
from grader.submission.intake import Submission
from tests import course
from tests.browsing import firefox
from tests.helpers import REFERENCE, ROOT, TWO_SLIPS, graded, run, text
from tests.intake.test_notebooks import notebook

pytestmark = [pytest.mark.usefixtures("confined"), pytest.mark.slow]

MARKUP = "</textarea></pre><script>document.title = 'run'</script><img src=x>"
FULL_OF_HTML = f"print(M := {MARKUP!r})\ndef attack(a, b, c):\n    print(M)\n    raise OSError(M)\n"
LOOPS = "".join(
    f"def {it}(*a):\n    while True: pass\n"
    for it in ("attack", "move_ship", "air_strike", "place_ship")
)


@contextlib.contextmanager
def serving(*options):
    command = [sys.executable, "-m", "grader", "serve", "--port", "0", *options]
    with subprocess.Popen(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            url = process.stdout.readline().split()[-1]
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                yield client, process
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def client():
    with serving() as (client, _):
        yield client


def post(client, source):
    return client.post("/api/grade", files={"file": ("course_project.py", source.encode())})


def test_the_api_answers_the_command_lines_record(client):
    assert client.base_url.host == "127.0.0.1"
    assert post(client, text(TWO_SLIPS)).json() == graded(text(TWO_SLIPS))


def test_the_template_can_be_downloaded(client):
    with zipfile.ZipFile(io.BytesIO(client.get("/template.zip").content)) as zipped:
        assert {"course_project.py", "battleship.py"} <= set(zipped.namelist())


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        ({"data": {"other": "1"}}, 400),
        ({"content": b"--x", "headers": {"content-type": "multipart/form-data; boundary=y"}}, 400),
        ({"files": {"file": ("big.py", b"#" * (256 * 1024 + 1))}}, 413),
        (
            {
                "content": iter([b"a=" + b"1" * 600_000]),
                "headers": {"content-type": "application/x-www-form-urlencoded"},
            },
            413,
        ),
    ],
)
def test_a_bad_upload_is_refused_with_a_reason(client, request_, status):
    response = client.post("/api/grade", **request_)
    assert response.status_code == status
    assert response.json()["error"]


def test_a_huge_upload_is_refused_before_it_is_sent(client):
    with socket.create_connection((client.base_url.host, client.base_url.port), timeout=30) as line:
        line.sendall(b"POST /api/grade HTTP/1.1\r\nHost: x\r\nContent-Length: 999999999\r\n\r\n")
        assert line.recv(100).startswith(b"HTTP/1.1 413")


def test_several_files_and_a_notebook_with_pictures(tmp_path):
    course.make("rectangle", tmp_path / "made")
    right = course.samples("rectangle", "right")["from_import"]
    with serving("-a", str(tmp_path / "made")) as (client, _):
        files = [("file", pair) for pair in right.items()]
        assert client.post("/api/grade", files=files).json()["score"] == 30
        page = client.post("/", files=files).text
        assert "rectangle.py, shapes.py" in page and 'name="code:shapes.py"' in page
        pasted = {"code": right["rectangle.py"], "code:shapes.py": right["shapes.py"]}
        assert client.post("/api/grade", data=pasted).json()["score"] == 30
        one, box = {"file": ("rectangle (1).py", right["rectangle.py"])}, "code:shapes.py"
        page = client.post("/", files=one, data={box: pasted[box], "shown": "other"}).text
        assert "30 / 30" in page and "def perimeter" in page.partition("<textarea")[2]
        large = notebook(f"%%writefile shapes.py\n{right['shapes.py']}", picture="A" * 2_000_000)
        assert client.post("/api/grade", files={"file": ("a.ipynb", large)}).json()["score"] == 20


def test_a_full_queue_names_a_time_to_retry():
    class Busy:
        def submit(self, *job):
            return Future()

    async def present():
        return False

    async def rush():
        line = queue.Queue(Busy(), 2, Options())
        uploads = [line.grade(Submission(""), False, present) for _ in range(queue.MAX_WAITING + 3)]
        tasks = list(map(asyncio.ensure_future, uploads))
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return [task.exception() for task in done]

    with ThreadPoolExecutor() as thread:  # the browser has this thread's event loop
        (refusal,) = thread.submit(asyncio.run, rush()).result()
    assert isinstance(refusal, HTTPException) and queue.MAX_WAITING >= 50
    assert (refusal.status_code, refusal.headers["Retry-After"]) == (503, "15")


def test_looping_files_block_neither_the_page_nor_a_clean_stop():
    with serving("--jobs", "1") as (client, process), ThreadPoolExecutor() as pool:
        uploads = [pool.submit(post, client, LOOPS) for _ in range(3)]
        while client.get("/health").json()["waiting"] < 2:
            assert not any(upload.done() for upload in uploads)
        assert client.get("/").status_code == 200
        family = psutil.Process(process.pid).children(recursive=True)
        process.terminate()
        assert (process.wait(60), process.stderr.read()) == (0, "")
        assert [upload.result().status_code for upload in uploads] == [503] * 3
    _, alive = psutil.wait_procs(family, timeout=10)
    assert [it for it in alive if it.status() != psutil.STATUS_ZOMBIE] == []


def test_examples_only_says_that_more_counts():
    with serving("--examples-only") as (client, _):
        record = post(client, text(TWO_SLIPS)).json()
        page = client.post("/", files={"code": (None, text(TWO_SLIPS))}).text
    assert (record["score"], record["max_score"]) == (30, 30)
    assert "More checks count" in page


def test_it_refuses_to_start_unconfined():
    ran = run("serve", "--port", 0, GRADE_WITHOUT="seccomp")
    assert ran.returncode == 2 and "--allow-unconfined" in ran.stderr


@pytest.mark.parametrize(
    ("source", "total", "says"),
    [
        (text(REFERENCE), "100 / 100", "The output matches"),
        (text(TWO_SLIPS), "92 / 100", "attack(defender_board, 1, 1)"),
        ("def attack(:\n", "0 / 100", "did not load"),
        (FULL_OF_HTML, "0 / 100", MARKUP),
    ],
    ids=["reference", "two slips", "syntax error", "html"],
)
def test_uploading_on_a_phone_without_javascript(client, browser, source, total, says):
    page = browser.new_page(viewport={"width": 375, "height": 700}, java_script_enabled=False)
    loads = []
    page.on("request", lambda request: loads.append(request.url))
    page.goto(str(client.base_url))
    file = {"name": "<b>work.py", "mimeType": "text/plain", "buffer": source.encode()}
    page.get_by_label("Choose").set_input_files(file)
    page.get_by_role("button", name="Grade it").click(timeout=120_000)
    assert page.inner_text("#total") == total
    assert says in page.inner_text("main")
    assert page.locator("main script, img, b").count() == 0
    assert set(loads) == {str(client.base_url)}
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_pasting_by_keyboard(client, browser):
    page = browser.new_page()
    page.goto(str(client.base_url))
    for _ in range(2):
        page.keyboard.press("Tab")
    page.keyboard.insert_text(FULL_OF_HTML)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.inner_text("#total", timeout=120_000) == "0 / 100"
    assert page.input_value("#code") == FULL_OF_HTML
    assert page.title() != "run"


@pytest.mark.parametrize("scripts", [True, False])
def test_back_and_reload_lose_nothing_and_what_came_last_is_graded(client, browser, scripts):
    page = browser.new_page(viewport={"width": 375, "height": 700}, java_script_enabled=scripts)
    page.goto(str(client.base_url))
    page.get_by_label("Choose").set_input_files(TWO_SLIPS)
    page.get_by_role("button", name="Grade it").click()
    for move in (lambda: None, lambda: (page.go_back(), page.go_forward()), page.reload):
        move()
        assert (page.inner_text("#total"), page.input_value("#code")) == (
            "92 / 100",
            text(TWO_SLIPS),
        )
    assert "Nothing is handed in" in page.inner_text("main")
    assert page.locator(".marked").last.bounding_box()["width"] < 375
    page.go_back()
    page.get_by_label("Choose").set_input_files(TWO_SLIPS)
    page.locator("#code").fill(text(REFERENCE))
    page.get_by_role("button", name="Grade it").click()
    assert page.inner_text("#total") == "100 / 100"
    page.get_by_label("Choose").set_input_files(TWO_SLIPS)
    page.get_by_role("button", name="Grade it").click()
    page.locator("#total", has_text="92 / 100").wait_for()


def test_an_edit_outlasts_back_a_refused_file_and_a_server_that_is_down(client, browser):
    page, address = browser.new_page(), str(client.base_url)
    page.goto(address)
    page.get_by_role("button", name="Grade it").click()
    assert page.inner_text("[role=alert]") == "Choose a file, or paste your code."
    page.locator("#code").fill("x = 1")
    page.get_by_role("button", name="Grade it").click()
    page.get_by_text("Try again").click()
    page.locator("#code").fill("x = 2")
    page.go_back()
    page.reload()
    assert page.input_value("#code") == "x = 2"
    for name, data, says in ("a.pdf", b"%PDF-1.7", "a PDF"), ("a.txt", b"Dear Sam", "not Python"):
        page.get_by_label("Choose").set_input_files({"name": name, "mimeType": "", "buffer": data})
        page.get_by_role("button", name="Grade it").click()
        page.locator("[role=alert]", has_text=f"{name} is {says}").wait_for()
        assert (page.input_value("#code"), page.locator("#total").count()) == ("x = 2", 0)
    page.locator("#code").fill("x = 3")
    page.route("**/*", lambda route: route.abort())
    with page.expect_event("framenavigated"):
        page.get_by_role("button", name="Grade it").click()
    page.unroute("**/*")
    page.goto(address)
    assert page.input_value("#code") == "x = 3"


@pytest.mark.full
def test_back_and_reload_lose_nothing_in_firefox(client, tmp_path):
    from marionette_driver import By, Wait, expected

    with firefox(tmp_path) as driver:
        driver.navigate(str(client.base_url))
        driver.find_element(By.ID, "code").send_keys("x = 1")
        driver.find_element(By.ID, "check").click()
        for move in (lambda: None, lambda: (driver.go_back(), driver.go_forward()), driver.refresh):
            move()
            Wait(driver, timeout=60).until(expected.element_present(By.ID, "total"))
            assert driver.find_element(By.ID, "code").get_property("value") == "x = 1"
