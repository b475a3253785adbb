"""Reach the functions that a file defines only under `if __name__ == "__main__":`."""

import ast
from collections.abc import Collection

from grader.core.printable import printable
from grader.core.sources import Sources
from grader.core.uses import DEFINITIONS, bound_by, is_main_block, needed

_SET_UP = (*DEFINITIONS, ast.Import, ast.ImportFrom)


def lifted(source: Sources, file: str, functions: Collection[str]) -> tuple[Sources, list[str]]:
    """Make the main block run, cut down to what the functions need, and give a warning."""
    body = source.body_of(file)
    block = next(filter(is_main_block, body), None)
    if not isinstance(block, ast.If) or block.orelse:
        return source, []
    outside = [node for node in body if not is_main_block(node)]
    known = {name for statement in outside for name in bound_by(statement)}
    inside = [node for node in block.body if not known & bound_by(node)]
    used = [node for node in needed(outside + inside, functions) if node in inside]
    graded = any(getattr(node, "name", "") in functions for node in used)
    # A variable that an outside function reads from here is its own mistake, and stays one.
    kept = [node for node in used if graded or isinstance(node, _SET_UP)]
    if not kept:
        return source, []
    if graded:
        kept += [node for node in inside if "*" in bound_by(node)]
    source = source.rewritten({node: "(0)" for node in block.body if node not in kept})
    names = printable(
        ", ".join(name for node in kept for name in sorted(bound_by(node)) if name != "*"), 200
    )
    warning = (
        f"Only the main block at line {source.numbered(block.lineno)}"
        f' (`if __name__ == "__main__":`) defines {names}. That part of it was run for grading.'
        " Move it out of the block, or no other file can import it."
    )
    return source.rewritten({block.test: "(1)"}), [warning]
