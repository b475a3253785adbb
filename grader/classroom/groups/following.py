"""Find which group a ruling means, once the assignment has changed and the groups' ids with it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from grader.classroom.groups.behaviour import Behaviour, case_of
from grader.classroom.instructor.rulings import Ruling, Rulings
from grader.classroom.manifest import Manifest
from grader.classroom.records.summary import Summary
from grader.classroom.scores.graded import GradedClass

_NAMED = 4


def followed(
    rulings: Rulings, graded: GradedClass, last: Manifest, earlier: Iterator[Summary]
) -> dict[str, str]:
    """Return, by the id in a ruling's row, the id that its group has now, where that is another.

    The group is found by its members whose files have not changed. Raises InputError if they do not
    show one.
    """
    known = {
        behaviour.group for summary in graded.summaries.values() for behaviour in summary.behaviours
    }
    parts = {check.part.number: check.part.function for check in graded.checks}
    unchanged = {
        work.student.id: graded.summaries[work.key]
        for own in graded.works
        for work in own
        if work.key and (state := last.students.get(work.student.id))
        if state.version == work.version
    }
    before: dict[str, Behaviour] = {}
    found = {}
    for name, ruling in rulings.written.items():
        if name in known:
            continue
        found[name] = was = last.followed.get(name, name)
        members = [student for student in unchanged if was in last.students[student].groups]
        if was in known or not members:
            continue
        before |= {
            behaviour.group: behaviour for summary in earlier for behaviour in summary.behaviours
        }
        if not (old := before.get(was)) or old.kind == "unloaded":
            continue
        function = last.parts.get(str(old.part))
        numbers = [at for at, part_function in parts.items() if part_function == function] or [
            old.part
        ]
        now = {
            student: behaviour
            for student, summary in unchanged.items()
            for behaviour in summary.behaviours
            if behaviour.part in numbers and (old.kind == "untested" or not behaviour.is_second)
        }
        if not (theirs := [now[member] for member in members if member in now]):
            continue
        new = theirs[0]
        together = [
            student
            for student, behaviour in now.items()
            if behaviour.group == new.group and (student in members or not behaviour.is_second)
        ]
        if together == members and _is_alike(
            old, new, _cases(before.values()) & _cases(now.values())
        ):
            found[name] = new.group
        elif ruling.ruling:
            raise rulings.error(ruling, _question(ruling, members, now))
    return {name: group for name, group in found.items() if group != name}


def _cases(behaviours: Iterable[Behaviour]) -> set[str]:
    return {case_of(slip) for behaviour in behaviours for slip in behaviour.defining}


def _is_alike(old: Behaviour, new: Behaviour, shared: set[str]) -> bool:
    """Tell whether a behaviour has stayed the same through a change of the assignment.

    `shared` are cases that the assignment is known to have had both then and now. Of those it must
    be wrong on the same ones, or else the solution's answers have changed.
    """
    then, now = _cases([old]), _cases([new])
    agrees = bool(old.defining & new.defining) or then == now or old.witness == new.witness
    return old.kind == new.kind and agrees and then & shared == now & shared


def _question(ruling: Ruling, members: Sequence[str], now: Mapping[str, Behaviour]) -> str:
    groups = {now[member].group: now[member] for member in members if member in now}
    choices = []
    for name, behaviour in list(groups.items())[:_NAMED]:
        students = [student for student, theirs in now.items() if theirs.group == name]
        who = ", ".join(students[:_NAMED]) + (" and more" if students[_NAMED:] else "")
        shown = behaviour.witness
        choices.append(f"{name} ({who}: {shown.got.of_many[:60]} for {shown.call[:60]})")
    return (
        f"the cases have changed, and it is not clear which group {ruling.group} is now. Put the"
        f" one that you mean in its place, or take the row out. Its members are now in:"
        f" {'; '.join(choices)}."
    )
