"""Import the packages that an assignment names, before any limit or clock applies."""

from __future__ import annotations

import io
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Mapping
    from typing import Any


class _Finder:
    """Finds these packages, and nothing else that is installed beside them."""

    def __init__(self, folders: Mapping[str, str], records: Collection[str]) -> None:
        self.folders, self.records = folders, records

    def find_spec(self, name: str, path: object, target: object = None) -> Any:
        from importlib.machinery import PathFinder

        return PathFinder.find_spec(name, [self.folders[name]]) if name in self.folders else None

    def find_distributions(self, context: Any) -> Iterator[Any]:
        """Yield the packages' metadata, since many a package asks for its own version."""
        from importlib import metadata

        def plain(name: str) -> str:
            return name.lower().replace("-", "_").replace(".", "_")

        for found in map(metadata.Distribution.at, self.records):
            if not context.name or plain(context.name) == plain(found.name):
                yield found


def make_available(
    folders: Mapping[str, str], records: Collection[str], imports: Collection[str]
) -> None:
    """Let the packages be imported, and import those in `imports`.

    `folders` has the folder that holds each package, and `records` describe them for pip.
    """
    if folders:
        sys.meta_path.append(_Finder(folders, records))
        preload(imports)


def preload_jsonschema() -> None:
    """Import jsonschema for nbformat, less an optional grammar of IRIs that takes seconds."""
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    try:
        __import__("jsonschema")
    except ModuleNotFoundError:
        pass
    finally:
        del sys.modules["rfc3987_syntax"]


def preload(names: Collection[str]) -> None:
    """Import these modules, with the parts that they import only when first used."""
    if "otter" in names or "nbgrader" in names:
        preload_jsonschema()
    for name in names:
        try:
            __import__(name)
        except ModuleNotFoundError:
            if "." not in name:  # a dotted one may be a function that a template imports
                raise
    if "numpy" in sys.modules:
        __import__("numpy.random")
        __import__("numpy.ma")
        __import__("numpy").lib.npyio.DataSource().exists("")
    if "pandas" in sys.modules:
        frame = __import__("pandas").read_csv(io.StringIO("a,b\nx,1\ny,2\n"))
        repr(frame.merge(frame).sort_values("b").groupby("a").mean().describe().to_csv())
        repr(frame)
    if "matplotlib" in sys.modules:
        pyplot = __import__("matplotlib.pyplot").pyplot
        pyplot.plot([0, 1])
        pyplot.savefig(io.BytesIO())
        pyplot.close("all")
        # An open font's position in its file would be shared by all children.
        __import__("matplotlib.font_manager").font_manager._get_font.cache_clear()
