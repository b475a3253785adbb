"""Hints that hold for any assignment. Each needs evidence, and none gives the solution."""

import ast
import difflib
import functools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import ModuleType

from grader.authoring.call import Call, same
from grader.authoring.part import Part
from grader.explaining.pictures import is_object
from grader.loading.definitions import bound_by, is_main_block
from grader.loading.leaving_out import LeftOut
from grader.loading.program import Program
from grader.printable import printable
from grader.record import HintRecord
from grader.syntax import parse

_MAX_EXPERIMENTS = 4
_QUOTED = HintRecord(kind="quoted", text="With quotes around it, a value is only a piece of text.")


def for_missing(part: Part, source: str, others: Sequence[str]) -> HintRecord | None:
    """`others` are the file's functions that belong to no Part."""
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
    text = f"{name} {comes} from line {left.line}, which was left out: it {left.cause}."
    return HintRecord(kind="left_out", text=text)


def for_undefined(call: Call, program: Program, support: ModuleType) -> HintRecord | None:
    """Where a name that the call could not find is to be had."""
    stop = call.seen.stop
    found = stop and stop.error == "NameError" and re.search(r"name '(\w+)'", stop.message)
    if not found or not (tree := parse(program.source)):
        return None
    name = printable(found[1], 80)
    if left := program.lost.get(name) or program.lost.get("*"):
        return for_left_out(name, left)
    if name in vars(support):
        text = f"{name} comes from {support.__name__}.py. Is the template's import line missing?"
        return HintRecord(kind="not_imported", text=text)
    if any(name in dict(bound_by(it)) for it in tree.body if is_main_block(it)):
        text = (
            f'{name} is set only under `if __name__ == "__main__":`, which does not run when the'
            " file is imported. A function can use its parameters and top-level names."
        )
        return HintRecord(kind="main_block", text=text)
    return None


def for_call(part: Part, call: Call, constants: Mapping[str, object]) -> HintRecord | None:
    """What one call shows by itself. `constants` are the support module's."""
    stop, expected = call.seen.stop, call.expected_results
    if stop:
        if stop.error == "TypeError" and not stop.frames:
            text = f"The function is called as {part.signature}. Keep those parameters."
            return HintRecord(kind="parameters", text=text)
        if stop.error == "AttributeError":
            used = re.findall(r"has no attribute '(\w+)'", stop.message)
            return _misspelt(call, used, "read")
        return None
    for position in call.wrong_arguments:
        before, after = call.args[position], call.seen.changed.get(position)
        if is_object(before) and is_object(after):
            added = [name for name in vars(after) if name not in vars(before)]
            wanted = vars((call.expected_after or {}).get(position, before))
            wrong = [name for name in wanted if not same(wanted[name], vars(after).get(name))]
            if hint := _misspelt(call, added, "set", wrong):
                return hint
            if any(same(repr(wanted[name]), vars(after).get(name)) for name in wrong):
                return _QUOTED
    if not call.wrong_result:
        return None
    texts = [str(value).lower() for value in expected if type(value) is not str]
    texts += [
        name.lower() for name in constants if any(same(it, constants[name]) for it in expected)
    ]
    if type(call.result) is str and call.result.lower() in texts:
        return _QUOTED
    if call.result is None:
        if set(texts) & set(call.seen.printed.lower().splitlines()):
            text = "The answer was printed, not returned. The caller sees only what you return."
            return HintRecord(kind="printed", text=text)
        text = "A function gives None when it ends without reaching a `return` with a value."
        return HintRecord(kind="no_return", text=text)
    return None


def _misspelt(
    call: Call, used: Sequence[str], verb: str, among: Sequence[str] | None = None
) -> HintRecord | None:
    fields = among or [name for value in call.args if is_object(value) for name in vars(value)]
    for name in used[:20]:
        if name not in fields and (near := difflib.get_close_matches(name[:80], fields, n=1)):
            text = f"You {verb} .{printable(name, 80)}, but the field is called .{near[0]}."
            return HintRecord(kind="misspelt", text=text)
    return None


def by_experiment(
    source: str, entered: Sequence[str], passes_with: Callable[[str], bool]
) -> HintRecord | None:
    """Mend a suspect line in a copy of the file, and speak only if the call then passes."""
    suspects = [at for at, name in enumerate(_suspect_functions(source)) if name in entered]
    for index in suspects[:_MAX_EXPERIMENTS]:
        tree = parse(source)
        assert tree
        _, hint, mend = list(_all_suspects(tree))[index]
        mend()
        try:
            mended = ast.unparse(ast.fix_missing_locations(tree))
        except RecursionError:
            return None
        if passes_with(mended):
            return hint
    return None


@functools.lru_cache(maxsize=1)
def _suspect_functions(source: str) -> list[str]:
    tree = parse(source)
    return [name for name, _, _ in _all_suspects(tree)] if tree else []


def _all_suspects(tree: ast.Module) -> Iterator[tuple[str, HintRecord, Callable[[], None]]]:
    for function in tree.body:
        if isinstance(function, ast.FunctionDef):
            yield from ((function.name, *suspect) for suspect in _suspects(function))


def _suspects(function: ast.FunctionDef) -> Iterator[tuple[HintRecord, Callable[[], None]]]:
    for node in ast.walk(function):
        if isinstance(node, ast.BoolOp | ast.Compare) and (mend := _mend_or(node)):
            text = (
                f"Line {node.lineno}: `or` and `and` join whole conditions. `x == A or B` does not"
                " compare x with B; each value needs its own comparison."
            )
            yield HintRecord(kind="or_constant", text=text), mend
        for block in (getattr(node, "body", None), getattr(node, "orelse", None)):
            for index, statement in enumerate(block if isinstance(block, list) else ()):
                if mend := _mend_comparison(statement, block, index):
                    text = f"Line {statement.lineno}: `==` only compares. It stores nothing."
                    yield HintRecord(kind="compared", text=text), mend


def _is_constant(node: ast.expr) -> bool:
    match node:
        case ast.Name(name) | ast.Attribute(attr=name):
            return name.isupper()
    return isinstance(node, ast.Constant)


def _mend_or(node: ast.BoolOp | ast.Compare) -> Callable[[], None] | None:
    first = node if isinstance(node, ast.Compare) else node.values[0]
    if not isinstance(first, ast.Compare) or len(first.ops) != 1:
        return None
    if not isinstance(first.ops[0], ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
        return None
    if isinstance(node, ast.Compare):  # x == (A or B)
        right = node.comparators[0]
        options = right.values if isinstance(right, ast.BoolOp) else []
    else:  # x == A or B
        options = [first.comparators[0], *node.values[1:]]
    if not options or not all(map(_is_constant, options)):
        return None

    def mend() -> None:
        first.ops = [ast.In() if isinstance(first.ops[0], ast.Eq | ast.Is) else ast.NotIn()]
        first.comparators = [ast.Tuple(options, ast.Load())]
        if isinstance(node, ast.BoolOp):
            node.values = [first, first]

    return mend


def _mend_comparison(statement: ast.stmt, block: object, index: int) -> Callable[[], None] | None:
    match statement:
        case ast.Expr(ast.Compare(left, [ast.Eq()], [right])) if isinstance(block, list):
            return lambda: block.__setitem__(index, ast.Assign([left], right))
    return None
