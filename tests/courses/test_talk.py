"""What a tool says is put into a student's words, and a file that does not load is one cause."""

import pytest

from grader.explaining.talk import in_plain_words
from grader.runner.sessions import Result
from grader.sources import Sources
from tests.courses.helpers import by_name, made, record_of

pytestmark = pytest.mark.slow

CODE = """\
def double(number):
    return 2 * number


def ask():
    return input()
"""
TESTS = """\
from unittest import mock

import hw

def test_double():
    assert hw.double(4) == 8

def test_ask():
    with mock.patch("builtins.input", side_effect=["a"]):
        assert hw.ask() == "a"
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    files = {"hw.py": CODE, "test_hw.py": TESTS, "conftest.py": "import hw\n"}
    made(folder := tmp_path_factory.mktemp("talk"), files)
    return folder


@pytest.mark.parametrize(
    ("code", "test", "line", "says"),
    [
        (f"{CODE}name = input()", "test_ask", 7, "Line 7 calls input() while the test imports"),
        (f"{CODE}import numpie", "test_ask", 7, "No module named 'numpie'"),
        (f"{CODE}raise SystemExit", "test_ask", 7, "SystemExit"),
        (CODE.replace("input()", "input() + input()"), "test_ask", 6, "nothing left to type"),
        (CODE.replace("2 *", "int(input()) *"), "test_double", 2, "this test types nothing"),
        (CODE.replace("2 *", "3 *"), "test_double", 2, "\n  where 12 = hw.double(4)"),
    ],
    ids=["input", "import", "exit", "used up", "unasked", "noise"],
)
def test_the_students_line_and_error_are_named(course, code, test, line, says):
    failure = by_name(record_of(course, code))[test]["failure"]
    assert says in failure["message"] and failure["where"][0]["line"] == line
    assert not [word for word in ("conftest", "`-s`", "<function") if word in failure["message"]]


def test_pytests_own_objects_are_left_out_and_a_difference_stays():
    lines = [
        "assert 'a' == 'b'",
        "  + a",
        " +  where 'a' = <built-in method lower of str object at 0x7f>()",
        " +    where <built-in method lower of str object at 0x7f> = 'A'.lower",
        " +      where 'A' = CaptureResult(out='A', err='').out",
    ]
    told = in_plain_words(Result(False, "\n".join(lines)), Sources(()))
    assert told == "assert 'a' == 'b'\n  + a\n  where 'a' = 'A'.lower()"
