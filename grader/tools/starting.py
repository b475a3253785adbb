"""Start a new assignment from a small one that already works."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from grader.errors import InputError
from grader.tools.freezing import freeze

_SCAFFOLD = Path(__file__).with_name("scaffold")


def require_empty(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists and is not an empty folder")


@contextlib.contextmanager
def written_whole(folder: Path) -> Iterator[Path]:
    """A folder to write in, on the same disk. It takes this one's place only if all goes well."""
    require_empty(folder)
    place = folder.resolve()
    nearest = next(it for it in (place, *place.parents) if it.exists())
    with tempfile.TemporaryDirectory(prefix=".grade-", dir=nearest) as scratch:
        (made := Path(scratch, place.name)).mkdir()
        yield made
        if place.exists():  # it may be someone's working directory, so it stays
            for path in list(made.iterdir()):
                path.rename(place / path.name)
        else:
            place.parent.mkdir(parents=True, exist_ok=True)
            made.rename(place)


def new_assignment(folder: Path) -> Path:
    """Returns the path of its reference."""
    with written_whole(folder) as made:
        for path in _SCAFFOLD.rglob("*"):
            if path.is_file() and "__pycache__" not in path.parts:
                copy = made / path.relative_to(_SCAFFOLD)
                copy.parent.mkdir(exist_ok=True)
                shutil.copyfile(path, copy)
        freeze(str(made), made / "reference" / "homework.py", seed=0)
    return folder / "reference" / "homework.py"
