"""The weight that every two files share, without a Python loop over each pair's grams."""

import sys
from array import array
from collections.abc import Iterator, Mapping, Sequence

_BLOCK = 256
_COUNTER = "I"
_BYTES = array(_COUNTER).itemsize


def overlaps(
    files: Sequence[Sequence[int]], weights: Mapping[int, int]
) -> Iterator[tuple[int, int, Sequence[int]]]:
    """Yield (index, start, shared): file `index` shares shared[k] with the later file start + k.

    For a block of files, each gram gets one long integer with a counter for each file, holding
    the gram's weight if the file has it. One addition then updates the whole block.
    """
    for start in range(0, len(files), _BLOCK):
        block = files[start : start + _BLOCK]
        packed: dict[int, int] = {}
        for place, grams in enumerate(block):
            for gram in grams:
                packed[gram] = packed.get(gram, 0) | weights[gram] << 8 * _BYTES * place
        for index in range(start + len(block) - 1):
            total = sum(filter(None, map(packed.get, files[index])))
            shared = array(_COUNTER, total.to_bytes(_BYTES * len(block), "little"))
            if sys.byteorder == "big":
                shared.byteswap()
            skipped = max(0, index + 1 - start)
            yield index, start + skipped, shared[skipped:]
