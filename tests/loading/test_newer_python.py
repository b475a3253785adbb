"""A file for a later Python is no syntax error, and no zero."""

import subprocess
import sys

import pytest
from ruff import find_ruff_bin

from grader.submission.loading.newer_python import NEWEST
from tests.corpus import BASE
from tests.deriving.helpers import derived, share
from tests.helpers import graded, suite, text


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="this Python knows the syntax")
def test_syntax_of_python_3_15_is_not_graded():
    record = graded(f"{BASE}\ndef flat(rows): return [*row for row in rows]\n")
    assert (record["status"], record["score"]) == ("needs_newer_python", None)


def test_ruff_knows_no_later_version():
    def knows(minor):
        command = [find_ruff_bin(), "check", "--isolated", "--target-version", f"py3{minor}", "-"]
        return subprocess.run(command, input=b"", capture_output=True).returncode == 0

    assert knows(NEWEST) and not knows(NEWEST + 1)


RULES = 'part = Part("A", "f(x)")\npart.example(4, returns=8, points=1)'


def test_a_hint_that_only_python_3_14_accepts_is_graded(by_hand, runner):
    source = "class Point:\n    def gap(self, other: Point): pass\ndef f(x): return 2 * x"
    assert graded(source, by_hand(RULES), runner=runner)["score"] == 1


@pytest.mark.parametrize(
    ("minor", "source"),
    [
        (12, "import itertools\ndef f(x): return 4 * len([*itertools.batched('abcd', 2)])"),
        (12, "from itertools import batched\ndef f(x): return 4 * len([*batched('abcd', 2)])"),
        (12, "from math import *\ndef f(x): return sumprod([x], [2])"),
        (12, "import math\ndef f(x):\n  try: return math.sumprod([x], [2])\n  except: return 0"),
        (12, "def f(x): return 2 * x * x.is_integer()"),
        (12, "import pathlib\ndef f(x): return 8 * bool(pathlib.Path().walk())"),
        (13, "def f(x): return int('4'.replace('4', '8', count=1))"),
        (14, "import annotationlib\ndef f(x): return 8 * bool(annotationlib)"),
    ],
)
def test_what_a_later_library_has_is_never_a_zero(by_hand, minor, source):
    record = graded(source, by_hand(RULES))
    if sys.version_info.minor >= minor:
        assert record["score"] == 1
    else:
        assert (record["status"], record["score"]) == ("needs_newer_python", None)
        assert f"3.{minor} or later" in record["problem"]["message"]


@pytest.mark.parametrize("wrong", ["itertools.batch(x)", "[].is_integer()", "sorted([], up=1)"])
def test_what_no_python_has_is_the_students_mistake(by_hand, wrong):
    assert graded(f"import itertools\ndef f(x): return {wrong}", by_hand(RULES))["score"] == 0


def test_pythons_own_words_for_an_error_cost_nothing(tmp_path):
    source = """def share(a: int, b: int):
    try:
        return a // b
    except ZeroDivisionError as error:
        return f"Error: {error}"
"""
    derived(tmp_path, source)
    with pytest.raises(ZeroDivisionError) as ours:
        _ = 1 // 0
    cases = tmp_path / "out" / "cases.json"
    assert f'"python": "3.{sys.version_info.minor}"' in text(cases) and str(ours.value) in text(
        cases
    )
    cases.write_text(text(cases).replace(str(ours.value), "as another Python words it"))
    suite.cache_clear()
    assert share(tmp_path, source) == 1
    assert share(tmp_path, source.replace("{error}", "no")) < 1
