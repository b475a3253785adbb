"""Cut what its markers enclose out of a solution that is neither otter's master nor nbgrader's."""

import re
from collections.abc import Sequence

from grader.core.errors import InputError

_SOLUTION_LINE = re.compile(r"(\s*)(?:((?:[\w.]+(?:\[.*?\])*,?\s*)+=)(?!=))?.*#\s?SOLUTION")
_DROPPED_LINE = re.compile(r"#\s?(SOLUTION NO PROMPT|BEGIN PROMPT|END PROMPT|SEED|IGNORE);?\s*$")


def has_markers(text: str) -> bool:
    return bool(re.search(r"#\s*BEGIN SOLUTION|#\s?SOLUTION( NO PROMPT)?\s*$", text, re.M))


def without_solutions(text: str, stub: Sequence[str] = ("...",)) -> str:
    """Return the text with the lines of `stub` in the place of each solution."""
    lines = []
    for line in without_regions(without_regions(text, "SOLUTION", stub), "IGNORE").split("\n"):
        if _DROPPED_LINE.search(line):
            continue
        if marked := _SOLUTION_LINE.match(line):
            line = marked[1] + (f"{marked[2]} ..." if marked[2] else "...")
        lines.append(line)
    return "\n".join(lines)


def without_regions(text: str, name: str, stub: Sequence[str] = ()) -> str:
    """Cut each region from a line with BEGIN and the name to one with END and the name."""
    kept, is_inside = [], False
    for line in text.split("\n"):
        if re.search(rf"(#|==|--)\s*BEGIN {name}", line, re.IGNORECASE):
            indent, is_inside = line[: len(line) - len(line.lstrip())], True
            kept += [] if "NO PROMPT" in line else [indent + filler for filler in stub]
        elif re.search(rf"(#|==|--)\s*END {name}\W*$", line, re.IGNORECASE):
            is_inside = False
        elif not is_inside:
            kept.append(line)
    if is_inside:
        raise InputError(f"a BEGIN {name} has no END {name} after it")
    return "\n".join(kept)
