"""Programs and functions that meet a command line, an exit status, the clock or no more input."""

from datetime import date, datetime

import pytest

from grader.core.errors import InputError
from grader.core.record import checks_of
from tests.deriving.helpers import derived, share, shares
from tests.helpers import failures, graded, unexplained
from tests.making import made_once

REPEAT = """import argparse
parser = argparse.ArgumentParser()
parser.add_argument("name")
parser.add_argument("--times", type=int, default=1)
args = parser.parse_args()
for _ in range(args.times):
    print("Hello,", args.name)
"""
BY_HAND = """import sys
if len(sys.argv) not in (2, 4):
    sys.exit("Usage: task.py NAME [--times N]")
print(f"Hello, {sys.argv[1]}\\n" * (int(sys.argv[3]) if sys.argv[2:] else 1), end="")
"""
IN_A_SUBPROCESS = """import subprocess, sys
def run(*words):
    return subprocess.run([sys.executable, "task.py", *words], capture_output=True, text=True)
def test_it():
    assert run("Ann").stdout == "Hello, Ann\\n"
    assert run("Bo", "--times", "3").stdout.count("Bo") == 3
    assert run().returncode
"""


@pytest.mark.parametrize("tests", ["", IN_A_SUBPROCESS], ids=["samples", "tests"])
@pytest.mark.slow
def test_argparse_and_argv_are_one_task(tmp_path, tests):
    derived(tmp_path, REPEAT, tests=tests, args=() if tests else ["Ann", "Bo --times 3"])
    assert share(tmp_path, BY_HAND) == 1
    assert share(tmp_path, BY_HAND.replace('exit("Usage', 'exit(0 and "')) <= (
        0.5 if tests else 0.9
    )
    record = graded(REPEAT.replace("range(args.times)", "[0]"), str(tmp_path / "out"))
    assert "python task.py Bo --times" in [(it["call"] or "")[:-2] for it in failures(record)]


def test_a_test_that_sets_argv_and_expects_an_exit(tmp_path):
    source = (
        "import sys\nif len(sys.argv) < 2:\n    sys.exit('Too few')\nprint(int(sys.argv[1]) * 2)\n"
    )
    tests = """import runpy, sys, pytest
def test_doubles(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["task.py", "21"])
    runpy.run_path("task.py", run_name="__main__")
    assert capsys.readouterr().out == "42\\n"
def test_too_few(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["task.py"])
    with pytest.raises(SystemExit, match="Too few"):
        runpy.run_path("task.py", run_name="__main__")
"""
    derived(tmp_path, source, tests=tests)
    changes = [
        ("sys.exit('Too few')", "print('Too few'); exit(3)"),
        ("'Too few'", "1"),
        ("* 2", "+ 21"),
    ]
    assert shares(tmp_path, source, changes) == [0.75, 0.75, 0.5]
    assert share(tmp_path, "import sys") == 0


def test_tests_that_fake_the_clock_still_give_cases_that_set_it(tmp_path):
    source = """import datetime
def greeting(name):
    return ("Good morning, " if datetime.datetime.now().hour < 12 else "Good day, ") + name
"""
    tests = """from unittest import mock
import task
def test_morning():
    with mock.patch("task.datetime") as fake:
        fake.datetime.now.return_value.hour = 9
        assert task.greeting("Ann") == "Good morning, Ann"
"""
    derived(tmp_path, source, tests=tests)
    other = "int(__import__('time').strftime('%H'))"
    # The mock misses the other clock, so only the added check can judge that file.
    for old, new, passes in (("datetime.datetime.now().hour", other, True), ("<", "<=", False)):
        record = unexplained(source.replace(old, new), str(tmp_path / "out"))
        (added,) = (it for it in checks_of(record) if it["kind"] == "added")
        assert (added["outcome"] == "passed") == passes


@pytest.mark.parametrize(
    "reading",
    [
        "datetime.date.today()",
        "datetime.datetime.today().date()",
        "datetime.datetime.now(datetime.UTC).date()",
        "datetime.date(*time.localtime()[:3])",
        "datetime.date(1970, 1, 1) + datetime.timedelta(seconds=time.time())",
        "AT_IMPORT",
    ],
)
def test_a_case_sets_the_clock_however_it_is_read(by_hand, runner, reading):
    folder = by_hand("""
from datetime import date
part = Part("Today", "today()")
for day in (date(2024, 2, 29), date(1999, 12, 31)):
    part.example(Given(now=day), returns=day, points=1)
""")
    source = (
        f"import datetime, time\nAT_IMPORT = datetime.date.today()\ndef today(): return {reading}"
    )
    assert graded(source, folder, runner=runner)["score"] == 2
    assert date.today() == datetime.now().date() > date(2025, 1, 1)


def test_sleeping_and_waiting_take_no_time(by_hand):
    folder = by_hand("""
from datetime import datetime
part = Part("Wait", "wait()")
part.example(Given(now=datetime(2025, 1, 1)), returns=3605, points=1)
""")
    source = """from time import sleep, time
def wait():
    start = time()
    sleep(3600)
    while time() < start + 3605:
        pass
    return round(time() - start)
"""
    assert graded(source, folder)["score"] == 1


def test_rules_by_hand_for_arguments_and_status(by_hand, runner):
    folder = by_hand("""
part = Part("Greet")
part.example(Given(argv="'Ann Lee'"), prints="Hi Ann Lee", points=2)
@part.rule(points=1, cases=lambda: [Given()])
def too_few(call):
    "Without a name it fails."
    call.exits(1)
    call.prints("No name")
""")
    source = "import sys\nprint('Hi', sys.argv[1]) if sys.argv[1:] else sys.exit('No name')"
    assert graded(source, folder, runner=runner)["score"] == 3
    (failure,) = failures(graded(source.replace("sys.exit", "print"), folder, runner=runner))
    assert "ended with status 0" in failure["message"]


def test_a_rule_that_ignores_the_status_may_ignore_its_message(by_hand):
    folder = by_hand('part = Part("Bye")\npart.example(prints="Bye", points=1)')
    for source in ("print('Bye')\nexit('Done')", "exit('Bye')"):
        assert graded(source, folder)["score"] == 1


@pytest.mark.parametrize(
    ("source", "args", "says"),
    [
        ("import sys\nprint(sys.argv[1])", [], '--args "WORDS"'),
        ("print(1)", ["a"], "never reads sys.argv"),
        ("import sys\nprint(sys.argv[1])", ["'a"], "No closing quotation"),
        ("import turtle\nturtle.forward(9)\nprint(1)", [], "turtle, which opens a window"),
        (
            "import socket\ndef f(n: int): return socket.socket()",
            [],
            "socket, which uses the network",
        ),
    ],
)
def test_what_cannot_be_set_is_refused_by_name(tmp_path, source, args, says):
    (tmp_path / "task.py").write_text(source)
    with pytest.raises(InputError, match=says):
        made_once(tmp_path / "out", tmp_path / "task.py", args=args)
