"""Cut off the test code that follows a file's definitions."""

from collections.abc import Collection, Iterator

from grader.definitions import cannot_affect, is_main_block, needed, statement_at
from grader.runner.interface import Stop
from grader.syntax import first_line, last_line, parse, syntax_error


def without_idle_ending(source: str, functions: Collection[str]) -> str:
    """The file without the test code after its definitions, if that can change no answer."""
    tree = parse(source)
    if not (tree and (used := needed(tree, functions))):
        return source
    end = max(map(last_line, used))
    rest = [it for it in tree.body if last_line(it) > end and not is_main_block(it)]
    if any(first_line(it) <= end for it in rest) or not cannot_affect(rest, used):
        return source
    return "\n".join(source.split("\n")[:end])


def without_ending(source: str, stop: Stop, functions: Collection[str]) -> Iterator[str]:
    """The file cut off where it stopped, or after its definitions, if those came first."""
    tree = None if syntax_error(source) else parse(source)
    used = needed(tree, functions) if tree else []
    if not (tree and used):
        return
    end = max(last_line(statement) for statement in used)
    stopped = statement_at(tree, stop.frames)
    if stopped and first_line(stopped) <= end:
        return
    lines = source.split("\n")
    if stopped:
        yield "\n".join(lines[: first_line(stopped) - 1])
    yield "\n".join(lines[:end])
