"""An answer may quote an exception of Python's own, as in `f"Error: {error}"`.

Each Python words those in its own way. What a student's code quotes is therefore put into the words
of the Python that froze the answer, before the two are compared.
"""

import re
from collections.abc import Sequence
from typing import Any

from grader.core.values import inside, mapped
from grader.sandbox.runner.interface import Observation

_PARTICULARS = re.compile(r"'[^']*'|\"[^\"]*\"|-?\d+(\.\d+)?")


def quotes_an_error(seen: Observation) -> bool:
    printed = [turn.printed for turn in seen.dialogue]
    values = inside([seen.value, *seen.changed.values(), *printed, *seen.files.values()])
    texts = [value for value in values if type(value) is str]
    return any(message and message in text for _, message in seen.caught for text in texts)


def reworded(seen: Observation, frozen: Sequence[Sequence[str]]) -> Observation:
    """Return the observation with Python's messages in the words of the frozen answer.

    `frozen` has the class and message of each exception that the solution met, in order.
    """
    changes: dict[str, str] = {}
    for name in {name for name, _ in seen.caught}:
        theirs = [message for cls, message in seen.caught if cls == name]
        ours = [message for cls, message in frozen if cls == name]
        for index, message in enumerate(theirs if ours else ()):
            counterpart = ours[min(index, len(ours) - 1)]
            # The same words about another value are a difference that counts.
            if _words(message) and message not in ours and _words(message) != _words(counterpart):
                changes.setdefault(message, counterpart)
    if not changes:
        return seen
    pattern = re.compile("|".join(map(re.escape, sorted(changes, key=len, reverse=True))))

    def reword(value: Any) -> Any:
        return pattern.sub(lambda found: changes[found[0]], value) if type(value) is str else value

    return seen._replace(
        value=mapped(seen.value, reword),
        changed={position: mapped(value, reword) for position, value in seen.changed.items()},
        dialogue=[turn._replace(printed=reword(turn.printed)) for turn in seen.dialogue],
        files={name: reword(text) for name, text in seen.files.items()},
    )


def _words(message: str) -> str:
    return _PARTICULARS.sub("", message).strip()
