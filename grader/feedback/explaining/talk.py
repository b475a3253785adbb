"""Put what a test's tool says into words that a student can act on."""

import re

from grader.core.sources import Sources
from grader.sandbox.runner.sessions import Result
from grader.sandbox.runner.stops import Stop

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_CAPTURED = "reading from stdin while output is captured"
_ASKS = re.compile(r"\binput\s*\(")
_GUARD = '`if __name__ == "__main__":`'
# pytest says where each value of a failed `assert` came from, also if that is only a function.
_ORIGIN = re.compile(r"^ *\+ +(?=(?:where|and) )")
_CALLABLE = re.compile(
    r"  (?:where|and) +(<(?:function|bound method|built-in|class|module) .*?>) = (.+)"
)
_OF_PYTEST = re.compile(r"<_pytest\.|CaptureResult\(|<pytest_mock\.")


def in_plain_words(result: Result, sources: Sources) -> str:
    """Return the failed test's message, without what only the tool's own users would follow."""
    if result.stop and (told := _about_input(result.stop, sources)):
        return told
    return _without_noise(_ADDRESS.sub("", result.message))


def _about_input(stop: Stop, sources: Sources) -> str:
    """Return what happened, if the code stopped because nothing was typed."""
    if not stop.frames:
        return ""
    outermost, innermost = stop.frames[0], stop.frames[-1]
    calls_input = bool(_ASKS.search(sources.line(innermost.line)))
    asking = "calls input()" if calls_input else "reads from the keyboard"
    subject = f"Line {sources.numbered(innermost.line)} {asking}"
    is_at_the_top = outermost.function == "<module>"
    if stop.error == "OSError" and _CAPTURED in stop.detail:
        if not is_at_the_top:
            return f"{subject}, but this test types nothing."
        return (
            f"{subject} while the test imports your file, and nobody is there to type. Code"
            f" outside your functions runs on import, unless you put it under {_GUARD}."
        )
    if not (calls_input and stop.error in ("EOFError", "StopIteration")):
        return ""
    told = f"{subject}, but the test has nothing left to type."
    if is_at_the_top and stop.error == "EOFError" and not _has_a_guard(sources, outermost.file):
        told += f" If the test only imports your functions, put your other code under {_GUARD}."
    return told


def _has_a_guard(sources: Sources, file: str) -> bool:
    """Tell whether the file has a main block, or has no functions and so needs none."""
    text = sources.text_of(file)
    return "__main__" in text or not re.search(r"(?m)^(def|class) ", text)


def _without_noise(message: str) -> str:
    kept: list[str] = []
    for raw in message.split("\n"):
        line = _ORIGIN.sub("  ", raw)
        if line == raw:
            kept.append(line)
        elif found := _CALLABLE.fullmatch(line):
            kept = [earlier.replace(found[1], found[2], 1) for earlier in kept]
        elif not _OF_PYTEST.search(line):
            kept.append(line)
    return "\n".join(kept)
