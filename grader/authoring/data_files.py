"""Find the data files to publish: those that the solution names, and those that are given."""

import ast
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from grader.authoring.recipe import files_in
from grader.authoring.recording.surroundings import MAX_FILE_BYTES
from grader.authoring.solution_files import read_data
from grader.core.cases.files import file_text
from grader.core.errors import InputError
from grader.core.printable import printable
from grader.core.sources import Sources
from grader.core.uses import nodes_in

_QUOTED = re.compile(r"""["']([^"'\n]+)(?=["'])""")
_WRITING = r"open\({0}, (mode=)?'[wx]|(to_csv|savetxt|savefig)\({0}|{0}\)?\.write_(text|bytes)"
_MOST_FOLDERS_DEEP = 3


def published(solution: Path, source: Sources, given: Sequence[Path]) -> dict[str, str]:
    """Return the texts of the data files, by the names under which students find them."""
    folder = solution.parent
    names = _names_read(source, [folder])
    paths = {
        file.relative_to(folder).as_posix(): file
        for file in _named(folder, names, _MOST_FOLDERS_DEEP)
    }
    for path in given:
        if path.is_dir():
            top = (
                folder if path.resolve().is_relative_to(folder.resolve()) else path.resolve().parent
            )
            paths |= {
                file.resolve().relative_to(top.resolve()).as_posix(): file
                for file in files_in(path)
            }
            continue
        is_inside = path.resolve().is_relative_to(folder.resolve())
        inner = path.resolve().relative_to(folder.resolve()).as_posix() if is_inside else ""
        paths[inner if posixpath.dirname(inner) in names else path.name] = path
    return read_all(paths)


def named_in(source: Sources, folders: Collection[Path]) -> list[Path]:
    """Return the data files in these folders that the code names."""
    names = _names_read(source, folders)
    return [path for folder in folders for path in _named(folder, names, _MOST_FOLDERS_DEEP)]


def read_all(paths: Mapping[str, Path]) -> dict[str, str]:
    return {name: file_text(read_data(path, MAX_FILE_BYTES)) for name, path in paths.items()}


def confirm_given(solution: Path, words: Iterable[str], files: Collection[str]) -> None:
    """Stop if a sample names a file that is not published.

    `words` are what the author's samples type, and have on the command line.
    """
    beside = {
        path.name for path in solution.parent.iterdir() if path.is_file() and path.suffix != ".py"
    }
    for word in words:
        if word in beside and word not in files:
            raise InputError(
                f"a sample names {printable(word)}, but the solution does not, so that file is not"
                f" published. If students may see it, add: --given {solution.with_name(word)}"
            )


def _names_read(source: Sources, folders: Iterable[Path]) -> set[str]:
    """Return its strings and those quoted in its docstrings, each also by the steps of its path.

    A file that it only writes may lie there from the author's last run, and hold the answer.
    """
    code = "\n".join(map(ast.unparse, source.body))
    constants = (node.value for node in nodes_in(source.body) if isinstance(node, ast.Constant))
    texts = {text for text in constants if isinstance(text, str)}
    texts.update(*map(_QUOTED.findall, list(texts)))
    steps = {
        text: {posixpath.dirname(text), *text.split("/")} for text in texts if "\n" not in text
    }
    every = set().union(*steps.values())
    there = {path.name for folder in folders for path in _named(folder, every, _MOST_FOLDERS_DEEP)}
    written = (text for text in steps if steps[text] & there and _is_only_written(text, code))
    return set().union(*map(steps.__getitem__, steps.keys() - set(written))) - {"", ".", ".."}


def _is_only_written(name: str, code: str) -> bool:
    literal = re.escape(repr(name))
    variables = re.findall(rf"(?m)^\s*(\w+) = {literal}$", code)
    spelling = "(?:{})".format("|".join([literal, *(rf"\b{variable}\b" for variable in variables)]))
    writes = len(re.findall(_WRITING.format(spelling), code))
    reads = re.search(
        rf"open\({spelling}(\)|, (enc|new|(mode=)?'[ra]))|read\w*\({spelling}|{spelling}\)?\.read_",
        code,
    )
    return bool(writes) and not reads


def _named(folder: Path, names: Collection[str], depth: int) -> Iterator[Path]:
    for path in sorted(entry for entry in folder.iterdir() if entry.name in names):
        if path.is_dir() and depth:
            yield from _named(path, names, depth - 1)
        elif path.is_file() and path.suffix not in (".py", ".ipynb"):  # it may name itself
            yield path
