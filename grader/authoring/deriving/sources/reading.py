"""Read the task. Whatever the author gave, the result has the same form."""

from collections.abc import Collection
from dataclasses import replace

from grader.authoring.deriving.sources.docstrings import demands_in
from grader.authoring.deriving.sources.memory import in_sequences
from grader.authoring.deriving.sources.reach import obstacle
from grader.authoring.deriving.sources.samples import samples_of
from grader.authoring.deriving.sources.solution import read_solution
from grader.authoring.deriving.sources.tests import tested_units
from grader.authoring.deriving.task import Material, Task, Unit
from grader.authoring.recording.variants import Variant
from grader.core.arguments import Start
from grader.core.sources import Sources
from grader.sandbox.runner.interface import Runner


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
