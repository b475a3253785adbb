"""Write the instructions of an assignment that is made from a solution, and has no handout."""

import shlex
from collections.abc import Iterator, Sequence

from grader.assignment.compare.answers import plain, printed_in
from grader.assignment.compare.text import screen
from grader.authoring.deriving.checks.group import POINTS
from grader.authoring.deriving.checks.kinds import plainest_first
from grader.authoring.deriving.checks.outputs import covering
from grader.authoring.deriving.derive import Derived
from grader.authoring.deriving.drafts import Draft
from grader.authoring.deriving.task import Material
from grader.core.arguments import Start
from grader.core.cases.files import is_binary, readable
from grader.core.cases.notation import circumstances, statements
from grader.core.values import show

_MOST_RUNS, _MOST_LINES = 8, 60


def instructions(title: str, derived: Sequence[Derived], material: Material) -> str:
    name = material.file_name
    files = " and ".join(f"`{file}`" for file in (name, *material.modules))
    has_docstrings = all(any(one.unit.docstrings) for one in derived)
    task = " The docstrings say what to do." if has_docstrings else ""
    lines = [f"# {title}", "", f"Fill in {files}.{task}", ""]
    lines += ["| Part | Points |", "|---|---|"]
    lines += [f"| `{one.unit.name}` | {POINTS} |" for one in derived]
    for one in derived:
        if runs := _runs_to_show(one):
            lines += ["", f"## Sample runs of {one.unit.name}"]
        if runs and runs[0].answer.messages:
            lines += ["", "Use these words exactly. Your prompts may differ."]
        for case in runs:
            lines += ["", *(f"    {line}".rstrip() for line in _run(one, case, name))]
    return readable("\n".join(lines) + "\n")


def _runs_to_show(one: Derived) -> list[Draft]:
    """Return the author's samples, and a run for each message that those lack.

    A function that prints nothing needs none, if its docstring says what it does.
    """
    if not one.cases:
        return []
    every = (*one.cases.samples, *plainest_first(one.unit, one.cases.common))
    cases = [case for case in every if not (case.topic or case.heavy)]
    if worded := [case for case in cases if case.answer.messages]:
        samples = [case for case in worded if any(case is sample for sample in one.cases.samples)]
        more = [case for case in covering(worded) if all(case is not sample for sample in samples)]
        return [*samples[: _MOST_RUNS // 2], *more][:_MOST_RUNS]
    return [] if any(one.unit.docstrings[:-1]) else cases[:2]


def _run(one: Derived, case: Draft, file_name: str) -> Iterator[str]:
    answer = case.answer
    if one.unit.start in Start.PROGRAMS:
        yield f"$ {shlex.join(['python', file_name, *case.argv])}{circumstances(case)}"
    else:
        steps = statements(one.unit.name, case)
        first = len(steps) - (len(case.then) or 1)
        for at, step in enumerate(steps, -first):
            yield f">>> {step}"
            if (result := plain(answer.results.get(at))) is not None:
                yield "".join(printed_in("", result)) or show(result)
    yield from screen(answer.dialogue or ()).splitlines()[:_MOST_LINES]
    for name, text in answer.files.items():
        if text and not is_binary(text):
            yield f"({name} then holds)"
            yield from readable(text).splitlines()[:_MOST_LINES]
