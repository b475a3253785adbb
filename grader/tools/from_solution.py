"""Write a whole assignment from its solution."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.cases.case import Given
from grader.cases.notation import statements
from grader.child.arguments import Start
from grader.deriving import notes
from grader.deriving.choosing import Derived, Samples, derive
from grader.errors import InputError
from grader.intake import MAX_FILE_BYTES, check_readable, decode, kind_of
from grader.printable import printable
from grader.tools import auditing
from grader.tools.freezing import answers_of, freeze
from grader.tools.starting import require_empty, written_whole
from grader.uses import is_main_block
from grader.values import Raised

_RULES = '''"""Each rule holds a student to the solution's answers on one group of cases.

Change the sentences and points as you like, and take out a rule that is unfair. After a change to
the solution, run `grade freeze`.
"""

from grader import Part
'''


def from_solution(folder: Path, solution: Path, typed: Sequence[Path]) -> list[str]:
    """Nothing is written unless all is well. Returns what the author should read."""
    require_empty(folder)
    name = solution.name
    if not (name.endswith(".py") and solution.stem.isidentifier()):
        raise InputError(f"{printable(name)} must be the name of a module, like homework.py")
    source = _read(solution)
    beside = sorted(it for it in solution.parent.iterdir() if it.is_file() and it.suffix != ".py")
    files = {
        it.name: _read(it) for it in beside if re.search(rf"[\"']{re.escape(it.name)}[\"']", source)
    }
    samples = Samples([_read(it) for it in typed], files)
    derived = derive(source, name, samples)
    texts = {
        "assignment.toml": _settings(solution, source, samples),
        "rules.py": _RULES + "".join(map(_rules, derived)),
        auditing.FILE_NAME: _survivors(derived),
        f"reference/{name}": source.rstrip() + "\n" + _main_block(source, derived),
        "reference/INSTRUCTIONS.md": _instructions(name, source, derived, samples),
        **{f"reference/{it}": text for it, text in files.items()},
    }
    with written_whole(folder) as made:
        (made / "reference").mkdir()
        for path, text in texts.items():
            (made / path).write_bytes(text.encode())
        freeze(str(made), made / "reference" / name, 0, answers_of(derived))
    return list(_summary(derived))


def _read(path: Path) -> str:
    check_readable(path)
    if path.is_dir() or path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} must be a file of at most {MAX_FILE_BYTES // 1024} KB")
    if kind := kind_of(data := path.read_bytes()):
        raise InputError(f"{path} is {kind}, not plain text")
    return decode(data)


def _title(name: str, source: str) -> str:
    first = (ast.get_docstring(ast.parse(source)) or "").partition("\n")[0].rstrip(".")
    return first if 0 < len(first) <= 60 else _words(name.removesuffix(".py"))


def _words(name: str) -> str:
    return (name[0].upper() + name[1:]).replace("_", " ")


def _quoted(value: object) -> str:
    """As both TOML and Python read it."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _settings(solution: Path, source: str, samples: Samples) -> str:
    keys = {
        "format": 1,
        "name": solution.stem,
        "title": _title(solution.name, source),
        "file": solution.name,
        "handed_out": ["INSTRUCTIONS.md", *samples.files],
        "typed": list(samples.typed),
    }
    return "".join(f"{key} = {_quoted(value)}\n" for key, value in keys.items() if value)


def _rules(derived: Derived) -> str:
    unit = derived.unit
    arguments = [_quoted(_words(unit.name))]
    if unit.start != Start.RUN:
        arguments.append(_quoted(f"{unit.name}({', '.join(unit.signature.parameters)})"))
        if derived.groups[0].cases[0].answer.dialogue is not None:
            arguments.append("prints=True")
    variable = f"{unit.id}_part"
    lines = [f"{variable} = Part({', '.join(arguments)})"]
    for name, title, _, points in derived.groups:
        lines.append(f'{variable}.like_solution("{name}", {_quoted(title)}, points={points})')
    return "\n" + "\n".join(lines) + "\n"


def _survivors(derived: Sequence[Derived]) -> str:
    lines = [
        "# Mutants that `grade audit` may leave with full marks, each with the reason.",
        f"format = {auditing.FORMAT}",
    ]
    for one in derived:
        reason = f"None of {one.tried} generated cases tells it from the solution."
        for mutant in one.survivors:
            lines += ["", *auditing.entry(mutant, reason)]
    return "\n".join(lines) + "\n"


def _main_block(source: str, derived: Sequence[Derived]) -> str:
    """Calls for students to try, where the solution has none of its own."""
    if any(map(is_main_block, ast.parse(source).body)) or derived[-1].unit.start == Start.RUN:
        return ""
    lines = []
    for unit, groups, *_ in derived:
        cases = [case for group in groups for case in group.cases if _runs_anywhere(case)]
        for case in cases[:2]:
            *before, last = statements(unit.name, case)
            lines += [*before, f"print({last})" if case.answer.results else last]
    if not lines:
        return ""
    return '\n\nif __name__ == "__main__":\n' + "".join(f"    {it}\n" for it in lines)


def _runs_anywhere(case: Given) -> bool:
    answer = case.answer
    raises = answer.error or any(type(it) is Raised for it in answer.results.values())
    return not (case.lines or case.files or answer.files or raises)


def _instructions(name: str, source: str, derived: Sequence[Derived], samples: Samples) -> str:
    lines = [
        f"# {_title(name, source)}",
        "",
        f"Fill in `{name}`. Its docstrings say what to do.",
        "",
    ]
    lines += ["| Part | Points |", "|---|---|"]
    lines += [
        f"| `{it.unit.name}` | {sum(group.points for group in it.groups)} |" for it in derived
    ]
    for number, sample in enumerate(samples.typed, 1):
        lines += ["", f"Sample {number} of what a user types:", ""]
        lines += [f"    {line}" for line in sample.splitlines()]
    lines += [
        "",
        f"`expected_{name[:-3]}_output.txt` shows what `python {name}` prints when all is right.",
    ]
    return "\n".join(lines) + "\n"


def _summary(derived: Sequence[Derived]) -> Iterator[str]:
    for one in derived:
        count = sum(len(group.cases) for group in one.groups)
        yield f"{one.unit.name}: checks: {len(one.groups)}, cases: {count}"
        yield from (
            f"  The solution decides, and the docstring may not: {it}"
            for it in notes.decisions(one)
        )
        yield from (f"  Not graded: {it}" for it in notes.left_open(one))
        yield from (f"  Not caught: {it}" for it in notes.gaps(one))
