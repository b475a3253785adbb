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
        self._classes = {it.name for it in tree.body if isinstance(it, ast.ClassDef)}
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
        """The unit's steps, what prepares their objects, and what shows how they changed."""
        used: set[str] = set()
        kept: set[int] = set()
        for step in reversed(steps):
            target = next((it for it in inside(call_of(step)) if type(it) is Var), None)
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
        return only(steps, lambda it: id(it) in kept and (len(steps) == 1 or not self._makes(it)))

    def cut(self, cases: Sequence[Draft]) -> Iterator[Draft]:
        """For each method of the unit, these stories with little else in them."""
        steps = [step for case in cases for step in case.then]
        own = [it for it in steps if self._is_own(it) and not self._makes(it)]
        names = list(dict.fromkeys(map(self._name, own)))
        changers = list(dict.fromkeys(self._name(it) for it in own if self._changes(it)))
        looks = sorted(
            (it for it in names if it not in changers), key=lambda it: it.endswith(PRINTING)
        )
        # An object that starts with nothing in it needs its first method, to have anything to show.
        made = [it for it in steps if self._name(it) == self._unit.name]
        starts_empty = not any(cases) and not any(call_of(it).args for it in made)
        for name in (*looks, *changers) if len(names) > 1 else ():
            wanted = {name, *(changers[:1] if starts_empty else ())}
            for case in cases:
                present = set(map(self._name, case.then))
                seen_by = [it for it in looks if it in present][:1] if name in changers else []
                kept = self._with_only(case.then, {*wanted, *seen_by})
                if name in map(self._name, kept):
                    yield draft(case, then=kept, topic=name.split(".", 1)[-1])

    def _with_only(self, steps: Sequence[Do], names: set[str]) -> list[Do]:
        kept = only(steps, lambda it: self._name(it) in names or not self._is_own(it))
        return self.own_part(kept) if self._unit.start == Start.IMPORT else kept


def _owner(step: Do) -> str:
    call = call_of(step)
    owner = call.args[0] if type(call) is On else call
    return owner.name if type(owner) is Var else ""


def _changing(tree: ast.Module) -> set[str]:
    """The functions and methods that change an object that outlives them, or call one that does."""
    functions = [it for it in ast.walk(tree) if isinstance(it, ast.FunctionDef)]
    functions = [it for it in functions if it.name != "__init__"]
    found = set()
    for function in functions:
        fresh = {
            ast.unparse(it.targets[0])
            for it in ast.walk(function)
            if isinstance(it, ast.Assign)
            and not isinstance(it.value, ast.Attribute | ast.Subscript | ast.Name)
        }
        is_setter = any(isinstance(it, ast.Attribute) for it in function.decorator_list)
        declares = any(isinstance(it, ast.Global) for it in ast.walk(function))
        if not is_setter and (declares or changed_by(function) - fresh):
            found.add(function.name)
    while more := {it.name for it in functions if words_in(it.body) & found} - found:
        found |= more
    return found
