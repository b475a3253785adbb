"""Options and output that several commands share."""

import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

if TYPE_CHECKING:
    from grader.assignment.assignment import Assignment
    from grader.assignment.suite import Suite

PATH = click.Path(path_type=Path)
FOLDER = click.Path(path_type=Path, file_okay=False)
EXISTING_FOLDER = click.Path(path_type=Path, exists=True, file_okay=False)
EXISTING_FILE = click.Path(path_type=Path, exists=True, dir_okay=False)


def _only_one(context: click.Context, option: click.Parameter, names: tuple[str, ...]) -> str:
    if len(set(names)) > 1:
        raise click.UsageError("-a names one assignment. For several, use `grade course`.", context)
    return names[0]


assignment_option = click.option(
    "-a",
    "--assignment",
    "name",
    metavar="NAME_OR_DIR",
    multiple=True,
    default=["battleship"],
    callback=_only_one,
    help="The assignment: battleship (the default), classic, or a folder.",
)
part_option = click.option("--part", type=int, metavar="N", help="Grade only Part N.")
seed_option = click.option(
    "--seed", type=int, metavar="N", help="Draw new large cases in place of the frozen ones."
)
salvage_option = click.option(
    "--salvage", is_flag=True, help="If a file does not load, grade the definitions that do."
)
unconfined_option = click.option(
    "--allow-unconfined", is_flag=True, help="Run even where students' code cannot be confined."
)
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(1, 61),
    metavar="N",
    help="How many files to grade at once. The default is one for each core.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")


def preload_chardet() -> Callable[[], None]:
    """Have a thread unpack chardet's models beside our imports, and return what waits for it."""
    import threading

    thread = threading.Thread(target=lambda: __import__("chardet").detect(b"any text"))
    thread.start()
    return thread.join


def suite_of(assignment: "Assignment", seed: int | None) -> "Suite":
    """With a seed, draw new large cases in place of the frozen ones."""
    from grader.assignment.suite import Suite

    if seed is None:
        return Suite(assignment)
    from grader.authoring.freezing import private_cases

    return Suite(assignment, private_cases(assignment, seed))


def encoding() -> str:
    return sys.stdout.encoding or "ascii"


def show(lines: Iterable[str], stream: TextIO | None = None) -> None:
    """Print, in colour only on a terminal that wants it."""
    text = "\n".join(lines)
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    # Naming the stream keeps Click from sending UTF-8 to a terminal that says it is ASCII.
    click.echo(text, file=stream or sys.stdout, color=False if plain else None)
