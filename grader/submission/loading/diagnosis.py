"""Say, once and plainly, why a file did not load."""

import re

from grader.core.printable import printable
from grader.core.record import Problem
from grader.core.sources import Sources
from grader.sandbox.runner.stops import Stop

_SHOWN = 70
_PARTICULARS = re.compile(r"'[^']*'|\([^()]*\)|\b(on|at) line \d+")
# What to look for, in Python's message followed by the line, and what to say about it.
_CAUSES = (
    (
        "[\u2018\u2019\u201c\u201d]",
        "This line has a curly quote, as word processors make them. Retype it as ' or \".",
    ),
    (
        "invalid (non-printable )?character",
        "This line has a character that is not Python, perhaps pasted from a PDF or a web page."
        " Retype the line.",
    ),
    (
        "inconsistent use of tabs",
        "The indentation mixes tabs and spaces. Indent with four spaces throughout.",
    ),
    (
        "parentheses in call to 'print'",
        "This is Python 2's print. Python 3 needs brackets: print(...).",
    ),
    (
        "expected an indented block",
        "A line that ends with a colon needs at least one indented line under it.",
    ),
    (
        "unexpected indent|unindent does not match|outside function",
        "This line's indentation does not fit the lines above. Look for mixed tabs and spaces too.",
    ),
    (r"\n\s*```", "Three backticks mark code in a chat or a document. They are not Python."),
    (r"\n\s*(if|elif|while)\b[^=<>!]*=[^=]", "To compare two values write ==, not =."),
    (
        r"\n\s*(>>> |Python 3\.\d)",
        "This is a copy of the Python shell's window. Hand in the .py file itself.",
    ),
    (
        r"invalid syntax\n(?!(def|class|from|import|if|for|while|return)\b)\w+( [\w']+)+ *$",
        "This line is words, not code. A comment starts with #.",
    ),
)


def diagnose(source: Sources, file: str, stop: Stop, support: str) -> Problem:
    if not stop.frames and (unreadable := source.error_in(file)):
        row, error = unreadable
        code = source.line(row)
        found = f"{error.msg}\n{code}"
        advice = [text for pattern, text in _CAUSES if re.search(pattern, found)][:1]
        message = f"Python cannot read the file: {printable(error.msg, 200).rstrip('?.')}."
        cause = f"Python cannot read the file: {_without_particulars(error.msg)}"
        return problem_at(message, source, row, error.offset, advice, cause)

    advice = []
    code = source.line(stop.frames[-1].line if stop.frames else 0)
    module = support.removesuffix(".py")
    if stop.error in ("ImportError", "ModuleNotFoundError") and module and module in code.lower():
        advice = [f"Import {support} as the template does: from {module} import *"]
    elif stop.error == "ModuleNotFoundError":
        advice = ["If the file is for another assignment, name that with -a."]
    elif stop.error == "NameError" and module not in source.text_of(file):
        advice = [f"The file never imports {support}."]
    elif stop.frames and stop.error != "PermissionError":
        advice = [
            "Code outside the functions runs when the file loads. Put your own tests at the"
            ' end, under `if __name__ == "__main__":`.'
        ]
    message = f"Before its definitions had all run, the file {printable(stop.message)}."
    cause = f"Before its definitions had all run, the file {stop.in_general}"
    line = stop.frames[-1].line if stop.frames else None
    return problem_at(message, source, line, None, advice, cause)


def _without_particulars(message: str) -> str:
    """Return Python's own message, without the names and lines that differ from file to file."""
    first = printable(message, 200).partition(". ")[0]
    general = _PARTICULARS.sub(lambda found: found[0] if len(found[0]) < 4 else "", first)
    return " ".join(general.split()).rstrip(" .:?")


def problem(message: str, cause: str = "") -> Problem:
    """Return a problem that no single line is to blame for."""
    return problem_at(printable(message), Sources(()), None, None, [], cause)


def problem_at(
    message: str,
    source: Sources,
    line: int | None,
    offset: int | None,
    advice: list[str],
    cause: str = "",
) -> Problem:
    if not line:
        return Problem(
            message=message,
            cause=cause,
            file=None,
            line=None,
            column=None,
            code=None,
            advice=advice,
        )
    code = source.line(line).replace("\t", " ")
    indent = len(code) - len(code.lstrip(" "))
    at = max(indent, min((offset or 0) - 1, len(code)))
    before, after = printable(code[indent:at][-_SHOWN:]), printable(code[at:])
    before = before[-max(_SHOWN // 2, _SHOWN - len(after)) :]
    shown = printable(before + after, _SHOWN)
    return Problem(
        message=message,
        cause=cause,
        file=None,
        line=line,
        column=len(before) + 1,
        code=shown,
        advice=advice,
    )
