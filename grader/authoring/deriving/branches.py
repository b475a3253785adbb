"""Learn which way the solution goes through each case.

A version of it notes each condition with its outcome, each way out of a function, and whether any
loop or recursion went round. A note is a short text, such as "test 3 True".
"""

import ast
import copy
from collections.abc import Sequence
from typing import Any

from grader.authoring.deriving.drafts import Draft, draft
from grader.authoring.deriving.oracle import Oracle
from grader.authoring.deriving.task import Unit
from grader.authoring.deriving.variants import rewritten
from grader.core.sources import Sources
from grader.core.syntax import last_line
from grader.core.uses import is_main_block

# A whole condition; one of its clauses; a `return`, `raise` or `except`; and a round.
TEST, CLAUSE, EXIT, ROUND = "test", "clause", "exit", "round"
_HELPERS = """
def __decided__(label, value):
    if type(value) is bool or label.startswith("test") or not hasattr(value, "shape"):
        __note__(f"{label} {bool(value)}")
    return value

def __went_round__(value):
    if type(value) is not range or value:
        __note__("round")
    return value
"""


class Branches:
    """Holds the solution's branches.

    `conditions` has the expression of each test and clause, by its label, such as "test 3".
    """

    def __init__(self, source: Sources, unit: Unit, other_parts: Sequence[str]) -> None:
        """Mark the unit's branches. Those of `other_parts` are those Parts' behaviours."""
        own = [node for node in unit.code if getattr(node, "name", "") not in other_parts]
        marker = _Marker({row for node in own for row in range(node.lineno, last_line(node) + 1)})
        self._version = rewritten(source, marker, _HELPERS)
        self.conditions = marker.conditions

    def noted(self, oracle: Oracle, cases: Sequence[Draft]) -> list[Draft]:
        pairs = zip(cases, oracle.notes(self._version, cases), strict=True)
        return [draft(case, notes=notes) for case, notes in pairs]

    def condition_of(self, note: str) -> tuple[ast.expr, bool] | None:
        label, _, outcome = note.rpartition(" ")
        return (self.conditions[label], outcome == "True") if label in self.conditions else None


class _Marker(ast.NodeTransformer):
    def __init__(self, rows: set[int]) -> None:
        self._rows = rows
        self._function = ""
        self._exits = 0
        self.conditions: dict[str, ast.expr] = {}

    def visit(self, node: ast.AST) -> Any:
        is_own = not isinstance(node, ast.stmt) or node.lineno in self._rows
        return super().visit(node) if is_own else node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outer, self._function = self._function, node.name
        self.generic_visit(node)
        self._function = outer
        return node

    def visit_If(self, node: ast.If | ast.IfExp) -> ast.AST:
        if isinstance(node, ast.If) and is_main_block(node):
            return self.generic_visit(node)
        test, node.test = node.test, ast.Constant(True)
        marked = self._decided(TEST, test, self._clauses(copy.deepcopy(test)))
        self.generic_visit(node)
        node.test = marked
        return node

    visit_IfExp = visit_If

    def visit_Return(self, node: ast.Return) -> ast.AST:
        if isinstance(node.value, ast.BoolOp | ast.Compare):
            node.value = self._clauses(node.value)
        else:
            self.generic_visit(node)
        return self._after_a_note(node)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        return self._after_a_note(node)

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self.generic_visit(node)
        node.body[0] = self._after_a_note(node.body[0])
        return node

    def visit_While(self, node: ast.While | ast.For) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(0, ast.copy_location(ast.Expr(_call("__note__", ROUND)), node))
        return node

    visit_For = visit_While

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if ast.unparse(node.func) in ("range", self._function):
            return ast.copy_location(_call("__went_round__", node), node)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        return self._clauses(node)

    def _clauses(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.BoolOp):
            node.values = list(map(self._clauses, node.values))
            return node
        return self._decided(CLAUSE, copy.deepcopy(node), self.visit(node))

    def _decided(self, kind: str, condition: ast.expr, value: ast.expr) -> ast.expr:
        label = f"{kind} {len(self.conditions)}"
        self.conditions[label] = condition
        return ast.copy_location(_call("__decided__", label, value), condition)

    def _after_a_note(self, statement: ast.stmt) -> ast.stmt:
        self._exits += 1
        note = ast.Expr(_call("__note__", f"{EXIT} {self._exits}"))
        return ast.copy_location(ast.If(ast.Constant(True), [note, statement], []), statement)


def _call(function: str, *arguments: str | ast.expr) -> ast.expr:
    values = [ast.Constant(value) if isinstance(value, str) else value for value in arguments]
    return ast.Call(ast.Name(function, ast.Load()), values, [])
