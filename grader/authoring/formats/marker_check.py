"""Stop at a notebook's misspelt or misplaced marker, which would publish a secret or lose a test.

This reads the cells for itself, and depends on no reader of nbgrader's or otter's notebooks.
"""

import difflib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from grader.core.errors import InputError
from grader.core.printable import printable

_HIDDEN, _SOLUTION = "HIDDEN TESTS", "SOLUTION"
# By what an author may write, without its spaces.
_REGIONS = {
    **dict.fromkeys(("HIDDENTESTS", "HIDDENTESTCASES", "HIDDEN"), _HIDDEN),
    **dict.fromkeys(("SECRETTESTS", "PRIVATETESTS"), _HIDDEN),
    "SOLUTION": _SOLUTION,
    "MARKSCHEME": "MARK SCHEME",
}
_BLOCKS = {
    **{name: name for name in ("QUESTION", "PROMPT", "SOLUTION", "TESTS")},
    "HIDDENTESTS": "TESTS",
}
_VERBS = {"BEGIN": "BEGIN", "START": "BEGIN", "END": "END", "EDN": "END", "STOP": "END"}
_REGION = re.compile(r"(?:#|==|--)\s*(BEGIN|END) (HIDDEN TESTS|SOLUTION|MARK SCHEME)")
_ALONE = re.compile(rf"[\s#=<!-]*{_REGION.pattern}\W*")
_BLOCK = re.compile(r"#\s+(BEGIN|END)\s+(QUESTION|PROMPT|SOLUTION|TESTS)\b", re.IGNORECASE)
_FENCED = re.compile(r"(?ms)^```(\w*)[ \t]*\n(.*?)^```[ \t]*$")
_SOLUTION_LINE = re.compile(r"#\s?SOLUTION")


class _Cell(NamedTuple):
    """A notebook's cell. `place` names it for its author, and `about` has nbgrader's notes."""

    place: str
    kind: str
    lines: list[str]
    about: Mapping[str, Any]

    def mistake(self, line: str, what: str) -> InputError:
        return InputError(f"{self.place}: `{printable(line.strip(), 80)}` {what}")


def confirm_markers(path: Path, notebook: Mapping[str, Any]) -> None:
    """Raise an error that names the first cell with a wrong marker."""
    cells = [cell for cell in _cells(path, notebook) if cell.lines]
    if any(cell.kind == "raw" and _BLOCK.match(cell.lines[0]) for cell in cells):
        _confirm_otters(cells)
        return
    is_nbgraders = any(cell.about for cell in cells)
    lines = (line for cell in cells if cell.kind == "code" for line in cell.lines)
    is_marked = any(_REGION.search(line) or _SOLUTION_LINE.search(line) for line in lines)
    for cell in cells:
        if re.match(r"# BEGIN QUESTION\s+name:", "\n".join(cell.lines)):
            raise cell.mistake(cell.lines[0], "counts only in a raw cell.")
        for line, region in _regions(cell, is_nbgraders or is_marked):
            if region == _HIDDEN and not (cell.about.get("grade") and cell.kind == "code"):
                raise cell.mistake(
                    line,
                    "is in no test cell, so these tests would not count. Make it one of"
                    ' nbgrader\'s "Autograder tests", or move them into one.',
                )
            if region == _SOLUTION and is_nbgraders and not cell.about.get("solution"):
                raise cell.mistake(line, "is in no answer cell. Make it one, or move the solution.")
        if is_marked and not is_nbgraders:
            _confirm_solution_lines(cell, in_any_case=False)


def _cells(path: Path, notebook: Mapping[str, Any]) -> Iterator[_Cell]:
    """Yield each cell without blank lines. In prose, a fenced block is otter's or an example."""
    for number, cell in enumerate(notebook["cells"], 1):
        text = "".join(cell.get("source", "")).replace("\r\n", "\n")
        about = cell.get("metadata", {}).get("nbgrader") or {}
        name = f" ({printable(str(about['grade_id']), 60)})" if about.get("grade_id") else ""
        pieces = [(cell["cell_type"], text)]
        if cell["cell_type"] == "markdown":
            pieces = [("markdown", _FENCED.sub("", text))]
            pieces += [("raw", inner) for tool, inner in _FENCED.findall(text) if tool == "otter"]
        for kind, piece in pieces:
            lines = [line for line in piece.split("\n") if line.strip()]
            yield _Cell(f"{path}, cell {number}{name}", kind, lines, about)


def _regions(cell: _Cell, has_solutions: bool) -> Iterator[tuple[str, str]]:
    """Yield each region's first line and name, and stop unless its markers are spelt and paired."""
    opening, inside = "", ""
    for line in cell.lines:
        is_code = cell.kind == "code"
        marker = _REGION.search(line) if is_code else _ALONE.fullmatch(line)
        if not marker:
            may_be_one = line.lstrip().startswith("#") if is_code else line.isupper()
            meant = _meant(line, _REGIONS) if may_be_one and "`" not in line else ""
            if meant and (has_solutions or meant.endswith(_HIDDEN)):
                raise cell.mistake(line, f"is no marker. Write `### {meant}`, or reword it.")
        elif not (has_solutions or marker[2] == _HIDDEN):
            continue
        elif marker[1] == "BEGIN" and marker[2] == inside:
            break
        elif marker[1] == "BEGIN" and not inside:
            opening, inside = line, marker[2]
            yield opening, inside
        elif marker[1] == "END" and marker[2] == inside:
            inside = ""
        elif not inside:
            raise cell.mistake(line, f"has no `### BEGIN {marker[2]}` before it in its cell.")
    if inside:
        raise cell.mistake(opening, f"has no `### END {inside}` after it in its cell.")


def _meant(line: str, names: Mapping[str, str]) -> str:
    """Return the marker that the line comes near to, if it says nothing else."""
    text = re.sub(r"\(.*\)|NO PROMPT", "", line.upper())
    words = re.findall(r"[^\W_]+", re.sub(r"\b(BEGIN|END)(?=HIDDEN|SOLUTION|TESTS)", r"\1 ", text))
    if line.isupper():  # in small letters, these words make it a sentence
        words = [word for word in words if word not in ("OF", "THE", "HERE")]
    if not 2 <= len(words) <= 4:
        return ""
    for verb, rest in ((words[0], words[1:]), (words[-1], words[:-1])):
        if (action := _nearest(verb, _VERBS)) and (name := _nearest("".join(rest), names)):
            return f"{action} {name}"
    return ""


def _nearest(word: str, meanings: Mapping[str, str]) -> str:
    alike = [known for known in meanings if known[0] == word[0]]
    return "".join(meanings[known] for known in difflib.get_close_matches(word, alike, 1, 0.8))


def _is_near(word: str, known: str) -> bool:
    return bool(_nearest(word.upper(), {known: known}))


def _confirm_otters(cells: list[_Cell]) -> None:
    """Check a master notebook, whose raw cells open and close each question and its blocks."""
    is_in_a_question, block, opening = False, "", cells[0]
    for cell in cells:
        first = cell.lines[0]
        if cell.kind != "raw" or not (boundary := _BLOCK.match(first)):
            if cell.kind == "raw" and (meant := _meant(first, _BLOCKS)):
                raise cell.mistake(first, f"is no marker. Write `# {meant}`.")
            if block == "TESTS":
                _confirm_otters_test(cell)
            else:
                _confirm_otters_other(cell, block, is_in_a_question)
            continue
        begins, name = boundary[1].upper() == "BEGIN", boundary[2].upper()
        if block and (begins or name != block):
            break
        if not (is_in_a_question or (begins and name == "QUESTION")):
            raise cell.mistake(first, "has no `# BEGIN QUESTION` before it.")
        if name == "QUESTION":
            is_in_a_question = begins
        elif begins or block:
            block, opening = name if begins else "", cell
        else:
            raise cell.mistake(first, f"has no `# BEGIN {name}` before it.")
    if block:
        raise opening.mistake(opening.lines[0], f"has no raw cell `# END {block}` after it.")


def _confirm_otters_test(cell: _Cell) -> None:
    text = "\n".join(cell.lines)
    if cell.kind != "code" or re.search(r"\A\s*#.*\b(?i:hidden)\b|(?m:^hidden:)", text):
        return
    for line in cell.lines:
        comment = re.fullmatch(r"\W*#\W*([a-z]+?)[ _]?(tests?)?\W*", line, re.IGNORECASE)
        setting = re.fullmatch(r"\s*(\w+)\s*[:=]\s*true\s*", line, re.IGNORECASE)
        flag = comment or (setting if "TEST CONFIG" in text.upper() else None)
        if (flag and _is_near(flag[1], "HIDDEN")) or _meant(line, _REGIONS).endswith(_HIDDEN):
            raise cell.mistake(line, "does not hide this test. Make `# HIDDEN` its first line.")


def _confirm_otters_other(cell: _Cell, block: str, is_in_a_question: bool) -> None:
    """Check a cell that is no test."""
    outside = "is outside `# BEGIN TESTS` and `# END TESTS`, so it hides nothing."
    if is_in_a_question and re.fullmatch(r"#+ ?HIDDEN( TESTS?)?\W*", cell.lines[0]):
        raise cell.mistake(cell.lines[0], outside)
    for line in cell.lines:
        meant = _meant(line, _BLOCKS) if line.startswith("#") and line.isupper() else ""
        is_a_boundary = meant.endswith(("TESTS", "QUESTION")) and "HIDDEN" not in line
        if is_a_boundary or (meant.endswith(_SOLUTION) and cell.kind != "code"):
            raise cell.mistake(line, "counts only as the first line of a raw cell.")
    for line, region in _regions(cell, has_solutions=True):
        if region == _HIDDEN:
            raise cell.mistake(line, outside)
    _confirm_solution_lines(cell, in_any_case=block == _SOLUTION)


def _confirm_solution_lines(cell: _Cell, in_any_case: bool) -> None:
    """Check the comments that end a line of the solution."""
    for line in cell.lines if cell.kind == "code" else ():
        comment = re.fullmatch(r"\s*[^#\s].*#\s*([A-Za-z]+)( NO PROMPT)?\s*", line)
        may_be_one = comment and (in_any_case or comment[1].isupper())
        is_near = comment and may_be_one and _is_near(comment[1], _SOLUTION)
        if is_near and not _SOLUTION_LINE.search(line):
            raise cell.mistake(line, "does not end in a marker. Write `# SOLUTION`, or reword it.")
