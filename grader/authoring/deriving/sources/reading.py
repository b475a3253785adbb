"""Read the task. Whatever the author gave, the result has the same form.

Functions that remember earlier calls, as with a global counter, are graded in sequences.
"""

import ast
from collections.abc import Collection, Sequence
from dataclasses import replace

from grader.authoring.deriving.inputs.strategy import drawn, from_hints
from grader.authoring.deriving.oracle import STEPS, runnable
from grader.authoring.deriving.sources.docstrings import demands_in
from grader.authoring.deriving.sources.reach import obstacle
from grader.authoring.deriving.sources.samples import samples_of
from grader.authoring.deriving.sources.solution import read_solution
from grader.authoring.deriving.sources.tests import tested_units
from grader.authoring.deriving.task import Material, Task, Unit
from grader.authoring.recording.variants import Variant
from grader.core.arguments import Start
from grader.core.cases.batch import Batch
from grader.core.cases.case import Given
from grader.core.sources import Sources
from grader.core.uses import DEFINITIONS, IMPORTS
from grader.core.values import pack
from grader.sandbox.runner import limits
from grader.sandbox.runner.interface import Function, Runner

_TRIES = 30


def in_sequences(units: Sequence[Unit], runner: Runner, source: Sources) -> list[Unit]:
    """Return the units. Each that shares a memory of earlier calls now starts with an import."""
    functions = [
        unit
        for unit in units
        if unit.start == Start.CALL
        and not (unit.methods or unit.asks or unit.signature.files or unit.lack)
        if not unit.may_draw
    ]
    found = []
    for unit in units:
        sharing = [
            other for other in functions if other is unit or _variables(other) & _variables(unit)
        ]
        if any(other is unit for other in sharing) and _may_remember(sharing):
            together = replace(
                unit,
                start=Start.IMPORT,
                methods=[other.signature for other in sharing],
                code=list(dict.fromkeys(line for other in sharing for line in other.code)),
                asserts=[line for other in sharing for line in other.asserts],
            )
            if _remembers(together, runner, source):
                unit = together
        found.append(unit)
    return found


def _variables(unit: Unit) -> set[ast.stmt]:
    return {node for node in unit.code if not isinstance(node, DEFINITIONS + IMPORTS)}


def _may_remember(units: Sequence[Unit]) -> bool:
    """Tell whether there is anywhere to keep something: a variable, a default, or a function."""
    nodes = [node for unit in units for node in unit.nodes]
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
    stores = any(
        isinstance(node, ast.Global)
        or (type(node) is ast.Attribute and type(node.ctx) is ast.Store)
        for node in nodes
    )
    has_extras = any(function.args.defaults or function.decorator_list for function in functions)
    return stores or has_extras or any(map(_variables, units))


def _remembers(unit: Unit, runner: Runner, source: Sources) -> bool:
    """Tell whether a call ever does something else after others than it does alone."""
    code = runnable(source, ast.Module(source.body, []), unit, beside_a_program=True)
    function = Function(code, unit.name, limits.CALL_SECONDS, True, STEPS)
    for story in drawn(from_hints(unit, {}), unit.name, 0, _TRIES):
        then = story.then
        cases = [
            Given(then=steps).but(start=Start.IMPORT) for steps in (then[-1:], [*then, then[-1]])
        ]
        (run,) = runner.run([(function, Batch(cases, {}))])
        if any(seen.stop for seen in run.seen):
            continue
        alone, later = (pack([seen.value[-1], seen.dialogue[-1].printed]) for seen in run.seen)
        if alone != later:
            return True
    return False


def read_task(source: Sources, material: Material, runner: Runner, only: Collection[str]) -> Task:
    """Read the task. `only` names the Parts that are wanted, where rules.py already says."""
    if material.recording:
        units = list(tested_units(source, material, material.recording, only))
    else:
        units = [
            unit if obstacle(unit.code, source.files) else _with_samples(unit, material)
            for unit in in_sequences(read_solution(source, material, only), runner, source)
        ]
    return Task(source, material, [_with_demands(unit, material) for unit in units])


def _with_samples(unit: Unit, material: Material) -> Unit:
    return replace(unit, samples=samples_of(unit, material))


def _with_demands(unit: Unit, material: Material) -> Unit:
    demands = demands_in(unit)._replace(tests=material.recording)
    is_tested = bool(demands.tests) and demands.forbids([unit.name], Variant.SPOILS)
    unchanged = unit.start == Start.CALL and (demands.unchanged or is_tested)
    return replace(unit, demands=demands._replace(unchanged=unchanged))
