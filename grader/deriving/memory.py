"""Functions that remember earlier calls, as with a global counter, are graded in sequences."""

import ast
import random
from collections.abc import Sequence

from grader.cases.batch import Batch
from grader.cases.case import Given
from grader.child.arguments import Start
from grader.deriving.oracle import STEPS
from grader.deriving.palette import SMALL
from grader.deriving.situations import Situations
from grader.deriving.solution import Unit, runnable
from grader.runner import limits
from grader.runner.interface import Function, Runner
from grader.sources import Sources
from grader.uses import DEFINITIONS, IMPORTS
from grader.values import pack

_TRIES = 30


def in_sequences(units: Sequence[Unit], runner: Runner, source: Sources) -> list[Unit]:
    """The units, of which each that takes part in such a memory now starts with an import."""
    functions = [
        it
        for it in units
        if it.start == Start.CALL and not (it.methods or it.asks or it.signature.files or it.lack)
        if not it.may_draw
    ]
    found = []
    for unit in units:
        sharing = [it for it in functions if it is unit or _variables(it) & _variables(unit)]
        if any(it is unit for it in sharing):
            together = unit._replace(
                start=Start.IMPORT,
                methods=[it.signature for it in sharing],
                code=list(dict.fromkeys(line for it in sharing for line in it.code)),
                promises=[line for it in sharing for line in it.promises],
            )
            if _remembers(together, runner, source):
                unit = together
        found.append(unit)
    return found


def _variables(unit: Unit) -> set[ast.stmt]:
    return {it for it in unit.code if not isinstance(it, DEFINITIONS + IMPORTS)}


def _remembers(unit: Unit, runner: Runner, source: Sources) -> bool:
    """Whether a call ever does something else after others than it does alone."""
    situations, pick = Situations(unit, [], {}), random.Random(0).choice
    code = runnable(source, ast.Module(source.body, []), unit, beside_a_program=True)
    function = Function(code, unit.name, limits.CALL_SECONDS, True, STEPS)
    for _ in range(_TRIES):
        then = situations.some(pick, SMALL).then
        cases = [Given(then=it).but(start=Start.IMPORT) for it in (then[-1:], [*then, then[-1]])]
        (run,) = runner.run([(function, Batch(cases, {}))])
        if any(seen.stop for seen in run.seen):
            continue
        alone, later = (pack([seen.value[-1], seen.dialogue[-1].printed]) for seen in run.seen)
        if alone != later:
            return True
    return False
