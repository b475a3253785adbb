"""A file for a later Python is no syntax error, and no zero."""

import subprocess
import sys

import pytest
from ruff import find_ruff_bin

from grader.loading.newer_python import NEWEST
from tests.corpus import BASE
from tests.helpers import graded


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="this Python knows the syntax")
def test_syntax_of_python_3_15_is_not_graded():
    record = graded(f"{BASE}\ndef flat(rows): return [*row for row in rows]\n")
    assert (record["status"], record["score"]) == ("needs_newer_python", None)


def test_ruff_knows_no_later_version():
    def knows(minor):
        command = [find_ruff_bin(), "check", "--isolated", "--target-version", f"py3{minor}", "-"]
        return subprocess.run(command, input=b"", capture_output=True).returncode == 0

    assert knows(NEWEST) and not knows(NEWEST + 1)
