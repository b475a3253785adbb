"""Reach the functions that a file defines only under `if __name__ == "__main__":`."""

import ast
from collections.abc import Collection

from grader.core.printable import printable
from grader.core.sources import Sources
from grader.core.uses import DEFINITIONS, bound_by, is_main_block, needed

_SET_UP = (*DEFINITIONS, ast.Import, ast.ImportFrom)


def lifted(source: Sources, file: str, functions: Collection[str]) -> tuple[Sources, list[str]]:
    """With the file's main block made to run, cut down to what the functions need; a warning."""
    body = source.body_of(file)
    block = next(filter(is_main_block, body), None)
    if not isinstance(block, ast.If) or block.orelse:
        return source, []
    outside = [it for it in body if not is_main_block(it)]
    known = {name for statement in outside for name in bound_by(statement)}
    inside = [it for it in block.body if not known & bound_by(it)]
    used = [it for it in needed(outside + inside, functions) if it in inside]
    graded = any(getattr(it, "name", "") in functions for it in used)
    # A variable that an outside function reads from here is its own mistake, and stays one.
    kept = [it for it in used if graded or isinstance(it, _SET_UP)]
    if not kept:
        return source, []
    if graded:
        kept += [it for it in inside if "*" in bound_by(it)]
    source = source.rewritten({it: "(0)" for it in block.body if it not in kept})
    names = printable(
        ", ".join(name for it in kept for name in sorted(bound_by(it)) if name != "*"), 200
    )
    warning = (
        f"Only the main block at line {source.numbered(block.lineno)}"
        f' (`if __name__ == "__main__":`) defines {names}. That part of it was run for grading.'
        " Move it out of the block, or no other file can import it."
    )
    return source.rewritten({block.test: "(1)"}), [warning]
