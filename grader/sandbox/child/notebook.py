"""What a notebook's cells find around them: `display`, and `await` outside any function.

Our screen shows text alone. So `display` prints, and `clear_output` leaves what is printed.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, ModuleType
    from typing import Any

TOP_LEVEL_AWAIT, LATE_ANNOTATIONS = 0x2000, 0x1000000
_IS_COROUTINE = 0x80
SCREEN_MODULES = ("IPython", "IPython.display")


def run(code: CodeType, namespace: dict[str, Any]) -> Any:
    result = eval(code, namespace)
    if code.co_flags & _IS_COROUTINE:
        import asyncio

        return asyncio.run(result)
    return result


def display(*values: object, **options: object) -> None:
    for value in values:
        print(repr(value))


def clear_output(wait: bool = False) -> None:
    pass


class Picture:
    """Stands in for HTML, an image or the like, which has no text."""

    def __init__(self, *content: object, **options: object) -> None:
        pass

    def __repr__(self) -> str:
        return f"<IPython.core.display.{type(self).__name__} object>"


def fill(module: ModuleType) -> None:
    """Give one of the `SCREEN_MODULES` its names."""
    if module.__name__ == "IPython":
        vars(module).update(__path__=[], get_ipython=lambda: None, version_info=(9, 0, 0))
        __import__("IPython.display")
        vars(module)["display"] = sys.modules["IPython.display"]
        return
    vars(module).update(display=display, clear_output=clear_output)
    for name in ("Audio", "HTML", "IFrame", "Image", "JSON", "Latex", "Markdown", "Math", "SVG"):
        vars(module)[name] = type(name, (Picture,), {})
