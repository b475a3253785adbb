"""Find the constructs that a Part forbids or requires, in the student's syntax tree."""

import ast
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from grader.child.calling import PROGRAM
from grader.definitions import bound_by, needed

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
    """`words` are those of `_KINDS`, "import", "recursion", or the name of a function or module."""

    words: Sequence[str]
    required: bool
    functions: Sequence[str]

    def offence(self, body: Sequence[ast.stmt], support: str) -> tuple[int, str] | None:
        """The line and a sentence, if the functions or their helpers offend."""
        whole = PROGRAM in self.functions
        own = list(body) if whole else needed(ast.Module(list(body), []), self.functions)
        uses = sorted((line, it) for it in self.words for line in _uses(it, body, own, support))
        if self.required and not uses:
            start = own[0].lineno if own else 1
            return start, f"The code from line {start} on does not use {' or '.join(self.words)}."
        if uses and not self.required:
            return uses[0][0], f"Line {uses[0][0]} uses {uses[0][1]}, which is not allowed here."
        return None


def _uses(word: str, body: Sequence[ast.stmt], own: list[ast.stmt], support: str) -> Iterator[int]:
    if word == "import":
        for node in _nodes(body):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = {getattr(node, "module", None) or it.name for it in node.names}
                yield from [node.lineno] * bool(modules - {support, "typing", "__future__"})
    elif word == "recursion":
        yield from _recursive_calls(own)
    elif word in _KINDS:
        yield from (getattr(it, "lineno", 1) for it in _nodes(own) if isinstance(it, _KINDS[word]))
    else:
        yield from _named(word, body, own)


def _named(word: str, body: Sequence[ast.stmt], own: list[ast.stmt]) -> Iterator[int]:
    """The student's own variable, function or method of that name is no use of it."""
    imports = (ast.Import, ast.ImportFrom)
    defined = any(
        word in dict(bound_by(it)) for it in body if isinstance(it, ast.FunctionDef | ast.ClassDef)
    )
    methods = {
        getattr(it, "name", "")
        for node in _nodes(body)
        if isinstance(node, ast.ClassDef)
        for it in node.body
    }
    for statement in own:
        nodes = list(ast.walk(statement))
        local = any(
            word in (getattr(it, "arg", None), getattr(it, "name", None))
            if isinstance(it, ast.arg | ast.FunctionDef)
            else isinstance(it, ast.Name) and it.id == word and isinstance(it.ctx, ast.Store)
            for it in nodes
        )
        for node in nodes:
            match node:
                case ast.Name(name, ast.Load()) if name == word and not (defined or local):
                    yield node.lineno
                case ast.Attribute(_, name, ast.Load()) if name == word and word not in methods:
                    yield node.lineno
                case _ if isinstance(node, imports):
                    named = {getattr(node, "module", None), *(it.name for it in node.names)}
                    yield from [node.lineno] * (word in named)


def _recursive_calls(own: Collection[ast.stmt]) -> Iterator[int]:
    """The lines of the calls that can lead back to the function that makes them."""
    calls: dict[str, list[tuple[str, int]]] = {}
    for function in _nodes(own):
        if isinstance(function, ast.FunctionDef):
            calls.setdefault(function.name, []).extend(_calls(function))
    for name, made in calls.items():
        for callee, line in made:
            reached, pending = set(), [callee]
            while pending:
                if (current := pending.pop()) not in reached:
                    reached.add(current)
                    pending += [it for it, _ in calls.get(current, ())]
            yield from [line] * (name in reached)


def _calls(function: ast.FunctionDef) -> Iterator[tuple[str, int]]:
    for node in ast.walk(function):
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("self"), name)):
                yield name, node.lineno


def _nodes(statements: Collection[ast.stmt]) -> Iterator[ast.AST]:
    return (node for statement in statements for node in ast.walk(statement))
