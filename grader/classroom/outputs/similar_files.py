"""Groups the class's similar files, and aligns some of them side by side."""

import contextlib
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from grader.classroom.folder import ClassFolder, digest
from grader.classroom.similar import Pair, aligned, shared_lines, shortlist
from grader.core.printable import shown_line
from grader.core.staging import write
from grader.core.version import VERSION

# The first groups show more pairs than the others, which show their closest.
FIRST_GROUPS = 20
PAIRS_IN_A_FIRST_GROUP = 3
ROWS_SHOWN = 400


class Likeness(NamedTuple):
    """Each group has its `members`, and the `pairs` that are aligned."""

    key: str
    pairs: list[Pair]
    flagged: int
    too_short: bool
    groups: list[dict[str, Any]]


def likeness(folder: ClassFolder, texts: Mapping[str, str], given: str) -> Likeness:
    """Return the copy check's result, which is kept for as long as the files stay the same."""
    key = digest([VERSION, given, *(digest(named_text) for named_text in texts.items())])
    with contextlib.suppress(OSError, TypeError, ValueError):
        found = Likeness(*json.loads(folder.kept(key).read_bytes()))
        return found._replace(pairs=[Pair(*pair) for pair in found.pairs])
    short = shortlist(texts, given)
    groups: list[dict[str, Any]] = [
        {"members": sorted(members), "pairs": []} for members in short.groups()
    ]
    place = {name: at for at, group in enumerate(groups) for name in group["members"]}
    for pair in (listed for listed in short.listed if listed.a in place):
        room = PAIRS_IN_A_FIRST_GROUP if place[pair.a] < FIRST_GROUPS else 1
        if len(pairs := groups[place[pair.a]]["pairs"]) < room:
            pairs.append(_side_by_side(pair, texts[pair.a], texts[pair.b], given))
    found = Likeness(key, short.pairs, short.flagged, short.too_short, groups)
    write(folder.kept(key), json.dumps(found))
    return found


def _side_by_side(pair: Pair, a: str, b: str, given: str) -> dict[str, Any]:
    """Each row has, for either side, a line's number, its code, and whether the other has it."""
    sides = list(zip((a.split("\n"), b.split("\n")), shared_lines(a, b, given), strict=True))
    rows = [
        [
            (at, shown_line("".join(lines[at - 1 : at])), at in marked)
            for at, (lines, marked) in zip(row, sides, strict=True)
        ]
        for row in aligned(a, b)
    ]
    return {**pair._asdict(), "rows": rows[:ROWS_SHOWN], "omitted": len(rows[ROWS_SHOWN:])}
