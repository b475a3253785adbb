"""Find reasons by setting what a course's test asks beside what the code has and did."""

import ast
import difflib
import posixpath
import re
from collections.abc import Iterator

from grader.core.printable import printable
from grader.core.uses import bound_by
from grader.core.values import show
from grader.feedback.explaining import contrasts
from grader.feedback.explaining.failed_test_runs import OuterCall, TracedRun, call_at_fault
from grader.feedback.explaining.reasons.scene import Reason, Scene
from grader.sandbox.runner.sessions import Result
from grader.sandbox.runner.traces import UNKNOWN

_WANTED_NAME = re.compile(
    r"cannot import name '(\w+)' from|module '[\w.]+' has no attribute '(\w+)'"
    r"|NameError: name '(\w+)' is not defined"
    r"|should (?:have|contain) (?:an? )?(?:function|class) (?:called|named(?: as)?) (\w+)"
)
_PLAIN_TYPES = {"int", "float", "str", "list", "dict", "tuple", "set", "bool"}


def lacks(scene: Scene) -> Iterator[Reason]:
    """Yield what is missing altogether, so that no small edit need be looked for."""
    assert scene.test
    result, run = scene.test.result, scene.test.run
    yield from _no_module(scene)
    if not scene.error.line:
        yield from _no_name(scene, result.message)
        yield from _outside_the_main_block(scene, result.message)
    yield from _no_such_parameter(scene)
    if run:
        yield from _not_started(scene, run)
        yield from _no_route(scene, run, result.message)


def causes(scene: Scene) -> Iterator[Reason]:
    """Yield the slips that the calls show. They come before those that one line shows."""
    if not (scene.test and (run := scene.test.run)):
        return
    result = scene.test.result
    yield from _other_order(scene, run)
    if call := call_at_fault(run, result):
        yield from _printed_or_returned(scene, run, call, result)
    yield from _none_from_a_function(scene, run, result)


def differences(scene: Scene) -> Iterator[Reason]:
    """Yield how the outcome differs from what the test wants. No cause is known by then."""
    if not (scene.test and (run := scene.test.run)):
        return
    result = scene.test.result
    last = run.calls[-1] if run.calls and not result.stop else None
    contrast = contrasts.contrast_in(run, result)
    line = _printing_of(scene, contrast.wanted) if contrast and not run.traced.is_cut else 0
    if contrast and contrast.printed and line:
        text = (
            f"The test expects {contrasts.quoted(contrast.wanted)}, as line {scene.at(line)} has"
            f" it. For this input your conditions led to line"
            f" {scene.at(contrast.printed.step.line)} instead."
        )
        yield Reason("other_branch", text, 0)
    if contrast and contrast.words:
        yield Reason("text_difference", contrast.words, 0)
    if not last:
        return
    if call := call_at_fault(run, result):
        expected = contrasts.expected_instead_of(call.returned, result)
        if expected is UNKNOWN and scene.run.wrong_result[1:]:  # the message may be cut short
            expected = scene.run.wrong_result[0]
        if words := contrasts.value_difference(expected, call.returned):
            yield Reason("value_difference", words, 0)
    name = last.start.function
    has_returned = last.end and last.end.kind == "return" and name != "<module>"
    if has_returned and re.search(r"DID NOT RAISE|^\w+ not raised", result.message):
        text = f"The test expects an exception here, but {name} ended without raising one."
        yield Reason("not_raised", text, 0)
    definition = run.statement_at(last.start.line)
    if result.message.startswith("StopIteration") and scene.every(ast.Yield, definition):
        text = f"The test asked {name} for another value, but it had ended, with no more to yield."
        yield Reason("generator_ended", text, 0)


def _printing_of(scene: Scene, text: str) -> int:
    """Return a line in a branch that would print just that, if no such line ran."""
    code = ast.unparse(ast.Call(ast.Name("print"), [ast.Constant(text)], []))
    calls = [node for node in scene.every(ast.Call) if text and ast.unparse(node) == code]
    if any(node.lineno in scene.run.ran for node in calls):
        return 0
    chosen = (node for node in calls if ast.If in map(type, scene.outwards(node)))
    return min((node.lineno for node in chosen), default=0)


def _no_module(scene: Scene) -> Iterator[Reason]:
    _, message, line = scene.error
    if line and "attempted relative import" in message:
        text = f"Line {scene.at(line)} imports from a package around this file, but it is in none."
        yield Reason("no_module", text, line)
    elif not line and (path := _absent_file(scene, message)):
        place = path.replace(".", "/")
        text = f"The test imports {path}, but finds neither a file {place}.py nor a folder {place}."
        yield Reason("no_module", text, 0)
    elif line and (found := re.match(r"No module named '([\w.]+)'", message)):
        text = (
            f"Line {scene.at(line)} imports {found[1]}. Python finds no such module among the files"
            " that are graded, or among the packages that the tests run with."
        )
        yield Reason("no_module", text, line)


def _absent_file(scene: Scene, message: str) -> str:
    """Return the missing module if it is in a package. Any other may be a library of the tests'."""
    if found := re.match(r"cannot import name '(\w+)' from '([\w.]+)' \(unknown location", message):
        return f"{found[2]}.{found[1]}"
    found = re.match(r"No module named '(\w+\.[\w.]+)'", message)
    has_it = found and any(found[1].replace(".", "/") in file for file in scene.source.files)
    return found[1] if found and not has_it else ""


def _no_name(scene: Scene, message: str) -> Iterator[Reason]:
    if not (found := _WANTED_NAME.search(message)) or "(unknown location)" in message:
        return
    name, source = next(filter(None, found.groups())), scene.source
    module = re.search(r"(?:from|module) '(?:\w+\.)*(\w+)'", message[found.start() :])
    stems = {posixpath.splitext(posixpath.basename(file))[0] for file in source.files}
    bound = {own: statement.lineno for statement in source.body for own in bound_by(statement)}
    if source.errors or bound.keys() & {name, "*"} or (module and module[1] not in stems):
        return
    text, line = f"The test needs the name {name}, which your code does not define", 0
    inner = [node for node in scene.every(ast.FunctionDef) if node.name == name]
    spellings = {own.lower(): own for own in bound if own not in scene.wanted}
    if inner:
        line = inner[0].lineno
        text += f" at its top level: line {scene.at(line)} is indented, inside something else"
    elif near := difflib.get_close_matches(name.lower(), spellings, n=1, cutoff=0.8):
        line = bound[spellings[near[0]]]
        text += f". The nearest is {spellings[near[0]]}, on line {scene.at(line)}"
    yield Reason("no_name", f"{text}.", line)


def _outside_the_main_block(scene: Scene, message: str) -> Iterator[Reason]:
    """Yield the misplaced line that a test quotes, as some do that read the file's text."""
    if "__main__" not in message or "Traceback" in message:
        return
    last = message.strip().rpartition("\n")[2].strip()
    for row, code in enumerate(scene.source.lines, 1):
        if last and (code.rstrip() == last or ("__main__" in last and "__main__" in code)):
            text = f"The test reads the text of your file, and objects to line {scene.at(row)}."
            yield Reason("quoted_line", text, row)


def _no_such_parameter(scene: Scene) -> Iterator[Reason]:
    pattern = r"([\w.]+)\(\) got an unexpected keyword argument '(\w+)'"
    found = re.match(pattern, scene.error.message)
    if found and (function := scene.function_named(found[1])):
        names = [parameter.arg for parameter in (*function.args.args, *function.args.kwonlyargs)]
        caller = f"Line {scene.at(scene.error.line)}" if scene.error.line else "The test"
        text = (
            f"{caller} passes an argument by the name {found[2]}, but {found[1]} on line"
            f" {scene.at(function)} has no parameter of that name. It has ({', '.join(names)})."
        )
        yield Reason("parameters", text, scene.error.line or function.lineno)


def _is_blank(function: ast.FunctionDef) -> bool:
    return all(
        isinstance(node, ast.Pass)
        or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        or ast.unparse(node) in ("return", "return None")
        or ast.unparse(node).startswith("raise NotImplementedError")
        for node in function.body
    )


def _not_started(scene: Scene, run: TracedRun) -> Iterator[Reason]:
    """Yield each blank function whose lack of an answer shows. Any other may be meant so."""
    has_other_error = scene.error.name not in ("", "NotImplementedError")
    if has_other_error and "NoneType" not in scene.error.message:
        return
    calls = (event for event in run.traced.events if event.kind == "call")
    called = [event.line for event in calls if event.function != "<module>"]
    for line in dict.fromkeys(reversed(called)):
        function = run.statement_at(line)
        if not isinstance(function, ast.FunctionDef) or function.name == "__init__":
            continue
        if _is_blank(function):
            text = f"{function.name} is not started: this test needs it, but it has no code yet."
            yield Reason("not_started", text, function.lineno)


def _no_route(scene: Scene, run: TracedRun, message: str) -> Iterator[Reason]:
    """Explain the 404 or 405 that a web framework gives when no function takes the request."""
    status = re.search(r"\b(404 NOT FOUND|405 METHOD NOT ALLOWED)\b", message)
    routes = {
        mark: function
        for function in scene.every(ast.FunctionDef)
        for mark in function.decorator_list
        if re.match(r"\w+\.(route|get|post|put|patch|delete)\('/", ast.unparse(mark))
    }
    called = {call.start.function for call in run.calls}
    if not (status and routes) or any(function.name in called for function in routes.values()):
        return
    text = f"None of your routes takes the test's request, so the answer was {status[1]}."
    line = 0
    if request := re.search(r"\b(GET|POST|PUT|PATCH|DELETE) (/[\w/]*)", message):
        marks = {ast.unparse(mark): mark for mark in routes}
        own = {code: mark for code, mark in marks.items() if request[1] in code.upper()}
        for near in difflib.get_close_matches(request[2], own, n=1, cutoff=0):
            line = own[near].lineno
            text += f" For {request[0]}, the nearest is {scene.code(own[near])}."
    yield Reason("no_route", text, line)


def _other_order(scene: Scene, run: TracedRun) -> Iterator[Reason]:
    """Notice when the test's arguments have the types that the hints name, in another order."""
    for call in run.calls[-1:]:
        function, given = run.statement_at(call.start.line), call.start.variables
        parameters = function.args.args if isinstance(function, ast.FunctionDef) else []
        hints = {
            own.arg: hint
            for own in parameters
            if own.annotation and own.arg in given
            if (hint := ast.unparse(own.annotation).partition("[")[0].lower()) in _PLAIN_TYPES
        }
        types = {name: type(given[name]).__name__ for name in hints}
        if hints != types and sorted(hints.values()) == sorted(types.values()):
            name = next(name for name in hints if hints[name] != types[name])
            text = (
                f"The parameters on line {scene.at(call.start.line)} are in another order than the"
                f" test's arguments: {name} gets {printable(show(given[name]), 50)}."
            )
            yield Reason("parameter_order", text, call.start.line)


def _printed_or_returned(
    scene: Scene, run: TracedRun, call: OuterCall, result: Result
) -> Iterator[Reason]:
    name, answer = call.start.function, call.returned
    printing = [step for step in call.steps if step.printed.strip()]
    sides = contrasts.compared_values(result) or ()
    if answer is None and printing:
        expected = contrasts.expected_instead_of(None, result)
        screen = "".join("".join(step.printed for step in printing).split())
        wanted = "" if expected is UNKNOWN else "".join(str(expected).split())
        if wanted and wanted[:20] in screen:
            line = next(
                (step for step in printing if str(expected) in step.printed), printing[0]
            ).line
            text = (
                f"Line {scene.at(line)} prints the answer, but {name} returns None. The test sees"
                " only what is returned."
            )
            yield Reason("printed", text, line)
    elif type(answer) is str and not run.printed and "" in sides:
        is_wanted = answer.strip() in (str(side).strip() for side in sides if side)
        for step in call.steps[-1:] if is_wanted and answer else ():
            text = f"Line {scene.at(step.line)} returns the text, but the test wants it printed."
            yield Reason("not_printed", text, step.line)


def _none_from_a_function(scene: Scene, run: TracedRun, result: Result) -> Iterator[Reason]:
    """Yield each function that met no `return` on its way, although its answer is needed."""
    call = None if result.stop else call_at_fault(run, result)
    if not ("NoneType" in scene.error.message or (call and call.returned is None)):
        return
    used = {
        ast.unparse(node.func).rpartition(".")[2]
        for node in scene.that_ran(ast.Call)
        if not isinstance(next(scene.outwards(node)), ast.Expr)
    }
    if call and contrasts.expected_instead_of(None, result) is not UNKNOWN:
        used.add(call.start.function)
    start = call.start.number if call else 0
    for event in run.traced.events:
        has_none = event.kind == "return" and event.detail is None and event.number >= start
        is_a_return = isinstance(run.statement_at(event.line), ast.Return)
        if has_none and event.function in used - {"__init__"} and not is_a_return:
            text = (
                f"{event.function} ended after line {scene.at(event.line)} without reaching a"
                " `return`, so its caller got None."
            )
            is_the_tests_call = call and call.start.function == event.function
            yield Reason("no_return", text, 0 if is_the_tests_call else event.line)
