"""Measure how strong an assignment's rules are, by grading mutants of its reference."""

import json
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from grader.assignment.settings import read_text
from grader.assignment.suite import Suite
from grader.authoring.freezing import confirm_reference, confirm_template
from grader.core.editing.mutants import Mutant, mutants, owner
from grader.core.errors import InputError
from grader.core.record import part_name
from grader.core.sources import Sources
from grader.core.uses import needed
from grader.grading.pipeline import Options, chosen_checks
from grader.grading.workers import Workers, cores
from grader.sandbox.runner.confined import ConfinedRunner
from grader.scoring.judge import Judge
from grader.submission.intake import Submission
from grader.submission.loading.program import load

FORMAT = 1
FILE_NAME = "survivors.toml"
_VERDICTS = ("equivalent", "ungraded")
_CHUNK = 20

Key = tuple[str, str, str]


class Audit(NamedTuple):
    lines: list[str]
    has_gap: bool


def audit(suite: Suite, reference: Path, part: int | None) -> Audit:
    assignment = suite.assignment
    source = assignment.solution(reference)
    # It quotes the solution, so it lies beside that. Before 1.3 it was written one level up.
    explained = _read_explanations(assignment.folder / FILE_NAME)
    explained |= _read_explanations(reference.with_name(FILE_NAME))
    checks = chosen_checks(suite, Options(part))
    try:
        confirm_reference(suite, source)
        confirm_template(suite, assignment.template)
    except InputError as gap:
        return Audit([f"Gap: {gap}"], True)

    # A Part whose only rules are series is judged by a threshold, which many mutants rightly meet.
    parts = list(
        dict.fromkeys(
            check.part for check in checks if part or (check.kind == "rule" and check.cases)
        )
    )
    body = source.body
    reach = {mutated.number: set(map(owner, needed(body, [mutated.function]))) for mutated in parts}
    names = {name for reached in reach.values() for name in reached}
    made = list(mutants(source, [mutated.function for mutated in parts], assignment.constants))
    with Workers(suite, cores()) as workers:
        texts = [(mutant.function, mutant.source) for mutant in made]
        chunks = (texts[start : start + _CHUNK] for start in range(0, len(made), _CHUNK))
        jobs = [workers.submit(_catchers, chunk, reach) for chunk in chunks]
        caught_by = [kind for job in jobs for kind in job.result()]

    survivors = [mutant for mutant, kind in zip(made, caught_by, strict=True) if kind is None]
    gaps = [mutant for mutant in survivors if _key(mutant) not in explained]

    def share(count: int) -> str:
        return f"{count} ({count / max(1, len(made)):.0%})"

    lines = [
        "The reference earns everything, and the template nothing.",
        f"Mutants of the reference:     {len(made)}",
        f"Caught by the examples alone: {share(caught_by.count('example'))}",
        f"Caught with the rules:        {share(len(made) - len(survivors))}",
        f"Survivors: {len(survivors) - len(gaps)} explained, {len(gaps)} unexplained",
    ]
    if skipped := [
        part_name(other.number) for other in assignment.parts if other not in parts and not part
    ]:
        lines.append(f"Not mutated without --part, having no rule with cases: {', '.join(skipped)}")
    for mutant in survivors:
        lines += [
            "",
            f"{mutant.function}, line {mutant.line}",
            f"- {mutant.old}",
            f"+ {mutant.new}",
        ]
        lines.append(explained.get(_key(mutant), "UNEXPLAINED: it keeps full marks."))
    if gaps:
        lines += ["", f"Add cases that catch these, or say in {FILE_NAME} why none should:", ""]
        lines += entry(gaps[0])
    if stale := [key for key in explained.keys() - set(map(_key, survivors)) if key[0] in names]:
        lines += ["", *(f"No longer a survivor: {key[0]}: {key[2]}" for key in sorted(stale))]
    return Audit(lines, bool(gaps))


def _catchers(
    suite: Suite, chunk: list[tuple[str, Sources]], reach: dict[int, set[str]]
) -> list[str | None]:
    """Return, for each mutant's function and text, the kind of the first check that it fails."""
    checks = [check for check in suite.assignment.checks if check.points]
    checks.sort(key=lambda check: check.kind != "example")
    kinds: list[str | None] = []
    for function, source in chunk:
        with ConfinedRunner(suite.assignment.setup) as runner:
            program = load(suite.assignment, runner, Submission.of_sources(source), suite.files)
            if program.problem:
                kinds.append("example")
                continue
            judge = Judge(suite, runner, program)
            touched = (check for check in checks if function in reach.get(check.part.number, ()))
            kinds.append(
                next((check.kind for check in touched if judge.verdicts([check])[check].flaw), None)
            )
    return kinds


def _key(mutant: Mutant) -> Key:
    return mutant.function, mutant.old, mutant.new


def entry(mutant: Mutant, reason: str = "") -> Iterator[str]:
    yield "[[survivor]]"
    for name, value in zip(("function", "old", "new"), _key(mutant), strict=True):
        yield f"{name} = {json.dumps(value, ensure_ascii=False)}"
    yield 'verdict = "ungraded"' if reason else 'verdict = "equivalent"  # or "ungraded"'
    yield f"reason = {json.dumps(reason)}"


def _read_explanations(path: Path) -> dict[Key, str]:
    if not path.exists():
        return {}
    try:
        table = tomllib.loads(read_text(path))
        if table.get("format") != FORMAT:
            raise InputError(f"{path} must start with format = {FORMAT}")
        explained = {}
        for row in table.get("survivor", ()):
            if row["verdict"] not in _VERDICTS or not row["reason"].strip():
                raise InputError(
                    f"{path}: the entry for {row['new']!r} needs a reason, and a verdict of"
                    f" {' or '.join(_VERDICTS)}"
                )
            key = (row["function"], row["old"], row["new"])
            explained[key] = f"{row['verdict']}: {row['reason']}"
    except KeyError as key:
        raise InputError(f"{path}: a [[survivor]] has no {key}") from None
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None
    return explained
