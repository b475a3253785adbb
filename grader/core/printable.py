"""Make text from outside safe to show."""

from collections.abc import Sequence


def printable(text: str, longest: int = 1000) -> str:
    """Return the text with nothing left in it that a terminal would obey or hide."""
    if len(text) > longest:
        text = text[: longest - 3] + "..."
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shown_line(line: str) -> str:
    """Make a line of a student's code printable, and keep its indentation."""
    return printable(line.expandtabs(4).rstrip(), 300)


def line_in_words(line: int, file: str, cell: int) -> str:
    """Complete "line ..." with "3", "3 of shapes.py" or "3 of cell 2"."""
    if cell:
        return f"{line} of cell {cell}"
    return f"{line} of {file}" if file else str(line)


def printable_lines(text: str, most: int = 30, longest: int = 500) -> str:
    """Make the text printable, but let its first lines stay lines."""
    lines = [
        printable(line.expandtabs(4).rstrip(), longest) for line in text.strip("\n").split("\n")
    ]
    if len(lines) > most:
        lines = [*lines[:most], "..."]
    return "\n".join(lines)


def in_figures(points: float) -> str:
    """Write points as "7" or "0.125". A share that has no short form is rounded: "3.33"."""
    digits = 4 if abs(round(points, 4) - points) < 1e-7 else 2
    return f"{points:.{digits}f}".rstrip("0").rstrip(".")


def status_in_words(shown: str) -> str:
    """Word a change's before or after, which is a score, a status or nothing."""
    return shown.replace("needs_marks", "not yet marked").replace("_", " ") or "nothing"


def counted(number: float, noun: str) -> str:
    """Write a number with its noun, such as "1 day" and "2 days"."""
    figures = in_figures(number)
    return f"1 {noun}" if figures == "1" else f"{figures} {noun}s"


def first_few(names: Sequence[str], most: int = 8) -> str:
    """List the first names and count the others, as in "a.py, b.py and 3 more"."""
    others = len(names) - most
    return ", ".join(names[:most]) + (f" and {others} more" if others > 0 else "")
