"""The stored form of drawn cases and of a solution's answers: JSON, one case a line."""

import functools
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from grader.assignment.compare.answers import Answer
from grader.core.arguments import Start
from grader.core.cases.case import Case, Given
from grader.core.errors import InputError
from grader.core.values import Raised, pack, unpack_tag
from grader.sandbox.runner.interface import Turn

# Format 1 has drawn cases alone, and is still written where there are no answers.
# Format 2 has each answer as a list of nine values, and format 3 as a dict by name.
# There, each file's text, the messages and the odds stand once, in `texts`, and go by their index.
# Format 4 names the Python that gave the answers, and its files may hold any bytes. An answer's
# "voice" has become "messages", and its "focus" a list.
FORMAT = 4
FILE_NAME = "cases.json"
_ROOM = 10**8
_CASE_DEFAULTS: dict[str, Any] = {"typed": [], "files": {}, "then": [], "start": Start.CALL}
_CASE_DEFAULTS |= {"argv": [], "now": None, "runs": 0, "seed": 0}
_SHARED = ("messages", "odds")


class FrozenCases(NamedTuple):
    seed: int
    cases: Mapping[str, list[list[object]]]
    answered: Mapping[str, list[Given]]


def dumps(
    seed: int,
    cases: Mapping[str, Sequence[Case]],
    answered: Mapping[str, Sequence[Given]],
    classes: Mapping[str, type],
    versions: Mapping[str, str],
) -> str:
    """Return the text of a cases.json. `versions` are of its packages, and of what they need."""

    def line(value: object) -> str:
        tagged = json.loads(pack(value, classes, room=_ROOM))
        text = json.dumps(tagged, ensure_ascii=False, separators=(",", ":"))
        return text.encode(errors="backslashreplace").decode()  # a file's stray bytes

    def table(rows: Mapping[str, Sequence[object]]) -> str:
        rules = [f'"{rule}": [\n' + ",\n".join(map(line, rows[rule])) + "\n]" for rule in rows]
        return "{\n" + ",\n".join(rules) + "\n}"

    drawn = table({rule: list(map(list, own)) for rule, own in cases.items()})
    text = f'{{"format": {FORMAT if answered else 1}, "seed": {seed}, "rules": {drawn}'
    if versions or answered:
        text += f', "python": "3.{sys.version_info.minor}"'
    if versions:
        text += ', "packages": ' + json.dumps(
            [f"{name}=={version}" for name, version in versions.items()]
        )
    if answered:
        texts: dict[str, int] = {}
        answers = table(
            {rule: [_row(case, texts) for case in own] for rule, own in answered.items()}
        )
        listed = ",\n".join(map(line, texts))
        text += f', "answers": {answers}, "texts": [\n{listed}\n]'
    return text + "}\n"


def _row(case: Given, texts: dict[str, int]) -> dict[str, Any]:
    """Return a case and its answer as they are stored, without whatever has its default."""
    files = {name: texts.setdefault(text, len(texts)) for name, text in case.files.items()}
    own: dict[str, Any] = {"typed": case.lines, "files": files, "then": list(case.then)}
    own |= {"argv": list(case.argv), "now": case.now, "runs": case.runs, "seed": case.seed}
    row = {"args": list(case), **own, "start": case.start}
    row = {
        key: value for key, value in row.items() if key == "args" or value != _CASE_DEFAULTS[key]
    }
    answer = case.answer._asdict()
    answer |= {key: texts.setdefault(answer[key], len(texts)) for key in _SHARED if answer[key]}
    row["answer"] = {
        key: value for key, value in answer.items() if value != Answer._field_defaults[key]
    }
    return row


def _with_texts(row: dict[str, Any], texts: Sequence[str]) -> dict[str, Any]:
    row["files"] = {name: texts[index] for name, index in row.get("files", {}).items()}
    row["answer"] |= {key: texts[index] for key, index in row["answer"].items() if key in _SHARED}
    return row


def _from_format_3(row: dict[str, Any], texts: Sequence[str]) -> dict[str, Any]:
    answer = row["answer"]
    if "voice" in answer:
        answer["messages"] = answer.pop("voice")
    if "focus" in answer:
        answer["focus"] = [answer["focus"]]
    return _with_texts(row, texts)


def _case(row: dict[str, Any]) -> Given:
    answer = Answer(**row.pop("answer"))
    if answer.dialogue is not None:
        answer = answer._replace(dialogue=[Turn(*turn) for turn in answer.dialogue])
    return Given().but(**row, answer=answer)


def _from_format_2(row: list[Any]) -> dict[str, Any]:
    args, typed, files, then, results, error, after, dialogue, written = row
    # It held what `__contains__` itself gave, of which the operator `in` makes a truth value.
    for at, do in enumerate(then):
        if do.name == "__contains__" and at in results and type(results[at]) is not Raised:
            results[at] = bool(results[at])
    answer = Answer(results, error, after, dialogue, written)._asdict()
    return {"args": args, "typed": typed, "files": files, "then": then, "answer": answer}


def seed_of(text: str) -> int:
    """Return the seed of a text that `loads` has read before."""
    return int(json.loads(text)["seed"])


def requirements_of(text: str) -> list[str]:
    """Return the packages that the cases were frozen with, as pip takes them."""
    return list(json.loads(text).get("packages", ()))


def python_of(text: str) -> str:
    """Return the Python that froze the cases, such as "3.12", or "" if there is no record of it."""
    return str(json.loads(text).get("python", ""))


def loads(text: str, classes: Mapping[str, type]) -> FrozenCases:
    tag = functools.partial(unpack_tag, classes)

    def hook(table: dict[str, object]) -> object:
        # A rule's id holds a dot, and no tag does.
        return tag(table) if len(table) == 1 and "." not in next(iter(table)) else table

    try:
        stored = json.loads(text, object_hook=hook)
        if stored["format"] not in range(1, FORMAT + 1):
            raise InputError(f"{FILE_NAME}: this version of grade reads formats 1 to {FORMAT}")
        read: Callable[[Any], dict[str, Any]] = _from_format_2
        if stored["format"] > 2:
            reader = _from_format_3 if stored["format"] == 3 else _with_texts
            read = functools.partial(reader, texts=stored["texts"])
        answered = {
            rule: [_case(read(row)) for row in rows]
            for rule, rows in stored.get("answers", {}).items()
        }
        return FrozenCases(int(stored["seed"]), dict(stored["rules"]), answered)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{FILE_NAME} is damaged ({error}); run `grade freeze`") from None
