"""Write checks.toml, and bring it up to date around what the author has changed in it."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import tomlkit

from grader.assignment.checks_file import (
    ADDED,
    FILE_NAME,
    VISIBILITIES,
    Checks,
    checks_from,
    read_checks,
)
from grader.assignment.settings import read_text
from grader.authoring.recipe import as_toml
from grader.core.errors import InputError
from grader.core.printable import printable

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
_MOST_NAMED = 10


def path_in(folder: Path) -> Path:
    return folder / "reference" / FILE_NAME


def write_checks(folder: Path, checks: Checks) -> None:
    table, text = checks.as_table(), _OPENING
    for part in table["part"]:
        text += "\n[[part]]\n" + as_toml({"title": part["title"]})
        text += "".join("\n[[part.check]]\n" + as_toml(row) for row in part["check"])
    text += "".join("\n[[manual]]\n" + as_toml(row) for row in table["manual"])
    path_in(folder).write_text(text, encoding="utf-8", newline="\n")


def merge_checks(folder: Path, before: Table, now: Table) -> list[str]:
    """Bring checks.toml up to date, and return a line on each change.

    `before` and `now` are the checks as we made them.
    """
    own = read_checks(path := path_in(folder)).as_table()
    document: Any = tomlkit.parse(read_text(path))
    old, new, listed = map(_by_key, (before, now, own))
    lost = list(_edited(own, checks_from(before).as_table(), old.keys() - new.keys()))
    _refuse_renamings(path, lost, [name for name in new if name not in (*old, *listed)], old | new)
    changes = list(_followed(document.get("manual", []), old, new))
    for part in document.get("part", []):
        changes += _followed(part.get("check", []), old, new)
    changes += (
        f"Your changes to {name} went with it. If it returns, make them again" for name in lost
    )
    for part in now["part"]:
        for row in (row for row in part["check"] if row["test"] not in (*old, *listed)):
            visibility, reason = _secrecy(row, old, new, listed)
            _home_of(document, part).append(_spaced(row | {"visibility": visibility}))
            changes.append(f"New: {row['test']}, with {row['points']} points{reason}")
    for row in (row for row in now["manual"] if row["item"] not in (*old, *listed)):
        document.setdefault("manual", tomlkit.aot()).append(_spaced(row))
        changes.append(f"New, for marking by hand: {row['item']}")
    for at, part in reversed(list(enumerate(document.get("part", [])))):
        if not part.get("check"):
            del document["part"][at]
    path.write_text(tomlkit.dumps(document), encoding="utf-8", newline="\n")
    return changes


def _by_key(table: Table) -> dict[str, Table]:
    rows = [row for part in table.get("part", ()) for row in part.get("check", ())]
    return {row.get("test") or row["item"]: row for row in (*rows, *table.get("manual", ()))}


def _edited(own: Table, made: Table, names: Collection[str]) -> Iterator[str]:
    """Name those of these rows that the author has changed, or has moved to another Part."""
    homes, first_homes = (
        {row["test"]: part["title"] for part in table["part"] for row in part["check"]}
        for table in (own, made)
    )
    first_rows = _by_key(made)
    for name, row in _by_key(own).items():
        if name not in names:
            continue
        home, first_home = homes.get(name), first_homes.get(name)
        others = {
            homes.get(test)
            for test in first_homes
            if test != name and first_homes[test] == first_home
        }
        # A Part that was only given another title takes in its new tests all the same.
        is_moved = home != first_home and others - {None} != {home}
        if row != first_rows[name] or is_moved:
            yield name


def _kind(row: Table) -> str:
    return "item" if "item" in row else "added" if row["test"].startswith(ADDED) else "test"


def _refuse_renamings(
    path: Path, lost: Collection[str], come: Collection[str], rows: dict[str, Table]
) -> None:
    """Stop if a check that has come may be one that is lost, with its edits, by another name."""
    for kind in ("test", "added", "item"):
        gone, new = (
            [name for name in names if _kind(rows[name]) == kind] for names in (lost, come)
        )
        if gone and new:
            raise InputError(
                f"nothing was updated, since your changes in {path} would be lost.\n"
                f"Changed by you, and now gone:{_lines(gone)}\nNew:{_lines(new)}\n"
                f"If one was renamed, set its row's `{'item' if kind == 'item' else 'test'}` to the"
                " new name. If not, delete its row. Then run this again."
            )


def _lines(names: list[str]) -> str:
    more = [f"and {len(names) - _MOST_NAMED} more"] if len(names) > _MOST_NAMED else []
    return "".join(f"\n  {printable(name, 200)}" for name in (*names[:_MOST_NAMED], *more))


def _secrecy(
    row: Table, old: dict[str, Table], new: dict[str, Table], listed: dict[str, Table]
) -> tuple[str, str]:
    """Return a new row's visibility, and the reason if that is not what its source says."""
    if _kind(row) != "test":
        return row["visibility"], ""
    function = row["test"].partition("[")[0]
    tests = [name for name in old if _kind(old[name]) == "test"]
    choices = [(row["visibility"], "")]
    for name in (name for name in (*tests, *listed) if name.partition("[")[0] == function):
        if name not in listed:
            choices.append(("hidden", f"you took out its case {name}"))
        elif listed[name]["visibility"] != old.get(name, {}).get("visibility"):
            choices.append((listed[name]["visibility"], f"its case {name} is"))
    vanished = [name for name in tests if name not in listed and name not in new]
    carried_over = [name for name in listed if name not in old and _kind(listed[name]) == "test"]
    if len(vanished) > len(carried_over):
        choices.append(("hidden", f"it may be {vanished[0]}, which you took out, by a new name"))
    visibility, reason = max(choices, key=lambda choice: VISIBILITIES.index(choice[0]))
    return visibility, reason and f'. It is "{visibility}", since {reason}. See {FILE_NAME}'


def _followed(rows: Any, old: dict[str, Table], new: dict[str, Table]) -> Iterator[str]:
    """Let each value follow its source unless the author has changed it. Yield what happened."""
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
    """Return the checks of the Part that holds the others of this one's, or else of a new Part."""
    tests = {row["test"] for row in made["check"]}
    for part in document.setdefault("part", tomlkit.aot()):
        if part["title"] == made["title"] or any(
            row["test"] in tests for row in part.get("check", ())
        ):
            return part.setdefault("check", tomlkit.aot())
    document["part"].append(_spaced({"title": made["title"]}))
    return document["part"][-1].setdefault("check", tomlkit.aot())


def _spaced(row: Table) -> Any:
    table = tomlkit.table()
    table.update(row)
    return table.add(tomlkit.nl())
