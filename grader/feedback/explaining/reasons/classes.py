"""Find reasons in a student's own class. The line at fault is seldom the one that raised."""

import ast
import difflib
import re
from collections.abc import Iterator

from grader.feedback.explaining.reasons.scene import Reason, Scene

# Python's message, and the method that the class lacks.
_SPECIAL_METHODS = {
    r"object of type '(\w+)' has no len": ("__len__", "len()"),
    r"'(\w+)' object is not iterable": ("__iter__", "a `for` loop"),
    r"argument of type '(\w+)' is not": ("__contains__", "`in`"),
    r"'(\w+)' object is not subscriptable": ("__getitem__", "square brackets"),
    r"'<' not supported between instances of '(\w+)'": ("__lt__", "`<`"),
    r"'>' not supported between instances of '(\w+)'": ("__gt__", "`>`"),
    r"unsupported operand type\(s\) for \+: '(\w+)'": ("__add__", "`+`"),
    r"unsupported operand type\(s\) for -: '(\w+)'": ("__sub__", "`-`"),
}


def reasons(scene: Scene) -> Iterator[Reason]:
    name, message, _ = scene.error
    if name == "AttributeError" and (
        found := re.search(r"'(\w+)' .*no attribute '(\w+)'", message)
    ):
        if cls := scene.class_named(found[1]):
            yield _no_attribute(scene, cls, found[2])
    elif name == "TypeError":
        yield from _special_method(scene, message)
        yield from _hidden_method(scene, message)
        yield from _calling(scene, message)


def _methods(cls: ast.ClassDef) -> dict[str, ast.FunctionDef]:
    return {node.name: node for node in cls.body if isinstance(node, ast.FunctionDef)}


def _stored(scene: Scene, cls: ast.ClassDef) -> list[ast.Attribute]:
    """Return each place where the class sets an attribute."""
    return [node for node in scene.every(ast.Attribute, cls) if isinstance(node.ctx, ast.Store)]


def _no_attribute(scene: Scene, cls: ast.ClassDef, wanted: str) -> Reason:
    methods = _methods(cls)
    for node in scene.every(ast.Name, methods["__init__"]) if "__init__" in methods else ():
        if node.id == wanted and isinstance(node.ctx, ast.Store):
            text = (
                f"Line {scene.at(node)} puts {wanted} in a local variable, which is gone when"
                f" __init__ ends. Only what is stored as self.{wanted} stays with the object."
            )
            return Reason("local_attribute", text, node.lineno)
    if reason := _misspelt_constructor(scene, cls):
        return reason
    stored = {node.attr: node for node in reversed(_stored(scene, cls))}
    if wanted in stored:
        line = stored[wanted].lineno
        text = f"{wanted} is first set on line {scene.at(line)}, which had not run for this object."
        return Reason("attribute_not_set", text, line)
    own: dict[str, ast.Attribute | ast.FunctionDef] = {**stored, **methods}
    for near in difflib.get_close_matches(wanted, own, n=1, cutoff=0.8):
        text = f"The class {cls.name} has {near}, but what is asked for is called {wanted}."
        return Reason("near_attribute", text, scene.error.line or own[near].lineno)
    text = f"The class {cls.name} has no method or attribute called {wanted}."
    return Reason("no_attribute", text, scene.error.line or cls.lineno, is_a_gap=True)


def _misspelt_constructor(scene: Scene, cls: ast.ClassDef) -> Reason | None:
    methods = _methods(cls)
    near = [name for name in methods if name.strip("_").lower() in ("init", "int", "innit")]
    if "__init__" in methods or not near:
        return None
    text = (
        f"Python never calls {near[0]}. It looks for __init__, with two underscores on each side."
    )
    return Reason("constructor_name", text, methods[near[0]].lineno)


def _special_method(scene: Scene, message: str) -> Iterator[Reason]:
    for pattern, (method, use) in _SPECIAL_METHODS.items():
        found = re.search(pattern, message)
        if found and (cls := scene.class_named(found[1])) and method not in _methods(cls):
            text = f"The class {cls.name} has no method {method}, which {use} needs."
            yield Reason("special_method", text, cls.lineno, is_a_gap=True)
    if found := re.match(r"(__\w+__) returned non-string", message):
        own = [node for node in scene.every(ast.FunctionDef) if node.name == found[1]]
        for function in own:
            if not any(node.value for node in scene.every(ast.Return, function)):
                text = f"{function.name} must return its text. Printing it gives nothing back."
                yield Reason("no_text", text, function.lineno)


def _hidden_method(scene: Scene, message: str) -> Iterator[Reason]:
    for cls in scene.every(ast.ClassDef) if "object is not callable" in message else ():
        plain = {name for name, method in _methods(cls).items() if not method.decorator_list}
        for node in _stored(scene, cls):
            if node.attr in plain:
                text = (
                    f"Line {scene.at(node)} stores a value as {scene.code(node)}, which hides the"
                    f" method {node.attr}. An attribute and a method cannot share a name."
                )
                yield Reason("hidden_method", text, node.lineno)


def _calling(scene: Scene, message: str) -> Iterator[Reason]:
    if (found := re.match(r"(\w+)\(\) takes no arguments", message)) and (
        cls := scene.class_named(found[1])
    ):
        text = f"The class {cls.name} has no method __init__ to take the arguments."
        yield _misspelt_constructor(scene, cls) or Reason("no_constructor", text, cls.lineno)
    found = re.match(r"(\w+)\.(\w+)\(\) takes (\d+) positional arguments? but (\d+) w", message)
    if found and (cls := scene.class_named(found[1])) and (method := _methods(cls).get(found[2])):
        first = [parameter.arg for parameter in method.args.args[:1]]
        if first != ["self"] and int(found[4]) == int(found[3]) + 1:
            text = (
                f"Python passes the object itself to every method, and {method.name} has no"
                " parameter for that. Its first parameter must be self."
            )
            yield Reason("no_self", text, method.lineno)
