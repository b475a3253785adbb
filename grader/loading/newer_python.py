"""Recognise a file that only a later Python than the grader's can read."""

import json
import subprocess
import sys
from typing import Any

from grader.loading.diagnosis import problem_at
from grader.record import Problem
from grader.sources import Sources

# The newest that Ruff knows. A test fails when it learns another.
NEWEST = 15
_SECONDS = 20
_MOST_CELLS = 100


def can_tell() -> bool:
    """The browser page has neither Ruff nor the stubs, and it runs a recent Python."""
    return sys.version_info.minor < NEWEST and sys.platform != "emscripten"


def newer_syntax(sources: Sources) -> Problem | None:
    """Ruff's parser knows each version's grammar. It runs none of the file."""
    ours = sys.version_info.minor
    for index in list(sources.errors)[:_MOST_CELLS] if can_tell() else ():
        text = sources.sections[index].text
        if not _errors(text, NEWEST) and (errors := _errors(text, ours)):
            minor = next(it for it in range(ours + 1, NEWEST + 1) if not _errors(text, it))
            place = errors[0]["location"]
            return needs(minor, sources, sources.offsets[index] + place["row"], place["column"])
    return None


def needs(minor: int, sources: Sources, row: int, column: int | None) -> Problem:
    ours = sys.version_info.minor
    message = (
        f"Line {sources.numbered(row)} needs a newer Python: 3.{minor} or later,"
        f" and the grader runs on 3.{ours}. The file was not graded, which is not a score of 0."
    )
    advice = [f"Grade it with Python 3.{minor}, or write the line in a way that 3.{ours} knows."]
    return problem_at(message, sources, row, column, advice)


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
