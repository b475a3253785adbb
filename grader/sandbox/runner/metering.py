"""Pack a program for the child. An edited one is compiled to call `__step__()` at each step.

A step is a round of a loop, or a call of a function.
"""

import ast
import functools
import itertools
import marshal
import warnings
from collections.abc import Sequence
from types import CodeType
from typing import TYPE_CHECKING, Any

from grader.core.rewriting import as_statement, hook, rebuilt
from grader.core.sources import Edited, Sources, sources_of
from grader.core.syntax import last_line
from grader.sandbox.child.notebook import LATE_ANNOTATIONS

if TYPE_CHECKING:
    from grader.sandbox.child.module import Program

_REPEATING = (ast.For, ast.AsyncFor, ast.While, ast.FunctionDef, ast.AsyncFunctionDef)
_ANYWHERE = {"lineno": 1, "col_offset": 0, "end_lineno": 1, "end_col_offset": 0}


def packed(source: Sources | Edited) -> "Program":
    """Return the program as the child loads it.

    A section that Python cannot read stays text, and raises its error.
    """
    sources = sources_of(source)
    compiled: dict[int, bytes] = {}
    if isinstance(source, Edited):
        compiled = {index: marshal.dumps(own) for index, own in pieces(source).items()}
    sections = [
        (section.file, section.label, sources.offsets[index], section.text, compiled.get(index))
        for index, section in enumerate(sources.sections)
    ]
    own_files, data = _as_bytes(sources.own_files), _as_bytes(sources.data)
    return sections, own_files, data, sources.late_annotations


@functools.lru_cache(maxsize=128)
def pieces(edited: Edited) -> dict[int, list[CodeType]]:
    """Compile each statement, by the index of its section. One compiled before costs nothing."""
    sources = edited.sources
    found: dict[int, list[CodeType]] = {
        index: [] for index in range(len(sources.sections)) if index not in sources.errors
    }
    late = dict.fromkeys(sources.files, LATE_ANNOTATIONS if sources.late_annotations else 0)
    index = 0
    for statement in edited.body:
        index = sources.index_of(statement.lineno) if hasattr(statement, "lineno") else index
        section = sources.sections[index]
        flags = late[section.file] | (ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if section.cell else 0)
        piece = _piece(statement, section.label, sources.offsets[index], flags)
        late[section.file] |= piece.co_flags & LATE_ANNOTATIONS
        found.setdefault(index, []).append(piece)
    return found


@functools.lru_cache(maxsize=4)
def _as_bytes(files: Sequence[tuple[str, str]]) -> dict[str, bytes]:
    return {name: text.encode("utf-8", "surrogateescape") for name, text in files}


@functools.lru_cache(maxsize=1024)
def _piece(statement: ast.stmt, label: str, offset: int, flags: int) -> CodeType:
    with warnings.catch_warnings(action="ignore"):
        module = ast.Module([_metered(statement, offset)], [])
        code: CodeType = compile(module, label, "exec", flags, dont_inherit=True, optimize=0)
    return code


@functools.lru_cache(maxsize=8192)
def _metered(node: Any, offset: int) -> Any:
    """Return a copy that counts its steps, with its section's own line numbers."""
    if not (node._fields or isinstance(node, ast.stmt)):
        return node
    node = rebuilt(node, list(map(_metered, ast.iter_child_nodes(node), itertools.repeat(offset))))
    if not hasattr(node, "lineno"):  # an edit has made it. It needs some place, and any will do
        vars(node).update(_ANYWHERE)
    elif offset and node.lineno > offset:
        node.lineno, node.end_lineno = node.lineno - offset, last_line(node) - offset
    if isinstance(node, _REPEATING):
        docstring = isinstance(node, ast.FunctionDef) and ast.get_docstring(node) is not None
        node.body.insert(docstring, as_statement(_step(node), node))
    elif isinstance(node, ast.comprehension):
        node.ifs.insert(0, _step(node.iter))
    elif isinstance(node, ast.Lambda):
        both = ast.BoolOp(ast.And(), [_step(node), node.body])
        node.body = ast.copy_location(both, node)
    return node


def _step(place: ast.AST) -> ast.expr:
    return ast.fix_missing_locations(ast.copy_location(hook("step"), place))
