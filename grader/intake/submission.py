"""The one file that is graded."""

from dataclasses import dataclass, field

MAX_FILE_BYTES = 256 * 1024


@dataclass(frozen=True)
class Submission:
    """A file's own name, its bytes, and its text with "\\n" line ends.

    When there is no Python source to grade, `problem` says why, and `data` and `text` are empty.
    """

    name: str
    data: bytes = field(repr=False)
    text: str = field(repr=False)
    problem: str | None = None
