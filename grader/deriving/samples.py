"""What the author gave beside the solution's text."""

import ast
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from grader.recording.recording import Recording
from grader.uses import DEFINITIONS, file_of, homes_in


class Samples(NamedTuple):
    """`typed` and `args` have a text for each sample, and `files` the data files by name.

    The solution's sources hold its `modules`, and the `given` ones that students get as they are.
    """

    file_name: str
    typed: Sequence[str] = ()
    args: Sequence[str] = ()
    files: Mapping[str, str] = {}
    recording: Recording | None = None
    modules: Sequence[str] = ()
    given: Sequence[str] = ()
    packages: tuple[str, ...] = ()
    # The units that get no cases beyond the recorded ones.
    settled: Collection[str] = ()

    def hands_out(self, statement: ast.stmt) -> bool:
        return file_of(statement) in self.given

    def definitions(self, body: Sequence[ast.stmt]) -> dict[str, ast.FunctionDef | ast.ClassDef]:
        """Those that students may have to write. Of two with one name, that in the first file."""
        own = [it for it in body if isinstance(it, DEFINITIONS) and not self.hands_out(it)]
        homes = homes_in(own)
        plain = (it for it in own if isinstance(it, ast.FunctionDef | ast.ClassDef))
        return {it.name: it for it in plain if file_of(it) == homes[it.name]}
