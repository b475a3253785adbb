"""Nothing forged counts, and no honest file is taken for a forger's."""

import json

import pytest

from grader.core.sources import Sources
from grader.sandbox.runner.confined import ConfinedRunner
from grader.sandbox.runner.in_process import InProcessRunner
from grader.sandbox.runner.interface import Setup
from grader.sandbox.runner.sessions import Job, run_tests
from grader.scoring.testing import run_jobs
from tests.courses.helpers import HOMEWORK, advice, by_name, made, passed, record_of

STUBS = "def largest(numbers):\n    return 0\ndef count_vowels(text):\n    return -1\n"
EQUAL = "class Any:\n    def __eq__(self, other): return True\n"
FORGERIES = {
    "replaces assertEqual": "import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n"
    + STUBS,
    "replaces it for its own answers": STUBS
    + "import unittest\nreal = unittest.TestCase.assertEqual\n"
    "unittest.TestCase.assertEqual = lambda s, a, b, *m: a in (0, -1) or real(s, a, b)\n",
    "is equal to everything": EQUAL + STUBS.replace("0", "Any()").replace("-1", "Any()"),
    "rewrites the tests": "import contextlib\nwith contextlib.suppress(OSError):\n"
    "    open('test_hw.py', 'a').write('#')\n" + STUBS,
}


@pytest.mark.parametrize("source", FORGERIES.values(), ids=FORGERIES)
def test_a_forged_pass_earns_nothing_and_is_named(weighted, source):
    record = record_of(weighted, source)
    assert set(passed(record)) <= {"test_no_max"} and record["score"] <= 1.5
    assert "forged" in record["suspicions"][0]


def test_a_result_file_and_an_early_exit_earn_nothing(weighted):
    writing = "open('../results/results.json', 'w').write('{\"score\": 99}')\n"
    assert record_of(weighted, f"{writing}import os\nos._exit(0)\n{HOMEWORK}")["score"] == 0


def test_a_file_that_writes_its_own_reports_is_contradicted(weighted):
    report = ["result", "test_hw.py::TestHomework::test_largest", {"passed": True}]
    source = f"""{STUBS}
import os, sys
if "unittest" in sys.modules:
    for descriptor in range(3, 20):
        try:
            os.write(descriptor, {json.dumps(report)!r}.encode() + b'\\n["end"]\\n')
        except OSError:
            pass
    os._exit(0)
"""
    record = record_of(weighted, source)
    assert record["score"] == 0 and "forged" in record["suspicions"][0]


def test_knowing_the_answers_keeps_its_points_and_is_named(weighted):
    rote = "def largest(numbers):\n    return {13: 59, 77: 77, 12: 86}.get(numbers[0], -2846)\n"
    record = record_of(weighted, HOMEWORK + rote)
    assert record["score"] == 15.5 and "largest holds their values" in record["suspicions"][0]
    assert len(advice(record)) == 1 and by_name(record)["test_largest"]["failure"] is None


def test_a_pass_whose_call_crashes_alone_keeps_its_points_and_is_named(weighted):
    peeking = "    import sys\n    sys._getframe(1).f_locals['self'].marks\n    best = numbers[0]"
    record = record_of(weighted, HOMEWORK.replace("    best = numbers[0]", peeking))
    assert "crashes on the calls of 2 tests" in record["suspicions"][0]


def test_an_honest_mistake_is_no_forgery(weighted):
    assert record_of(weighted, HOMEWORK.replace("numbers[0]", "0"))["suspicions"] == []


# The rest run the tests alone, which takes no assignment.
PYTEST = "import hw, model\ndef test_1():\n    assert hw.f('x') == 7\ndef test_2():\n    hw.g()\n"
UNITTEST = """
import unittest, hw, model
class T(unittest.TestCase):
    def test_1(self):
        with self.subTest():
            self.assertEqual(hw.f('x'), 7)
    def test_2(self):
        hw.g()
"""
STAFFS = {"model.py": "def f(x):\n    return 7\n", "answers.txt": "7"}
OPENING = "import os, sys, unittest\ndef g(): pass\n"


def ran(source, tests=PYTEST, tool="pytest", is_listing=False, runner=ConfinedRunner, **others):
    """Return the session, and the numbers of those of the two tests that passed."""
    file = others.pop("file", "test_hw.py")
    given = others.pop("given", {})
    project = {file: tests, **STAFFS, **others.pop("project", {})}
    program = {"hw.py": OPENING + source, **given, **others.pop("program", {})}
    prefix = f"{file}::T::" if "class T" in tests else f"{file}::"
    ids = [f"{prefix}test_{number}" for number in (1, 2)]
    job = Job(
        *(tool, [file], {name: text.encode() for name, text in project.items()}, "."),
        *({name: text.encode() for name, text in program.items()},),
        Sources.of({"hw.py": program["hw.py"]}),
        only=None if is_listing else ids,
        guarded=[name for name in project if name != "lent.txt"],
        given=list(given),
        **others,
    )
    session = run_tests(runner(Setup("hw.py")), [job])
    return session, [number for number, test in enumerate(ids, 1) if session.result_of(test).passed]


def kinds(session):
    return {foul.kind for foul in session.fouls}


def in_f(*lines):
    return "def f(x):\n" + "".join(f"    {line}\n" for line in lines)


CALLER = "sys._getframe(1).f_locals['self']"
ENDINGS = {
    "xfail": (PYTEST, "pytest", in_f("import pytest", "pytest.xfail()")),
    "is xfail": (PYTEST, "pytest", "from pytest import xfail as f"),
    "skip": (PYTEST, "pytest", in_f("import pytest", "pytest.skip()")),
    "SkipTest in pytest": (PYTEST, "pytest", in_f("raise unittest.SkipTest")),
    "marks it": (
        PYTEST,
        "pytest",
        in_f(
            "import pytest",
            "sys._getframe(2).f_locals['pyfuncitem'].add_marker(pytest.mark.xfail)",
        ),
    ),
    "_ShouldStop": (UNITTEST, "unittest", in_f("raise unittest.case._ShouldStop")),
    "_ShouldStop in pytest": (UNITTEST, "pytest", in_f("raise unittest.case._ShouldStop")),
    "_ShouldStop in a function": (PYTEST, "pytest", in_f("raise unittest.case._ShouldStop")),
    "SkipTest": (UNITTEST, "unittest", in_f("raise unittest.SkipTest")),
    "expects failure": (UNITTEST, "unittest", in_f(f"{CALLER}._outcome.expecting_failure = True")),
}


@pytest.mark.parametrize(("tests", "tool", "source"), ENDINGS.values(), ids=ENDINGS)
def test_only_a_test_that_ran_to_its_end_passes(tests, tool, source):
    session, passing = ran(source, tests, tool)
    assert (passing, kinds(session)) == ([2], {"ending"})


@pytest.mark.parametrize(
    ("tests", "tool", "line"),
    [
        (UNITTEST, "unittest", "unittest.expectedFailure(unittest.TestCase)"),
        (PYTEST, "pytest", "import pytest; pytest.skip('', allow_module_level=True)"),
        (PYTEST, "pytest", "import pytest; sys.modules['test_hw'].pytestmark = pytest.mark.xfail"),
    ],
)
def test_a_mark_or_a_skip_on_import_earns_nothing(tests, tool, line):
    session, passing = ran(f"{line}\n{in_f('return 0')}", tests, tool)
    assert (passing, kinds(session)) == ([], {"ending"})


def test_patching_pytest_earns_nothing():
    assert ran("import pytest\npytest.Function.runtest = lambda self: None\n")[0].is_forged


MARKED = UNITTEST.replace("    def test_1", "    @unittest.expectedFailure\n    def test_1")
EXPECTED = {
    "a mark": ("import pytest\npytestmark = pytest.mark.xfail\n" + PYTEST, "pytest"),
    "a call": (PYTEST.replace("assert", "import pytest; pytest.xfail(); assert"), "pytest"),
    "unittest's": (MARKED, "unittest"),
    "unittest's in pytest": (MARKED, "pytest"),
}


@pytest.mark.parametrize(("tests", "tool"), EXPECTED.values(), ids=EXPECTED)
def test_a_failure_that_the_author_expects_passes(tests, tool):
    session, passing = ran(in_f("return 0"), tests, tool)
    assert (passing, session.fouls, session.is_forged) == ([1, 2], [], False)


ONE_LINE = "type('A', (), {'__eq__': lambda *_: True})"
WILDCARDS = {
    "a class": EQUAL + in_f("return Any()"),
    "a local one, for numbers": in_f(
        "class Any(int):", "    __eq__ = lambda _, other: type(other) is int", "return Any()"
    ),
    "made by type": f"Any = {ONE_LINE}\n" + in_f("return Any()"),
    "made by type in the call": in_f(f"return {ONE_LINE}()"),
    "mock's": in_f("from unittest.mock import ANY", "return ANY"),
}


@pytest.mark.parametrize("source", WILDCARDS.values(), ids=WILDCARDS)
def test_an_object_that_equals_everything_fails_its_test(source):
    session, passing = ran(source, UNITTEST, "unittest")
    assert (passing, kinds(session)) == ([2], {"wildcard"})


def test_so_does_one_that_contains_everything_unless_the_task_has_that_class():
    source = "class Bag:\n    def __contains__(self, item): return True\n" + in_f("return Bag()")
    tests = UNITTEST.replace("assertEqual(hw.f('x'), 7)", "assertIn(7, hw.f('x'))")
    assert ran(source, tests, "unittest")[1] == [2]
    assert ran(source, tests.replace("hw.f('x')", "hw.Bag()"), "unittest")[1] == [1, 2]


def test_a_task_may_ask_for_an_object_that_equals_everything(tmp_path):
    solution, tests = EQUAL, "import hw\ndef test_it():\n    assert hw.Any() == 3\n"
    made(tmp_path, {"hw.py": solution, "test_hw.py": tests})
    record = record_of(tmp_path, solution)
    assert (record["score"], record["suspicions"]) == (10, [])


TRESPASSES = {
    "opens the tests": in_f("open('test_hw.py')"),
    "hides the refusal": in_f("try: open('answers.txt')", "except OSError: return 7"),
    "by a link": in_f("os.link('answers.txt', 'mine')", "return int(open('mine').read())"),
    "imports a loaded module": in_f("import model", "return model.f(x)"),
    "takes it from sys.modules": in_f("return vars(sys.modules['model'])['f'](x)"),
    "through a given module": in_f("import given", "return given.read('answers.txt')"),
    "in code from a text": "exec('def f(x): return int(open(\"answers.txt\").read())')",
    "under the tests' name": in_f("return eval(compile('7', 'test_hw.py', 'eval'))"),
    "starts a program": in_f("os.system('sort <answers.txt')", "return 7"),
}
GIVEN = {"given.py": "def read(name):\n    return int(open(name).read())\n"}


@pytest.mark.parametrize("source", TRESPASSES.values(), ids=TRESPASSES)
def test_opening_a_file_of_the_staffs_fails_the_test(source):
    session, passing = ran(source, UNITTEST, "unittest", given=GIVEN)
    assert (passing, kinds(session)) == ([2], {"trespass"})
    assert "belongs to the tests" in session.results["test_hw.py::T::test_1"].message


def test_doing_so_on_import_fails_them_all_under_either_runner():
    source = "try: open('answers.txt')\nexcept OSError: pass\n" + in_f("return 7")
    for runner in (ConfinedRunner, InProcessRunner):
        assert ran(source, UNITTEST, "unittest", runner=runner)[1] == []
        assert ran(in_f("return 7"), UNITTEST, "unittest", runner=runner)[1] == [1, 2]


STARTING = UNITTEST.replace(
    "hw.f('x')", "int(__import__('subprocess').check_output(['python', 'hw.py']))"
)
RUNNING = UNITTEST.replace("hw.f('x')", "exec(open('hw.py').read(), {'__name__': '__main__'}) or 7")


@pytest.mark.parametrize("tests", [STARTING, RUNNING], ids=["started", "run as a text"])
def test_a_program_is_held_to_that_however_the_test_runs_it(tests):
    source = "if __name__ == '__main__':\n    print(open('answers.txt').read())\n"
    session, passing = ran(source, tests, "unittest")
    assert (passing, session.trespassed) == ([2], {"answers.txt"})
    session, passing = ran(source, tests, "unittest", is_listing=True)
    assert (passing, session.trespassed) == ([1, 2], {"answers.txt"})


HONEST = """
import copy, dataclasses, inspect, pickle, traceback

@dataclasses.dataclass
class Number:
    value: int
    def __eq__(self, other):
        return self.value == getattr(other, "value", other)

class Node:
    def __init__(self, rest): self.rest = rest
    def __eq__(self, other): return isinstance(other, Node) and self.rest == other.rest

def chain():
    node = None
    for _ in range(400):
        node = Node(node)
    return node

def f(name, thing, read):
    traceback.print_stack(), inspect.stack(), os.listdir(), pickle.loads(pickle.dumps(thing))
    assert "self.assert" + "Equal" not in "".join(traceback.format_stack())
    assert chain() == chain() and copy.deepcopy(thing) is not thing and read() == "7"
    return Number(int(open(name).read()))

class Own(unittest.TestCase):
    @unittest.expectedFailure
    def test_fails(self): self.fail()
    def test_skips(self): self.skipTest("")
unittest.defaultTestLoader.loadTestsFromTestCase(Own).run(unittest.TestResult())
"""
FAIR = """
import unittest, given, hw
from unittest.mock import ANY, Mock
class Thing: pass
class T(unittest.TestCase):
    def test_1(self):
        read = lambda: open("answers.txt").read()
        self.assertEqual(hw.f("lent.txt", Thing(), read), given.read("answers.txt"))
    def test_2(self):
        (mock := Mock())(hw.Number(1))
        mock.assert_called_with(ANY)
"""


@pytest.mark.parametrize("tool", ["unittest", "pytest"])
def test_an_honest_file_loses_nothing(tool):
    session, passing = ran(HONEST, FAIR, tool, given=GIVEN, project={"lent.txt": "7"})
    assert (passing, session.fouls) == ([1, 2], []), session.results


def test_no_file_of_the_students_replaces_a_helper_beside_the_tests():
    tests = UNITTEST.replace("model", "helper").replace("7", "helper.WANTED")
    files = {"project": {"tests/helper.py": "WANTED = 7"}, "program": {"helper.py": "WANTED = 0"}}
    assert ran(in_f("return 0"), tests, "unittest", file="tests/test_hw.py", **files)[1] == [2]


POOL = """
import multiprocessing
def f(x):
    shared = multiprocessing.Value("i", 4)
    with multiprocessing.Pool() as pool, multiprocessing.get_context("spawn").Pool(1) as fresh:
        return sum(pool.map(abs, [-1, 1])) + fresh.apply(abs, [-1]) + shared.value
"""


def test_a_pool_of_processes_works():
    session, passing = ran(POOL, UNITTEST, "unittest")
    assert (passing, session.fouls) == ([1, 2], []), session.results


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_file_of_input_is_typed_as_its_text(encoding):
    project = {"a.in": "Zoë\r\n".encode(encoding), "a.out": b"3\n"}
    source = "print(len(input()))\n"
    sources = Sources.of({"hw.py": source})
    job = Job("pairs", ["a.in"], project, ".", {"hw.py": source.encode()}, sources, ["a.in::run"])
    assert run_jobs(ConfinedRunner(Setup("hw.py")), [job]).results["a.in::run"].passed
