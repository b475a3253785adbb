"""Find what a student's code cannot do under grading, and so a Part must not need."""

import ast
import sys
from collections.abc import Collection, Sequence

from grader.core.uses import IMPORTS, modules_in, words_in
from grader.sandbox.runner.packages import is_installed

_WINDOWS, _NETWORK = "opens a window", "uses the network"
_OUT_OF_REACH = {
    **dict.fromkeys(("turtle", "tkinter"), _WINDOWS),
    **dict.fromkeys(("socket", "requests", "smtplib", "webbrowser"), _NETWORK),
    **dict.fromkeys(("subprocess", "multiprocessing"), "starts other programs"),
}


def obstacle(code: Sequence[ast.stmt], files: Collection[str]) -> str:
    """Complete "It ...", if the code cannot run under grading. `files` are the solution's."""
    reasons = _OUT_OF_REACH | ({"urllib": _NETWORK} if "urlopen" in words_in(code) else {})
    for module in sorted(modules_in(code)):
        if module in reasons:
            return (
                f"needs {module}, which {reasons[module]}. Students' code runs without windows, the"
                " network and other programs, so move what can be graded into a function of its own"
            )
    own = {"", *(step for file in files for step in file.removesuffix(".py").split("/"))}
    # An import inside a `try` may be one that the code can do without.
    for module in sorted(modules_in(node for node in code if not isinstance(node, ast.Try))):
        if not (module in sys.stdlib_module_names or module in own or is_installed(module)):
            return (
                f"needs {module}, which is not installed where grade is. Run: pip install {module}"
            )
    return ""


def is_out_of_reach(statement: ast.stmt, files: Collection[str]) -> bool:
    """Tell whether the statement imports what grading does not have."""
    return isinstance(statement, IMPORTS) and bool(obstacle([statement], files))
