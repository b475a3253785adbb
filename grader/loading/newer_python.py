"""Recognise a file that only a later Python than the grader's can read."""

import json
import subprocess
import sys
from typing import Any

from grader.loading.diagnosis import problem_at
from grader.record import Problem
from grader.sections import numbered
from grader.syntax import syntax_error

# The newest that Ruff knows. A test fails when it learns another.
NEWEST = 15
_SECONDS = 20


def needs_newer_python(source: str) -> Problem | None:
    """Ruff's parser knows each version's grammar. It runs none of the file."""
    ours = sys.version_info.minor
    if ours >= NEWEST or not syntax_error(source) or _errors(source, NEWEST):
        return None
    if not (errors := _errors(source, ours)):
        return None
    needed = next(minor for minor in range(ours + 1, NEWEST + 1) if not _errors(source, minor))
    place = errors[0]["location"]
    message = (
        f"Line {numbered(source, place['row'])} needs a newer Python: 3.{needed} or later,"
        f" and the grader runs on 3.{ours}. The file was not graded, which is not a score of 0."
    )
    advice = [f"Grade it with Python 3.{needed}, or write the line in a way that 3.{ours} knows."]
    return problem_at(message, source, place["row"], place["column"], advice)


def _errors(source: str, minor: int) -> list[Any]:
    from ruff import find_ruff_bin

    options = (
        f"--isolated --no-cache --select E902 --output-format json --target-version py3{minor}"
    )
    ran = subprocess.run(
        [find_ruff_bin(), "check", *options.split(), "-"],
        input=source.encode(errors="replace"),
        capture_output=True,
        env={},
        timeout=_SECONDS,
    )
    # It gives up on a file that is nested too deeply, as Python does.
    return list(json.loads(ran.stdout)) if ran.returncode in (0, 1) else [{}]
