"""The limits on one process of a course's tests, as its supervisor applies them."""

from grader.sandbox.child import folder

# For one process, and for all. Pages that they share with the warm one count in each.
MEMORY_BYTES, MEMORY_FOR_ALL = 2**30, 2 * 2**30
MAX_REPORTED_BYTES = 32 * 2**20
# For a whole run, which code that reports steps of its own could else prolong for ever.
MAX_SECONDS = 300
TICK_SECONDS = 0.1


class Clocks:
    """Counts what the tests use. Wall time is in ticks, so a swamped machine stretches the wait.

    `cpu` and `wall` are the seconds for one step, and `spare_bytes` those of the files laid out.
    `memory` is the bytes that all of its processes may hold.
    """

    def __init__(self, path: str, cpu: float, wall: float, spare_bytes: int, memory: int) -> None:
        self._memory = memory
        self._path, self._cpu, self._wall, self._spare_bytes = path, cpu, wall, spare_bytes
        self._ticks = self._ticks_of_the_step = self._reported = 0
        self._cpu_before: float | None = None

    def note(self, reported: bytes) -> None:
        """Take in what the tests have reported. Each step that starts has its own time."""
        self._reported += len(reported)
        if b'["start"' in reported:
            self._ticks_of_the_step, self._cpu_before = 0, None

    def tick(self, cpu: float, resident_bytes: int) -> str:
        """Name the `Reason` for which the tests must end, if what they have used gives one."""
        self._ticks += 1
        self._ticks_of_the_step += 1
        if self._cpu_before is None:
            self._cpu_before = cpu
        if cpu - self._cpu_before > self._cpu:
            return "OUT_OF_CPU"
        if self._ticks_of_the_step * TICK_SECONDS > self._wall:
            return "BLOCKED"
        if self._ticks * TICK_SECONDS > MAX_SECONDS:
            return "TOO_SLOW"
        if self._reported > MAX_REPORTED_BYTES:
            return "TOO_MUCH"
        if folder.is_overfull(self._path, self._spare_bytes, 10 * folder.MAX_ENTRIES):
            return "OVERFULL"
        return "OUT_OF_MEMORY" if resident_bytes > self._memory else ""
