"""Cut a story down to one method, so that a slip in one costs little of the others."""

import ast
from collections.abc import Iterator, Sequence

from grader.assignment.compare.answers import PRINTING
from grader.authoring.deriving.drafts import Draft, draft
from grader.authoring.deriving.task import Unit
from grader.core.arguments import Start
from grader.core.cases.stories import call_of, name_of, only, variables_in
from grader.core.uses import changed_by, words_in
from grader.core.values import Code, Do, Let, On, Var, inside


class Stories:
    def __init__(self, tree: ast.Module, unit: Unit) -> None:
        self._unit = unit
        self._classes = {node.name for node in tree.body if isinstance(node, ast.ClassDef)}
        self._changing = _changing(tree)

    def _name(self, step: Do) -> str:
        return (
            name_of(step) if self._unit.start == Start.IMPORT else f"{self._unit.name}.{step.name}"
        )

    def _is_own(self, step: Do) -> bool:
        name, own = self._name(step), self._unit.name
        if type(step) is Code:
            return name.removeprefix("issubclass(").replace(",", ".").startswith(f"{own}.")
        return name.partition(".")[0] == own

    def _changes(self, step: Do) -> bool:
        member = self._name(step).split(".", 1)[-1]
        return member.endswith("=") or member in self._changing

    def _makes(self, step: Do) -> bool:
        return self._name(step) in self._classes or (type(step) is Let and not self._name(step))

    def own_part(self, steps: Sequence[Do]) -> list[Do]:
        """Keep the unit's steps, what prepares their objects, and what shows how they changed."""
        used: set[str] = set()
        kept: set[int] = set()
        for step in reversed(steps):
            target = next((value for value in inside(call_of(step)) if type(value) is Var), None)
            prepares = target and target.name in used and target.args[0] != self._unit.name
            if self._is_own(step) or (prepares and self._changes(step)):
                kept.add(id(step))
            if id(step) in kept or (type(step) is Let and step.name in used):
                used |= variables_in(step)
        touched: set[str] = set()
        for step in steps:
            if self._is_own(step) and not self._makes(step):
                touched |= variables_in(step) if self._changes(step) else set()
                is_new = type(step) is Let and self._name(step) != self._unit.name
                touched |= {step.name} if is_new else set()
            elif not self._changes(step) and _owner(step) in touched:
                kept.add(id(step))
        return only(
            steps, lambda step: id(step) in kept and (len(steps) == 1 or not self._makes(step))
        )

    def cut(self, cases: Sequence[Draft]) -> Iterator[Draft]:
        """Yield, for each method of the unit, these stories with little else in them."""
        steps = [step for case in cases for step in case.then]
        own = [step for step in steps if self._is_own(step) and not self._makes(step)]
        names = list(dict.fromkeys(map(self._name, own)))
        changers = list(dict.fromkeys(self._name(step) for step in own if self._changes(step)))
        looks = sorted(
            (name for name in names if name not in changers),
            key=lambda name: name.endswith(PRINTING),
        )
        # An object that starts with nothing in it needs its first method, to have anything to show.
        made = [step for step in steps if self._name(step) == self._unit.name]
        starts_empty = not any(cases) and not any(call_of(step).args for step in made)
        for name in (*looks, *changers) if len(names) > 1 else ():
            wanted = {name, *(changers[:1] if starts_empty else ())}
            for case in cases:
                present = set(map(self._name, case.then))
                seen_by = (
                    [look for look in looks if look in present][:1] if name in changers else []
                )
                kept = self._with_only(case.then, {*wanted, *seen_by})
                if name in map(self._name, kept):
                    yield draft(case, then=kept, topic=name.split(".", 1)[-1])

    def _with_only(self, steps: Sequence[Do], names: set[str]) -> list[Do]:
        kept = only(steps, lambda step: self._name(step) in names or not self._is_own(step))
        return self.own_part(kept) if self._unit.start == Start.IMPORT else kept


def _owner(step: Do) -> str:
    call = call_of(step)
    owner = call.args[0] if type(call) is On else call
    return owner.name if type(owner) is Var else ""


def _changing(tree: ast.Module) -> set[str]:
    """Name the functions and methods that change an object outliving them, and their callers."""
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    functions = [function for function in functions if function.name != "__init__"]
    found = set()
    for function in functions:
        fresh = {
            ast.unparse(node.targets[0])
            for node in ast.walk(function)
            if isinstance(node, ast.Assign)
            and not isinstance(node.value, ast.Attribute | ast.Subscript | ast.Name)
        }
        is_setter = any(isinstance(mark, ast.Attribute) for mark in function.decorator_list)
        declares = any(isinstance(node, ast.Global) for node in ast.walk(function))
        if not is_setter and (declares or changed_by(function) - fresh):
            found.add(function.name)
    while more := {caller.name for caller in functions if words_in(caller.body) & found} - found:
        found |= more
    return found
