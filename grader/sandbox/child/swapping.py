"""Put our own functions in the place of Python's, for the length of a `with` block."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


class Swap:
    def __init__(self, places: Sequence[tuple[Any, str, Any]]) -> None:
        """Each place has a module, object or dict; a name in it; and what replaces its value."""
        self.places = places
        self.real = [
            owner[name] if type(owner) is dict else getattr(owner, name)
            for owner, name, _ in places
        ]

    def __enter__(self) -> None:
        self.put([ours for _, _, ours in self.places])

    def __exit__(self, *_: object) -> None:
        self.put(self.real)

    def put(self, values: Sequence[Any]) -> None:
        for (owner, name, _), value in zip(self.places, values, strict=True):
            if type(owner) is dict:
                owner[name] = value
            else:
                setattr(owner, name, value)
