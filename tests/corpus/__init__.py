"""Sample submissions: correct ones in many styles, and ones with a single mistake."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Mistake:
    """A whole submission with one slip. mistakes.toml explains the labels."""

    id: str
    part: int
    kind: str
    one_bound: bool
    true_hints: frozenset[str]
    source: str


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def _mistake(entry: dict[str, Any], base: str) -> Mistake:
    if "code" in entry:
        source = f"{base}\n{entry['code']}"
    elif base.count(entry["old"]) == 1:
        source = base.replace(entry["old"], entry["new"])
    else:
        raise ValueError(f"{entry['id']}: `old` must occur exactly once in `base`")
    return Mistake(
        id=entry["id"],
        part=entry["part"],
        kind=entry["kind"],
        one_bound=entry.get("one_bound", False),
        true_hints=frozenset(entry["true_hints"]),
        source=source,
    )


_MISTAKES = _load("mistakes.toml")

CORRECT: dict[str, str] = {each["id"]: each["source"] for each in _load("correct.toml")["solution"]}
BASE: str = _MISTAKES["base"]
MISTAKES: list[Mistake] = [_mistake(entry, BASE) for entry in _MISTAKES["mistake"]]
