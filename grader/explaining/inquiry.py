"""All that explaining is given. It holds no runner and no judge, so it cannot change a score."""

from collections.abc import Mapping
from typing import NamedTuple

from grader.authoring.part import Check, Part
from grader.authoring.suite import Suite
from grader.faults import Faults
from grader.loading.program import Program
from grader.scoring.verdicts import Attempt, Verdict


class Inquiry(NamedTuple):
    """`file` is the program's name as the student knows it."""

    suite: Suite
    program: Program
    file: str
    verdicts: Mapping[Check, Verdict]
    attempt: Attempt
    faults: Faults

    def verdicts_of(self, part: Part) -> dict[Check, Verdict]:
        return {check: it for check, it in self.verdicts.items() if check.part is part}
