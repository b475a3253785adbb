"""The one place where a fault of ours is caught, so that it costs no grade."""

import contextlib
from collections.abc import Iterator

from grader.core.errors import GraderFault
from grader.core.printable import printable


class Faults:
    """Collects faults in `found`, for the record. Our tests fail on a record that has any."""

    def __init__(self) -> None:
        self.found: list[str] = []

    @contextlib.contextmanager
    def contained(self, stage: str) -> Iterator[None]:
        """Note an exception that ends the block, and go on after it."""
        try:
            yield
        except Exception as error:
            reason = str(error) if isinstance(error, GraderFault) else repr(error)
            if (fault := printable(f"{stage}: {reason}")) not in self.found:
                self.found.append(fault)
