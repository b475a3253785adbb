"""Learn which way the solution goes through each case.

A version of it notes each condition with its outcome, each way out of a function, and whether any
loop or recursion went round. A note is a short text, such as "test 3 True".
"""

import ast
from collections.abc import Sequence
from typing import Any

from grader.authoring.deriving.drafts import Draft, draft
from grader.authoring.deriving.oracle import Oracle
from grader.authoring.deriving.task import Unit
from grader.authoring.deriving.variants import rewritten
from grader.core.rewriting import as_statement, hook, rebuilt
from grader.core.sources import Sources
from grader.core.syntax import last_line, replaced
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
        self._version = rewritten(source, marker.marked, _HELPERS)
        self.conditions = marker.conditions

    def noted(self, oracle: Oracle, cases: Sequence[Draft]) -> list[Draft]:
        pairs = zip(cases, oracle.notes(self._version, cases), strict=True)
        return [draft(case, notes=notes) for case, notes in pairs]

    def condition_of(self, note: str) -> tuple[ast.expr, bool] | None:
        label, _, outcome = note.rpartition(" ")
        return (self.conditions[label], outcome == "True") if label in self.conditions else None


class _Marker:
    def __init__(self, rows: set[int]) -> None:
        self._rows = rows
        self._exits = 0
        self.conditions: dict[str, ast.expr] = {}

    def marked(self, node: Any, function: str = "") -> Any:
        """Return a copy that notes its branches. `function` names the one that the node is in."""
        match node:
            case ast.stmt() if node.lineno not in self._rows:
                return node
            case ast.FunctionDef():
                function = node.name
            case ast.If() if is_main_block(node):
                pass
            case ast.If(test) | ast.IfExp(test):
                decided = self._decided(TEST, test, self._clauses(test, function))
                _, *rest = ast.iter_child_nodes(node)
                return rebuilt(node, [decided, *(self.marked(child, function) for child in rest)])
            case ast.Return(ast.BoolOp() | ast.Compare() as value):
                return self._after_a_note(replaced(node, value=self._clauses(value, function)))
            case ast.Raise():
                return self._after_a_note(node)
            case ast.BoolOp():
                return self._clauses(node, function)
        node = rebuilt(node, [self.marked(child, function) for child in ast.iter_child_nodes(node)])
        match node:
            case ast.Return():
                return self._after_a_note(node)
            case ast.ExceptHandler():
                node.body[0] = self._after_a_note(node.body[0])
            case ast.While() | ast.For():
                node.body.insert(0, as_statement(hook("note", ROUND), node))
            case ast.Call() if ast.unparse(node.func) in ("range", function):
                return ast.copy_location(hook("went_round", node), node)
        return node

    def _clauses(self, node: ast.expr, function: str) -> ast.expr:
        if isinstance(node, ast.BoolOp):
            return replaced(node, values=[self._clauses(value, function) for value in node.values])
        return self._decided(CLAUSE, node, self.marked(node, function))

    def _decided(self, kind: str, condition: ast.expr, value: ast.expr) -> ast.expr:
        label = f"{kind} {len(self.conditions)}"
        self.conditions[label] = condition
        return ast.copy_location(hook("decided", label, value), condition)

    def _after_a_note(self, statement: ast.stmt) -> ast.stmt:
        self._exits += 1
        note = ast.Expr(hook("note", f"{EXIT} {self._exits}"))
        return ast.copy_location(ast.If(ast.Constant(True), [note, statement], []), statement)
