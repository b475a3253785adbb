"""Hints that hold for any assignment. Each needs evidence, and none gives the solution."""

import ast
import difflib
import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from types import ModuleType

from grader.authoring.part import Part
from grader.compare.call import Call
from grader.explaining.reasons.mended import MISUNDERSTOOD
from grader.loading.leaving_out import LeftOut
from grader.loading.program import Program
from grader.printable import printable
from grader.record import HintRecord
from grader.sources import Sources
from grader.uses import bound_by, is_main_block, modules_in, needed, nodes_in
from grader.values import is_object, same

_CHANCE = {"random", "secrets", "uuid", "time", "datetime"}
_ESCAPES = str.maketrans(dict(zip("\a\b\f\n\r\t\v", (f"\\{it}" for it in "abfnrtv"), strict=True)))
_QUOTED = HintRecord(kind="quoted", text="With quotes around it, a value is only a piece of text.")


def for_missing(
    part: Part, program: Program, home: str, graded: Collection[str]
) -> HintRecord | None:
    """`home` is the file that should define it, and `graded` are the names of all Parts."""
    for file in program.written.files:
        is_there = re.search(
            rf"^(def|class) +{part.function}\b", program.written.text_of(file), re.M
        )
        if is_there and file != home:
            text = f"{part.function} was found in {file}. It belongs in {home}: move it there."
            return HintRecord(kind="wrong_file", text=text)
    if left := program.lost.get(part.function):
        return for_left_out(part.function, left)
    source = program.source.text_of(home)
    others = sorted(set(program.callables.get(home, ())) - set(graded))
    if re.search(rf"^[ \t]+def +{part.function}\b", source, re.MULTILINE):
        text = f"The line `def {part.function}` is indented, so it is inside something else."
        return HintRecord(kind="indented", text=text)
    if re.search(rf"^def +{part.function}\b", source, re.MULTILINE):
        text = f"After its `def`, other code uses the name {part.function} for something else."
        return HintRecord(kind="replaced", text=text)
    by_spelling = {name.lower(): name for name in others if len(name) < 80}
    for near in difflib.get_close_matches(part.function.lower(), by_spelling, n=1, cutoff=0.75):
        text = f"Your file has {printable(by_spelling[near])}. The name must be {part.function}."
        return HintRecord(kind="near_name", text=text)
    return None


def for_left_out(name: str, left: LeftOut) -> HintRecord:
    comes = "comes" if name in left.names else "may come"
    text = f"{name} {comes} from line {left.place}, which was left out: it {left.cause}."
    return HintRecord(kind="left_out", text=text)


def for_undefined(call: Call, program: Program, support: ModuleType) -> HintRecord | None:
    """Where a name that the call could not find is to be had."""
    stop = call.seen.stop
    if not (stop and stop.error == "NameError" and stop.missing):
        return None
    name = printable(stop.missing, 80)
    if left := program.lost.get(name) or program.lost.get("*"):
        return for_left_out(name, left)
    if name in vars(support):
        text = f"{name} comes from {support.__name__}.py. Is the template's import line missing?"
        return HintRecord(kind="not_imported", text=text)
    if any(name in bound_by(it) for it in program.source.body if is_main_block(it)):
        text = (
            f'{name} is set only under `if __name__ == "__main__":`, which does not run when the'
            " file is imported. A function can use its parameters and top-level names."
        )
        return HintRecord(kind="main_block", text=text)
    return None


def for_file_name(call: Call, sources: Sources) -> HintRecord | None:
    """A name that finds the file on Windows or a Mac alone. The code may have caught the error."""
    stop = call.seen.stop
    if not (call.case.files or call.expected_files):
        return None
    asked = [stop.missing] if stop and stop.error == "FileNotFoundError" else []
    asked += [
        it.value
        for it in nodes_in(sources.body)
        if isinstance(it, ast.Constant) and type(it.value) is str
    ]
    asked += call.seen.files
    expected = call.expected_files[0] if call.expected_files else {}
    for name in (*call.case.files, *expected):
        for written in asked:
            if posixpath.normpath(written) != name and _on_windows(written) == name.lower():
                shown = printable(written.translate(_ESCAPES), 80)
                text = f'"{shown}" means the file {name} only on some computers. Write "{name}".'
                if not written.isprintable():
                    text = (
                        f'In "{shown}", the backslash and the letter after it are one special'
                        f' character. Write "{name}".'
                    )
                return HintRecord(kind="file_name", text=text)
    return None


def _on_windows(name: str) -> str:
    """The file that was meant. In a string, `\\f` is no backslash and no f, yet it was typed so."""
    return posixpath.normpath(name.translate(_ESCAPES).replace("\\", "/")).lower()


def for_call(part: Part, call: Call, constants: Mapping[str, object]) -> HintRecord | None:
    """What one call shows by itself. `constants` are the support module's."""
    stop, expected = call.crash, call.expected_results
    if stop:
        if stop.error == "TypeError" and not stop.frames:
            text = f"The function is called as {part.signature}. Keep those parameters."
            return HintRecord(kind="parameters", text=text)
        if stop.error == "AttributeError":
            return _misspelt(call, [stop.missing], "read")
        return None
    for position in call.wrong_arguments:
        before, after = call.case[position], call.seen.changed.get(position)
        if is_object(before) and is_object(after):
            added = [name for name in vars(after) if name not in vars(before)]
            wanted = vars(call.wanted(position))
            wrong = [name for name in wanted if not same(wanted[name], vars(after).get(name))]
            if hint := _misspelt(call, added, "set", wrong):
                return hint
            if any(same(repr(wanted[name]), vars(after).get(name)) for name in wrong):
                return _QUOTED
    if not call.wrong_result or call.expected_errors:
        return None
    texts = [str(value).lower() for value in expected if type(value) is not str]
    texts += [
        name.lower() for name in constants if any(same(it, constants[name]) for it in expected)
    ]
    if type(call.seen.value) is str and call.seen.value.lower() in texts:
        return _QUOTED
    if call.seen.value is None:
        if set(texts) & set(call.seen.printed.lower().splitlines()):
            text = "The answer was printed, not returned. The caller sees only what you return."
            return HintRecord(kind="printed", text=text)
        if _fell_off_the_end(call):
            text = "A function gives None when it ends without reaching a `return` with a value."
            return HintRecord(kind="no_return", text=text)
    return None


def _fell_off_the_end(call: Call) -> bool:
    """Whether the trace shows that, or a `return` with nothing worked out on it."""
    own = [step for step in call.seen.trace.steps if step.depth == 0]
    return bool(own) and (own[-1].kind != "return" or not own[-1].values)


def for_unsteady(part: Part, source: Sources, repeatable: bool) -> HintRecord:
    """For a call that passes by itself. It is `repeatable` if it fails after the same calls."""
    code = needed(source.body, part.names)
    stars = [it for it in source.body if "*" in bound_by(it)]
    if chance := sorted(modules_in([*code, *stars]) & _CHANCE):
        text = f"This call passes at other times. Your code uses {chance[0]}, so its result varies."
        return HintRecord(kind="varies", text=text)
    if not repeatable:
        text = "The same call passed when it was tried again, so its result varies."
        return HintRecord(kind="varies", text=text)
    text = (
        "This call passes by itself, so its result depends on earlier calls. Does your"
        " code remember something, in a global variable or a default argument?"
    )
    return HintRecord(kind="earlier_calls", text=text)


def _misspelt(
    call: Call, used: Sequence[str], verb: str, among: Sequence[str] | None = None
) -> HintRecord | None:
    fields = among or [name for value in call.case if is_object(value) for name in vars(value)]
    for name in used[:20]:
        if name not in fields and (near := difflib.get_close_matches(name[:80], fields, n=1)):
            text = f"You {verb} .{printable(name, 80)}, but the field is called .{near[0]}."
            return HintRecord(kind="misspelt", text=text)
    return None


def for_repair(kind: str, line: str) -> HintRecord | None:
    """The idea that was misunderstood, where the kind of edit shows it."""
    text = MISUNDERSTOOD.get(kind)
    return HintRecord(kind=kind, text=text.format(line)) if text else None
