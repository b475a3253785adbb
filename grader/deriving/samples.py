"""What the author gave beside the solution's text."""

import ast
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from grader.recording.recording import Recording
from grader.sections import spot_of


class Samples(NamedTuple):
    """`typed` and `args` have a text for each sample, and `files` the data files by name.

    The solution's text holds its `modules`, and the `given` ones that students get as they are.
    """

    file_name: str
    typed: Sequence[str] = ()
    args: Sequence[str] = ()
    files: Mapping[str, str] = {}
    recording: Recording | None = None
    modules: Sequence[str] = ()
    given: Sequence[str] = ()
    packages: tuple[str, ...] = ()

    def hands_out(self, source: str, node: ast.stmt | ast.expr) -> bool:
        return spot_of(source, node.lineno).file in self.given
