"""Data files that are like those seen."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from random import Random
from typing import Any

from grader.cases.files import is_binary
from grader.deriving.atoms import Model
from grader.deriving.clues import Clues
from grader.deriving.models import Sequences, model_of

LARGE_BYTES = 3000
_BYTE_ORDER_MARK = "\ufeff"
_LINES_KEPT, _KEYS_KEPT = 30, 60


def reduced(text: str, words: Collection[str] = ()) -> str:
    """Of a large file: its start, the lines that are about these words, and some of the others.

    Where few keys repeat down its rows, each stays, since another file may refer to it.
    """
    if len(text) <= LARGE_BYTES or is_binary(text):
        return text
    if isinstance(data := _as_json(text), list):
        return json.dumps(data[:: len(data) // 12 + 1], indent=1)
    lines = text.splitlines(keepends=True)
    step = max(1, len(lines) // _LINES_KEPT)
    wanted = {it.casefold() for it in words}
    about = [at for at, line in enumerate(lines) if line.strip().casefold() in wanted]
    by_key = {_key(line): at for at, line in enumerate(lines)}
    keyed = by_key.values() if len(by_key) <= _KEYS_KEPT else ()
    kept = sorted({0, 1, *about, *keyed, *range(0, len(lines), step)})
    return "".join(lines[at] for at in kept if at < len(lines))


def _as_json(text: str) -> Any:
    try:
        return json.loads(text) if text.lstrip()[:1] in ("[", "{") else None
    except (RecursionError, ValueError):
        return None


def _split(text: str) -> tuple[list[str], list[str]]:
    """Its heading, if it has one, and its rows."""
    lines = text.splitlines()
    has_digits = [bool(re.search(r"\d", it)) for it in lines]
    has_heading = len(lines) > 1 and not has_digits[0] and all(has_digits[1:])
    return (lines[:1], lines[1:]) if has_heading else ([], lines)


class Files:
    """A file is known by its place among those of its case."""

    def __init__(self, seen: Sequence[Mapping[str, str]], clues: Clues) -> None:
        self._models: dict[tuple[int, bool], Model] = {}
        by_role: dict[tuple[int, bool], list[Any]] = {}
        for files in seen:
            for at, text in enumerate(files.values()):
                if is_binary(text):
                    continue
                text = text.removeprefix(_BYTE_ORDER_MARK)
                data = _as_json(text)
                rows = [it for it in _split(text)[1] if it.strip()]
                by_role.setdefault((at, data is None), []).append(rows if data is None else data)
        for (at, is_text), own in by_role.items():
            self._models[at, is_text] = (
                Sequences(own, clues, True) if is_text else model_of(own, clues)
            )

    def vary(self, files: Mapping[str, str], rng: Random) -> dict[str, str]:
        """What joins two files, such as an id, stays as it is."""
        at, name = rng.choice(list(enumerate(files)))
        joined = any(_keys(files[name]) & _keys(it) for other, it in files.items() if other != name)
        for _ in range(5):
            new = self._varied(at, files[name], rng)
            if not joined or _keys(new) == _keys(files[name]):
                return {**files, name: new}
        return dict(files)

    def _varied(self, at: int, text: str, rng: Random) -> str:
        if text.startswith(_BYTE_ORDER_MARK):
            return _BYTE_ORDER_MARK + self._varied(at, text[1:], rng)
        data = _as_json(text)
        if is_binary(text) or not (model := self._models.get((at, data is None))):
            return text
        if data is not None:
            return json.dumps(model.vary(data, rng), indent=1)
        heading, rows = _split(text)
        if not all(map(str.strip, rows)):  # in blocks, whose lines mean different things
            return re.sub(r"\d+", lambda it: str(int(it[0][:9]) + rng.randrange(3)), text)
        return "\n".join([*heading, *model.vary(rows, rng)]) + ("\n" if text.endswith("\n") else "")


def _keys(text: str) -> set[str]:
    return set(map(_key, _split(text)[1]))


def _key(row: str) -> str:
    """Its first field."""
    return re.split(r"[;,\t]", row)[0]
