"""Find the units that the tests call, each with the cases that they gave it."""

import ast
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from grader.authoring.deriving.drafts import Draft, distinct, draft, key_of, spread
from grader.authoring.deriving.sources import classes
from grader.authoring.deriving.sources.solution import unit_without_types
from grader.authoring.deriving.stories import Stories
from grader.authoring.deriving.task import Material, Signature, Unit
from grader.authoring.recording.recording import Recording
from grader.core.arguments import Start
from grader.core.cases.case import Given
from grader.core.cases.stories import name_of
from grader.core.sources import Sources
from grader.core.uses import PROGRAM, is_main_block, needed, words_in
from grader.core.values import Code, Do, Named, inside, pack

_MOST_SAMPLES = 80


def tested_units(
    source: Sources, material: Material, recording: Recording, only: Collection[str] | None
) -> Iterator[Unit]:
    tree = ast.Module(source.body, [])
    names = {
        node.name: node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)
    }
    visible = {name: set(recording.visible.get(name, ())) for name in names}
    visible |= {name: {"__str__"} for name, node in names.items() if classes.is_given(node)}
    called = {name_of(step).partition(".")[0] for story in recording.stories for step in story.then}
    for name, definition in material.definitions(tree.body).items():
        if (name in called or name in recording.words) and (not only or name in only):
            unit = replace(_unit(tree, definition, recording.stories), visible=visible)
            if unit.samples:
                yield unit
    if recording.runs and (not only or "program" in only):
        start = recording.runs[0].start
        # Under an import its main block never runs.
        code = [node for node in tree.body if start == Start.RUN or not is_main_block(node)]
        samples = _some([draft(run, start=start) for run in recording.runs])
        about = [ast.get_docstring(ast.Module(source.body_of(material.file_name), [])) or ""]
        unit = Unit(Signature(PROGRAM), (), code, about, (), start, visible, samples)
        yield unit


def _unit(
    tree: ast.Module, definition: ast.FunctionDef | ast.ClassDef, stories: Sequence[Given]
) -> Unit:
    unit = replace(unit_without_types(tree, definition), start=Start.IMPORT)
    cutter = Stories(tree, unit)
    samples = [
        draft(story, then=steps) for story in stories if (steps := cutter.own_part(story.then))
    ]
    samples = [
        case for case in samples if '{"foreign":""}' not in pack(list(case.then))
    ]  # too large
    samples = _some(samples)
    steps = [
        step for sample in samples for step in inside(list(sample.then)) if isinstance(step, Do)
    ]
    used = {step.name.partition(".")[0] for step in steps if type(step) is Do}
    used |= words_in(ast.parse(step.name) for step in steps if type(step) is Code)
    unit = replace(unit, code=needed(tree.body, [unit.name, *sorted(used)]))
    is_plain = isinstance(definition, ast.FunctionDef) and all(map(_is_one_call, samples))
    if not is_plain:
        return replace(unit, samples=samples)
    calls = [draft(case, args=case.then[0].args, then=(), start=Start.CALL) for case in samples]
    parameters = list(unit.signature.parameters)
    most = max(map(len, calls), default=0)
    parameters += [f"more{number}" for number in range(1, most - len(parameters) + 1)]
    signature = unit.signature._replace(parameters=tuple(parameters))
    return replace(unit, signature=signature, samples=calls, start=Start.CALL)


def _some(samples: Sequence[Draft]) -> list[Draft]:
    """Choose some of the samples, each once, with all the tests that have it."""
    tests: dict[str, list[str]] = {}
    for sample in samples:
        tests.setdefault(key_of(sample), []).extend(sample.tests)
    chosen = spread(list(distinct(samples)), _MOST_SAMPLES)
    return [draft(case, tests=list(dict.fromkeys(tests[key_of(case)]))) for case in chosen]


def _is_one_call(sample: Draft) -> bool:
    step = sample.then[0]
    return len(sample.then) == 1 and type(step) is Do and Named not in map(type, step.args)
