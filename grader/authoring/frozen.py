"""The stored form of drawn cases: JSON, one case a line."""

import functools
import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from grader.authoring.answers import Answer
from grader.child.values import encode, untag
from grader.errors import InputError
from grader.runner.interface import Turn
from grader.runner.packing import Case, Given

# Format 2 adds "answers", and is written only where there are any.
FORMATS = (1, 2)
FILE_NAME = "cases.json"


class Drawn(NamedTuple):
    seed: int
    cases: Mapping[str, list[list[object]]]
    answered: Mapping[str, list[Given]]
    digest: str


def dumps(
    seed: int,
    cases: Mapping[str, Sequence[Case]],
    answered: Mapping[str, Sequence[Given]],
    classes: Mapping[str, type],
) -> str:
    def line(values: Sequence[object]) -> str:
        tagged = json.loads(encode(list(values), classes, room=10**6))
        return json.dumps(tagged, ensure_ascii=False, separators=(",", ":"))

    def table(rows: Mapping[str, Sequence[Sequence[object]]]) -> str:
        rules = [f'"{rule}": [\n' + ",\n".join(map(line, rows[rule])) + "\n]" for rule in rows]
        return "{\n" + ",\n".join(rules) + "\n}"

    text = f'{{"format": {1 + bool(answered)}, "seed": {seed}, "rules": {table(cases)}'
    if answered:
        rows = {
            rule: [[tuple(it), it.lines, it.files, list(it.then), *it.answer] for it in own]
            for rule, own in answered.items()
        }
        text += f', "answers": {table(rows)}'
    return text + "}\n"


def _answered(row: list[Any]) -> Given:
    args, typed, files, then, results, error, after, turns, written = row
    dialogue = None if turns is None else [Turn(*turn) for turn in turns]
    case = Given(*args, typed=typed, files=files, then=then)
    case.answer = Answer(results, error, after, dialogue, written)
    return case


def loads(text: str, classes: Mapping[str, type]) -> Drawn:
    tag = functools.partial(untag, classes)

    def hook(table: dict[str, object]) -> object:
        # A rule's id holds a dot, and no tag does.
        return tag(table) if len(table) == 1 and "." not in next(iter(table)) else table

    try:
        stored = json.loads(text, object_hook=hook)
        if stored["format"] not in FORMATS:
            raise InputError(f"{FILE_NAME}: this version of grade reads only formats 1 and 2")
        digest = hashlib.sha256(text.encode()).hexdigest()
        answered = {
            it: list(map(_answered, rows)) for it, rows in stored.get("answers", {}).items()
        }
        return Drawn(int(stored["seed"]), dict(stored["rules"]), answered, digest)
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{FILE_NAME} is damaged ({error}); run `grade freeze`") from None
