"""Reach the functions that a file defines only under `if __name__ == "__main__":`."""

import ast
from collections.abc import Collection

from grader.printable import printable
from grader.sections import numbered
from grader.syntax import parse, rewritten
from grader.uses import DEFINITIONS, bound_by, is_main_block, needed

_SET_UP = (*DEFINITIONS, ast.Import, ast.ImportFrom)


def lifted(source: str, functions: Collection[str]) -> tuple[str, list[str]]:
    """The source with a main block that runs, cut down to what the functions need; a warning."""
    tree = parse(source) if "__main__" in source else None
    block = next((it for it in tree.body if is_main_block(it)), None) if tree else None
    if not (tree and isinstance(block, ast.If)) or block.orelse:
        return source, []
    outside = [it for it in tree.body if not is_main_block(it)]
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
    for statement in reversed(block.body):
        if statement not in kept:
            source = rewritten(source, statement)
    names = printable(
        ", ".join(name for it in kept for name in sorted(bound_by(it)) if name != "*"), 200
    )
    warning = (
        f"Only the main block at line {numbered(source, block.lineno)}"
        f' (`if __name__ == "__main__":`) defines {names}. That part of it was run for grading.'
        " Move it out of the block, or no other file can import it."
    )
    return rewritten(source, block.test, "(1)"), [warning]
