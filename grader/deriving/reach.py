"""What a student's code cannot do under grading, and so a solution must not need."""

import ast
from collections.abc import Sequence

from grader.errors import InputError
from grader.uses import IMPORTS, modules_in, words_in

_WINDOWS, _NETWORK = "opens a window", "uses the network"
_OUT_OF_REACH = {
    **dict.fromkeys(("turtle", "tkinter", "pygame", "matplotlib"), _WINDOWS),
    **dict.fromkeys(("socket", "http", "requests", "smtplib", "webbrowser"), _NETWORK),
    **dict.fromkeys(("subprocess", "multiprocessing"), "starts other programs"),
}


def is_out_of_reach(statement: ast.stmt) -> bool:
    """An import of what grading does not have, as when a notebook also draws a chart."""
    return isinstance(statement, IMPORTS) and not modules_in([statement]).isdisjoint(_OUT_OF_REACH)


def refuse_what_is_out_of_reach(name: str, code: Sequence[ast.stmt]) -> None:
    reasons = _OUT_OF_REACH | ({"urllib": _NETWORK} if "urlopen" in words_in(code) else {})
    for module in sorted(modules_in(code) & reasons.keys()):
        raise InputError(
            f"{name} needs {module}, which {reasons[module]}. Students' code runs without"
            " windows, the network and other programs. Move what can be graded into functions of"
            " its own, and start the other functions' names with _."
        )
