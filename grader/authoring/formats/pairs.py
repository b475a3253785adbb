"""Read tests that are pairs of files: what is typed, and what must be printed."""

from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from grader.authoring.formats.found import Found, Source, in_numeric_order
from grader.core.errors import InputError
from grader.sandbox.runner.sessions import output_of


def read(path: Path) -> Source | None:
    """Find NAME.in and NAME.out, or a folder for each pair with `input` and `output`."""
    inside = path.rglob("*") if path.is_dir() else [path]
    files = [
        file for file in inside if file.is_file() and (file.suffix == ".in" or file.name == "input")
    ]
    for file in files:
        if not (other := Path(output_of(str(file)))).is_file():
            raise InputError(f"{file} has no {other.name} beside it, with what must be printed")
    return Source("pairs", sorted(files, key=in_numeric_order)) if files else None


def found_in(files: Sequence[str]) -> Iterator[Found]:
    for file in files:
        path = PurePosixPath(file)
        title = path.name if path.suffix else f"{path.parent.name}/{path.name}"
        yield Found(f"{file}::run", "The program", f"The input {title}")
