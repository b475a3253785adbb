"""Find reasons in lines that ran, and that do not do what a beginner thinks that they do."""

import ast
import itertools
from collections.abc import Iterator, Sequence

from grader.core.syntax import last_line
from grader.core.uses import changed_by, words_in
from grader.core.values import show
from grader.feedback.explaining.reasons.scene import Reason, Scene

_IN_PLACE = ("sort", "reverse", "append", "extend", "insert", "remove", "clear")
_GIVING_NEW = ("upper", "lower", "strip", "replace", "title", "capitalize", "split", "join")
_PURE = ("sorted", "reversed", "round", "abs", "list", "tuple", "set", "str", "max", "min", "sum")


def reasons(scene: Scene) -> Iterator[Reason]:
    yield from _typed_text(scene)
    yield from _none_from_a_method(scene)
    yield from _removing_in_a_loop(scene)
    yield from _empty_of_another_kind(scene)
    if scene.error.name or not scene.steps or scene.run.has_crashed:
        return
    yield from _one_round_only(scene)
    yield from _never_stored(scene)
    yield from _half_a_swap(scene)
    yield from _only_displayed(scene)
    yield from _shared_list(scene)
    yield from _shared_by_all_objects(scene)
    yield from _about_the_result(scene)


def _typed_text(scene: Scene) -> Iterator[Reason]:
    """Yield the places where what `input` gave meets a number."""
    assignments = scene.every(ast.Assign)
    typed = {
        ast.unparse(node.targets[0]): node
        for node in assignments
        if isinstance(node.value, ast.Call) and ast.unparse(node.value.func) == "input"
    }
    for node in assignments:
        if node is not typed.get(name := ast.unparse(node.targets[0])) and name in words_in(
            [node.value]
        ):
            typed.pop(name, None)  # it is converted later
    is_a_type_error = scene.error.name == "TypeError" and "str" in scene.error.message
    places = (
        [*scene.on_the_line(ast.Compare), *scene.on_the_line(ast.BinOp)] if is_a_type_error else []
    )
    for comparison in scene.that_ran(ast.Compare) if not scene.error.name else ():
        sides = (comparison.left, *comparison.comparators)
        if any(type(getattr(side, "value", "")) in (int, float) for side in sides):
            places.append(comparison)
    for place in places:
        for name in (
            side for side in map(ast.unparse, ast.iter_child_nodes(place)) if side in typed
        ):
            text = (
                f"input() always gives a string, so {name} is one, even if digits were typed. Line"
                f" {scene.at(place)} treats it as a number."
            )
            yield Reason("typed_text", text, typed[name].lineno)


def _none_from_a_method(scene: Scene) -> Iterator[Reason]:
    gave_none = "NoneType" in scene.error.message or scene.run.gave_none
    used: list[ast.Assign | ast.Return] = [*scene.that_ran(ast.Assign), *scene.that_ran(ast.Return)]
    for node in used if gave_none else ():
        match node.value:
            case ast.Call(ast.Attribute(attr=method)) if method in _IN_PLACE:
                verb = "returns" if isinstance(node, ast.Return) else "stores"
                text = (
                    f".{method}() changes its list and gives back None. Line {scene.at(node)}"
                    f" {verb} that None, and not the list."
                )
                yield Reason("in_place", text, node.lineno)


def _removing_in_a_loop(scene: Scene) -> Iterator[Reason]:
    for loop in scene.that_ran(ast.For):
        items = ast.unparse(loop.iter)
        for call in scene.that_ran(ast.Call, loop):
            name, _, method = ast.unparse(call.func).rpartition(".")
            if method not in ("remove", "pop"):
                continue
            text = (
                f"Line {scene.at(call)} removes from {name} while the loop on line {scene.at(loop)}"
            )
            if items in (name, f"enumerate({name})") and not (
                scene.error.name or _is_only_the_order(scene)
            ):
                text += " goes through it. Later items then move up, and the loop skips some."
            elif f"len({name})" in items and scene.error.name == "IndexError":
                text += " counts its places. The list gets shorter, but the count does not."
            else:
                continue
            yield Reason("removing_in_a_loop", text, call.lineno)


def _is_only_the_order(scene: Scene) -> bool:
    sides = scene.run.wrong_result
    are_lists = [type(side) for side in sides] == [list, list]
    return are_lists and sorted(map(show, sides[0])) == sorted(map(show, sides[1]))


def _half_a_swap(scene: Scene) -> Iterator[Reason]:
    assignments = sorted(scene.that_ran(ast.Assign), key=lambda node: node.lineno)
    for first, second in itertools.pairwise(assignments):
        one, other = (
            [ast.unparse(node.targets[0]), ast.unparse(node.value)] for node in (first, second)
        )
        if second.lineno == first.lineno + 1 and one == other[::-1]:
            text = (
                f"Line {scene.at(first)} overwrites {scene.code(first.targets[0])}, so its old"
                " value is gone before the next line can copy it. The two are not swapped."
            )
            yield Reason("half_a_swap", text, first.lineno)


def _empty_of_another_kind(scene: Scene) -> Iterator[Reason]:
    """Notice `if items == ():` where the items are a list, and no other test catches that."""
    if any(step.kind == "test" and step.outcome for step in scene.steps):
        return
    for node in scene.that_ran(ast.Compare):
        line = scene.statement(node).lineno
        match node:
            case ast.Compare(ast.Name(name), [ast.Eq()], [ast.Tuple([]) | ast.List([]) as empty]):
                value = scene.variables_at(line).get(name)
                if value == ([] if isinstance(empty, ast.Tuple) else ()):
                    text = (
                        f"Line {scene.at(line)} misses that {name} is empty. It is {show(value)},"
                        " and a list never equals a tuple."
                    )
                    yield Reason("empty_of_another_kind", text, line)


def _always_leaves(block: Sequence[ast.stmt]) -> bool:
    return any(
        isinstance(node, ast.Return)
        or (isinstance(node, ast.If) and _always_leaves(node.body) and _always_leaves(node.orelse))
        for node in block
    )


def _one_round_only(scene: Scene) -> Iterator[Reason]:
    last = next((step for step in reversed(scene.steps) if step.depth == 0), None)
    for loop in scene.that_ran(ast.For):
        ended_in_it = last and last.kind == "return" and loop.lineno < last.line <= last_line(loop)
        if (
            last
            and ended_in_it
            and _always_leaves(loop.body)
            and not scene.every(ast.Continue, loop)
        ):
            text = (
                f"The `return` on line {scene.at(last.line)} is inside the loop, so the function"
                " ends in the first round and never looks at the other items."
            )
            yield Reason("return_in_a_loop", text, last.line)


def _never_stored(scene: Scene) -> Iterator[Reason]:
    for node in scene.that_ran(ast.Expr):
        function = scene.function_at(node.lineno)
        match node.value:
            case ast.Call(ast.Attribute(attr=name)) if name in _GIVING_NEW:
                pass
            case ast.Call(ast.Name(name)) if name in _PURE:
                pass
            case ast.Call(ast.Name(name)) if function and name == function.name:
                answers = (statement.value for statement in scene.every(ast.Return, function))
                if not (scene.run.gave_none and any(answers)):
                    continue
            case ast.BinOp():
                pass
            case _:
                continue
        text = (
            f"Line {scene.at(node)} works out {scene.code(node.value)}, but the result is neither"
            " stored nor returned, so it is lost."
        )
        yield Reason("never_stored", text, node.lineno)


def _only_displayed(scene: Scene) -> Iterator[Reason]:
    """Yield the values that a notebook shows at a cell's end, as if they were printed."""
    if not scene.run.prints_wrongly:
        return
    for node in scene.source.body:
        is_a_value = isinstance(node, ast.Expr) and isinstance(node.value, ast.Name)
        if is_a_value and scene.source.spot(node.lineno).cell:
            text = (
                f"A notebook shows {scene.code(node)} on line {scene.at(node)}, but that is not"
                " printing it. Only what print() shows is graded."
            )
            yield Reason("only_displayed", text, node.lineno)


def _shared_list(scene: Scene) -> Iterator[Reason]:
    for node in scene.that_ran(ast.Assign):
        match node:
            case ast.Assign([ast.Name(new)], ast.Name(old)) if _is_shared(scene, node, new, old):
                text = (
                    f"Line {scene.at(node)} makes no copy: {new} and {old} are two names for one"
                    " list, so a change to either changes both."
                )
                yield Reason("shared_list", text, node.lineno)
            case ast.Assign(
                _, ast.BinOp(ast.List([ast.List() | ast.BinOp(ast.List())]), ast.Mult())
            ):
                text = f"Line {scene.at(node)} repeats one list, so a change to a row shows in all."
                yield Reason("shared_list", text, node.lineno)


def _is_shared(scene: Scene, node: ast.Assign, new: str, old: str) -> bool:
    """Tell whether a list is changed under one of its two names, and is still needed as it was."""
    function = scene.function_at(node.lineno)
    is_in_a_loop = any(isinstance(outer, ast.For | ast.While) for outer in scene.outwards(node))
    if is_in_a_loop or type(scene.variables_at(node.lineno).get(old)) is not list:
        return False
    later = [line for line in scene.that_ran(ast.stmt, function) if line.lineno > node.lineno]
    is_changed = any({new, old} & changed_by(line) for line in later if not hasattr(line, "body"))
    return is_changed and (scene.run.changes_an_argument or {new, old} <= words_in(later))


def _shared_by_all_objects(scene: Scene) -> Iterator[Reason]:
    for cls in scene.every(ast.ClassDef):
        own = {node.attr for node in scene.every(ast.Attribute, cls) if type(node.ctx) is ast.Store}
        shared = {node.attr for node in scene.that_ran(ast.Attribute, cls)} - own
        for statement in cls.body if scene.run.calls.count("__init__") > 1 else ():
            match statement:
                case ast.Assign([ast.Name(name)], ast.List() | ast.Dict()) if name in shared:
                    text = (
                        f"Line {scene.at(statement)} makes one {name} for the whole class, so every"
                        f" {cls.name} shares it. Each object needs its own, from __init__."
                    )
                    yield Reason("shared_list", text, statement.lineno)


def _about_the_result(scene: Scene) -> Iterator[Reason]:
    last = next((step for step in reversed(scene.steps) if step.depth == 0), None)
    function = scene.function_at(last.line) if last else None
    if not (scene.run.wrong_result and last and function):
        return
    actual = scene.run.wrong_result[-1]
    if _is_only_the_order(scene):
        for call in scene.that_ran(ast.Call, function):
            if ast.unparse(call.func) == "set" and not {"sorted", "sort"} & words_in([function]):
                text = (
                    f"A set keeps no order, so line {scene.at(call)} loses the order of the items."
                )
                yield Reason("set_order", text, call.lineno)
    has_no_answer = actual is None and (last.kind != "return" or bool(last.values))
    is_idle = has_no_answer and not any(step.kind == "round" for step in scene.steps)
    for loop in scene.that_ran(ast.For, function) if is_idle else ():
        for name in sorted(words_in([loop.iter]) & last.variables.keys()):
            if last.variables[name] in ([], (), "", {}):
                text = (
                    f"{name} is empty, so the loop on line {scene.at(loop)} makes no round, and"
                    " nothing after it works out an answer."
                )
                yield Reason("no_round", text, loop.lineno)
    used = words_in(function.body)
    for parameter in function.args.args if not function.col_offset else ():
        if parameter.arg not in used and len(function.args.args) > 1 and actual is not None:
            text = f"{function.name} never uses its parameter {parameter.arg}."
            yield Reason("unused_parameter", text, 0)
