"""Make small changes to what the solution does in the tests' process, to see whether they mind."""

import copy
from typing import Any

# The name under which a whole run of the file is varied.
PROGRAM = "<program>"
# The line that the recorder writes when the solution is used too often to be watched.
GAVE_UP = "<gave up>"


class Variant:
    QUIET = "quiet"  # it prints nothing
    LINES_REVERSED = "lines_reversed"
    HIDDEN_RESULT = "hidden_result"  # only the solution itself can read its result
    HIDDEN_CHANGE = "hidden_change"  # only the solution itself sees how it changed an argument
    SPOILS = "spoils"  # it empties an argument that it used to leave alone
    # These three are named as `Loosely` names its ways.
    SEQUENCE = "sequence"
    NUMBER = "number"
    TRUTH = "truth"
    ORDER = "order"
    OF_RESULTS = (HIDDEN_RESULT, SEQUENCE, NUMBER, TRUTH, ORDER)
    # Tried only on a solution that draws at random: an item twice, and a text backwards.
    REPEATS = "repeats"
    BACKWARDS = "backwards"
    OF_DRAWS = (REPEATS, BACKWARDS)


class _Hidden:
    def __init__(self, value: Any) -> None:
        self.value = value


class Varier:
    def __init__(self, variant: str, names: list[str]) -> None:
        self._variant = variant
        self._names = names
        # By the id of a test's own object: that, how it looked, and the copy that the solution has.
        self._shadows: dict[int, tuple[Any, str, Any]] = {}

    def applies(self, variant: str, name: str) -> bool:
        return variant == self._variant and name in self._names

    def argument(self, name: str, value: Any) -> Any:
        """Return what the solution gets for this argument."""
        if type(value) is _Hidden:
            return value.value
        if self._variant != Variant.HIDDEN_CHANGE or not is_mutable(value):
            return value
        _, looked, shadow = self._shadows.get(id(value), (None, None, None))
        if looked == repr(value):
            return shadow
        if name not in self._names:
            return value
        shadow = _copy_of_containers(value)
        self._shadows[id(value)] = value, repr(value), shadow
        return shadow

    def result(self, name: str, value: Any) -> Any:
        """Return what the test gets for this result."""
        if name not in self._names or self._variant not in Variant.OF_RESULTS + Variant.OF_DRAWS:
            return value
        if self._variant == Variant.HIDDEN_RESULT and name.endswith(("__str__", "__repr__")):
            return "?"
        return varied(self._variant, value)


def is_mutable(value: Any) -> bool:
    return type(value) in (list, dict, set)


def varied(variant: str, value: Any) -> Any:
    """Return the value's variant, or the very same value where that makes no difference."""
    cls = type(value)
    if variant == Variant.HIDDEN_RESULT:
        return _Hidden(value)
    if variant == Variant.SEQUENCE and cls in (list, tuple):
        return tuple(value) if cls is list else list(value)
    if variant == Variant.SEQUENCE and cls is dict:
        changed = {key: varied(variant, entry) for key, entry in value.items()}
        return changed if any(changed[key] is not value[key] for key in value) else value
    if variant == Variant.ORDER and cls in (list, tuple) and repr(value) != repr(value[::-1]):
        return value[::-1]
    if variant == Variant.BACKWARDS and cls is str and value != value[::-1]:
        return value[::-1]
    if variant == Variant.REPEATS and cls in (list, tuple, str):
        alike = [at for at, item in enumerate(value) if cls is not str or item.islower()]
        if alike[1:]:
            return value[: alike[1]] + value[alike[0] : alike[0] + 1] + value[alike[1] + 1 :]
    if variant == Variant.TRUTH and cls is bool:
        return 1 if value else None
    if variant == Variant.NUMBER and cls is int and abs(value) < 2**53:
        return float(value)
    if variant == Variant.NUMBER and cls in (list, tuple) and int in map(type, value):
        return cls(varied(variant, item) for item in value)
    return value


def _copy_of_containers(value: Any) -> Any:
    if type(value) is list:
        return list(map(_copy_of_containers, value))
    if type(value) is dict:
        return {key: _copy_of_containers(item) for key, item in value.items()}
    return copy.copy(value) if type(value) is set else value
