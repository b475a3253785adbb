"""Run a notebook's cells in one namespace. A cell that fails costs only what needs it."""

import ast
import base64
import io
import linecache
import sys
import types
from collections.abc import Mapping
from typing import Any

from grader.sandbox.child import notebook
from grader.sandbox.harness.report import Report
from grader.sandbox.harness.request import Request

_MOST_PLOTS = 4


class Kernel:
    def __init__(self, request: Request, report: Report) -> None:
        self._request, self._report = request, report
        sys.modules["__main__"] = module = types.ModuleType("__main__")
        self.names: dict[str, Any] = vars(module)
        self.names.update(display=notebook.display)
        self._cell: Mapping[str, Any] = {}
        self._plots = 0
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            vars(pyplot)["show"] = lambda *args, **options: self._take_plots()

    def run_cell(self, cell: Mapping[str, Any]) -> None:
        """Run one of the student's cells, and report a failure under its label."""
        if (label := cell["label"]) in self._request.died:
            return
        self._report.start(label)
        self._cell, self._plots = cell, 0
        try:
            self.execute(cell["code"], label)
        except BaseException as error:  # as in Jupyter, even `exit()` ends only the cell
            self._report.event(
                "result", label, {"passed": False, "error": self._report.described(error)}
            )
        self._take_plots()
        if self._request.recording:
            sys.modules["grader.authoring.recording.recorder"].watch(self.names)

    def execute(self, code: str | ast.Module, label: str) -> Any:
        """Run the code, and return the value of its last line, which Jupyter would show."""
        if isinstance(code, str):
            linecache.cache[label] = (len(code), None, code.splitlines(True), label)
            code = ast.parse(code, label)
        flags = notebook.TOP_LEVEL_AWAIT
        for statement in code.body:
            if isinstance(statement, ast.Expr) and statement is code.body[-1]:
                last = ast.Expression(statement.value)
                return notebook.run(compile(last, label, "eval", flags), self.names)
            piece = compile(ast.Module([statement], []), label, "exec", flags)
            flags |= piece.co_flags & notebook.LATE_ANNOTATIONS
            notebook.run(piece, self.names)
        return None

    def _take_plots(self) -> None:
        """Report a cell's figures and close them, as Jupyter shows and closes them."""
        if not (pyplot := sys.modules.get("matplotlib.pyplot")):
            return
        for number in pyplot.get_fignums() if self._cell.get("is_marked") else ():
            self._plots += 1
            if self._plots <= _MOST_PLOTS:
                try:
                    pyplot.figure(number).savefig(png := io.BytesIO(), dpi=72, bbox_inches="tight")
                except Exception:  # the student's figure cannot be drawn
                    continue
                self._report.event(
                    "plot", self._cell["number"], base64.b64encode(png.getvalue()).decode()
                )
        pyplot.close("all")
