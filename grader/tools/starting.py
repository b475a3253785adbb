"""Start a new assignment from a small one that already works."""

import shutil
from pathlib import Path

from grader.errors import InputError
from grader.tools.freezing import freeze

_SCAFFOLD = Path(__file__).with_name("scaffold")


def require_empty(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists and is not an empty folder")


def new_assignment(folder: Path) -> Path:
    """Returns the path of its reference."""
    require_empty(folder)
    shutil.copytree(
        _SCAFFOLD,
        folder,
        ignore=shutil.ignore_patterns("__pycache__"),
        copy_function=shutil.copyfile,
        dirs_exist_ok=True,
    )
    reference = folder / "reference" / "homework.py"
    freeze(str(folder.resolve()), reference, seed=0)
    return reference
