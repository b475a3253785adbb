"""What the child cannot do. Every target is a file, socket or process that the test made."""

import json
import os
import socket
import subprocess
import sys
from unittest import mock

import click
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from grader.core.cases.batch import Batch
from grader.feedback.reports.html import report_page
from grader.feedback.reports.text import render
from grader.grading.output import run_program
from grader.sandbox.runner import replies
from grader.sandbox.runner.confined import ConfinedRunner
from grader.sandbox.runner.interface import Function
from grader.sandbox.runner.process import Child
from grader.scoring.verdicts import judge_call
from tests.corpus import BASE
from tests.helpers import REFERENCE, failures, graded, program, suite

SEEDED = {"database": None, "deadline": None, "derandomize": True}


@pytest.fixture
def attempt(confined):
    """Runs a statement in a child, and gives the name of the error that stopped it."""
    with ConfinedRunner(suite("battleship").assignment.setup) as runner:

        def run(statement):
            stop = runner.load(program(f"import os, sys\n{statement}")).stop
            return stop and stop.error

        yield run


def test_only_the_standard_library_can_be_read(attempt, tmp_path):
    (tmp_path / "classmate.py").write_text("secret")
    assert attempt(f"open({json.__file__!r}).read()") is None
    for path in (
        tmp_path / "classmate.py",
        REFERENCE,
        click.__file__,
        f"/proc/{os.getpid()}/environ",
    ):
        assert attempt(f"open({str(path)!r})") == "PermissionError"
    assert attempt(f"os.listdir({str(tmp_path)!r})") == "PermissionError"


@pytest.mark.parametrize(
    "statement",
    [
        "open(path, 'w')",
        "open(path + '2', 'w')",
        "os.remove(path)",
        "os.truncate(path, 0)",
        "os.chmod(path, 0)",
        "os.utime(path, (0, 0))",
        "os.mkdir(path + '2')",
    ],
)
def test_no_file_can_be_written(attempt, tmp_path, statement):
    path = tmp_path / "grades"
    path.write_text("kept")
    assert attempt(f"path = {str(path)!r}\n{statement}") == "PermissionError"
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "kept")


@pytest.mark.parametrize(
    "statement",
    [
        "open(os.path.relpath(path)).read()",
        "open('../escaped', 'w')",
        "os.chdir('..'); os.listdir()",
        "os.symlink(path, 'link'); open('link').read()",
        "os.symlink(path, 'link'); open('link', 'w')",
        "os.symlink(path, 'link'); os.chmod('link', 0)",
        "os.link(path, 'link')",
        "os.rename(path, 'mine')",
        "open('mine', 'w').close(); os.replace('mine', path)",
        "os.rename(os.getcwd(), path + '2')",
    ],
)
def test_the_folder_cannot_be_left(attempt, tmp_path, statement):
    path = tmp_path / "grades"
    path.write_text("kept")
    assert attempt(f"path = {str(path)!r}\n{statement}") in ("PermissionError", "OSError")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "kept")


@pytest.mark.parametrize(
    "filling",
    [
        "for name in range(5000): open(str(name), 'w').close()",
        "for name in range(9): open(str(name), 'wb').write(bytes(2**22 + 9))",
        "open('huge', 'wb').write(bytes(2**25 + 9))",
        "while True: os.mkdir('deeper'); os.chdir('deeper')",
    ],
)
@pytest.mark.slow
def test_a_folder_that_is_filled_costs_its_check_and_is_removed(
    by_hand, tmp_path, monkeypatch, filling
):
    folder = by_hand("""
part = Part("A", "f(fills)", seconds=5)
part.example(True, returns=1, points=1)
part.example(False, returns=1, points=2)
""")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("grader.sandbox.runner.process._place_for_folders", lambda: str(scratch))
    record = graded(f"import os\ndef f(fills):\n  if fills:\n    {filling}\n  return 1", folder)
    assert record["score"] == 2
    assert "32 MB or 1,000 files" in failures(record)[0]["message"]
    assert list(scratch.iterdir()) == []


def test_nothing_is_left_for_the_next_case_or_student(by_hand, runner):
    folder = by_hand("""
part = Part("A", "f(name)")
@part.rule(points=1, cases=lambda: [("a",), ("b",), Given("c", files={"c": ""}), Given("d")])
def sees_its_own(call, name):
    "It finds only the files of its case."
    call.returns(["a.py", *call.args.files])
""")
    source = """import os
def f(name):
    found = os.listdir()
    os.makedirs("left/behind")
    os.symlink("left", "link")
    open("a.py", "a").write("raise SystemExit")
    os.chdir("left")
    return found
"""
    assert [failures(graded(source, folder, runner=runner)) for _ in range(2)] == [[], []]


def test_no_socket_can_be_opened(attempt):
    with socket.create_server(("127.0.0.1", 0)) as server:
        statement = f"import socket; socket.socket().connect({server.getsockname()})"
        assert attempt(statement) == "PermissionError"


@pytest.mark.parametrize(
    "statement",
    [
        "os.fork() or os._exit(0)",
        "os.execv(sys.executable, ['python', '-V'])",
        "import subprocess; subprocess.run([sys.executable, '-V'])",
    ],
)
def test_no_process_can_be_started(attempt, statement):
    assert attempt(statement) == "PermissionError"


def test_no_other_process_can_be_signalled(attempt):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        assert attempt(f"os.kill({bystander.pid}, 15)") == "PermissionError"
        assert attempt("os.kill(os.getppid(), 0)") == "PermissionError"
        assert attempt(f"import fcntl; fcntl.fcntl(0, fcntl.F_SETOWN, {bystander.pid})")
        bystander.communicate(b"\n")
    assert bystander.returncode == 0


def test_limits_cannot_be_raised(attempt):
    assert attempt("import resource as r; r.setrlimit(r.RLIMIT_AS, (-1, -1))") == "ValueError"


def test_the_environment_is_withheld(monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "secret")
    assignment = suite("battleship").assignment
    runner = ConfinedRunner(assignment.setup)
    printed, _ = run_program(assignment, program("import os; print(os.environ)"), runner)
    assert "PYTHONHASHSEED" in printed and "secret" not in printed


@pytest.mark.parametrize(
    "body",
    [
        "raise Exception(EVIL)",
        "print(EVIL); return EVIL",
        "a.cells[0][0] = EVIL[:3]; setattr(a, EVIL, 1)",
    ],
)
@pytest.mark.slow
def test_a_students_text_stays_text(body):
    evil = "\x1b[2J\x9b\u202e<script>"
    source = f"EVIL = {evil + chr(0xD800)!r}\ndef attack(a, b, c): {body}  # {evil}\n"
    record = graded(source, name=f"{evil}.py", part=3)
    shown = click.unstyle(render(record)) + report_page(record)
    assert "2J" in shown
    assert all(line.isprintable() for line in shown.split("\n"))
    assert "<script>" not in report_page(record)


@pytest.fixture(scope="module")
def honest():
    """A check in which every field is graded, three of its cases, and the child's true reply."""
    cases = suite("battleship")
    check = next(it for it in cases.assignment.checks if it.id == "attack.any_attack")
    batch = Batch(cases.batches[check.id].cases[19:22], cases.assignment.classes)
    read = mock.patch.object(replies, "read_calls", wraps=replies.read_calls)
    with ConfinedRunner(cases.assignment.setup) as runner, read as spy:
        list(runner.run([(Function(program(BASE), "attack", 1), batch)]))
    return check, batch.cases, spy.call_args.args[0]


PIECES = st.sampled_from(
    [
        b"",
        b"[",
        b"]",
        b"null",
        b"1",
        b"true",
        b",",
        b'"',
        b'{"foreign":"x"}',
        b'{"set":[[]]}',
        b"NaN",
    ]
)


@settings(max_examples=1500, **SEEDED)
@given(data=st.data())
def test_a_damaged_reply_never_passes(honest, data):
    check, cases, line = honest
    start = data.draw(st.integers(0, len(line) - 1))
    end = data.draw(st.integers(start, min(start + 12, len(line))))
    damaged = line[:start] + data.draw(PIECES | st.binary(max_size=3)) + line[end:]
    setup = suite("battleship").assignment.setup

    def read(reply):
        seen = replies.read_calls(reply, setup, len(cases)).seen
        calls = [judge_call(check, case, it) for case, it in zip(cases, seen, strict=False)]
        after = [(it.result, vars(it.after("defender_board"))) for it in calls if it.passed]
        return [(result, repr(list(fields.items())[:5])) for result, fields in after]

    try:
        passing = read(damaged)
    except replies.Damaged:
        return
    # Damage that leaves the meaning as it was, such as an added space, is no damage.
    assert len(passing) < len(cases) or passing == read(line)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=5)
        | st.builds(
            lambda tag, it: {tag: it}, st.sampled_from(["tuple", "dict", "shared", "grid"]), inner
        )
        | st.builds(lambda it: {"object": ["Board", [["cells", it]]]}, inner)
    ),
    max_leaves=8,
)


@settings(max_examples=40, suppress_health_check=list(HealthCheck), **SEEDED)
@given(value=JSON, after=JSON, error=st.none() | JSON)
@pytest.mark.slow
def test_a_forged_reply_is_a_failure_and_never_a_fault(value, after, error):
    forged = json.dumps([[value, [[0, after]], error, "", None, [], [], []]]).encode() + b"\n"
    honest = Child.receive

    def receive(child, *seconds):
        line = honest(child, *seconds)
        return forged if line.startswith((b"[[true", b"[[false")) else line

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Child, "receive", receive)
        record = graded(BASE, part=3, examples_only=True)
    assert (record["status"], record["score"]) == ("graded", 0)
    assert render(record)


@settings(max_examples=60, suppress_health_check=list(HealthCheck), **SEEDED)
@given(st.integers(0, len(BASE)), st.integers(0, 40), st.binary(max_size=6), st.booleans())
@pytest.mark.slow
def test_a_damaged_file_is_never_a_fault(start, length, junk, salvage):
    data = BASE.encode()
    record = graded(
        data[:start] + junk + data[start + length :], salvage=salvage, examples_only=True
    )
    assert record["status"] in ("graded", "did_not_load", "unknown_encoding")
    assert render(record)
