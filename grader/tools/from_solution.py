"""Write a whole assignment from its solution."""

import ast
import json
import os
import random
import shlex
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from grader.authoring import settings
from grader.authoring.suite import load_suite
from grader.cases.case import Given
from grader.cases.files import file_bytes
from grader.cases.notation import statements
from grader.cases.stories import name_of
from grader.child.arguments import Start
from grader.deriving.choosing import Derived, derive
from grader.deriving.groups import POINTS
from grader.deriving.samples import Samples
from grader.errors import InputError
from grader.intake import MAX_FILE_BYTES
from grader.printable import counted, printable
from grader.recording.bench import Bench
from grader.recording.learning import Lesson, learn
from grader.recording.recording import FILE_NAME as RECORDING
from grader.recording.recording import Recording
from grader.sources import Sources
from grader.tools import auditing, data_files
from grader.tools.freezing import answers_of, freeze
from grader.tools.solution_files import read_plain, read_solution_files
from grader.tools.starting import require_empty, written_whole
from grader.tools.summary import summary
from grader.uses import bound_by, is_main_block
from grader.values import Raised, pack

_MUTANTS_FOR_THE_TESTS = 12
_RULES = '''"""Each rule holds a student to the solution's answers on one group of cases.

Change the sentences and points as you like, and take out a rule that is unfair. A rule with 0
points is an open question. After a change to the solution, run `grade freeze`.
"""

from grader import Part
'''


def from_solution(
    folder: Path,
    solution: Path,
    typed: Sequence[Path],
    tests: Sequence[Path] = (),
    args: Sequence[str] = (),
    given: Sequence[Path] = (),
    progress: Callable[[str], None] = lambda text: None,
) -> list[str]:
    """Nothing is written unless all is well. Returns what the author should read."""
    require_empty(folder)
    read = read_solution_files(solution, [it for it in given if it.suffix == ".py"])
    name, source, main = read.path.name, read.source, read.texts[read.path.name]
    lines = [read_plain(it, MAX_FILE_BYTES) for it in typed]
    words = [word for sample in args for word in _words_of(sample)]
    bench = Bench(read.path, source, tests, read.packages) if tests else None
    given_data = [it for it in given if it.suffix != ".py"]
    files = data_files.published(solution, source, given_data)
    data_files.confirm_given(
        solution, [*words, *(it.strip() for text in lines for it in text.splitlines())], files
    )
    lesson = learn(bench, source, name, progress) if bench else None
    recording, withheld = None, []
    if bench and lesson:
        recording, secret = data_files.without_secrets(
            lesson.recording, bench.data_files(), source, given_data
        )
        withheld = [
            f"Not published: {path.name}, which only the tests name, nor any case that uses it. If"
            f" students may see it, add: --given {os.path.relpath(path)}"
            for path in secret
        ]
        recording = recording.with_samples(lines, args)
    samples = Samples(name, lines, args, files, recording, read.modules, read.given, read.packages)
    everything = derive(source, samples, progress=progress)
    derived = [it for it in everything if it.groups]
    said = [*read.notes, *summary(source, samples, everything, lesson), *withheld]
    if not derived:
        raise InputError("\n".join([f"nothing of {name} is left to grade.", *said]))
    texts = {
        "assignment.toml": _settings(source, samples, derived),
        "rules.py": _RULES + "".join(_rules(it, samples) for it in derived),
        f"reference/{auditing.FILE_NAME}": _survivors(derived),
        **{f"reference/{it}": text for it, text in read.texts.items()},
        f"reference/{name}": main.rstrip() + "\n" + _main_block(main, derived),
        "reference/INSTRUCTIONS.md": _instructions(main, derived, samples),
        **{f"reference/{it}": text for it, text in samples.files.items()},
    }
    if recording:
        texts[f"reference/{RECORDING}"] = recording.dumps()
    progress("Checking the assignment")
    with written_whole(folder) as made, ThreadPoolExecutor(2) as pool:
        compared = _compared(bench, lesson, derived, pool) if bench and lesson else iter(())
        for path, text in texts.items():
            (made / path).parent.mkdir(parents=True, exist_ok=True)
            (made / path).write_bytes(file_bytes(text))
        freeze(str(made), made / "reference" / name, 0, answers_of(derived))
        return [*said, *compared, *load_suite(str(made)).published()]


def _compared(
    bench: Bench, lesson: Lesson, derived: Sequence[Derived], pool: ThreadPoolExecutor
) -> Iterator[str]:
    """The tests start at once on some of the mutants, and the answer waits for them."""
    caught: dict[Sources, bool] = {}
    for one in derived:
        for mutant in one.mutants:
            caught[mutant.source] = caught.get(mutant.source) or mutant not in one.survivors
    sample = random.Random(0).sample(list(caught), min(len(caught), _MUTANTS_FOR_THE_TESTS))
    theirs = pool.map(lambda mutant: bench.catches(mutant, list(lesson.broken)), sample)

    def answer() -> Iterator[str]:
        if sample:
            yield (
                f"Of {counted(len(sample), 'mutant')} of the solution, your tests catch"
                f" {sum(theirs)}, and the assignment {sum(caught[it] for it in sample)}."
            )

    return answer()


def _words_of(sample: str) -> list[str]:
    try:
        return shlex.split(sample)
    except ValueError as error:
        raise InputError(f"--args {printable(sample)}: {error}") from None


def _title(name: str, source: str) -> str:
    first = (ast.get_docstring(ast.parse(source)) or "").partition("\n")[0].rstrip(".")
    return first if 0 < len(first) <= 60 else _words(name.removesuffix(".py"))


def _words(name: str) -> str:
    return (name[0].upper() + name[1:]).replace("_", " ")


def _quoted(value: object) -> str:
    """As both TOML and Python read it."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _settings(source: Sources, samples: Samples, derived: Sequence[Derived]) -> str:
    recording, parts = samples.recording, {it.unit.name for it in derived}
    defined = {name for it in source.body for name in bound_by(it)}
    # What the tests use and nobody writes, such as a constant, is handed out.
    shown = {name for name in defined if name.isupper() or name in _made_by(recording)}
    runs = [it for it in recording.runs if it.lines] if recording else []
    commands = [shlex.join(it.argv) for it in recording.runs if it.argv] if recording else []
    name = samples.file_name
    keys = {
        "format": settings.FORMAT,
        "name": name.removesuffix(".py"),
        "title": _title(name, source.text_of(name)),
        "file": name,
        "modules": samples.modules,
        "given": samples.given,
        "packages": samples.packages,
        "handed_out": ["INSTRUCTIONS.md", *samples.files],
        "typed": list(samples.typed) or ["\n".join(it.lines) + "\n" for it in runs[:1]],
        "args": list(samples.args) or commands[:1],
        "keep": sorted(shown.intersection(recording.words) - parts) if recording else [],
    }
    return "".join(f"{key} = {_quoted(value)}\n" for key, value in keys.items() if value)


def _made_by(recording: Recording | None) -> set[str]:
    stories = recording.stories if recording else ()
    return {name_of(step).partition(".")[0] for case in stories for step in case.then}


def _rules(derived: Derived, samples: Samples) -> str:
    unit = derived.unit
    cases = [case for group in derived.groups for case in group.cases]
    arguments = [_quoted(_words(unit.name))]
    if unit.start not in Start.PROGRAMS:
        arguments.append(_quoted(f"{unit.name}({', '.join(unit.signature.parameters)})"))
        if any(
            it.lines or it.answer.dialogue is not None or (it.runs and it.answer.voice)
            for it in cases
        ):
            arguments.append("prints=True")
    if any(it.heavy for it in cases):
        arguments.append("seconds=2")
    elif samples.packages or any(it.runs for it in cases):
        arguments.append("seconds=1")
    variable = f"{unit.id}_part"
    lines = [f"{variable} = Part({', '.join(arguments)})"]
    for name, title, own, points, strictness in derived.groups:
        options = [f"points={points}"]
        if own[0].answer.voice:
            options.append(f'strictness="{strictness}"')
        if derived.unchanged and name != "wording":
            options.append("unchanged=True")
        lines.append(f'{variable}.like_solution("{name}", {_quoted(title)}, {", ".join(options)})')
    if derived.forbids_test_code:
        lines.append(f'{variable}.forbids("test_code", points=1)')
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
    own = {name for it in ast.parse(source).body for name in bound_by(it)}
    derived = [it for it in derived if it.unit.name in own or it.unit.start in Start.PROGRAMS]
    if (
        not derived
        or any(map(is_main_block, ast.parse(source).body))
        or derived[-1].unit.start in Start.PROGRAMS
    ):
        return ""
    lines = []
    for unit, groups, *_ in derived:
        cases = [case for group in groups if group.points for case in group.cases]
        cases = list(filter(_runs_anywhere, cases))
        for case in cases[: 1 if unit.start == Start.IMPORT else 2]:
            *before, last = statements(unit.name, case)
            is_shown = max(0, len(case.then) - 1) in case.answer.results and " = " not in last
            lines += [*before, f"print({last})" if is_shown else last]
    if not lines:
        return ""
    return '\n\nif __name__ == "__main__":\n' + "".join(f"    {it}\n" for it in lines)


def _runs_anywhere(case: Given) -> bool:
    answer = case.answer
    raises = answer.error or any(type(it) is Raised for it in answer.results.values())
    # Dates and their like would need an import.
    packed = pack([list(case), list(case.then)])
    is_plain = '"standard"' not in packed and '"table"' not in packed and len(case.then) < 12
    if case.runs or case.argv:
        return False
    return is_plain and not (case.lines or case.files or answer.files or answer.private or raises)


def _instructions(source: str, derived: Sequence[Derived], samples: Samples) -> str:
    name = samples.file_name
    files = " and ".join(f"`{it}`" for it in (name, *samples.modules))
    lines = [
        f"# {_title(name, source)}",
        "",
        f"Fill in {files}. The docstrings say what to do.",
        "",
    ]
    lines += ["| Part | Points |", "|---|---|"]
    lines += [f"| `{it.unit.name}` | {POINTS} |" for it in derived]
    for number, sample in enumerate(samples.typed, 1):
        lines += ["", f"Sample {number} of what a user types:", ""]
        lines += [f"    {line}" for line in sample.splitlines()]
    for words in samples.args:
        lines += ["", "A sample of how it is started:", "", f"    python {name} {words}".rstrip()]
    command = " ".join(["python", name, *samples.args[:1]]).rstrip()
    prints = "may print" if any(it.unit.may_draw for it in derived) else "prints"
    lines += [
        "",
        f"`expected_{name[:-3]}_output.txt` shows what `{command}` {prints} when all is right.",
    ]
    return "\n".join(lines) + "\n"
