"""The source and options of a run, and where their files are once the folder has moved."""

import os
from pathlib import Path
from typing import Any, NamedTuple

_PATHS = ("source", "assignment", "gradebook")


class Choices(NamedTuple):
    """The source and options of a run. Paths are absolute."""

    source: str = ""
    assignment: str = "battleship"
    due: str | None = None
    late: str | None = None
    gradebook: str | None = None
    column: str | None = None
    zero: tuple[str, ...] = ()
    part: int | None = None
    seed: int | None = None
    salvage: bool = False
    allow_unconfined: bool = False

    def flags(self) -> dict[str, str]:
        """Each option that is set, as it is typed."""
        flags = {f"zero {name}": f"--zero {name}" for name in self.zero}
        for key, value in self._asdict().items():
            if key in ("source", "assignment", "zero") or value is None or value is False:
                continue
            flag = f"--{key.replace('_', '-')}"
            flags[key] = flag if value is True else f"{flag} {value}"
        return flags

    def dropped_from(self, earlier: "Choices") -> list[str]:
        """The options that could change a grade, and that are no longer given."""
        before = earlier.flags()
        gone = before.keys() - self.flags().keys() - {"allow_unconfined", "column"}
        return [before[key] for key in sorted(gone)]

    def moved(self, old: str, new: Path) -> "Choices":
        """For a folder that was at `old` and is at `new`: files that came along are its own.

        Where `old` is not known, they are those of the same name beside it.
        """
        found: dict[str, Any] = {}
        for key in _PATHS:
            path = getattr(self, key)
            if path and Path(path).is_absolute() and old != str(new):
                relative = os.path.relpath(path, old) if old else f"../{Path(path).name}"
                if (beside := Path(os.path.normpath(new / relative))).exists():
                    found[key] = str(beside)
        return self._replace(**found)
