"""The `>>>` examples in a file's docstrings. Each docstring is one test."""

import ast
import doctest
from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.errors import InputError
from grader.formats.found import Found, Source
from grader.imports import module_name
from grader.intake import decode
from grader.sources import Sources
from grader.uses import DEFINITIONS


def read(path: Path, solution: Sources, is_the_solution: bool) -> Source | None:
    """Those of another file, such as the starter, are run among the solution's names."""
    main, listing = solution.files[-1], {}
    text = decode(path.read_bytes()) if path.is_file() and not is_the_solution else ""
    source = solution if is_the_solution else Sources.of({main: text})
    if text and path.suffix != ".py":
        listing[path.stem] = [module_name(main), text]
    for file in source.files if is_the_solution or path.suffix == ".py" else ():
        module = module_name(file)
        for name, docstring in _docstrings(ast.Module(source.body_of(file), []), ()):
            listing[name or module] = [module, docstring]
    try:
        parser = doctest.DocTestParser()
        listing = {name: it for name, it in listing.items() if parser.get_examples(it[1], name)}
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    found = [
        Found(f"doctest.json::{name}", name.partition(".")[0], f"The examples of {name}")
        for name in listing
    ]
    return Source("doctest", listing=listing, found=found) if listing else None


def _docstrings(
    node: ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef, names: Sequence[str]
) -> Iterator[tuple[str, str]]:
    if docstring := ast.get_docstring(node, clean=False):
        yield ".".join(names), docstring
    for inner in node.body if isinstance(node, ast.Module | ast.ClassDef) else ():
        if isinstance(inner, DEFINITIONS):
            yield from _docstrings(inner, [*names, inner.name])


def without_examples(text: str, docstrings: Sequence[str]) -> str:
    """Of a file's text: these docstrings, less all from their first example on."""
    lines = text.split("\n")
    found = (it for it in ast.walk(ast.parse(text)) if isinstance(it, ast.Constant))
    for node in sorted(found, key=lambda it: -it.lineno):
        if isinstance(node.value, str) and node.value in docstrings:
            before, after = lines[node.lineno - 1], lines[(node.end_lineno or 0) - 1]
            prose = (
                node.value.partition(">>>")[0].rstrip().replace("\\", "\\\\").replace('"', '\\"')
            )
            ending = after.encode()[node.end_col_offset :].decode()
            new = f'{before.encode()[: node.col_offset].decode()}"""{prose}"""{ending}'
            lines[node.lineno - 1 : node.end_lineno] = [new]
    return "\n".join(lines)
