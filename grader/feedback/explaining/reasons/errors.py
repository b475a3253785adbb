"""Find reasons for the exceptions that beginners meet most."""

import ast
import contextlib
import difflib
import re
from collections.abc import Iterator

from grader.core.printable import counted, printable
from grader.core.uses import bound_by
from grader.feedback.explaining.reasons.scene import Reason, Scene

_KINDS = {"int": "a number", "float": "a number", "str": "a string", "NoneType": "None"}
# A pattern of Python's message, and what it means. "{line}" is the line, and "{0}" the first type.
_MEANINGS = {
    r"invalid literal for int\(\).*: '\s*-?\d*\.\d*\s*'": (
        "int() reads only whole numbers, and line {line} gave it a text with a decimal point."
    ),
    r"(?:invalid literal for int\(\)|could not convert string to float)[^:]*: (.{1,60})": (
        "Line {line} tried to turn the text {raw} into a number, but cannot read it as one."
    ),
    r"can only concatenate (list|tuple) \(not \"(\w+)\"\)": (
        "On line {line}, `+` can join {0} only with another one, and the other side was {1}."
    ),
    r"can only concatenate (str) \(not \"(\w+)\"\)": (
        "On line {line}, `+` has {0} on one side and {1} on the other, which it cannot join."
    ),
    r"unsupported operand type\(s\) for .*: '(\w+)' and '(\w+)'": (
        "Line {line} calculates with {0} and {1}, which do not go together."
    ),
    r"not supported between instances of '(\w+)' and '(\w+)'": (
        "Line {line} compares {0} with {1}, and Python has no order for those."
    ),
    r"'(\w+)' object is not iterable": (
        "Line {line} needs something with items in it, such as a list, and got {0}."
    ),
    r"'(?:builtin_function_or_method|function|method)' object is not subscriptable": (
        "Line {line} has square brackets after a function. A call takes round ones."
    ),
    r"slice indices must be integers": "On line {line}, the ends of a slice must be whole numbers.",
    r"'(\w+)' object is not subscriptable": (
        "Line {line} uses square brackets on {0}, which has no items to pick from."
    ),
    r"object of type '(\w+)' has no len": "Line {line} asks for the length of {0}, which has none.",
    r"indices must be integers(?: or slices)?, not '?(\w+)": (
        "What stands in square brackets must be a whole number. On line {line} it was {0}."
    ),
    r"'(\w+)' object cannot be interpreted as an integer": (
        "Line {line} needs a whole number, and got {0}."
    ),
    r"'(tuple|str)' object does not support item": (
        "Line {line} tries to change an item of {0}, which Python never allows."
    ),
    r"'(NoneType|int|float|str|list|tuple|dict|set)' object has no attribute '(\w+)'": (
        "Line {line} uses .{raw} on {0}, which has no such thing."
    ),
    r"(?:arg is an empty sequence|iterable argument is empty)": (
        "Line {line} asks for the largest or smallest of no items at all."
    ),
    r"(?:x not in list|is not in list)": (
        "Line {line} looks for an item that is not in the list then."
    ),
    r"pop from empty": "Line {line} takes an item out when there is none left.",
    r"(?:division|modulo) by zero": "Line {line} divides by something that is 0 in this call.",
    r"(?:too many|not enough) values to unpack": (
        "Line {line} has another number of names on its left than there are values to give them."
    ),
    r"changed size during iteration": (
        "The loop on line {line} goes through something that changes its size meanwhile."
    ),
}


def reasons(scene: Scene) -> Iterator[Reason]:
    name, message, line = scene.error
    yield from _parameters(scene)
    if not line or scene.on_the_line(ast.Raise):  # the student's own exception means what it says
        return
    if name == "UnboundLocalError":
        yield from _unset(scene)
    elif name == "NameError":
        yield from _unknown(scene)
    elif name == "IndexError":
        yield from _past_the_end(scene)
    elif name == "KeyError":
        key = printable(message, 60)
        text = f"Line {scene.at(line)} looks up {key} in a dictionary that has no such key yet."
        yield Reason("no_key", text, line)
    elif name == "RecursionError":
        text = "For this input the calls never reach a case that returns without another call."
        yield Reason("endless_recursion", text, line)
    elif name == "FileNotFoundError" and (file := re.search(r"directory: ('.*')", message)):
        text = (
            f"Line {scene.at(line)} asks for the file {printable(file[1], 80)}, but there is none"
            " of that name where the code is run for grading."
        )
        yield Reason("no_file", text, line)
    elif "object is not callable" in message:
        yield from _not_a_function(scene)
    for pattern, meaning in _MEANINGS.items():
        if found := re.search(pattern, message):
            kinds = [_kind(group, meaning) for group in found.groups()]
            raw = found.groups()[-1] if kinds else ""
            yield Reason(
                "error_meaning", meaning.format(*kinds, line=scene.at(line), raw=raw), line
            )


def _kind(type_name: str, meaning: str) -> str:
    if type_name == "float" and "whole number" in meaning:
        return "a float, as `/` always gives"
    return _KINDS.get(type_name, f"a {type_name}")


def _parameters(scene: Scene) -> Iterator[Reason]:
    found = re.match(r"([\w.]+)\(\) (takes|missing) .*positional", scene.error.message)
    if found and (function := scene.function_named(found[1])):
        count = counted(len(function.args.args), "parameter")
        caller = f"Line {scene.at(scene.error.line)}" if scene.error.line else "The task"
        text = (
            f"{function.name} has {count} on line {scene.at(function)}. {caller} calls it with"
            f" {'more' if found[2] == 'takes' else 'fewer'} arguments than that."
        )
        yield Reason("parameters", text, scene.error.line or function.lineno)


def _name_in(scene: Scene) -> str:
    found = re.search(r"'(\w+)'", scene.error.message)
    return found[1] if found else ""


def _unset(scene: Scene) -> Iterator[Reason]:
    name, line = _name_in(scene), scene.error.line
    function = scene.function_at(line)
    stores = [
        node
        for node in scene.every(ast.Name, function)
        if node.id == name and type(node.ctx) is ast.Store
    ]
    if not (function and stores):
        return
    # Python 3.11 may blame the assignment just before the line that reads the name.
    named = (node for node in scene.every(ast.Name, function) if node.id == name)
    line = min((node.lineno for node in named if node.lineno >= line), default=line)
    first = min(stores, key=lambda node: node.lineno)
    holders = [node for node in scene.outwards(first) if isinstance(node, ast.For)]
    has_no_round = holders and not any(
        step.kind == "round" and step.line == holders[-1].lineno for step in scene.steps
    )
    text = f"Line {scene.at(line)} uses {name} before it has a value."
    if any(name in bound_by(statement) for statement in scene.source.body):
        text += (
            f" Since line {scene.at(first)} assigns to it, it is this function's own variable, and"
            " not the one outside."
        )
    elif has_no_round and scene.steps and first.lineno < line:
        text += f" Only the loop on line {scene.at(holders[-1])} sets it, and that made no round."
    elif first.lineno < line:
        text += f" Line {scene.at(first)} would set it, but was not reached."
    yield Reason("unset", text, line)


def _unknown(scene: Scene) -> Iterator[Reason]:
    name, line = _name_in(scene), scene.error.line
    function = scene.function_at(line)
    own = (
        {bound for node in ast.iter_child_nodes(function) for bound in bound_by(node)}
        if function
        else set()
    )
    known = own | {bound for statement in scene.source.body for bound in bound_by(statement)}
    text = f"Line {scene.at(line)} uses the name {name}, which means nothing there."
    attributes = {
        node.attr for node in scene.every(ast.Attribute) if ast.unparse(node.value) == "self"
    }
    parameters = [parameter.arg for parameter in function.args.args] if function else []
    if name in attributes and "self" in parameters:
        text += f" The object's attribute is reached as self.{name}."
    elif near := difflib.get_close_matches(name, known - {name}, n=1, cutoff=0.75):
        text += f" There is a name {near[0]}."
    elif parameters and function:
        text += f" The parameters of {function.name} are called {', '.join(parameters)}."
    yield Reason("unknown_name", printable(text), line)


def _past_the_end(scene: Scene) -> Iterator[Reason]:
    line = scene.error.line
    for node in scene.on_the_line(ast.Subscript):
        with contextlib.suppress(LookupError):
            items, place = (scene.value_of(part, line) for part in (node.value, node.slice))
            if type(items) not in (list, tuple, str) or type(place) is not int:
                continue
            if not items:
                text = f"{scene.code(node.value)} is empty then, so it has no item at all."
            elif not -len(items) <= place < len(items):
                text = (
                    f"That is place {place}, but {scene.code(node.value)} then has"
                    f" {counted(len(items), 'item')}, so its last place is {len(items) - 1}."
                )
            else:
                continue
            yield Reason(
                "past_the_end", f"Line {scene.at(line)} asks for {scene.code(node)}. {text}", line
            )


def _not_a_function(scene: Scene) -> Iterator[Reason]:
    line = scene.error.line
    called = {ast.unparse(call.func) for call in scene.on_the_line(ast.Call)}
    scope = scene.function_at(line)
    for node in scene.every(ast.Name, scope):
        if node.id in called and isinstance(node.ctx, ast.Store):
            text = (
                f"Line {scene.at(node)} makes {node.id} a variable, so on line {scene.at(line)} the"
                " name is no function that can be called."
            )
            yield Reason("hidden_function", text, node.lineno)
    for parameter in scope.args.args if scope else ():
        if parameter.arg in called:
            text = f"On line {scene.at(line)}, round brackets try to call {parameter.arg}."
            yield Reason("hidden_function", text, line)
