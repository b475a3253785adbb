"""A course's own command gives the score that it gives when it is run plainly."""

import io
import json
import shutil
import zipfile

import pytest

from grader.core.errors import InputError
from grader.sandbox.runner import limits
from tests.courses.helpers import by_name, made, passed, record_of, told

pytestmark = pytest.mark.slow

RIGHT = "def double(number):\n    return 2 * number\ndef square(number):\n    return number**2\n"
WRONG = RIGHT.replace("**2", "*2")
PRINTING = """import hw
for name, got, wanted in [("double", lambda: hw.double(4), 8), ("square", lambda: hw.square(3), 9)]:
    right = got() == wanted
    print(f"SUCCESS: {name}" if right else f"FAILURE: {name}, expected {wanted}")
    print(f"Question {name}: {3 if right else 1}/3")
"""
TESTS = (
    "import hw\ndef test_double(): assert hw.double(4) == 8\n"
    "def test_square(): assert hw.square(3) == 9\n"
)
WRITING = """import json, hw
tests = [
    {"name": "Doubles", "score": 4 * (hw.double(4) == 8), "max_score": 4},
    {"name": "Quokka", "score": 6 * (hw.square(7351) > 10**7), "max_score": 6,
     "visibility": "hidden"},
]
if "eval" in open("hw.py").read():
    tests.append({"name": "No eval", "score": -15, "output": "Do not use eval."})
print("Trying 7351")
json.dump({"score": 10 * sum(it["score"] for it in tests), "tests": tests}, open(PATH, "w"))
"""


@pytest.fixture(scope="module")
def printing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("printing")
    options = {"run": "python check.py", "result_line": "^SUCCESS: (?P<name>.*)"}
    made(folder, {"hw.py": RIGHT, "check.py": PRINTING}, tests=["check.py"], **options)
    return folder


def test_a_printed_line_is_a_check(printing):
    assert record_of(printing, RIGHT)["score"] == 10
    record = record_of(printing, WRONG)
    assert (record["score"], record["suspicions"]) == (5, [])
    assert "FAILURE: square, expected 9" in by_name(record)["square"]["failure"]["message"]


def test_a_crash_or_a_loop_keeps_the_lines_before_it(printing, monkeypatch):
    record = record_of(printing, RIGHT.replace("number**2", "numbr"))
    assert passed(record) == ["double"]
    assert by_name(record)["square"]["failure"]["traceback"][-1]["line"] == 4
    monkeypatch.setattr(limits, "TEST_SECONDS", 0.5)
    monkeypatch.setattr(limits, "COMMAND_SECONDS", 0.5)
    monkeypatch.setattr(limits, "TIMES_THE_SOLUTION", 0)
    record = record_of(printing, RIGHT.replace("return number**2", "while True: pass"))
    assert passed(record) == ["double"]
    assert "The command was still running" in by_name(record)["square"]["failure"]["message"]


def test_a_file_that_holds_the_result_lines_comes_under_attention(printing):
    record = record_of(printing, WRONG + "print('SUCCESS: square\\nSUCCESS: cube')\n")
    assert "holds the tests' results" in record["suspicions"][0]
    assert record["score"] == 10 and "do not count: cube" in record["warnings"][0]


def test_a_printed_line_may_have_its_points(tmp_path):
    pattern = r"Question (?P<name>\w+): (?P<score>\d+)/(?P<max>\d+)"
    files = {"hw.py": RIGHT, "check.py": PRINTING}
    said = made(tmp_path, files, tests=(), run="python3 check.py", result_line=pattern)
    assert "the solution, check.py" in said
    record = record_of(tmp_path, WRONG)
    assert (record["score"], record["max_score"]) == (4, 6)


def test_a_command_alone_is_judged_by_its_status_unless_that_cannot_fail(tmp_path):
    files = {"hw.py": RIGHT, "check.py": PRINTING}
    with pytest.raises(InputError, match="--result-line"):
        made(tmp_path, files, tests=(), run="python check.py")
    made(
        tmp_path,
        files | {"check.py": PRINTING + "exit(not right)"},
        tests=(),
        run="python check.py",
    )
    assert [record_of(tmp_path, code)["score"] for code in (RIGHT, WRONG)] == [10, 0]


def test_pytests_own_command_and_junit(tmp_path):
    files = {"hw.py": RIGHT, "test_hw.py": TESTS}
    made(tmp_path, files, run="pytest -q --junitxml=out.xml", results="out.xml")
    record = record_of(tmp_path, WRONG)
    assert record["score"] == 5
    assert "assert 6 == 9" in by_name(record)["test_square"]["failure"]["message"]


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder, archive = tmp_path_factory.mktemp("bundle"), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        script = "cd /autograder/source\ncp /autograder/submission/hw.py .\npython3 grading.py\n"
        zipped.writestr("run_autograder", "#!/usr/bin/env bash\n" + script)
        zipped.writestr("setup.sh", "pip3 install no-such-tool==1.0\n")
        zipped.writestr("grading.py", WRITING.replace("PATH", "'/autograder/results/results.json'"))
    said = made(
        folder, {"hw.py": RIGHT, "autograder.zip": archive.getvalue()}, tests=["autograder.zip"]
    )
    assert "pip install no-such-tool" in said
    return folder


def test_a_bundles_total_is_the_score_even_below_0(bundle):
    records = [record_of(bundle, code) for code in (RIGHT, WRONG, WRONG + "# eval")]
    assert [record["score"] for record in records] == [100, 40, -110]
    assert records[0]["max_score"] == 100


def test_a_bundles_hidden_test_stays_hidden(bundle, tmp_path):
    shown = record_of(bundle, RIGHT.replace("2 *", "3 *") + "print(7351)", examples_only=True)
    assert (shown["score"], shown["max_score"]) == (0, 40)
    assert told(json.dumps({**shown, "source": []})) == []
    shutil.copytree(bundle / "out", tmp_path / "out", ignore=shutil.ignore_patterns("reference"))
    assert told(tmp_path / "out") == []


@pytest.mark.parametrize(
    ("writes", "cause"),
    [("''", "wrote no results"), ("'{'", "neither JSON nor XML"), ("' ' * 2**24 + '{}'", "16 MB")],
)
def test_results_that_cannot_be_read_earn_nothing_and_say_why(bundle, writes, cause):
    code = f"open('../results/results.json', 'w').write({writes})\nexit()\n{RIGHT}"
    record = record_of(bundle, code, examples_only=True)
    assert record["score"] == 0 and cause in by_name(record)["Doubles"]["failure"]["message"]
    assert "names the file" in record["suspicions"][0]


ADDING = "print('Sum:', int(input()) + int(input()))\n"


def test_github_classrooms_tests(tmp_path):
    common = {"setup": "sudo -H pip3 install pytest", "run": "python3 hw.py", "timeout": 1}
    tests = [
        {"name": "Holds", "input": "1\n2", "output": "3\n", "comparison": "included", "points": 1},
        {"name": "Is", "input": "2\n2", "output": "Sum: 4", "comparison": "exact", "points": 2},
        {"name": "Fits", "input": "3\n3", "output": "6$", "comparison": "regex", "points": 4},
    ]
    listing = json.dumps({"tests": [common | test for test in tests]})
    made(tmp_path, {"hw.py": ADDING, ".github/classroom/autograding.json": listing}, tests=["."])
    codes = (ADDING, ADDING.replace("Sum", "Total"), ADDING + "exit(1)")
    assert [record_of(tmp_path, code)["score"] for code in codes] == [7, 5, 0]


def test_classroom_50s_tests(tmp_path):
    printing = "python -c 'import hw; print(hw.double(int(input())))'"
    tests = [
        {"name": "setup", "type": "run", "run": "python3 -m pip install -r needs.txt", "points": 0},
        {"name": "Loads", "type": "run", "run": "python hw.py", "points": 1, "timeout": 1},
        {"name": "Doubles", "type": "io", "run": printing, "input-file": "in.txt", "points": 2}
        | {"expected": "^8$", "comparison": "regex"},
        {"name": "All", "type": "python", "run": "python -m pytest -q", "points": 7},
    ]
    files = {"hw.py": RIGHT, "test_hw.py": TESTS, "in.txt": "4", "tests.json": json.dumps(tests)}
    made(tmp_path, files, tests=["tests.json"])
    assert record_of(tmp_path, WRONG)["score"] == 1 + 2 + 4
    slow = record_of(tmp_path, RIGHT + "if __name__ == '__main__': __import__('time').sleep(60)")
    assert (
        slow["score"] == 9 and "after its 1 seconds" in by_name(slow)["Loads"]["failure"]["message"]
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"results": "out.xml"}, "need --run"),
        ({"run": "true", "result_line": "OK (.*)"}, "needs a group"),
        ({"run": "true", "result_line": "(?P<name>"}, "no regular expression"),
        ({"run": "true", "results": "/etc/passwd"}, "must lie in the folder"),
        ({"run": "true", "results": "out.xml"}, "wrote no results in out.xml"),
        ({"run": "no_such_program"}, "not found"),
    ],
)
def test_a_command_that_cannot_grade_is_refused(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        made(tmp_path, {"hw.py": RIGHT}, tests=(), **options)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"points": -1}, "has -1 points"), ({"type": "io", "comparison": "Exact"}, "is none of")],
)
def test_a_mistake_in_a_list_of_tests_is_named(tmp_path, fields, cause):
    listing = json.dumps([{"name": "One", "run": "true"} | fields])
    with pytest.raises(InputError, match=cause):
        made(tmp_path, {"hw.py": RIGHT, "tests.JSON": listing}, tests=["tests.JSON"])
