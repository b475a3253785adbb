"""The stored form of drawn cases: JSON, one case a line."""

import functools
import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from grader.child.values import encode, untag
from grader.errors import InputError
from grader.runner.packing import Case

FORMAT = 1
FILE_NAME = "cases.json"


class Drawn(NamedTuple):
    seed: int
    cases: Mapping[str, list[list[object]]]
    digest: str


def dumps(seed: int, cases: Mapping[str, Sequence[Case]], classes: Mapping[str, type]) -> str:
    def line(case: Case) -> str:
        tagged = json.loads(encode(list(case), classes))
        return json.dumps(tagged, ensure_ascii=False, separators=(",", ":"))

    rules = [f'"{rule}": [\n' + ",\n".join(map(line, cases[rule])) + "\n]" for rule in cases]
    return f'{{"format": {FORMAT}, "seed": {seed}, "rules": {{\n' + ",\n".join(rules) + "\n}}\n"


def loads(text: str, classes: Mapping[str, type]) -> Drawn:
    tag = functools.partial(untag, classes)

    def hook(table: dict[str, object]) -> object:
        # A rule's id holds a dot, and no tag does.
        return tag(table) if len(table) == 1 and "." not in next(iter(table)) else table

    try:
        stored = json.loads(text, object_hook=hook)
        if stored["format"] != FORMAT:
            raise InputError(f"{FILE_NAME}: this version of grade reads only format {FORMAT}")
        digest = hashlib.sha256(text.encode()).hexdigest()
        return Drawn(int(stored["seed"]), dict(stored["rules"]), digest)
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{FILE_NAME} is damaged ({error}); run `grade freeze`") from None
