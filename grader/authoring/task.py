"""The task as a web page states it, in Markdown."""

import ast
import re
from collections.abc import Iterator

from grader.authoring.assignment import Assignment

# A row of a table, or an item of a list, that starts with one of our commands.
_COMMAND = re.compile(r"^[|*-] *`grade\b.*\n?", re.MULTILINE)


def task_of(assignment: Assignment) -> str:
    """Its instructions, without our commands. Where a solution made it, also its docstrings."""
    instructions = assignment.handouts().get("INSTRUCTIONS.md", b"").decode()
    pieces = [_COMMAND.sub("", instructions)]
    if any(check.group for check in assignment.checks):
        pieces.append("## The task")
        for name, text, _ in reversed(assignment.template.sections):
            tree, heading = ast.parse(text), f"**{name}**" if assignment.settings.modules else ""
            pieces += [heading, _as_written(ast.get_docstring(tree)), *_described(tree.body)]
    return "\n\n".join(filter(None, pieces))


def _described(body: list[ast.stmt], owner: str = "") -> Iterator[str]:
    for node in body:
        if isinstance(node, ast.FunctionDef):
            yield f"### `{owner}{node.name}({ast.unparse(node.args)})`"
            yield _as_written(ast.get_docstring(node))
        elif isinstance(node, ast.ClassDef):
            yield f"### `class {node.name}`"
            yield _as_written(ast.get_docstring(node))
            yield from _described(node.body, f"{node.name}.")


def _as_written(docstring: str | None) -> str:
    return "\n".join(f"    {line}" for line in docstring.split("\n")) if docstring else ""
