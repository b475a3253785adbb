"""Read a class of the solution: its constructor, its fields and its methods."""

import ast
from collections.abc import Iterator, Mapping

from grader.core.values.operators import SPELLINGS

Names = Mapping[str, ast.AST]


def is_given(definition: ast.stmt) -> bool:
    """An exception class or an enumeration is no Part: students get it as it is."""
    bases = map(ast.unparse, getattr(definition, "bases", ()))
    return any(base.endswith(("Error", "Exception", "Enum")) for base in bases)


def is_record(definition: ast.ClassDef) -> bool:
    """Tell whether the class's fields are declared, as in a dataclass or a named tuple."""
    marks = map(ast.unparse, (*definition.decorator_list, *definition.bases))
    return any("dataclass" in mark or mark.endswith("NamedTuple") for mark in marks)


def lineage(definition: ast.ClassDef, names: Names) -> Iterator[ast.ClassDef]:
    """Yield its base classes in the file, the farthest first, and then the class itself."""
    for base in definition.bases:
        parent = names.get(ast.unparse(base))
        if isinstance(parent, ast.ClassDef) and parent.lineno < definition.lineno:
            yield from lineage(parent, names)
    yield definition


def own_fields(definition: ast.ClassDef) -> list[ast.AnnAssign]:
    declared = (node for node in definition.body if isinstance(node, ast.AnnAssign))
    fields = [node for node in declared if "ClassVar" not in ast.unparse(node.annotation)]
    return fields if is_record(definition) else []


def fields(definition: ast.ClassDef, names: Names) -> dict[str, ast.AnnAssign]:
    declared = (field for owner in lineage(definition, names) for field in own_fields(owner))
    return {ast.unparse(field.target): field for field in declared}


def functions(definition: ast.ClassDef, names: Names) -> Iterator[ast.FunctionDef]:
    for owner in lineage(definition, names):
        yield from (node for node in owner.body if isinstance(node, ast.FunctionDef))


def public_methods(definition: ast.ClassDef, names: Names) -> dict[str, ast.FunctionDef]:
    """Return the methods by the name under which each is called. A property's starts with a dot."""
    methods = {}
    for function in functions(definition, names):
        is_setter = any(isinstance(mark, ast.Attribute) for mark in function.decorator_list)
        if is_setter or (function.name[0] == "_" and function.name not in SPELLINGS):
            continue
        is_property = "property" in map(ast.unparse, function.decorator_list)
        methods[f".{function.name}" if is_property else function.name] = function
    return methods


def constructor(definition: ast.ClassDef, names: Names) -> ast.FunctionDef:
    """Return its `__init__` or, for a dataclass or a class without one, what that would be."""
    searched = [definition] if is_record(definition) else list(lineage(definition, names))
    for owner in reversed(searched):
        for node in owner.body:
            if isinstance(node, ast.FunctionDef) and node.name == "__init__":
                return node
    listed = map(ast.unparse, fields(definition, names).values())
    parameters = ", ".join(field for field in listed if "init=False" not in field)
    made = ast.parse(f"def __init__(self, {parameters}): pass").body[0]
    assert isinstance(made, ast.FunctionDef)
    return made


def visible_fields(definition: ast.ClassDef, names: Names) -> set[str]:
    """Return the attributes that the task names. Any other is how this solution keeps its state."""
    properties = {name[1:] for name in public_methods(definition, names) if name.startswith(".")}
    parameters = {parameter.arg for parameter in constructor(definition, names).args.args[1:]}
    return properties | parameters | set(fields(definition, names))
