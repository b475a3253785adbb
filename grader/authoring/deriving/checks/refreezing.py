"""Give cases to the checks that rules.py already has, whatever the solution now suggests."""

from collections.abc import Callable, Mapping, Sequence

from grader.assignment.compare.matching import AMONG_OTHERS
from grader.assignment.part import WORDING, WORDS
from grader.authoring.deriving.checks.group import REST, DraftCheck
from grader.authoring.deriving.checks.outputs import with_a_spare_line
from grader.authoring.deriving.drafts import Draft, distinct, draft
from grader.authoring.deriving.task import Unit
from grader.core.arguments import Start
from grader.core.cases.case import Given
from grader.core.errors import InputError


def fitted_to(
    rules: Mapping[str, Sequence[Given]],
    groups: Sequence[DraftCheck],
    unit: Unit,
    answer: Callable[[Sequence[Draft]], list[Draft]],
) -> tuple[list[DraftCheck], list[str]]:
    """Return a group for each of the `rules`, which come with their cases so far, and remarks.

    A rule that is no behaviour of this solution keeps its input, which the solution answers anew.
    """
    found = {group.name: group for group in groups}
    anew = {
        name: _answered_anew(unit, name, rules[name], answer) for name in rules if name not in found
    }
    # A last "Press Enter" is let through only where the check of the wording can charge for it.
    if unit.start in Start.PROGRAMS and WORDING in rules:
        anew = {
            name: group._replace(cases=list(map(with_a_spare_line, group.cases)))
            for name, group in anew.items()
        }
    fitted = {name: found.get(name) or anew[name] for name in rules}
    remarks = []
    if kept := [name for name in rules if name not in found]:
        remarks.append(f"{unit.name}: these checks keep their earlier input: {', '.join(kept)}")
    unused = [
        group for group in groups if group.points and group.name not in (*rules, WORDS, WORDING)
    ]
    takers = [name for name in rules if not name.startswith(("open_", "example", WORDS, WORDING))]
    if unused and takers and not any(case.runs for group in unused for case in group.cases):
        taker = REST if REST in takers else takers[-1]
        more = (case for group in unused for case in group.cases if not case.answer.focus)
        fitted[taker] = fitted[taker]._replace(cases=distinct([*fitted[taker].cases, *more]))
        names = ", ".join(group.name for group in unused)
        remarks.append(f"{unit.name}: rules.py has no check {names}, so {taker} has those cases")
    return list(fitted.values()), remarks


def _answered_anew(
    unit: Unit,
    name: str,
    earlier: Sequence[Given],
    answer: Callable[[Sequence[Draft]], list[Draft]],
) -> DraftCheck:
    cases = answer(
        [draft(case, answer=None, start=unit.start) for case in earlier if not case.runs]
    )
    if not cases:
        raise InputError(
            f"the check {unit.id}.{name} has no cases: the solution has no such behaviour, and"
            " takes none of the input that the check had. Take its line out of rules.py"
        )
    focus = [message for message in earlier[0].answer.focus if message != AMONG_OTHERS]
    cases = [draft(case, answer=case.answer._replace(focus=focus)) for case in cases]
    return DraftCheck(name, "", cases)
