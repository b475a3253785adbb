"""Write a whole assignment from its solution, with instructions if the author has no handout."""

import ast
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from grader.assignment.compare.answers import plain, printed_in
from grader.assignment.compare.text import screen
from grader.assignment.ledger import path_from
from grader.assignment.suite import load_suite
from grader.authoring import auditing, data_files
from grader.authoring.additions import prints, seconds_for
from grader.authoring.advice import summary
from grader.authoring.deriving.checks.group import POINTS
from grader.authoring.deriving.checks.kinds import plainest_first
from grader.authoring.deriving.checks.outputs import covering
from grader.authoring.deriving.derive import Derived, derive
from grader.authoring.deriving.drafts import Draft
from grader.authoring.deriving.task import Material
from grader.authoring.freezing import answers_of, freeze
from grader.authoring.recipe import Recipe, quoted
from grader.authoring.roles import Roles
from grader.authoring.solution_files import in_words, read_solution, refuse_relative_imports
from grader.authoring.writing import settings_and_starter, write_files
from grader.core.arguments import Start
from grader.core.cases.case import Given
from grader.core.cases.files import file_bytes, is_binary, readable
from grader.core.cases.notation import circumstances, statements
from grader.core.errors import InputError
from grader.core.uses import bound_by, is_main_block
from grader.core.values import Raised, pack, show

_RULES = '''"""Each rule holds a student to the solution's answers on one group of cases.

Change the sentences and points as you like, and take out a rule that is unfair. A rule with 0
points is an open question. After a change to the solution, run `grade freeze`.
"""

from grader import Part
'''

_MOST_RUNS, _MOST_LINES = 8, 60


def from_solution(
    made: Path, recipe: Recipe, roles: Roles, progress: Callable[[str], None]
) -> list[str]:
    """Write the assignment into `made`, and return what the author should read."""
    _confirm_one_folder(roles)
    solution = read_solution(roles, lambda path: path.name)
    refuse_relative_imports(solution.source)
    given_data = [path for path in recipe.given if path.suffix != ".py"]
    files = data_files.published(roles.main, solution.source, given_data)
    data_files.confirm_given(Path(path_from(Path(), roles.main)), recipe.words(), files)
    name, _, modules, given, packages, _ = solution
    typed = recipe.typed_samples()
    material = Material(name, typed, recipe.args, files, None, modules, given, packages)
    opening = settings_and_starter(
        recipe, roles, solution, lambda path: path.name, files, has_tests=False
    )

    everything = derive(solution.source, material, progress=progress)
    notes = [*solution.notes, *summary(solution.source, material, everything)]
    if not (derived := [part for part in everything if part.groups]):
        raise InputError("\n".join([f"nothing of {name} is left to grade.", *notes]))

    main = solution.texts[name]
    reference = {auditing.FILE_NAME: _survivors(derived), **solution.texts, **files}
    reference[name] = main.rstrip() + "\n" + _main_block(main, derived)
    if not recipe.handout:
        reference["INSTRUCTIONS.md"] = instructions(solution.title, derived, material)
    rules = _RULES + "".join(_rules(part, material) for part in derived)
    progress("Checking the assignment")
    write_files(made, {**opening, "rules.py": file_bytes(rules)})
    write_files(made / "reference", {path: file_bytes(text) for path, text in reference.items()})
    freeze(str(made), made / "reference" / name, 0, answers_of(derived))
    return [*notes, *load_suite(str(made)).published()]


def _confirm_one_folder(roles: Roles) -> None:
    for path in roles.code:
        if path.parent != roles.main.parent or path.name == "__init__.py":
            raise InputError(
                f"{path_from(Path(), path)} makes the solution a package, or lies in another folder"
                f" than {roles.main.name}. Cases can be made only from files that lie side by side."
                " Give your tests with --tests."
            )


def _rules(derived: Derived, material: Material) -> str:
    unit = derived.unit
    cases = [case for group in derived.groups for case in group.cases]
    arguments = [quoted(in_words(unit.name))]
    if unit.start not in Start.PROGRAMS:
        arguments.append(quoted(f"{unit.name}({', '.join(unit.signature.parameters)})"))
        if prints(cases):
            arguments.append("prints=True")
    if seconds := seconds_for(cases, bool(material.packages)):
        arguments.append(f"seconds={seconds}")
    variable = f"{unit.id}_part"
    lines = [f"{variable} = Part({', '.join(arguments)})"]
    for name, title, own, points, strictness in derived.groups:
        options = [f"points={points}"]
        if own[0].answer.messages:
            options.append(f'strictness="{strictness}"')
        if unit.demands.unchanged and strictness == "meaning":
            options.append("unchanged=True")
        lines.append(f'{variable}.like_solution("{name}", {quoted(title)}, {", ".join(options)})')
    return "\n" + "\n".join(lines) + "\n"


def _survivors(derived: Sequence[Derived]) -> str:
    lines = [
        "# Mutants that `grade audit` may leave with full marks, each with the reason.",
        f"format = {auditing.FORMAT}",
    ]
    for one in derived:
        reason = f"None of {one.coverage.tried} generated cases tells it from the solution."
        for mutant in one.coverage.survivors:
            lines += ["", *auditing.entry(mutant, reason)]
    return "\n".join(lines) + "\n"


def _main_block(source: str, derived: Sequence[Derived]) -> str:
    """Return a main block with calls for students to try, unless the solution has its own."""
    own = {name for statement in ast.parse(source).body for name in bound_by(statement)}
    derived = [
        part for part in derived if part.unit.name in own or part.unit.start in Start.PROGRAMS
    ]
    if (
        not derived
        or any(map(is_main_block, ast.parse(source).body))
        or derived[-1].unit.start in Start.PROGRAMS
    ):
        return ""
    lines = []
    for unit, groups in ((one.unit, one.groups) for one in derived):
        cases = [case for group in groups if group.points for case in group.cases]
        cases = list(filter(_runs_anywhere, cases))
        for case in cases[: 1 if unit.start == Start.IMPORT else 2]:
            *before, last = statements(unit.name, case)
            is_shown = max(0, len(case.then) - 1) in case.answer.results and " = " not in last
            lines += [*before, f"print({last})" if is_shown else last]
    if not lines:
        return ""
    return '\n\nif __name__ == "__main__":\n' + "".join(f"    {line}\n" for line in lines)


def _runs_anywhere(case: Given) -> bool:
    answer = case.answer
    raises = answer.error or any(type(result) is Raised for result in answer.results.values())
    # Dates and their like would need an import.
    packed = pack([list(case), list(case.then)])
    is_plain = '"standard"' not in packed and '"table"' not in packed and len(case.then) < 12
    if case.runs or case.argv:
        return False
    return is_plain and not (case.lines or case.files or answer.files or answer.private or raises)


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
