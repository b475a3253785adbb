"""Read the `>>>` examples in a file's docstrings. Each docstring is one test."""

import ast
import doctest
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from grader.authoring.formats.found import Found, Source
from grader.authoring.formats.python_tests import pytests_setting
from grader.core.errors import InputError
from grader.core.imports import module_name
from grader.core.sources import Sources
from grader.core.uses import DEFINITIONS, bound_by, nodes_in
from grader.submission.intake import decode

_RUNNERS = re.compile(r"testmod|testfile|run_docstring_examples|Doc(Test|File)(Suite|Runner)")


def read(path: Path, solution: Sources, is_the_solution: bool) -> Source | None:
    """Read the examples. Those of another file, such as the starter, run among the solution's
    names.

    That file cannot be run, so its docstrings are read. doctest itself searches the solution.
    """
    main = solution.files[-1]
    text = decode(path.read_bytes()) if path.is_file() and not is_the_solution else ""
    code = text if path.suffix == ".py" else ""
    source = solution if is_the_solution else Sources.of({main: code})
    usual = _flags_in(solution.body) or pytests_setting(path, "doctest_optionflags")
    if not usual and "--doctest-modules" in pytests_setting(path, "addopts"):
        usual = ["ELLIPSIS"]
    flags, docstrings = {}, {}
    for file in source.files:
        module, body = module_name(file), source.body_of(file)
        flags[module] = _flags_in(body) or usual
        docstrings[module] = list(_docstrings(ast.Module(body, []), ()))
        if text and path.suffix != ".py":
            docstrings[module] = [(path.stem, text)]
    try:
        found = with_docstrings(Source("doctest", searched=flags), docstrings)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    if is_the_solution:
        return found if any(">>>" in line for line in solution.lines) else None
    return found._replace(searched={}) if found.listing else None


def with_docstrings(source: Source, docstrings: Mapping[str, Sequence[tuple[str, str]]]) -> Source:
    """Take these as its tests, by their modules. Only the last module has a shared name bare."""
    listing = {}
    owners = {name: module for module, own in docstrings.items() for name, _ in own}
    for module, own in docstrings.items():
        for name, text in own:
            if doctest.DocTestParser().get_examples(text, name):
                key = f"{module}.{name}" if owners[name] != module and name else name or module
                listing[key] = [module, text, *source.searched[module]]
    places = {name: place for place, name in enumerate(source.listing)}
    found = []
    for name in sorted(listing, key=lambda name: places.get(name, len(places))):
        shown = name.removeprefix("__test__.")
        part = shown.partition(".")[0]
        found.append(Found(f"doctest.json::{name}", part, f"The examples of {shown}"))
    return source._replace(listing=listing, found=found)


def _flags_in(body: Sequence[ast.stmt]) -> list[str]:
    """Return the flags that this code hands to doctest, also through its variables."""
    nodes = list(nodes_in(body))
    settings = [node for node in nodes if isinstance(node, ast.Assign | ast.AugAssign)]
    words: list[str] = []
    for node in nodes:
        if isinstance(node, ast.Call) and _RUNNERS.search(ast.unparse(node.func)):
            given = (word.value for word in node.keywords if word.arg == "optionflags")
            words += re.findall(r"\w+", " ".join(map(ast.unparse, given)))
    for word in words:  # the list grows
        values = (ast.unparse(node.value) for node in settings if word in bound_by(node))
        words += set(re.findall(r"\w+", " ".join(values))) - set(words)
    return [
        name
        for name, bit in doctest.OPTIONFLAGS_BY_NAME.items()
        if name in words or any(word.isdecimal() and int(word) & bit for word in words)
    ]


def _docstrings(
    node: ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef, names: Sequence[str]
) -> Iterator[tuple[str, str]]:
    if docstring := ast.get_docstring(node, clean=False):
        yield ".".join(names), docstring
    for inner in node.body if isinstance(node, ast.Module | ast.ClassDef) else ():
        if isinstance(inner, DEFINITIONS):
            yield from _docstrings(inner, [*names, inner.name])


def without_examples(text: str, docstrings: Sequence[str]) -> str:
    """Return a file's text with these docstrings cut off at their first example."""
    lines = text.split("\n")
    words = [docstring.split() for docstring in docstrings]  # Python 3.13 drops their indentation
    found = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant))
    for node in sorted(found, key=lambda constant: -constant.lineno):
        if isinstance(node.value, str) and node.value.split() in words:
            before, after = lines[node.lineno - 1], lines[(node.end_lineno or 0) - 1]
            prose = (
                node.value.partition(">>>")[0].rstrip().replace("\\", "\\\\").replace('"', '\\"')
            )
            ending = after.encode()[node.end_col_offset :].decode()
            new = f'{before.encode()[: node.col_offset].decode()}"""{prose}"""{ending}'
            lines[node.lineno - 1 : node.end_lineno] = [new]
    return "\n".join(lines)
