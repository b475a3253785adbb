"""Write checks.toml, and bring it up to date around what the author has changed in it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit

from grader.authoring.checks_file import FILE_NAME, Checks, read_checks
from grader.authoring.settings import read_text
from grader.tools.recipe import as_toml

_OPENING = """\
# Every check of this assignment. Change its title, points or visibility, move it or take it out.
# Then run `grade new DIR --update`, so that the instructions and the public tests follow.
#
# points:      such as 2, 0.5 or "10/3"
# visibility:  "visible"; "after_due_date" or "after_published", which students see only in a
#              class's feedback or later on Gradescope; "hidden", which shows only its points
format = 1
"""
Table = dict[str, Any]


def path_in(folder: Path) -> Path:
    return folder / "reference" / FILE_NAME


def write_checks(folder: Path, checks: Checks) -> None:
    table, text = checks.as_table(), _OPENING
    for part in table["part"]:
        text += "\n[[part]]\n" + as_toml({"title": part["title"]})
        text += "".join("\n[[part.check]]\n" + as_toml(it) for it in part["check"])
    text += "".join("\n[[manual]]\n" + as_toml(it) for it in table["manual"])
    path_in(folder).write_text(text, encoding="utf-8", newline="\n")


def merge_checks(folder: Path, before: Table, now: Table) -> list[str]:
    """`before` and `now` are the checks as we made them. Says what that changed."""
    read_checks(path := path_in(folder))
    document: Any = tomlkit.parse(read_text(path))
    old, new = (_by_key(it) for it in (before, now))
    said = list(_followed(document.get("manual", []), old, new))
    for part in document.get("part", []):
        said += _followed(part.get("check", []), old, new)
    listed = _by_key(document)
    for part in now["part"]:
        for row in (it for it in part["check"] if it["test"] not in (*old, *listed)):
            _home_of(document, part).append(_spaced(row))
            said.append(f"New: {row['test']}, with {row['points']} points")
    for row in (it for it in now["manual"] if it["item"] not in (*old, *listed)):
        document.setdefault("manual", tomlkit.aot()).append(_spaced(row))
        said.append(f"New, for marking by hand: {row['item']}")
    for at, part in reversed(list(enumerate(document.get("part", [])))):
        if not part.get("check"):
            del document["part"][at]
    path.write_text(tomlkit.dumps(document), encoding="utf-8", newline="\n")
    return said


def _by_key(table: Table) -> dict[str, Table]:
    rows = [row for part in table.get("part", ()) for row in part.get("check", ())]
    return {row.get("test") or row["item"]: row for row in (*rows, *table.get("manual", ()))}


def _followed(rows: Any, old: dict[str, Table], new: dict[str, Table]) -> Iterator[str]:
    """A value follows its source unless the author has changed it."""
    for at, row in reversed(list(enumerate(rows))):
        if (name := row.get("test") or row["item"]) not in old:
            continue
        if name not in new:
            del rows[at]
            yield f"Gone: {name}"
        for key, value in new.get(name, {}).items():
            if value != old[name][key] and row.get(key) == old[name][key]:
                row[key] = value
                yield f"Changed: the {key} of {name}, from {old[name][key]} to {value}"
            elif value not in (old[name][key], row.get(key)):
                yield f"Kept: your {key} for {name}, {row.get(key)}. Its source now says {value}"


def _home_of(document: Any, made: Table) -> Any:
    """The checks of the Part that holds the others of this one's, or else of a new Part."""
    tests = {row["test"] for row in made["check"]}
    for part in document.setdefault("part", tomlkit.aot()):
        if part["title"] == made["title"] or any(
            it["test"] in tests for it in part.get("check", ())
        ):
            return part.setdefault("check", tomlkit.aot())
    document["part"].append(_spaced({"title": made["title"]}))
    return document["part"][-1].setdefault("check", tomlkit.aot())


def _spaced(row: Table) -> Any:
    table = tomlkit.table()
    table.update(row)
    return table.add(tomlkit.nl())
