"""Start a new assignment from a small one that already works."""

from pathlib import Path

from grader.authoring.freezing import freeze
from grader.authoring.writing import read_files, write_files, written_whole

_SCAFFOLD = Path(__file__).with_name("scaffold")


def new_assignment(folder: Path) -> Path:
    """Copy the scaffold into the folder and freeze it. Return the path of its reference."""
    with written_whole(folder) as made:
        write_files(made, read_files(_SCAFFOLD))
        freeze(str(made), made / "reference" / "homework.py", seed=0)
    return folder / "reference" / "homework.py"
