"""Import the packages that an assignment names, before any limit or clock applies."""

from __future__ import annotations

import builtins
import io
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping
    from typing import Any


class _Finder:
    """Finds these packages, and nothing else that is installed beside them."""

    def __init__(self, folders: Mapping[str, str]) -> None:
        self.folders = folders

    def find_spec(self, name: str, path: object, target: object = None) -> Any:
        from importlib.machinery import PathFinder

        return PathFinder.find_spec(name, [self.folders[name]]) if name in self.folders else None


def make_available(folders: Mapping[str, str]) -> None:
    """By a package's name, the folder that holds it."""
    if folders:
        sys.meta_path.append(_Finder(folders))
        preload(folders)


def preload(names: Collection[str]) -> None:
    """With the parts that they import only when first used."""
    real = builtins.open

    def late_open(*args: Any, **options: Any) -> Any:
        """numpy keeps the `open` that it finds, and a case's own files come later."""
        return (real if builtins.open is late_open else builtins.open)(*args, **options)

    builtins.open = late_open
    try:
        if "numpy" in names or "pandas" in names:
            __import__("numpy.random")
            __import__("numpy.ma")
            __import__("numpy").lib.npyio.DataSource().exists("")
        if "pandas" in names:
            frame = __import__("pandas").read_csv(io.StringIO("a,b\nx,1\ny,2\n"))
            repr(frame.merge(frame).sort_values("b").groupby("a").mean().describe().to_csv())
            repr(frame)
    finally:
        builtins.open = real
