"""Find the constructs that a Part forbids or requires, in the student's syntax tree."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from grader.assignment.recursion import recursive_lines
from grader.core.sources import Sources
from grader.core.uses import (
    DEFINITIONS,
    bound_by,
    globals_read,
    is_main_block,
    modules_in,
    needed,
    nodes_in,
)
from grader.sandbox.runner.interface import Setup

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_KINDS: dict[str, tuple[type[ast.AST], ...]] = {
    "for": (ast.For,),
    "while": (ast.While,),
    "loop": (ast.For, ast.While, *_COMPREHENSIONS),
    "comprehension": _COMPREHENSIONS,
    "lambda": (ast.Lambda,),
    "global": (ast.Global,),
    "try": (ast.Try,),
    "break": (ast.Break,),
    "slice": (ast.Slice,),
}


class Construct(NamedTuple):
    """Something that the `functions` must use, or must not.

    `words` are those of `_KINDS`, "import", "recursion", "test_code", or any other name.
    """

    words: Sequence[str]
    required: bool
    functions: Sequence[str]

    def offence(
        self, body: Sequence[ast.stmt], setup: Setup, sources: Sources
    ) -> tuple[int, str] | None:
        """Return the line and a sentence, if the functions or their helpers offend.

        `body` is that of the `sources`, or an edit of it.
        """
        allowed = [*setup.own_modules, *(re.split("[/.]", file)[0] for file in sources.files)]
        own = needed(body, self.functions, setup.home_of(self.functions[0]))
        uses = sorted(
            (line, word) for word in self.words for line in self._lines(word, body, own, allowed)
        )
        if self.required and not uses:
            start, words = own[0].lineno if own else 1, " or ".join(self.words)
            return start, f"The code from line {sources.numbered(start)} on does not use {words}."
        # A notebook is the place to try things out.
        uses = [use for use in uses if use[1] != "test_code" or not sources.spot(use[0]).cell]
        if not uses or self.required:
            return None
        line, word = uses[0]
        what = f"uses {word}, which is not allowed here."
        if word == "test_code":
            what = 'runs when the file is imported. Put it under `if __name__ == "__main__":`.'
        return line, f"Line {sources.numbered(line)} {what}"

    def _lines(
        self, word: str, body: Sequence[ast.stmt], own: list[ast.stmt], allowed: Collection[str]
    ) -> Iterator[int]:
        if word == "import":
            imports = (
                node for node in nodes_in(body) if isinstance(node, ast.Import | ast.ImportFrom)
            )
            free = {*allowed, "typing", "__future__"}
            return (node.lineno for node in imports if modules_in([node]) - free)
        if word == "test_code":
            return loose_lines(body)
        if word == "recursion":  # the student has the benefit of any doubt
            return recursive_lines(own, certain=not self.required)
        if word in _KINDS:
            found = (node for node in nodes_in(own) if isinstance(node, _KINDS[word]))
            return (getattr(node, "lineno", 1) for node in found)
        return _named(word, body, own)


def loose_lines(body: Sequence[ast.stmt]) -> Iterator[int]:
    """Yield the lines outside the definitions and main block that print, ask or try things out."""
    own = {node.name for node in body if isinstance(node, DEFINITIONS)}
    used = needed(body, own)
    for statement in body:
        is_loose = not (statement in used or is_main_block(statement))
        if is_loose and globals_read(statement) & {"print", "input", *own}:
            yield statement.lineno


def _named(word: str, body: Sequence[ast.stmt], own: list[ast.stmt]) -> Iterator[int]:
    """Yield the lines that use a name, unless it is the student's variable, function or method."""
    imports = (ast.Import, ast.ImportFrom)
    defined = any(
        word in bound_by(node) for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)
    )
    methods = {
        getattr(member, "name", "")
        for node in nodes_in(body)
        if isinstance(node, ast.ClassDef)
        for member in node.body
    }
    for statement in own:
        nodes = list(ast.walk(statement))
        local = any(
            word in (getattr(node, "arg", None), getattr(node, "name", None))
            if isinstance(node, ast.arg | ast.FunctionDef)
            else isinstance(node, ast.Name) and node.id == word and isinstance(node.ctx, ast.Store)
            for node in nodes
        )
        for node in nodes:
            match node:
                case ast.Name(name, ast.Load()) if name == word and not (defined or local):
                    yield node.lineno
                case ast.Attribute(_, name, ast.Load()) if name == word and word not in methods:
                    yield node.lineno
                case _ if isinstance(node, imports):
                    named = {getattr(node, "module", None), *(alias.name for alias in node.names)}
                    if word in named:
                        yield node.lineno
