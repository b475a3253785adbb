"""Hold the cases of one check, and share a Part's points among its checks."""

import itertools
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from grader.authoring.deriving.drafts import Draft

POINTS = 10
# The group that has all the cases for which no other is.
REST = "more"
_LONGEST_NAME = 48


class DraftCheck(NamedTuple):
    name: str
    title: str
    cases: Sequence[Draft]
    points: float = 0
    strictness: str = "meaning"


def name_for(title: str) -> str:
    """Return an id that follows from the title, so that it is the same at the next freeze."""
    spelt = title.replace("-", " minus ").replace("+", " plus ").lower()
    return "_".join(re.findall(r"[a-z0-9]+", spelt))[:_LONGEST_NAME].strip("_") or "check"


def with_different_names(groups: Sequence[DraftCheck]) -> list[DraftCheck]:
    named: dict[str, DraftCheck] = {}
    for group in groups:
        options = itertools.chain([group.name], (f"{group.name}_{n}" for n in itertools.count(2)))
        name = next(option for option in options if option not in named)
        named[name] = group._replace(name=name)
    return list(named.values())


def with_points(
    main: Sequence[DraftCheck], lesser: Sequence[DraftCheck], total: float
) -> list[DraftCheck]:
    """The main behaviours have equal shares, and the lesser checks have small ones.

    A bug in one main behaviour shows in the lesser checks too. Of two main ones, the other then
    still has two fifths.
    """
    weight = {1: 3, 2: max(4, 2 * len(lesser))}.get(len(main), max(4, len(lesser)))
    weights = [weight] * len(main) + [1] * len(lesser)
    step = 0.5 if total * min(weights) / sum(weights) >= 0.45 else 0.1
    exact = [total / step * own / sum(weights) for own in weights]
    steps = [max(1, math.floor(share + 1e-9)) for share in exact]
    while missing := round(total / step) - sum(steps):
        change = 1 if missing > 0 else -1
        open_to_it = [at for at, own in enumerate(steps) if own + change > 0]
        steps[max(open_to_it, key=lambda at: change * (exact[at] - steps[at]))] += change
    points = [round(own * step, 1) for own in steps]
    return [
        group._replace(points=int(own) if own == int(own) else own)
        for group, own in zip((*main, *lesser), points, strict=True)
    ]
