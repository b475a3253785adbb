"""What a tool says is put into a student's words, and a file that does not load is one cause."""

import pytest

from grader.core.sources import Sources
from grader.feedback.explaining.talk import in_plain_words
from grader.feedback.reports.findings import findings
from grader.feedback.reports.html import report_page
from grader.feedback.reports.text import render
from grader.sandbox.runner.sessions import Result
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
SHAPES = "def area(side):\n    return side * side\n"
BROKEN_SHAPES = SHAPES.replace("* side", "*")
USES_SHAPES = "from shapes import area\ndef both(side):\n    return 2 * area(side)\n"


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
        (f"{CODE}exit()", "test_ask", 7, "SystemExit"),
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


def test_a_syntax_error_in_one_of_two_files_is_one_cause_at_its_line(tmp_path):
    files = {"shapes.py": SHAPES, "hw.py": USES_SHAPES}
    tests = (
        "def test_area():\n    from shapes import area\n    assert area(2) == 4\n"
        "def test_both():\n    from hw import both\n    assert both(2) == 8\n"
        "def test_half():\n    from half import half\n    assert half(2) == 1\n"
    )
    files["half.py"] = "def half(side):\n    return side // 2\n"
    made(tmp_path, files | {"test_hw.py": tests}, ["hw.py", "shapes.py", "half.py"])
    (finding,) = findings(record_of(tmp_path, files | {"shapes.py": BROKEN_SHAPES}))
    (place,) = finding.shown.failure["where"]
    assert (place["file"], place["line"], len(finding.lost)) == ("shapes.py", 2, 2)


def test_many_failures_are_a_few_cards_and_a_line_for_each_other(course):
    record = record_of(course, CODE.replace("2 *", "3 *"))
    (part,) = (part for part in record["parts"] if part["score"] < part["max_score"])
    failed = by_name(record)["test_double"]
    part["checks"] = [
        failed | {"title": f"case {at}.", "failure": failed["failure"] | {"cause": str(at)}}
        for at in range(30)
    ]
    text, page = render(record), report_page(record)
    assert text.count("Problem:") == 5 and "25 more failures" in text and "one cause" not in text
    assert "case 29., line 2: assert 12 == 8" in text
    assert page.count("<details><summary>-") == 25


def test_a_file_whose_guessed_encoding_does_not_parse_gets_no_score(course):
    big5 = 'def f():\n    print("\u8a31")\n'.encode("big5")
    record = record_of(course, big5)
    assert (record["status"], record["score"]) == ("unknown_encoding", None)
    assert "not saved as UTF-8" in render(record) and "not graded" in report_page(record)
    slip = f"# caf\u00e9 cr\u00e8me\n{CODE}def f(:\n".encode("cp1252")
    assert record_of(course, slip)["status"] == "did_not_load"
