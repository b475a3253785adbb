"""Count the work of finding cases, so that its limits are the same on every machine."""

from collections.abc import Sequence

from grader.core.cases.case import Given
from grader.sandbox.runner.interface import Observation

# Work is counted in plain calls of the solution. This is what one added check may take.
FOR_AN_ADDED_CHECK = 36_000
_CALLS_TO_LOAD, _LINES_PER_CALL = 10, 5
_CALLS_PER_FILE, _BYTES_PER_CALL, _STEPS_PER_CALL = 4, 1000, 500
_CALLS_PER_DEATH = 2000
_WITH_PACKAGES = 4


class Effort:
    """Counts the work that one unit has `spent`, of the `allowed`."""

    def __init__(self, allowed: float, lines: int, has_packages: bool) -> None:
        """`lines` are those of the solution, which is loaded anew for each batch."""
        self.allowed, self.spent = allowed, 0.0
        self._to_load = _CALLS_TO_LOAD + lines / _LINES_PER_CALL
        self._factor = _WITH_PACKAGES if has_packages else 1

    @property
    def left(self) -> float:
        return self.allowed - self.spent

    def of(self, case: Given) -> float:
        """Return the work of running this case once."""
        files = sum(_CALLS_PER_FILE + len(text) / _BYTES_PER_CALL for text in case.files.values())
        return self._factor * (1 + (len(case.then) + len(case.lines)) / 2) + files

    def count(self, cases: Sequence[Given], seen: Sequence[Observation], steps: int) -> None:
        """Add a batch in which each case was allowed so many steps."""
        self.spent += self._to_load + sum(map(self.of, cases[: len(seen)]))
        for stop in (one.stop for one in seen if one.stop):
            self.spent += steps / _STEPS_PER_CALL if stop.kind == "timeout" else 0
            self.spent += _CALLS_PER_DEATH if stop.is_costly else 0
