"""Reads the instructor's rulings on groups, and works out what they make of a file's points."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from grader.classroom.groups.behaviour import Behaviour, case_of
from grader.classroom.instructor.sheet import RowError, Sheet, SheetRow, exact, figure, number_in
from grader.classroom.records.summary import CheckSummary, Summary
from grader.core.printable import printable
from grader.core.record import part_name, total

ACCEPT = "accept"


class Ruling(NamedTuple):
    """Holds what the instructor has decided for one group.

    `ruling` is ACCEPT, a score, or nothing. `row` is where it stands, and names `group`.
    """

    group: str
    row: int
    ruling: str = ""
    comment: str = ""
    # One Part's share of a score that is for the whole file.
    share: Decimal | None = None

    @property
    def score(self) -> Decimal | None:
        return number_in(self.ruling) if self.share is None else self.share


class Effect(NamedTuple):
    """Holds the rulings that reach one Part of one file, and the points that it then has."""

    part: int
    rulings: list[Ruling]
    before: Decimal
    after: Decimal

    @property
    def words(self) -> str:
        if any(ruling.score is not None for ruling in self.rulings):
            return f"{part_name(self.part)} is given {figure(self.after)}"
        if any(ruling.ruling for ruling in self.rulings):
            return f"an answer of {part_name(self.part)} is accepted"
        return f"a comment on {part_name(self.part)}"


class Ruled(NamedTuple):
    """Holds a file's points after the rulings. `excused` has the checks that it no longer fails."""

    parts: Sequence[Decimal | float | None] = ()
    score: Decimal | None = None
    effects: Sequence[Effect] = ()
    excused: frozenset[str] = frozenset()


class Rulings:
    """Holds the rulings of rulings.csv.

    `written` has each by the id in its row, and `by_group` by the id that its group has now.
    """

    def __init__(self, sheet: Sheet, followed: Mapping[str, str]) -> None:
        self._sheet = sheet
        self.written: dict[str, Ruling] = {}
        for row in sheet.rows:
            new = self._ruling(row)
            old = self.written.get(new.group, new)
            for column in ("ruling", "comment"):
                if len({getattr(old, column), getattr(new, column)} - {""}) > 1:
                    cause = f"its {column} for {new.group} disagrees with row {old.row}. Keep one."
                    raise sheet.error(row.number, cause)
            if new.ruling or new.comment:
                self.written[new.group] = old._replace(
                    ruling=old.ruling or new.ruling, comment=old.comment or new.comment
                )
        self.by_group = dict(self.written)
        for name in followed.keys() & self.written.keys():
            if followed[name] not in self.written:
                self.by_group[followed[name]] = self.by_group.pop(name)

    def error(self, ruling: Ruling, cause: str) -> RowError:
        return self._sheet.error(ruling.row, cause)

    def _ruling(self, row: SheetRow) -> Ruling:
        group, ruling = self._sheet.name(row, "group").casefold(), row.cells["ruling"]
        if ruling.casefold() in (ACCEPT, "accepted"):
            ruling = ACCEPT
        else:
            ruling = figure(self._sheet.number(row, "ruling", "7 or 2.5, nor the word accept"))
        return Ruling(printable(group, 60), row.number, ruling, self._sheet.comment(row))

    def applied(
        self, summaries: Mapping[str, Summary], checks: Sequence[CheckSummary]
    ) -> dict[str, Ruled]:
        """Return each summary's points by its key. Together they show each group's behaviour."""
        known = {
            behaviour.group: behaviour
            for summary in summaries.values()
            for behaviour in summary.behaviours
        }
        points = {check.id: check.points for check in checks}
        most = {check.part.number: check.part.points for check in checks}
        by_group = self._for_each_part(known.values(), most)
        accepted: dict[int, list[tuple[Ruling, set[str]]]] = {}
        for group in known.keys() & by_group.keys():
            ruling, part = by_group[group], known[group].part
            if ruling.ruling == ACCEPT:
                accepted.setdefault(part, []).append((ruling, known[group].defining))
            # With a penalty or a bonus, a Part's range is as wide as the class has shown it to be.
            at = list(most).index(part)
            seen = [0, most[part], *(own.parts[at] or 0 for own in summaries.values() if own.parts)]
            if ruling.score is not None and not -_limit(-min(seen)) <= ruling.score <= _limit(
                max(seen)
            ):
                span = f"{figure(min(seen))} to {figure(max(seen))}"
                raise self.error(
                    ruling, f"{part_name(part)} has {span} points, not {ruling.ruling}."
                )

        def ruled(summary: Summary) -> Ruled:
            if summary.score is None:
                return Ruled(summary.parts)
            parts = {
                part: exact(score or 0) for part, score in zip(most, summary.parts, strict=True)
            }
            effects, excused = [], set[str]()
            for behaviour in summary.behaviours:
                own = by_group.get(behaviour.group)
                passed, reaching = _excused(behaviour, own, accepted.get(behaviour.part, ()))
                regained = (
                    points[check] - behaviour.credit.get(check, 0) for check in passed - excused
                )
                after = exact(float(parts[behaviour.part]) + sum(regained))
                if own and own.score is not None and behaviour.is_second:
                    # It costs what it costs the members who pass every test.
                    theirs = exact(
                        most[behaviour.part] - sum(points[check] for check in behaviour.slips)
                    )
                    after = max(
                        parts[behaviour.part] + own.score - theirs,
                        min(parts[behaviour.part], exact(0)),
                    )
                elif own and own.score is not None:
                    after = own.score
                if reaching:
                    effects.append(Effect(behaviour.part, reaching, parts[behaviour.part], after))
                    parts[behaviour.part] = after
                excused |= passed
            score = exact(summary.score) + sum(effect.after - effect.before for effect in effects)
            return Ruled(list(parts.values()), score, effects, frozenset(excused))

        return {key: ruled(summary) for key, summary in summaries.items()}

    def _for_each_part(
        self, behaviours: Iterable[Behaviour], most: Mapping[int, float]
    ) -> dict[str, Ruling]:
        """Return the rulings, with a score for unloaded files shared among Parts by points."""
        found, unloaded = (
            dict(self.by_group),
            [behaviour for behaviour in behaviours if behaviour.kind == "unloaded"],
        )
        whole = total(most[part] for part in {behaviour.part for behaviour in unloaded})
        for behaviour in unloaded:
            if ruling := self.by_group.get(behaviour.whole_group):
                if ruling.score is not None:
                    if not 0 <= ruling.score <= _limit(whole):
                        cause = f"the file has 0 to {figure(whole)} points, not {ruling.ruling}."
                        raise self.error(ruling, cause)
                    share = float(ruling.score) * most[behaviour.part] / (whole or 1)
                    ruling = ruling._replace(share=exact(min(share, most[behaviour.part])))
                found[behaviour.group] = ruling
        return found

    def unfitting(self, summaries: Iterable[Summary]) -> Iterator[str]:
        behaviours = [behaviour for summary in summaries for behaviour in summary.behaviours]
        known = {
            name for behaviour in behaviours for name in (behaviour.group, behaviour.whole_group)
        }
        for group, ruling in self.by_group.items():
            if group not in known:
                yield (
                    f"{self._sheet.path.name}, row {ruling.row}: nobody is in the group"
                    f" {ruling.group}, so its ruling has no effect. The assignment or its members'"
                    " files may have changed."
                )


def _limit(points: float) -> Decimal:
    """Return the points as they are or as they are shown, whichever is more."""
    return max(exact(points), Decimal(figure(points)))


def _excused(
    behaviour: Behaviour, own: Ruling | None, accepted: Iterable[tuple[Ruling, set[str]]]
) -> tuple[set[str], list[Ruling]]:
    """Return the checks that fail only by accepted behaviour, and the rulings that apply."""
    is_accepted = own is not None and own.ruling == ACCEPT
    rulings = [own] if own else []
    shown = behaviour.defining if accepted else set()
    allowed = set(shown) if is_accepted else set()
    if behaviour.kind in ("differs", "untested"):
        for ruling, slips in sorted(accepted, key=lambda pair: pair[0]):
            if ruling != own and not shown.isdisjoint(slips):
                allowed |= shown & slips
                rulings.append(ruling)
    if not allowed:
        return set(), rulings
    # Another answer has other words too.
    cases = set(map(case_of, allowed))
    passed = {
        check
        for check, slips in behaviour.slips.items()
        if (is_accepted or check not in behaviour.unfinished)
        and all(
            slip in allowed or (check == behaviour.wording and case_of(slip) in cases)
            for slip in slips.split()
        )
    }
    return passed, [ruling for ruling in rulings if passed or ruling == own]
