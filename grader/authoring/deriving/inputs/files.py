"""Draw data files that are like those seen."""

import json
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from grader.authoring.deriving.inputs.atoms import Drawer, Model, fitting
from grader.authoring.deriving.inputs.constants import Constants
from grader.authoring.deriving.inputs.containers import Sequences, model_of
from grader.core.cases.files import is_binary

LARGE_BYTES = 3000
_BYTE_ORDER_MARK = "\ufeff"
_LINES_KEPT, _KEYS_KEPT = 30, 60


def reduced(text: str, words: Collection[str] = ()) -> str:
    """Cut a large file to its start, the lines about these words, and some of the others.

    Where few keys repeat down its rows, each stays, since another file may refer to it.
    """
    if len(text) <= LARGE_BYTES or is_binary(text):
        return text
    if isinstance(data := _as_json(text), list):
        return json.dumps(data[:: len(data) // 12 + 1], indent=1)
    lines = text.splitlines(keepends=True)
    step = max(1, len(lines) // _LINES_KEPT)
    wanted = {word.casefold() for word in words}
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


class Files:
    """A file is known by its place among those of its case."""

    def __init__(self, seen: Sequence[Mapping[str, str]], constants: Constants) -> None:
        self._skips_a_line = constants.skips_a_line
        texts = {text.removeprefix(_BYTE_ORDER_MARK) for files in seen for text in files.values()}
        firsts = Counter(line for text in texts for line in text.splitlines()[:1])
        self._shared = {line for line, count in firsts.items() if count > 1 and _key(line) != line}
        self._models: dict[tuple[int, bool], Model] = {}
        by_role: dict[tuple[int, bool], list[Any]] = {}
        for files in seen:
            for at, text in enumerate(files.values()):
                if is_binary(text):
                    continue
                text = text.removeprefix(_BYTE_ORDER_MARK)
                data = _as_json(text)
                rows = [row for row in self._split(text)[1] if row.strip()]
                by_role.setdefault((at, data is None), []).append(rows if data is None else data)
        for (at, is_text), own in by_role.items():
            self._models[at, is_text] = (
                Sequences(own, constants, True) if is_text else model_of(own, constants)
            )

    def like(self, files: Mapping[str, str], drawer: Drawer) -> dict[str, str]:
        """Draw files like these. Each keeps its heading."""
        places, new = list(enumerate(files)), dict(files)
        for at, name in places if drawer.size else drawer.some(places):
            new[name] = self._joined(new, at, name, drawer)
        return new

    def _joined(self, files: Mapping[str, str], at: int, name: str, drawer: Drawer) -> str:
        """What joins two files, such as an id, stays as it is."""
        old, keys = files[name], self._keys(files[name])
        if not any(keys & self._keys(text) for other, text in files.items() if other != name):
            return self._text(at, old, drawer)
        whole = drawer._replace(size=len(self._split(old)[1]))
        return fitting(lambda: self._text(at, old, whole), lambda new: self._keys(new) == keys, old)

    def _text(self, at: int, text: str, drawer: Drawer) -> str:
        if text.startswith(_BYTE_ORDER_MARK):
            return _BYTE_ORDER_MARK + self._text(at, text[1:], drawer)
        data = _as_json(text)
        if is_binary(text) or not (model := self._models.get((at, data is None))):
            return text
        if data is not None:
            return json.dumps(model.like(data, drawer), indent=1)
        heading, rows = self._split(text)
        if not all(map(str.strip, rows)):  # in blocks, whose lines mean different things
            return re.sub(r"\d+", lambda found: str(int(found[0][:9]) + drawer.below(3)), text)
        ending = "\n" if text.endswith("\n") else ""
        return "\n".join([*heading, *model.like(rows, drawer)]) + ending

    def _split(self, text: str) -> tuple[list[str], list[str]]:
        """Return the file's heading, if it has one, and its rows."""
        lines = text.splitlines()
        has_digits = [bool(re.search(r"\d", line)) for line in lines]
        looks_like_one = len(lines) > 1 and not has_digits[0] and all(has_digits[1:])
        has_heading = looks_like_one or self._skips_a_line
        has_heading |= bool(lines) and lines[0] in self._shared and not has_digits[0]
        return (lines[:1], lines[1:]) if has_heading else ([], lines)

    def _keys(self, text: str) -> set[str]:
        return set(map(_key, self._split(text)[1]))


def _key(row: str) -> str:
    """Return the row's first field."""
    return re.split(r"[;,\t]", row)[0]
