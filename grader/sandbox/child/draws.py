"""The random draws of a case that is run many times. They follow from its seed alone.

The first draws of the runs are spread evenly from the least to the greatest, so that a few hundred
runs show each outcome of one draw, and always its two ends. Every source that a beginner meets gets
its draws from here, `secrets` and numpy too.
"""

from __future__ import annotations

import os
import sys

from grader.sandbox.child.swapping import Swap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# A seed as large as this was taken from the clock.
_LEAST_CLOCK = 10**9
_LEAST_DRAW = 2.0**-53


class Draws(Swap):
    """Supplies the random draws within a `with` block. `count` is the number so far."""

    def __init__(self, seed: int, runs: int) -> None:
        import random

        self.seed, self.runs, self.count = seed, runs, 0
        self.first: float | None = None
        self.shared = shared = vars(random)["_inst"]
        self.real_seed = random.Random.seed
        self.real_random: Callable[[], float] = shared.random
        self.real_bits: Callable[[int], int] = shared.getrandbits
        self.numpy: Any = sys.modules.get("numpy.random")
        self.numpys_place = 0

        def seed_of_any(generator: Any, a: Any = None, version: int = 2) -> None:
            self.reseed(generator, a, version)

        real_below = vars(random.Random)["_randbelow"]

        def below(generator: Any, count: int) -> int:
            is_supplied = generator is shared or isinstance(generator, random.SystemRandom)
            if is_supplied and self.first is not None and 0 < count <= 2**32:
                return int(self.random() * count)
            return int(real_below(generator, count))

        super().__init__(
            [
                *((owner, "random", self.random) for owner in (random, shared)),
                *((owner, "getrandbits", self.bits) for owner in (random, shared)),
                (random, "seed", lambda a=None, version=2: self.reseed(shared, a, version)),
                (random.Random, "seed", seed_of_any),
                *((cls, "_randbelow", below) for cls in (random.Random, random.SystemRandom)),
                (random, "_urandom", self.bytes),
                (os, "urandom", self.bytes),
            ]
        )

    def begin(self, run: int) -> None:
        self.real_seed(self.shared, self.seed * 2**32 + run)
        self.first = (run + self.real_random()) / self.runs
        if self.runs > 2 and run in (0, self.runs - 1):
            self.first = 1 - _LEAST_DRAW if run else _LEAST_DRAW
        if self.numpy:
            self.numpy.seed(self.real_bits(32))
            self.numpys_place = self.numpy.get_state()[2]

    def end(self) -> None:
        if self.numpy and self.numpy.get_state()[2] != self.numpys_place:
            self.count += 1

    def random(self) -> float:
        self.count += 1
        first, self.first = self.first, None
        return self.real_random() if first is None else first

    def bits(self, k: int) -> int:
        if self.first is not None and 0 <= k <= 32:
            return int(self.random() * (1 << k))
        self.count += 1
        return self.real_bits(k)

    def bytes(self, size: int) -> Any:
        return self.bits(8 * size).to_bytes(size)

    def reseed(self, generator: Any, seed: Any, version: int) -> None:
        """Seed a generator. A fixed seed fixes the draws, as it would anywhere."""
        if seed is None or (type(seed) in (int, float) and seed >= _LEAST_CLOCK):
            if generator is not self.shared:
                self.real_seed(generator, self.bits(64))
            return
        if generator is self.shared:
            self.first = None
        self.real_seed(generator, seed, version)
