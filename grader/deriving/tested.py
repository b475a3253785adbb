"""The units that the tests call, each with the cases that they gave it."""

import ast
from collections.abc import Collection, Iterator, Sequence

from grader.cases.case import Given
from grader.cases.stories import name_of
from grader.child.arguments import Start
from grader.deriving import classes
from grader.deriving.drafts import Draft, distinct, draft, key_of, spread
from grader.deriving.samples import Samples
from grader.deriving.solution import Signature, Unit, bare_unit
from grader.deriving.topics import Topics
from grader.recording.recording import Recording
from grader.sources import Sources
from grader.uses import PROGRAM, is_main_block, needed, words_in
from grader.values import Code, Do, Named, inside, pack

MAX_SEEDS = 80


def tested_units(
    source: Sources, samples: Samples, recording: Recording, only: Collection[str] | None
) -> Iterator[Unit]:
    tree = ast.Module(source.body, [])
    names = {it.name: it for it in tree.body if isinstance(it, ast.FunctionDef | ast.ClassDef)}
    visible = {name: set(recording.visible.get(name, ())) for name in names}
    visible |= {name: {"__str__"} for name, it in names.items() if classes.is_given(it)}
    called = {name_of(step).partition(".")[0] for it in recording.stories for step in it.then}
    for name, definition in samples.definitions(tree.body).items():
        if (name in called or name in recording.words) and (not only or name in only):
            unit = _unit(tree, definition, recording.stories)._replace(visible=visible)
            if unit.seeds:
                yield unit
    if recording.runs and (not only or "program" in only):
        start = recording.runs[0].start
        # Under an import its main block never runs.
        code = [it for it in tree.body if start == Start.RUN or not is_main_block(it)]
        seeds = _some([draft(it, start=start) for it in recording.runs])
        about = [ast.get_docstring(ast.Module(source.body_of(samples.file_name), [])) or ""]
        unit = Unit(Signature(PROGRAM), (), code, about, (), start, visible, seeds)
        yield unit


def _unit(
    tree: ast.Module, definition: ast.FunctionDef | ast.ClassDef, stories: Sequence[Given]
) -> Unit:
    unit = bare_unit(tree, definition)._replace(start=Start.IMPORT)
    topics = Topics(tree, unit)
    seeds = [draft(it, then=steps) for it in stories if (steps := topics.own_part(it.then))]
    seeds = [it for it in seeds if '{"foreign":""}' not in pack(list(it.then))]  # too large
    seeds = _some(seeds)
    steps = [it for seed in seeds for it in inside(list(seed.then)) if isinstance(it, Do)]
    used = {it.name.partition(".")[0] for it in steps if type(it) is Do}
    used |= words_in(ast.parse(it.name) for it in steps if type(it) is Code)
    unit = unit._replace(code=needed(tree.body, [unit.name, *sorted(used)]))
    is_plain = isinstance(definition, ast.FunctionDef) and all(map(_is_one_call, seeds))
    if not is_plain:
        return unit._replace(seeds=seeds)
    calls = [draft(it, args=it.then[0].args, then=(), start=Start.CALL) for it in seeds]
    parameters = list(unit.signature.parameters)
    most = max(map(len, calls), default=0)
    parameters += [f"more{number}" for number in range(1, most - len(parameters) + 1)]
    signature = unit.signature._replace(parameters=tuple(parameters))
    return unit._replace(signature=signature, seeds=calls, start=Start.CALL)


def _some(seeds: Sequence[Draft]) -> list[Draft]:
    """Each once, with all the tests that have it."""
    tests: dict[str, list[str]] = {}
    for seed in seeds:
        tests.setdefault(key_of(seed), []).extend(seed.tests)
    chosen = spread(list(distinct(seeds)), MAX_SEEDS)
    return [draft(it, tests=list(dict.fromkeys(tests[key_of(it)]))) for it in chosen]


def _is_one_call(seed: Draft) -> bool:
    step = seed.then[0]
    return len(seed.then) == 1 and type(step) is Do and Named not in map(type, step.args)
