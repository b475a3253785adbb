"""Defines what a format's reader gives."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from grader.assignment.checks_file import Manual

# For a hidden test whose tool does not say when students see it.
AFTER_PUBLISHED = "after_published"
# The one test of a notebook whose questions are all marked by hand.
HANDED_IN = "The notebook is there"


class Found(NamedTuple):
    """Describes one test. Without `points`, it shares those of its Part."""

    test: str
    part: str
    title: str
    points: float | None = None
    visibility: str = "visible"


class Source(NamedTuple):
    """Holds tests for one tool: its own `files`, or a `listing` that was read out of another file.

    A listing goes into the project as TOOL.json, and its tests are `found` without running it.
    `packages` are those that the format says it needs, and `lacking` those of them that are not
    installed. What is `bundled` is the whole project, in the place of the author's folder. The tool
    itself looks for the tests in what is `searched`: a folder, or modules, each with its options.
    """

    tool: str
    files: Sequence[Path] = ()
    listing: Mapping[str, Any] = {}
    found: Sequence[Found] = ()
    manual: Sequence[Manual] = ()
    packages: Sequence[str] = ()
    lacking: Sequence[str] = ()
    bundled: Mapping[str, bytes] = {}
    # The script that runs the files with gradescope-utils.
    runner: Path | None = None
    searched: Mapping[str, Sequence[str]] = {}


def in_numeric_order(name: object) -> str:
    """Return a key by which q2 comes before q10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), str(name))
