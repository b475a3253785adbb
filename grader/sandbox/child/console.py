"""The keyboard of one call: the lines that a case types, and the dialogue that comes of them.

A dialogue is a list of `[printed before, prompt, typed]`. The prompt is null where nothing was
asked, and `typed` where there was no line left.
"""

from __future__ import annotations

import io

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_MAX_UNANSWERED = 3


class OutOfLines(BaseException):
    """Ends a call that keeps asking for input, even in a loop that catches EOFError."""


class Keyboard(io.TextIOBase):
    def __init__(self, heard: Callable[[], str]) -> None:
        """`heard` gives what was printed since it was last asked."""
        self.heard = heard
        self.start([])

    def start(self, lines: list[str]) -> None:
        self.lines = iter(lines)
        self.turns: list[tuple[str, str | None, str | None]] = []
        self.unanswered = 0

    def pause(self) -> None:
        self.turns.append((self.heard(), None, None))

    def ask(self, prompt: str) -> str | None:
        line = next(self.lines, None)
        self.unanswered += line is None
        if self.unanswered > _MAX_UNANSWERED:
            raise OutOfLines
        self.turns.append((self.heard(), prompt, line))
        return line

    def input(self, prompt: object = "", /) -> str:
        if (line := self.ask(str(prompt)[:2000])) is None:
            raise EOFError("EOF when reading a line")
        return line

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = self.ask("")
        return "" if line is None else line + "\n"

    def read(self, size: int | None = -1, /) -> str:
        return "".join(iter(self.readline, ""))

    def reconfigure(self, **settings: object) -> None:
        pass
