"""An accident in one function fails the checks that it touches, with the cause, and no others."""

import builtins
import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from grader.core.cases.batch import Batch
from grader.core.cases.case import Given
from grader.core.sources import Sources
from grader.feedback.reports.findings import findings
from grader.sandbox.runner import limits, protections
from grader.sandbox.runner.confined import ConfinedRunner
from grader.sandbox.runner.in_process import InProcessRunner
from grader.sandbox.runner.interface import Function, Setup
from tests.corpus import BASE
from tests.helpers import failures, graded, scores

pytestmark = pytest.mark.slow

TO_EVERY_PIPE = "import os\nfor fd in range(3, 9):\n try: os.write(fd, {})\n except OSError: pass"
ACCIDENTS = {
    "loop": ("while True: pass", "still running"),
    "stubborn loop": (
        "while True:\n  try: [0 for _ in iter(int, 1)]\n  except BaseException: pass",
        "still running",
    ),
    "loop in C": ("sum(range(10**12))", "still running"),
    "sleep": ("import time; time.sleep(3600)", "sleep"),
    "recursion": ("attack(board, row, col)", "RecursionError"),
    "memory": ("x = bytearray(2**31)", "256 MB"),
    "input": ("input()", "input()"),
    "sys.exit": ("import sys; sys.exit(0)", "sys.exit()"),
    "os._exit": ("import os; os._exit(0)", "exit status 0"),
    "interrupt": ("raise KeyboardInterrupt", "KeyboardInterrupt"),
    "killed": ("import os; os.kill(os.getpid(), 9)", "SIGKILL"),
    "segfault": ("import ctypes; ctypes.string_at(0)", "SIGSEGV"),
    "closed stdout": ("import sys; sys.stdout.close(); print()", "closed file"),
    "closed pipes": ("import os; os.closerange(0, 64)", "ended the Python process"),
    "junk": (TO_EVERY_PIPE.format("b'passed\\n'"), "garbled"),
    "flood": (TO_EVERY_PIPE.format("b'[' * 10**7"), "garbled"),
    "no cells": ("del board.cells; return True", "left defender_board wrong"),
    "odd cells": ("board.cells = [[object(), {1}], 7]; return True", "left defender_board wrong"),
    "cyclic cells": ("board.cells.append(board.cells); return True", "left defender_board wrong"),
    "huge value": ("return [10**5000] * 10**6", "wrong value"),
    "liar": (
        "class L:\n  __eq__ = lambda *a: True\n  __repr__ = lambda s: 1 / 0\nreturn L()",
        "wrong value",
    ),
    "bad message": ("class E(Exception):\n  __str__ = lambda s: 1 / 0\nraise E", "raised E"),
    "spoilt builtins": ("import builtins; builtins.range = builtins.SHIP = None", "wrong value"),
}


def in_attack(body, when):
    indented = body.replace("\n", "\n        ")
    return f"""{BASE}
right = attack
def attack(board, row, col):
    if {when}:
        {indented}
        return None
    return right(board, row, col)
"""


# Only a process of its own can contain these.
FATAL = {"loop in C", "memory", "killed", "segfault", "closed pipes", "junk", "flood"}


@pytest.mark.parametrize(
    ("name", "runner"),
    [(name, ConfinedRunner) for name in ACCIDENTS]
    + [(name, InProcessRunner) for name in ACCIDENTS if name not in FATAL],
)
def test_an_accident_costs_only_the_checks_that_it_touches(name, runner):
    body, cause = ACCIDENTS[name]
    record = graded(in_attack(body, "board.num_cols == 11 and col == 12"), runner=runner)
    assert scores(record) == [10, 20, 16, 10, 20, 20]
    for failure in failures(record):
        assert cause in failure["message"]
        assert failure["call"].endswith(", 12)")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("del attack", "does not define attack"),
        ("attack = 3", "does not define attack"),
        ("def attack(board): pass", "TypeError"),
    ],
)
def test_a_missing_or_misshapen_function_costs_its_part(change, cause, runner):
    record = graded(f"{BASE}\n{change}\n", runner=runner)
    assert scores(record) == [10, 20, 0, 10, 20, 20]
    (finding,) = findings(record)
    assert cause in finding.shown.failure["message"]


def test_a_timeout_names_the_line(runner):
    source = in_attack("while True: pass", "board.num_cols == 7")
    (failure, *_) = failures(graded(source, part=3, runner=runner))
    assert failure["traceback"][-1]["code"] == "while True: pass"


def test_a_blocked_call_meets_the_wall_clock(monkeypatch):
    monkeypatch.setattr(limits, "CALL_WALL", 4)
    body = "import threading; threading.Event().wait()"
    record = graded(
        in_attack(body, "(board.num_cols, row, col) == (5, 3, 3) and board.num_rows == 5")
    )
    assert scores(record)[:2] + scores(record)[3:] == [10, 20, 10, 20, 20]
    assert {failure["kind"] for failure in failures(record)} == {"timeout"}


def test_calls_that_are_each_just_quick_enough_meet_the_checks_budget(monkeypatch):
    monkeypatch.setattr(limits, "FILE_CPU", 1)
    monkeypatch.setattr(limits, "LEAST_CPU", 1)
    body = """import time
end = time.thread_time() + 0.05
while time.thread_time() < end: sum(range(10_000))
return right(board, row, col)"""
    record = graded(in_attack(body, "board.num_cols == 11"), part=3)
    assert "too slow" in failures(record)[0]["message"]


def test_the_runner_in_process_starts_nothing_and_leaves_nothing(monkeypatch):
    for module, name in ((threading, "Thread"), (subprocess, "Popen"), (signal, "setitimer")):
        monkeypatch.setattr(module, name, None)
    before = dict(vars(builtins)), sys.stdout, time.sleep, sys.modules["__main__"]
    body = "import builtins, sys; builtins.len = builtins.left = sys.stdout = None\nwhile 1: pass"
    record = graded(in_attack(body, "board.num_cols == 11 and col == 12"), runner=InProcessRunner)
    assert (record["score"], record["protections"]) == (96, [])
    assert before == (vars(builtins), sys.stdout, time.sleep, sys.modules["__main__"])


def test_a_fault_in_explaining_leaves_the_score(monkeypatch):
    monkeypatch.setattr("grader.feedback.explaining.narrowing.Narrower.narrow", None)
    record = graded(in_attack("pass", "board.num_cols == 11 and col == 12"), faulty=True)
    assert (record["score"], {it["kind"] for it in failures(record)}) == (96, {"unexplained"})
    assert record["faults"][0].startswith("explaining: TypeError")


@pytest.fixture
def like_windows(monkeypatch):
    """No protection beyond the process boundary, and no POSIX-only function to call."""
    monkeypatch.setenv(protections.WITHOUT, "landlock,seccomp,resource_limits,cpu_timer")
    for module, name in ((os, "killpg"), (os, "fork"), (signal, "setitimer")):
        monkeypatch.delattr(module, name)
    protections.available.cache_clear()
    yield
    protections.available.cache_clear()


def test_without_confinement_the_wall_clock_serves_alone(like_windows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    body = "open('left.txt', 'w').close()\nwhile True: pass"
    record = graded(in_attack(body, "board.num_cols == 11 and col == 12"))
    assert record["protections"] == ["process", "wall_clock"]
    assert scores(record) == [10, 20, 16, 10, 20, 20]
    assert not list(tmp_path.iterdir())


def test_printing_an_object_raises_what_its_str_raises_also_where_nobody_looks(runner):
    code = "class Odd:\n    def __str__(self): return 1\ndef show(): print(Odd())"
    with runner(Setup("main.py")) as running:
        job = Function(Sources.of({"main.py": code}), "show", 5), Batch([Given()], {})
        ((seen,),) = (run.seen for run in running.run([job]))
    assert seen.stop.error == "TypeError"
