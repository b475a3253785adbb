"""The clock of a case that sets one. It is in UTC, and moves only when the code sleeps or waits."""

from __future__ import annotations

import gc
import sys
import time

from grader.sandbox.child.swapping import Swap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

# Code that reads the clock more often is waiting for it to move, so each reading then takes a tick.
_FREE_READINGS, _TICK_SECONDS = 1000, 0.01


class Clock(Swap):
    def __init__(self, now: float) -> None:
        import datetime

        self.now, self.readings = now, 0
        gmtime, asctime, strftime = time.gmtime, time.asctime, time.strftime

        def broken_down(seconds: float | None = None) -> time.struct_time:
            return gmtime(self.read() if seconds is None else seconds)

        def moment(cls: Any, tz: Any = None) -> Any:
            aware = cls.fromtimestamp(self.read(), tz or datetime.UTC)
            return aware if tz else aware.replace(tzinfo=None)

        def today(cls: Any) -> Any:
            return moment(cls) if issubclass(cls, datetime.datetime) else cls(*broken_down()[:3])

        ours: dict[str, Any] = {
            "sleep": self.sleep,
            "localtime": broken_down,
            "gmtime": broken_down,
            "ctime": lambda seconds=None: asctime(broken_down(seconds)),
            "asctime": lambda fields=None: asctime(fields or broken_down()),
            "strftime": lambda layout, fields=None: strftime(layout, fields or broken_down()),
        }
        for name in ("time", "monotonic", "perf_counter"):
            ours |= {name: self.read, f"{name}_ns": lambda: round(self.read() * 10**9)}
        # The classes themselves are changed, so it does not matter how they were imported.
        (dates,), (moments,) = map(gc.get_referents, map(vars, (datetime.date, datetime.datetime)))
        super().__init__(
            [
                *((time, name, function) for name, function in ours.items()),
                (dates, "today", classmethod(today)),
                (moments, "now", classmethod(moment)),
                (moments, "utcnow", classmethod(moment)),
            ]
        )

    def put(self, values: Sequence[Any]) -> None:
        super().put(values)
        # Python remembers what it has looked up in a class. The first name is the later one.
        getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()

    def read(self) -> float:
        self.readings += 1
        if self.readings > _FREE_READINGS:
            self.now += _TICK_SECONDS
        return self.now

    def sleep(self, seconds: float) -> None:
        if seconds < 0:
            raise ValueError("sleep length must be non-negative")
        self.now += seconds
