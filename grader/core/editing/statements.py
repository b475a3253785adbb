"""The edits that may undo a slip: of a token, of a statement, or of where one stands."""

import ast
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from grader.core.editing.engine import Edit, Site, children, sites, top
from grader.core.editing.tokens import BROAD, LIKELY, PLAUSIBLE, SPECIAL, Vocabulary, token_edits
from grader.core.syntax import last_line, replaced

Block = list[ast.stmt]
_LOOPS = (ast.For, ast.While)
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_MOVED = "indentation"
_WRAPPERS = ("list", "tuple", "bool", "int", "float", "str", "sorted", "abs", "len")
_REMOVABLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.Return, ast.Break, ast.Continue, ast.If)


class Evidence(NamedTuple):
    """What the failing calls show.

    `variables` is by function. `answers` are the results that they should have had, `guards` are
    conditions for empty input with the answer then, and `writes` are assignments never made.
    """

    lines: Collection[int]
    variables: Mapping[str, Mapping[str, type | None]]
    words: Vocabulary
    function: str
    parameters: Sequence[str]
    answers: Sequence[ast.expr]
    guards: Sequence[tuple[int, ast.expr]]
    writes: Sequence[tuple[int, str, ast.expr]]


def edits(statements: Sequence[ast.stmt], evidence: Evidence) -> list[Edit]:
    """Propose edits of only the evidence's lines, and of the first lines of their functions."""
    return list(_Proposer(evidence, None).inside(top(statements), in_loop=False))


class _Proposer:
    def __init__(self, evidence: Evidence, function: ast.FunctionDef | None) -> None:
        self.evidence = evidence
        self.function = function
        seen = evidence.variables.get(function.name if function else "<module>", {})
        nodes = list(ast.walk(function)) if function else []
        own = [node.arg for node in nodes if isinstance(node, ast.arg)]
        own += [
            node.id for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is ast.Store
        ]
        self.words = evidence.words._replace(variables=dict.fromkeys(own) | dict(seen))

    def inside(self, site: Site, in_loop: bool) -> Iterator[Edit]:
        """Yield edits of the statements in the site's blocks."""
        for child in children(site):
            looping = in_loop or (isinstance(site.node, _LOOPS) and child.field == "body")
            if isinstance(child.node, ast.match_case | ast.ExceptHandler):
                for guard in (part for part in children(child) if part.field == "guard"):
                    for token in sites(guard):
                        yield from token_edits(token, self.words)
                yield from self.inside(child, looping)
            elif isinstance(child.node, ast.stmt):
                span = range(child.node.lineno, last_line(child.node) + 1)
                if any(line in span for line in self.evidence.lines):
                    yield from self.statement(child, looping)

    def statement(self, site: Site, in_loop: bool) -> Iterator[Edit]:
        node = site.node
        if isinstance(node, ast.FunctionDef):
            inner = _Proposer(self.evidence, node)
            for rank, line, body in inner.ends(node):
                yield Edit(site, [replaced(node, body=body)], line, rank)
            yield from inner.inside(site, in_loop=False)
            yield from self.parameters(site)
            return
        if node.lineno in self.evidence.lines and not isinstance(node, ast.ClassDef):
            heading = (child for child in children(site) if child.field not in _BLOCKS)
            for token in (site, *(part for child in heading for part in sites(child))):
                yield from token_edits(token, self.words)
            for rank, new, idea in self.whole(node, in_loop):
                yield Edit(site, new, node.lineno, rank, idea)
        yield from self.inside(site, in_loop)
        if not isinstance(node, ast.ClassDef):
            yield from _moves(site)

    def parameters(self, function: Site) -> Iterator[Edit]:
        """Propose another default, or the order of parameters that the task has."""
        site = next(child for child in children(function) if child.field == "args")
        for default in (
            child for child in children(site) if child.field in ("defaults", "kw_defaults")
        ):
            yield from token_edits(default, self.words)
        own, asked = (
            {parameter.arg: parameter for parameter in site.node.args},
            list(self.evidence.parameters),
        )
        is_graded = function.node.name == self.evidence.function
        if is_graded and own.keys() == set(asked) and list(own) != asked:
            ordered = replaced(site.node, args=[own[name] for name in asked])
            yield Edit(site, [ordered], function.node.lineno, LIKELY, "parameter_order")

    def whole(self, node: ast.stmt, in_loop: bool) -> Iterator[tuple[int, Sequence[ast.stmt], str]]:
        match node:
            case ast.Expr(
                ast.Compare(
                    ast.Name() | ast.Attribute() | ast.Subscript() as left, [ast.Eq()], [right]
                )
            ):
                yield LIKELY, [ast.Assign([replaced(left, ctx=ast.Store())], right)], "compared"
            case ast.Expr(ast.Call(ast.Name("print"), [value])) if self.function:
                yield LIKELY, [ast.Return(value)], ""
            case ast.Expr(value):
                yield from ((PLAUSIBLE, [statement], "") for statement in self.kept(value))
            case ast.Assign([ast.Name() | ast.Attribute() | ast.Subscript() as target], value):
                yield PLAUSIBLE, [ast.AugAssign(target, ast.Add(), value)], ""
                if isinstance(value, ast.Call):
                    yield PLAUSIBLE, [ast.Expr(value)], ""
                if isinstance(value, ast.Name):
                    yield PLAUSIBLE, [replaced(node, value=_call("list", value))], ""
                if isinstance(target, ast.Name) and self.words.variables.get(target.id) is list:
                    all_of = ast.Subscript(
                        replaced(target, ctx=ast.Load()), ast.Slice(), ast.Store()
                    )
                    yield PLAUSIBLE, [replaced(node, targets=[all_of])], ""
            case ast.AugAssign(target, _, value):
                yield PLAUSIBLE, [ast.Assign([target], value)], ""
            case ast.Return(value):
                yield from (
                    (BROAD, [ast.Return(result)], "") for result in self.other_results(value)
                )
                if in_loop:
                    yield BROAD, [ast.Break()], ""
                    yield BROAD, [ast.Continue()], ""
                yield from ((BROAD, [write, node], "") for write in self.writes())
            case ast.Break() | ast.Continue():
                yield LIKELY, [ast.Continue() if isinstance(node, ast.Break) else ast.Break()], ""
            case ast.For(iter=items):
                yield from (
                    (BROAD, [replaced(node, iter=copied)], "")
                    for copied in (_call("list", items), _reversed(_call("list", items)))
                )
            case ast.If(test, body, orelse):
                yield PLAUSIBLE, [replaced(node, test=ast.UnaryOp(ast.Not(), test))], ""
                if in_loop:
                    yield BROAD, [replaced(node, body=[*body, ast.Break()])], ""
                yield BROAD, [ast.While(test, body, orelse)], ""
                yield BROAD, body, ""
                if orelse:  # `elif` for `if`, or an `else` too many
                    yield BROAD, [replaced(node, orelse=[]), *orelse], ""
                    yield BROAD, [replaced(node, orelse=[])], ""
                yield from (
                    (BROAD, [replaced(node, test=wider)], "") for wider in self.other_tests(test)
                )
        if isinstance(node, _REMOVABLE):
            yield BROAD, [ast.Pass()], ""

    def kept(self, value: ast.expr) -> Iterator[ast.stmt]:
        """Yield ways to keep a value that was worked out and thrown away."""
        if self.function:
            yield ast.Return(value)
        match value:
            case (
                ast.Call(ast.Attribute(ast.Name(name)))
                | ast.Call(args=[ast.Name(name), *_])
                | ast.BinOp(ast.Name(name))
            ):
                yield ast.Assign([ast.Name(name, ast.Store())], value)

    def other_tests(self, test: ast.expr) -> Iterator[ast.expr]:
        """Yield the condition with one more case, for a constant that it forgot."""
        first = test.values[0] if isinstance(test, ast.BoolOp) else test
        match first:
            case ast.Compare(_, [ast.Eq() | ast.NotEq() as operator], [ast.Name(name)]) if (
                name in self.words.constants
            ):
                joiner = ast.Or() if isinstance(operator, ast.Eq) else ast.And()
                for other, value in self.words.constants.items():
                    if type(value) is type(self.words.constants[name]) and other != name:
                        more = replaced(first, comparators=[ast.Name(other, ast.Load())])
                        yield ast.BoolOp(joiner, [test, more])

    def other_results(self, value: ast.expr | None) -> Iterator[ast.expr]:
        if value and not isinstance(value, ast.Constant):
            yield from (_call(name, value) for name in _WRAPPERS)
            yield from (ast.UnaryOp(ast.Not(), value), _reversed(value))
        yield from self.results()

    def results(self) -> Iterator[ast.expr]:
        """Yield what a `return` that is missing might give."""
        for name, kind in self.words.variables.items():
            yield ast.Name(name, ast.Load())
            if kind in (list, tuple, str, dict):
                yield _call("len", ast.Name(name, ast.Load()))
        yield from self.evidence.answers

    def parameter(self, position: int) -> ast.expr | None:
        """Return the graded function's own name for an argument."""
        function = self.function
        if function and function.name == self.evidence.function and function.args.args[position:]:
            return ast.Name(function.args.args[position].arg, ast.Load())
        return None

    def writes(self) -> Iterator[ast.stmt]:
        for position, field, value in self.evidence.writes:
            if owner := self.parameter(position):
                yield ast.Assign([ast.Attribute(owner, field, ast.Store())], value)

    def ends(self, function: ast.FunctionDef) -> Iterator[tuple[int, int, Block]]:
        """Propose a last `return` that is missing, or a guard for empty input."""
        body, last = function.body, function.body[-1]
        if not isinstance(last, ast.Return):
            for value in self.results():
                yield (
                    PLAUSIBLE,
                    last_line(last),
                    [*body, ast.copy_location(ast.Return(value), last)],
                )
        start = int(ast.get_docstring(function) is not None and len(body) > 1)
        for position, answer in self.evidence.guards:
            if empty := self.parameter(position):
                guard = ast.If(ast.UnaryOp(ast.Not(), empty), [ast.Return(answer)], [])
                yield SPECIAL, body[start].lineno, [ast.copy_location(guard, body[start]), *body]


def _moves(site: Site) -> Iterator[Edit]:
    """Move a statement into or out of this one's blocks, or past its neighbour."""
    assert site.position is not None
    node, block = site.node, site.siblings
    previous = block[site.position - 1] if site.position else None
    following = next(iter(block[site.position + 1 :]), None)
    if isinstance(following, ast.FunctionDef | ast.ClassDef):
        following = None
    for name in ("body", "orelse") if isinstance(node, (*_LOOPS, ast.If, ast.With)) else ():
        if not (inner := getattr(node, name, [])):
            continue

        def holding(statements: Block, name: str = name) -> Any:
            return replaced(node, **{name: statements or [ast.Pass()]})

        first, last = inner[0], inner[-1]
        if len(inner) > 1 or name == "orelse":
            yield Edit(site, [holding(inner[:-1]), last], last.lineno, PLAUSIBLE, _MOVED)
        if len(inner) > 1:
            yield Edit(site, [first, holding(inner[1:])], first.lineno, PLAUSIBLE, _MOVED)
        if following:
            yield Edit(site, [holding([*inner, following])], following.lineno, PLAUSIBLE, _MOVED, 2)
        if isinstance(previous, ast.Assign | ast.AugAssign):
            earlier = site._replace(node=previous, position=site.position - 1)
            yield Edit(earlier, [holding([previous, *inner])], previous.lineno, BROAD, replaces=2)
        if isinstance(node, _LOOPS) and isinstance(last, ast.If) and last.orelse:
            branch, otherwise = _without_else(last)
            moved = [holding([*inner[:-1], branch]), *otherwise]
            yield Edit(site, moved, otherwise[0].lineno, PLAUSIBLE, _MOVED)
    if isinstance(node, ast.If) and not node.orelse and isinstance(following, ast.If):
        chained = replaced(node, orelse=[following])
        yield Edit(site, [chained], following.lineno, PLAUSIBLE, replaces=2)
    if following:
        yield Edit(site, [following, node], node.lineno, BROAD, replaces=2)


def _without_else(node: ast.If) -> tuple[ast.If, Block]:
    """Return a chain of `if` and `elif` without its last branch, and that branch."""
    match node.orelse:
        case [ast.If(orelse=[_, *_]) as inner]:
            shorter, otherwise = _without_else(inner)
            return replaced(node, orelse=[shorter]), otherwise
    return replaced(node, orelse=[]), node.orelse


def _call(name: str, value: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name, ast.Load()), [value], [])


def _reversed(value: ast.expr) -> ast.expr:
    return ast.Subscript(value, ast.Slice(step=ast.Constant(-1)), ast.Load())
