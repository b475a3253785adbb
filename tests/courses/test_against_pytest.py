"""Run small assignments under pytest or doctest itself, and under `grade`, and compare."""

import json
import os
import re
import subprocess
import sys

import pytest

from grader.authoring.formats.python_tests import confirm_no_points_are_lost
from grader.core.errors import InputError
from grader.core.record import checks_of
from grader.sandbox.runner.in_process import InProcessRunner
from tests.courses.helpers import by_name, made, passed, record_of, write

SOLUTION = """\
LIMIT = 3
def square(x): return x * x
def wait(): return 1
def warn(): return 1
"""
STUDENT = """\
import time, warnings
LIMIT = 4
square = lambda x: x * x
def wait(): return time.sleep(9) or 1
def warn(): return warnings.warn("hm") or 1
"""
SETTINGS = """\
[tool.pytest.ini_options]
addopts = "--strict-markers -m 'not slow' -p course_plugin --ignore tests/test_ignored.py"
markers = ["slow"]
pythonpath = ["src", "tests"]
filterwarnings = ["error"]
python_files = ["test_*.py", "check_*.py"]
python_functions = ["test_*", "should_*"]
required_plugins = ["pytest-mock"]
"""
TESTS = """\
import os, pytest, hw
def test_warning(): assert hw.warn() == 1
@pytest.mark.timeout(1)
def test_timeout(): assert hw.wait() == 1
@pytest.mark.slow
def test_deselected(): assert hw.square(1) == 1
@pytest.mark.parametrize("function", [hw.square])
def test_function(function): assert function(2) == 4
@pytest.mark.parametrize("number", [hw.LIMIT, 2, hw.LIMIT - 2])
def test_number(number): assert number < 4
def test_mocker(mocker):
    spy = mocker.spy(hw, "square")
    assert hw.square(3) == 9 and spy.call_count == 1
def test_own_plugin(seven): assert hw.square(seven) == 49
"""
ONE_TEST = "import hw\ndef test_it(): assert hw.square(2) == 4\n"
CONFIGURED = {
    "src/hw.py": SOLUTION,
    "pyproject.toml": SETTINGS,
    "tests/test_hw.py": TESTS,
    "tests/check_more.py": ONE_TEST.replace("test_it", "should_square"),
    "tests/course_plugin.py": "import pytest\n@pytest.fixture\ndef seven(): return 7\n",
    "tests/conftest.py": "collect_ignore = ['test_retired.py']\n",
    "tests/test_retired.py": ONE_TEST,
    "tests/test_ignored.py": ONE_TEST,
    "tests/build/test_built.py": ONE_TEST,
    "tests/testing_notes.py": ONE_TEST,
    "tests/test_text.txt": ">>> import hw\n>>> hw.LIMIT\n3\n",
}
FLAGGED = '''\
import doctest, shapes
def many(n):
    """
    >>> many(20)
    [0, 1, ..., 19]
    """
    return list(range(n))
def area(n):
    """
    >>> area(2)
    1 4
    """
    print(1, n * n)
if True:
    class Box:
        def size(self):
            """
            >>> Box().size()
            5
            """
            return 5
__test__ = {"extra": ">>> len(many(3))\\n3"}
if __name__ == "__main__":
    flags = doctest.ELLIPSIS
    flags |= doctest.NORMALIZE_WHITESPACE
    for module in (None, shapes):
        doctest.testmod(module, verbose=True, optionflags=flags)
'''
SHAPES = 'def area(n):\n    """\n    >>> area(3)\n    9\n    """\n    return n * n\n'


def printed_by(folder, files, *arguments):
    write(folder, files)
    own = {name: text for name, text in os.environ.items() if not name.startswith("PYTEST_")}
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder, env=own, capture_output=True, text=True).stdout


def outcomes(record):
    tests = (check for check in checks_of(record) if check["kind"] == "test")
    return {check["id"]: check["outcome"] == "passed" for check in tests}


def plan_in(folder):
    return json.loads((folder / "out/reference/plan.json").read_text())


def test_pytest_finds_and_configures_the_tests(tmp_path):
    made(tmp_path / "ours", CONFIGURED, "src/hw.py", ["tests"])
    files = CONFIGURED | {"src/hw.py": STUDENT}
    printed = printed_by(tmp_path / "real", files, "-m", "pytest", "-v", "--tb=no", "tests")
    real = {test: word == "PASSED" for test, word in re.findall(r"(\S+::\S+) (\w+) +\[", printed)}
    # A check keeps the id that it has on the solution.
    ids = {"<lambda>": "square", "4": "3", "2_0": "2", "2_1": "1"}
    real = {re.sub(r"(?<=\[).*(?=])", lambda id: ids[id[0]], test): real[test] for test in real}
    assert outcomes(record_of(tmp_path / "ours", STUDENT)) == real
    assert (len(real), sum(real.values())) == (10, 6)
    plan = plan_in(tmp_path / "ours")
    assert plan["plugins"] == ["pytest_mock", "pytest_timeout"]
    assert "pytest-timeout" in (tmp_path / "ours/out/cases.json").read_text()


def test_doctest_finds_the_examples_and_takes_the_authors_flags(tmp_path):
    files = {"hw.py": FLAGGED, "shapes.py": SHAPES}
    made(tmp_path / "ours", files, ["hw.py", "shapes.py"], ["hw.py"])
    student = FLAGGED.replace("print(1, n * n)", "print(1, '', n * n)").replace("turn 5", "turn 6")
    files = {"hw.py": student, "shapes.py": SHAPES.replace("n * n", "n + n")}
    printed = printed_by(tmp_path / "real", files, "hw.py").replace("__main__.", "")
    real = dict.fromkeys(re.findall(r"\d tests? in (\S+)$", printed, re.MULTILINE), True)
    real |= dict.fromkeys(re.findall(r"\d of +\d in (\S+)", printed), False)
    files["hw.py"] = student.replace("            5\n", "            6\n")
    record = record_of(tmp_path / "ours", files)
    assert {name: name in passed(record) for name in by_name(record)} == real
    assert (len(real), sum(real.values())) == (5, 3)


def test_doctest_takes_pytests_flags(tmp_path):
    code = 'def third():\n    """\n    >>> third()\n    0.33\n    """\n    return 1 / 3\n'
    files = {"hw.py": code, "pytest.ini": "[pytest]\ndoctest_optionflags = NUMBER\n"}
    made(tmp_path, files, tests=["hw.py"])
    assert passed(record_of(tmp_path, "def third(): return 0.331")) == ["third"]
    assert passed(record_of(tmp_path, "def third(): return 0.5")) == []


KINDER = {
    "hw.py": SOLUTION,
    "pytest.ini": "[pytest]\naddopts = -x -n 2 --cov hw --cov-report=xml --lf\n",
    "tests/test_a.py": "from hw import LIMIT\ndef test_limit(): assert LIMIT == 3\n",
    "tests/test_b.py": """\
import hw, os
def test_first(): assert hw.wait() == 1
def test_second(mocker, pytestconfig):
    assert os.environ["PYTEST_PLUGINS"] == "pytest_mock"
    assert os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]
    assert not any(map(pytestconfig.pluginmanager.has_plugin, ["grade", "xdist", "timeout"]))
""",
}


def test_a_failure_costs_only_its_test_and_a_missing_plugin_no_points(tmp_path):
    made(tmp_path, KINDER, tests=["tests"])
    assert passed(record_of(tmp_path, "def wait(): return 2")) == ["test_second"]
    in_the_browser = record_of(tmp_path, SOLUTION, runner=InProcessRunner)
    assert not {"passed", "failed"} & {test["outcome"] for test in by_name(in_the_browser).values()}

    for path in (tmp_path / "out").rglob("plan.json"):
        path.write_text(path.read_text().replace("pytest-mock", "pytest-absent"))
    with pytest.raises(InputError, match=r"pip install .*pytest-absent"):
        record_of(tmp_path, SOLUTION)


@pytest.mark.parametrize(
    ("test", "conftest", "told"),
    [
        ("@pytest.mark.points(3)", "", r"line 2, states points with pytest.mark.points\(3\)"),
        ("max_score = lambda n: lambda f: f\n@max_score(3)", "", r"with max_score\(3\)"),
        ("", "def pytest_sessionfinish(): open('results.json', 'w')", "writes results.json"),
    ],
)
def test_points_that_we_cannot_read_are_not_replaced(tmp_path, test, conftest, told):
    tests = f"import pytest, hw\n{test}\ndef test_it(): assert hw.square(2) == 4\n"
    with pytest.raises(InputError, match=f"(?s){told}.*--run pytest --results results.json"):
        made(tmp_path, {"hw.py": SOLUTION, "test_hw.py": tests, "conftest.py": conftest})


def test_a_command_gets_the_plugins_that_it_uses(tmp_path):
    files = {"hw.py": SOLUTION, "test_hw.py": ONE_TEST}
    made(tmp_path, files, run="pytest --json-report", results=".report.json")
    assert plan_in(tmp_path)["plugins"] == ["pytest_jsonreport.plugin", "pytest_metadata.plugin"]
    assert passed(record_of(tmp_path, STUDENT)) == ["test_it"]


def test_a_label_that_is_called_points_is_no_number_of_them():
    confirm_no_points_are_lost({"test_a.py": b"@points('6.matrix')\nclass Test: pass"}, False)
    with pytest.raises(InputError, match="states points"):
        confirm_no_points_are_lost({"test_a.py": b"@points(6)\nclass Test: pass"}, False)
