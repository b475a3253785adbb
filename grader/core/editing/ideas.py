"""Name the kind of slip that an edit undoes."""

import ast
import builtins

from grader.core.editing.engine import Edit
from grader.core.editing.tokens import SPECIAL

_STRICT_OR_NOT = ({ast.Lt, ast.LtE}, {ast.Gt, ast.GtE})


def idea_of(edit: Edit) -> str:
    """Name the misunderstanding that the edit bears out, or return "" if it shows none."""
    if edit.idea or edit.rank == SPECIAL:
        return edit.idea or "empty"
    old, new = edit.site.node, edit.new[0]
    match old, new:
        case ast.Compare(ops=before), ast.Compare(ops=after) if len(before) == len(after):
            changed = [{type(one), type(other)} for one, other in zip(before, after, strict=True)]
            return "boundary" if any(pair in _STRICT_OR_NOT for pair in changed) else "comparison"
        case ast.BoolOp(op=one), ast.BoolOp(op=other) if type(one) is not type(other):
            return "and_or"
        case ast.BinOp(op=one), ast.BinOp(op=other) if {type(one), type(other)} == {
            ast.Div,
            ast.FloorDiv,
        }:
            return "division"
        case ast.Constant(number), ast.Constant(near) if type(number) is type(near) is int:
            return "off_by_one"
        case _, ast.BinOp(inner, ast.Add() | ast.Sub(), ast.Constant(1)) if inner is old:
            return "off_by_one"
        case ast.BinOp(inner, ast.Add() | ast.Sub(), ast.Constant(1)), _ if inner is new:
            return "off_by_one"
        case ast.BinOp(_, ast.Add(), ast.Constant(1)), ast.BinOp(op=ast.Mult()):
            return "off_by_one"
        case ast.Name(name), ast.Name() if name.islower() and not hasattr(builtins, name):
            return "variable"
        case ast.Assign(), ast.AugAssign():
            return "overwrites"
        case ast.Call(keywords=old_keywords), ast.Call(
            keywords=[*_, ast.keyword("reverse")] as new_keywords
        ):
            return "backwards" if len(new_keywords) > len(old_keywords) else ""
    return ""
