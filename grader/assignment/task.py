"""The task as a web page states it, in Markdown."""

import ast
import re
from collections.abc import Iterator

from grader.assignment.assignment import Assignment
from grader.core.syntax import parse

# A row of a table, or an item of a list, that starts with one of our commands.
_COMMAND = re.compile(r"^[|*-] *`grade\b.*\n?", re.MULTILINE)


def task_of(assignment: Assignment) -> str:
    """Return the instructions without our commands, and the docstrings if a solution made them."""
    files, handout = assignment.handouts(), assignment.settings.handout
    if handout.lower().endswith((".md", ".markdown")):
        return files[handout].decode("utf-8-sig", "replace")
    if handout.lower().endswith((".txt", ".rst")):
        return _as_written(files[handout].decode("utf-8-sig", "replace"))
    if handout:
        return f"The task is in `{handout}`, which comes with the template."
    pieces = [_COMMAND.sub("", files.get("INSTRUCTIONS.md", b"").decode())]
    if assignment.tests or any(check.group for check in assignment.checks):
        pieces.append("## The task")
        for name, text, _ in reversed(assignment.template.sections):
            tree = parse(text) or ast.Module([], [])
            heading = f"**{name}**" if assignment.settings.modules else ""
            pieces += [heading, _as_written(ast.get_docstring(tree)), *_described(tree.body)]
    if name := assignment.settings.student_tests:
        tree = parse(files.get(name, b"").decode(errors="replace")) or ast.Module([], [])
        pieces += [f"**{name}**", _as_written(ast.get_docstring(tree))]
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
