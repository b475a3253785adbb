"""Find the reasons that one of our own cases shows, where the right answer is known."""

import ast
import difflib
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from grader.assignment.compare.call import Call
from grader.assignment.compare.text import screen
from grader.assignment.part import Part
from grader.core.arguments import Start
from grader.core.printable import printable
from grader.core.sources import Sources
from grader.core.uses import bound_by, is_main_block, modules_in, needed, nodes_in
from grader.core.values import Foreign, is_object, same
from grader.feedback.explaining.contrasts import value_difference
from grader.feedback.explaining.reasons.scene import FailedCase, Reason, Scene
from grader.submission.loading.leaving_out import LeftOut
from grader.submission.loading.program import Program

_CHANCE = {"random", "secrets", "uuid", "time", "datetime"}
_ESCAPES = str.maketrans(
    dict(zip("\a\b\f\n\r\t\v", (f"\\{key}" for key in "abfnrtv"), strict=True))
)
_LAZY_TYPES = re.compile(r"generator|map|filter|zip|range|enumerate|\w*iterator|reversed|dict_\w+")


def _hint(kind: str, text: str) -> Reason:
    return Reason(kind, text, 0, is_a_hint=True)


_QUOTED = _hint("quoted", "With quotes around it, a value is only a piece of text.")


def hints(scene: Scene) -> Iterator[Reason]:
    """Yield what the call shows by itself, and then the author's hints."""
    if not (case := scene.case):
        return
    call, program, assignment = case.call, case.inquiry.program, case.inquiry.suite.assignment
    if case.earlier is None or case.earlier:
        yield _unsteady(case.part, program.source_of(case.part.function), bool(case.earlier))
    has_main_block = "__main__" in program.script.text_of(assignment.file_name)
    if call.case.start == Start.LOAD and has_main_block and not screen(call.seen.dialogue):
        text = "This program is started by an import, so code under the main block never runs."
        yield _hint("main_block", text)
    yield from _undefined(case)
    yield from _file_name(call, program.written)
    yield from _wrong_field(call)
    yield from _text_for_a_value(call, assignment.constants)
    if not any(generalities(scene)):
        yield from _authors(case)


def differences(scene: Scene) -> Iterator[Reason]:
    """Yield how the answer differs from the right one. No cause is known by then."""
    if not scene.case or len(scene.run.wrong_result) != 2:
        return
    wanted, found = scene.run.wrong_result
    is_lazy = type(found) is Foreign and _LAZY_TYPES.fullmatch(found.type_name)
    if is_lazy and type(wanted) in (list, tuple, set, dict, str):
        kind = "a generator" if found.type_name == "generator" else f"a {found.type_name} object"
        text = (
            f"The answer is {kind}, which yields items one by one, where a"
            f" {type(wanted).__name__} is expected."
        )
        yield Reason("value_difference", text, 0)
    elif len(scene.case.call.expected_results) == 1 and (text := value_difference(wanted, found)):
        yield Reason("value_difference", text, 0)


def generalities(scene: Scene) -> Iterator[Reason]:
    """Yield what holds for such a failure whatever its cause."""
    if not scene.case:
        return
    call, stop = scene.case.call, scene.case.call.crash
    if stop and stop.error == "TypeError" and not stop.frames:
        text = f"The function is called as {scene.case.part.signature}. Keep those parameters."
        yield _hint("parameters", text)
    if _has_a_wrong_answer(call) and call.seen.value is None and _fell_off_the_end(call):
        text = "A function gives None when it ends without reaching a `return` with a value."
        yield _hint("no_return", text)


def for_missing(part: Part, program: Program, home: str, graded: Collection[str]) -> Reason | None:
    """Say why a function is not there. It belongs in `home`, and `graded` names all Parts."""
    name = part.function
    for file in program.written.files:
        if file != home and re.search(
            rf"^(def|class) +{name}\b", program.written.text_of(file), re.MULTILINE
        ):
            text = f"{name} was found in {file}. It belongs in {home}: move it there."
            return _hint("wrong_file", text)
    if left := program.lost.get(name):
        return _left_out(name, left)
    source = program.source.text_of(home)
    if re.search(rf"^[ \t]+def +{name}\b", source, re.MULTILINE):
        text = f"The line `def {name}` is indented, so it is inside something else."
        return _hint("indented", text)
    if re.search(rf"^def +{name}\b", source, re.MULTILINE):
        text = f"After its `def`, other code uses the name {name} for something else."
        return _hint("replaced", text)
    others = sorted(set(program.callables.get(home, ())) - set(graded))
    by_spelling = {other.lower(): other for other in others if len(other) < 80}
    for near in difflib.get_close_matches(name.lower(), by_spelling, n=1, cutoff=0.75):
        text = f"Your file has {printable(by_spelling[near])}. The name must be {name}."
        return _hint("near_name", text)
    return None


def _left_out(name: str, left: LeftOut) -> Reason:
    comes = "comes" if name in left.names else "may come"
    text = f"{name} {comes} from line {left.place}, which was left out: it {left.cause}."
    return _hint("left_out", text)


def _unsteady(part: Part, source: Sources, fails_after_the_same_calls: bool) -> Reason:
    """Explain a call that passes by itself."""
    code = needed(source.body, part.names)
    stars = [statement for statement in source.body if "*" in bound_by(statement)]
    if chance := sorted(modules_in([*code, *stars]) & _CHANCE):
        text = f"This call passes at other times. Your code uses {chance[0]}, so its result varies."
        return _hint("varies", text)
    if not fails_after_the_same_calls:
        text = "The same call passed when it was tried again, so its result varies."
        return _hint("varies", text)
    text = (
        "This call passes by itself, so its result depends on earlier calls. Does your"
        " code remember something, in a global variable or a default argument?"
    )
    return _hint("earlier_calls", text)


def _undefined(case: FailedCase) -> Iterator[Reason]:
    """Yield where a name that the call could not find is to be had."""
    stop, program = case.call.seen.stop, case.inquiry.program
    if not (stop and stop.error == "NameError" and stop.missing):
        return
    name, support = printable(stop.missing, 80), case.inquiry.suite.assignment.support
    if left := program.lost.get(name) or program.lost.get("*"):
        yield _left_out(name, left)
    if name in vars(support):
        text = f"{name} comes from {support.__name__}.py. Is the template's import line missing?"
        yield _hint("not_imported", text)
    if any(name in bound_by(block) for block in program.source.body if is_main_block(block)):
        text = (
            f'{name} is set only under `if __name__ == "__main__":`, which does not run when the'
            " file is imported. A function can use its parameters and top-level names."
        )
        yield _hint("main_block", text)


def _file_name(call: Call, sources: Sources) -> Iterator[Reason]:
    """Yield a name that finds the file on Windows or a Mac alone, even if the error was caught."""
    stop = call.seen.stop
    if not (call.case.files or call.expected_files):
        return
    asked = [stop.missing] if stop and stop.error == "FileNotFoundError" else []
    asked += [
        node.value
        for node in nodes_in(sources.body)
        if isinstance(node, ast.Constant) and type(node.value) is str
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
                yield _hint("file_name", text)


def _on_windows(name: str) -> str:
    """Return the file that was meant. In a string, `\\f` is no backslash and no f."""
    return posixpath.normpath(name.translate(_ESCAPES).replace("\\", "/")).lower()


def _wrong_field(call: Call) -> Iterator[Reason]:
    if stop := call.crash:
        if stop.error == "AttributeError":
            yield from _misspelt(call, [stop.missing], "read")
        return
    for position in call.wrong_arguments:
        before, after = call.case[position], call.seen.changed.get(position)
        if is_object(before) and is_object(after):
            added = [name for name in vars(after) if name not in vars(before)]
            wanted = vars(call.wanted(position))
            wrong = [name for name in wanted if not same(wanted[name], vars(after).get(name))]
            yield from _misspelt(call, added, "set", wrong)
            if any(same(repr(wanted[name]), vars(after).get(name)) for name in wrong):
                yield _QUOTED


def _misspelt(
    call: Call, used: Sequence[str], verb: str, among: Sequence[str] = ()
) -> Iterator[Reason]:
    fields = among or [name for value in call.case if is_object(value) for name in vars(value)]
    for name in used[:20]:
        if name not in fields and (near := difflib.get_close_matches(name[:80], fields, n=1)):
            text = f"You {verb} .{printable(name, 80)}, but the field is called .{near[0]}."
            yield _hint("misspelt", text)


def _has_a_wrong_answer(call: Call) -> bool:
    return bool(call.wrong_result and not (call.crash or call.expected_errors))


def _text_for_a_value(call: Call, constants: Mapping[str, object]) -> Iterator[Reason]:
    """Yield that the right answer came as text. `constants` are the support module's."""
    if not _has_a_wrong_answer(call):
        return
    expected = call.expected_results
    texts = [str(value).lower() for value in expected if type(value) is not str]
    texts += [
        name.lower()
        for name, constant in constants.items()
        if any(same(value, constant) for value in expected)
    ]
    if type(call.seen.value) is str and call.seen.value.lower() in texts:
        yield _QUOTED
    if call.seen.value is None and set(texts) & set(call.seen.printed.lower().splitlines()):
        text = "The answer was printed, not returned. The caller sees only what you return."
        yield _hint("printed", text)


def _fell_off_the_end(call: Call) -> bool:
    """Tell whether the trace ends without a `return`, or with one that works nothing out."""
    own = [step for step in call.seen.trace.steps if step.depth == 0]
    return bool(own) and (own[-1].kind != "return" or not own[-1].values)


def _authors(case: FailedCase) -> Iterator[Reason]:
    verdicts = case.inquiry.verdicts_of(case.part).values()
    calls = tuple(call for verdict in verdicts for call in verdict.calls)
    for authored in case.part.hints:
        text = None
        with case.inquiry.faults.contained(f"the hint {authored.__name__}"):
            text = authored(case.call, calls)
        if text:
            yield _hint(authored.__name__, text)
