"""Why a student's code did not return, as data; and that in words, for people only."""

import enum
import re
from typing import Literal, NamedTuple

from grader.sandbox.child import folder
from grader.sandbox.runner import limits


class Frame(NamedTuple):
    """A place in a submission, and the function that holds it. `line` is its row."""

    file: str
    line: int
    function: str


class StopReason(enum.Enum):
    RAISED = enum.auto()
    OUT_OF_CPU = enum.auto()  # one call used up its CPU time
    OUT_OF_STEPS = enum.auto()  # or its steps, where those are counted
    TOO_SLOW = enum.auto()  # a check's calls did so together
    BLOCKED = enum.auto()  # the clock ran out, with no computing to blame
    OVERSLEPT = enum.auto()
    OUT_OF_MEMORY = enum.auto()
    OVERFULL = enum.auto()  # the folder went past its limits
    TOO_MUCH = enum.auto()  # the replies were too long
    ENDED = enum.auto()  # the process was ended
    GARBLED = enum.auto()


# As the record names it.
Kind = Literal["exception", "timeout", "memory", "exit"]
_KINDS: dict[StopReason, Kind] = {
    StopReason.RAISED: "exception",
    StopReason.OUT_OF_CPU: "timeout",
    StopReason.OUT_OF_STEPS: "timeout",
    StopReason.TOO_SLOW: "timeout",
    StopReason.BLOCKED: "timeout",
    StopReason.OVERSLEPT: "timeout",
    StopReason.OUT_OF_MEMORY: "memory",
    StopReason.OVERFULL: "memory",
    StopReason.TOO_MUCH: "memory",
    StopReason.ENDED: "exit",
    StopReason.GARBLED: "exit",
}
_MEGABYTES = limits.MEMORY_BYTES >> 20
_NO_MORE_LINES = ("EOFError", "OutOfLines")
_BY_REASON = {
    StopReason.OUT_OF_CPU: "was still running after {detail} s of CPU time",
    StopReason.OUT_OF_STEPS: "was still running when its time was up",
    StopReason.TOO_SLOW: "was too slow: its calls together used up their time",
    StopReason.BLOCKED: "had not finished when {detail}",
    StopReason.OVERSLEPT: "asked to sleep for too long",
    StopReason.OUT_OF_MEMORY: f"asked for more than the {_MEGABYTES} MB of memory allowed",
    StopReason.OVERFULL: (
        f"wrote more than the {folder.MAX_BYTES >> 20} MB or {folder.MAX_ENTRIES:,} files allowed"
    ),
    StopReason.TOO_MUCH: f"gave back over {limits.REPLY_BYTES >> 20} MB in this check",
    StopReason.ENDED: "ended the Python process ({detail})",
    StopReason.GARBLED: "garbled the grader's record of the call",
}
_BY_ERROR = {
    "SystemExit": "tried to end the program with exit(), quit() or sys.exit()",
    "PermissionError": (
        "tried to use the system or a file outside its folder, which grading forbids ({detail})"
    ),
    "RecursionError": "kept calling itself until Python gave up (RecursionError)",
    **dict.fromkeys(
        _NO_MORE_LINES, "called input(), but nobody is there to type while a file is graded"
    ),
}


class Stop(NamedTuple):
    """Says why the code did not return.

    `frames` go from the outermost in. `detail` is an exception's text, or completes the reason.

    `errors` has the exception's class, then its parents up to the first that is built in. `missing`
    is the name, attribute, module or file that it could not find.
    """

    reason: StopReason
    detail: str = ""
    frames: tuple[Frame, ...] = ()
    errors: tuple[str, ...] = ()
    missing: str = ""

    @property
    def error(self) -> str:
        return self.errors[0] if self.errors else ""

    @property
    def kind(self) -> Kind:
        return _KINDS[self.reason]

    @property
    def ran_out_of_lines(self) -> bool:
        return self.error in _NO_MORE_LINES

    @property
    def ends_run(self) -> bool:
        return self.reason != StopReason.RAISED or self.error == "RecursionError"

    @property
    def is_costly(self) -> bool:
        """Say whether the process that ran the code is past use."""
        return self.reason not in (StopReason.RAISED, StopReason.OUT_OF_STEPS)

    @property
    def is_repeatable(self) -> bool:
        """Say whether the call by itself is to blame, and trying it again takes no long wait."""
        return self.reason not in (StopReason.TOO_SLOW, StopReason.BLOCKED)

    @property
    def in_general(self) -> str:
        """Return `message` without what differs between students who made the same mistake."""
        if self.reason != StopReason.RAISED:
            return self.message
        return self._replace(detail="").message.removesuffix(" ()")

    @property
    def message(self) -> str:
        """Return the words that complete "Your code ..."."""
        if words := _BY_REASON.get(self.reason) or _BY_ERROR.get(self.error):
            return words.format(detail=self.detail)
        text = re.sub(r" at 0x[0-9a-fA-F]+", "", self.detail)  # differs from run to run
        return f"raised {self.error}: {text}" if text else f"raised {self.error}"
