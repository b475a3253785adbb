"""Make the author's own cases where there are no tests: examples, typed lines, command lines."""

import ast
import itertools
import posixpath
import shlex
from collections.abc import Iterable, Mapping

from grader.authoring.deriving.drafts import Draft, draft
from grader.authoring.deriving.inputs.strategy import simplest, started
from grader.authoring.deriving.sources.examples import examples
from grader.authoring.deriving.task import Material, Unit
from grader.core.arguments import Start
from grader.core.cases.case import Given
from grader.core.errors import InputError
from grader.core.uses import DEFINITIONS, nodes_in


def samples_of(unit: Unit, material: Material) -> list[Draft]:
    cases = [example.case for example in examples(unit)]
    if not cases and unit.lack:
        raise InputError(
            f"{unit.lack}. Give --tests, or add a `>>>` example, or a hint such as `int` or"
            " `list[str]`. If it is only a helper, start its name with _."
        )
    if unit.asks:
        calls = itertools.cycle(cases or [simplest(unit)])
        typed = [[line.rstrip() for line in text.splitlines()] for text in material.typed]
        cases = [call.but(typed=lines) for call, lines in zip(calls, typed, strict=False)]
    elif not (cases or unit.methods or unit.signature.parameters):
        cases = [Given()]
    if unit.reads_argv:
        count = max(len(cases), len(material.args))
        pairs = zip(itertools.cycle(cases or [Given()]), itertools.cycle(material.args))
        cases = [
            case.but(argv=shlex.split(words)) for case, words in itertools.islice(pairs, count)
        ]

    def files_of(case: Given) -> dict[str, str]:
        named = {*map(str, case), *case.lines, *case.argv, *_files_named(unit, material.files)}
        return {name: text for name, text in material.files.items() if name in named}

    return [started(unit, case.but(files=files_of(case))) for case in cases]


def with_its_files(unit: Unit, material: Material, cases: Iterable[Draft]) -> list[Draft]:
    """Add the files that the solution reads on import: a student may read them in any call."""
    loose = [statement for statement in unit.code if not isinstance(statement, DEFINITIONS)]
    is_imported = unit.start not in Start.PROGRAMS and any(
        isinstance(node, ast.Call) for node in nodes_in(loose)
    )
    own = _files_named(unit, material.files) if is_imported else {}
    return [draft(case, files={**own, **case.files}) if own else case for case in cases]


def _files_named(unit: Unit, files: Mapping[str, str]) -> dict[str, str]:
    named = {posixpath.basename(text) for text in unit.texts}
    return {name: text for name, text in files.items() if posixpath.basename(name) in named}
