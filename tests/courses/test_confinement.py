"""A course's tests, and the code that they run, are held to their folder and their limits."""

import os
import socket

import psutil
import pytest

from grader.sandbox.harness import supervisor
from grader.sandbox.harness.clocks import Clocks
from grader.sandbox.runner import limits
from tests.courses.helpers import by_name, made, notebook, passed, record_of

pytestmark = pytest.mark.usefixtures("confined")

TESTS = """
import unittest
import hw

class Test(unittest.TestCase):
    def test_1(self):
        self.assertEqual(hw.first(), "done")

    def test_2(self):
        self.assertEqual(hw.second(), "done")
"""
SECOND = "def second():\n    return 'done'\n"


@pytest.fixture(scope="module")
def attempt(tmp_path_factory):
    """Grades a file whose first function runs these lines."""
    folder = tmp_path_factory.mktemp("confined")
    made(folder, {"hw.py": f"{SECOND}first = second\n", "test_hw.py": TESTS})

    def graded(*lines):
        body = "".join(f"    {line}\n" for line in lines)
        opening = "import os, socket, subprocess, sys, time\n"
        return record_of(folder, f"{opening}def first():\n{body}    return 'done'\n{SECOND}")

    graded.folder = folder
    return graded


def message(record):
    """Of the first test, which must be the only one that failed."""
    assert passed(record) == ["test_2"]
    return by_name(record)["test_1"]["failure"]["message"]


def test_they_may_write_start_python_and_use_a_terminal(attempt):
    record = attempt(
        "import pty, tempfile",
        "open('a.txt', 'w').write('x'); tempfile.mkdtemp(); pty.openpty()",
        "assert subprocess.check_output(['python', '-c', 'print(6)']) == b'6\\n'",
    )
    assert passed(record) == ["test_1", "test_2"]


def test_they_cannot_reach_a_socket(attempt):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        assert "PermissionError" in message(
            attempt(f"socket.create_connection({ours.getsockname()})")
        )


def test_they_cannot_reach_past_their_folder(attempt, tmp_path):
    solution = str(attempt.folder / "out" / "reference" / "hw.py")
    assert "PermissionError" in message(attempt(f"open({solution!r})"))
    assert "PermissionError" in message(attempt(f"open({str(tmp_path / 'x')!r}, 'w')"))
    assert "CalledProcessError" in message(attempt(f"subprocess.check_call(['cat', {solution!r}])"))
    assert list(tmp_path.iterdir()) == []


def test_they_cannot_signal_the_judge(attempt):
    assert "ProcessLookupError" in message(attempt(f"os.kill({os.getpid()}, 0)"))


def test_no_process_is_left_behind(attempt):
    mark = f"{os.getpid()}.5"
    record = attempt(f"subprocess.Popen(['sleep', {mark!r}], start_new_session=True)")
    assert passed(record) == ["test_1", "test_2"]
    assert [
        it for it in psutil.process_iter(["cmdline"]) if mark in (it.info["cmdline"] or ())
    ] == []


def test_their_processes_are_counted(attempt):
    assert "BlockingIOError" in message(
        attempt("[subprocess.Popen(['sleep', '9']) for _ in range(40)]")
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("while True: pass", "still running after 0.3 s"),
        ("time.sleep(600)", "clock ran out"),
        ("os._exit(0)", "ended the Python process"),
        ("sys.exit(0)", "SystemExit"),
        ("os.abort()", "ended the Python process"),
        ("bytearray(2**31)", "MemoryError"),
    ],
)
def test_an_accident_costs_only_its_test(attempt, monkeypatch, line, words):
    monkeypatch.setattr(limits, "TEST_SECONDS", 0.3)
    record = attempt(line)
    assert words in message(record) and record["score"] == 5


def test_chance_is_the_same_each_time(attempt):
    lines = (
        "import random, secrets",
        "code = 'import random; print(random.random())'",
        "inner = subprocess.check_output(['python', '-c', code])",
        "raise ValueError(random.random(), random.Random().random(), secrets.token_hex(), inner)",
    )
    assert message(attempt(*lines)) == message(attempt(*lines))


@pytest.mark.slow
def test_the_limit_grows_with_the_time_that_the_solutions_cells_take(tmp_path, monkeypatch):
    pytest.importorskip("otter")
    test = {"name": "q1", "suites": [{"cases": [{"code": ">>> done\nTrue", "hidden": False}]}]}
    work = "import time\nend = time.process_time() + 0.7\nwhile time.process_time() < end: pass"
    lab = notebook(f"{work}\ndone = True", otter={"tests": {"q1": test}})
    made(tmp_path, {"lab.ipynb": lab}, "lab.ipynb", ())
    monkeypatch.setattr(limits, "CELL_SECONDS", 0.2)
    assert record_of(tmp_path, lab, "lab.ipynb")["score"] == 1


def test_tests_that_end_while_the_supervisor_looks_at_them_have_not_crashed(tmp_path, monkeypatch):
    reports, reporting = os.pipe()
    last_words = b'["result", "t", {"passed": true}]\n["end"]\n'

    def ending_meanwhile():
        os.write(reporting, last_words)
        return {7: [b"Z", *[b"0"] * 30]}

    monkeypatch.setattr(supervisor.descendants, "descendants", ending_meanwhile)
    monkeypatch.setattr(supervisor, "_write", (passed_on := []).append)
    clocks = Clocks(str(tmp_path), cpu=5, wall=30, spare_bytes=0, memory=2**31)
    assert supervisor._watch(7, reports, None, clocks) == ""
    assert passed_on == [last_words]
