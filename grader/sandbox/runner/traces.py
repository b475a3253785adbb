"""Read the traces that harness/tracing.py has written. The student's code can write there too."""

import ast
import functools
import json
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from grader.core.sources import Sources
from grader.sandbox.harness.tracing import LOG

_MOST_LOGGED_BYTES = 16 * 2**20
# Stands for a value that has no short literal.
UNKNOWN: Any = type("Unknown", (), {})()


class Event(NamedTuple):
    """One event of a trace. `detail` is what was returned, printed or asked. `line` is a row."""

    number: int
    kind: str
    line: int
    function: str
    depth: int
    variables: Mapping[str, Any]
    detail: Any


class Traced(NamedTuple):
    """The last run of the student's code within one test. If it `is_cut`, lines are missing.

    Where the test started the student's file as a program, `command_line` says how.
    """

    events: list[Event]
    lines: frozenset[int]
    is_in_another_python: bool
    is_cut: bool
    command_line: str


def logged(folder: str, sources: Sources) -> dict[str, Traced]:
    """Return the traces in the run's log, by their tests."""
    log = Path(folder, LOG)
    if log.is_symlink() or not log.is_file():
        return {}
    with log.open("rb") as stream:
        stream.seek(max(0, log.stat().st_size - _MOST_LOGGED_BYTES))
        log_text = stream.read(_MOST_LOGGED_BYTES).decode(errors="replace")
    # A path in the run's folder differs from run to run, so only the file's name stays.
    inside = re.escape(json.dumps(repr(folder)[1:-1])[1:-1]) + r"[\w./\\-]*[/\\]"
    lines = re.sub(inside, "", log_text).splitlines()
    traces: dict[str, Traced] = {}
    for line in reversed(lines):
        try:
            test, start, is_cut, ran, events = json.loads(line)
            if test not in traces:
                rows = frozenset(_row(sources, *place) for place in ran)
                read = [_event(sources, *event) for event in events]
                command_line = _command_line(sources, *start) if start else ""
                traces[str(test)] = Traced(read, rows, bool(start), bool(is_cut), command_line)
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
            continue
    return traces


def _command_line(sources: Sources, arguments: list[str], typed: list[str]) -> str:
    if Path(arguments[0]).name not in (Path(file).name for file in sources.files):
        return ""
    return with_typing(f"python {shlex.join(arguments)}", typed)


def with_typing(command: str, typed: list[str]) -> str:
    """Describe a run of the command on these typed lines."""
    lines = ", ".join(line or "Enter" for line in typed)
    return f"{command}, typing {lines}" if lines else command


def _row(sources: Sources, label: str, line: int) -> int:
    index = [section.label for section in sources.sections].index(label)
    return min(sources.offsets[index] + max(1, int(line)), sources.offsets[index + 1])


def _event(sources: Sources, *fields: Any) -> Event:
    number, kind, label, line, function, depth, literals, detail = fields
    values = {str(name)[:80]: _value(text) for name, text in literals.items()}
    variables = {name: value for name, value in values.items() if value is not UNKNOWN}
    row = _row(sources, label, line)
    return Event(int(number), str(kind), row, str(function), int(depth), variables, _value(detail))


@functools.lru_cache(maxsize=4096)
def _value(literal: str) -> Any:
    try:
        return ast.literal_eval(literal[:1000])
    except (MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        return UNKNOWN
