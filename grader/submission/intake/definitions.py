"""Count the graded functions that a text defines. It reads lines, so a syntax error is no bar."""

import re
from collections.abc import Collection

from grader.core.uses import PROGRAM

_DEFINITION = re.compile(
    r"^(?P<indent>[ \t]*+)"
    r"(?:(?:def|class)[ \t]+(?P<name>\w++)(?!\(self\b)|(?P<bound>\w++) *= *lambda\b)"
    r"|^(?P<variable>\w++) *=(?!=)(?P<blank> *(\.\.\.|None) *$)?",
    re.MULTILINE,
)
_PROSE = re.compile(r"#.*|(\"\"\"|''')[\s\S]*?(?:\1|\Z)")
_SIGNATURE = re.compile(r" *:|[^()]*+\([^)]*+\)[^:\n]*+:?|.*")
_STUB_LINE = re.compile(r"pass|\.\.\.|return( +None)?|raise NotImplementedError.*|def .*:|@.*|")


def count_definitions(text: str, functions: Collection[str]) -> tuple[int, int]:
    """Count the functions that are written, and those that are there at all, stubs included.

    An answer may also be a variable.
    """
    every = list(_DEFINITION.finditer(text))
    found = [match for match in every if (match["name"] or match["bound"]) in functions]
    written = {
        match["variable"]: not match["blank"] for match in every if match["variable"] in functions
    }
    if PROGRAM in functions and re.search(r"\b(print|input) *\(|\bsys\.std", _PROSE.sub("", text)):
        written[PROGRAM] = True
    for index, definition in enumerate(found, 1):
        end = found[index].start() if index < len(found) else len(text)
        is_written = not definition["name"] or not _is_stub(
            text[definition.end() : end], len(definition["indent"])
        )
        written[definition["name"] or definition["bound"]] = is_written
    return sum(written.values()), len(written)


def _is_stub(after_name: str, indent: int) -> bool:
    first, *rest = _SIGNATURE.sub("", _PROSE.sub("", after_name), count=1).split("\n")
    if not _STUB_LINE.fullmatch(first.strip()):
        return False
    for line in filter(str.strip, rest):
        if len(line) - len(line.lstrip()) <= indent:
            break
        if not _STUB_LINE.fullmatch(line.strip()):
            return False
    return True
