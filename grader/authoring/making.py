"""Make an assignment from an author's files, and bring it up to date when those have changed."""

import tempfile
import tomllib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import tomlkit

from grader.assignment import frozen
from grader.assignment.checks_file import FILE_NAME, read_checks
from grader.assignment.course_tests import FEEDBACK, PLAN, VISIBLE, TestsCopy, read_plan
from grader.assignment.ledger import PATH, Ledger, digest_of, path_from, read_ledger
from grader.assignment.settings import read_settings, read_text
from grader.assignment.stand_ins import refuse_stand_ins
from grader.authoring.additions import Deriver
from grader.authoring.bugs import choose_bugs, copy_sources
from grader.authoring.checks_writing import merge_checks, path_in
from grader.authoring.formats.finding import in_a_notebook
from grader.authoring.freezing import freeze
from grader.authoring.freezing_tests import AuthorNotes, freeze_tests
from grader.authoring.from_solution import from_solution
from grader.authoring.from_tests import from_tests
from grader.authoring.recipe import Recipe
from grader.authoring.recording import recording
from grader.authoring.roles import Roles, roles_in
from grader.authoring.writing import read_files, staged, write_files, written_whole
from grader.core.errors import InputError
from grader.core.staging import Stage, named_as

Progress = Callable[[str], None]
_SETTINGS, _RULES = "assignment.toml", "rules.py"
# In reference/, these are made by a freeze, or are merged.
_NOT_COPIED = (
    PLAN,
    VISIBLE,
    FEEDBACK,
    FILE_NAME,
    frozen.FILE_NAME,
    recording.FILE_NAME,
    PATH.rpartition("/")[2],
)


def make(folder: Path, recipe: Recipe, progress: Progress = lambda stage: None) -> AuthorNotes:
    """Make an assignment in this folder. Nothing is written unless all is well."""
    with written_whole(folder) as made:
        report = _make(made, folder, recipe, Deriver(progress))
        if recipe.student_tests:
            progress("Choosing the bugs for students' tests")
        return report._replace(lines=[*report.lines, *choose_bugs(made)])


def _make(made: Path, folder: Path, recipe: Recipe, deriver: Deriver) -> AuthorNotes:
    """Write the assignment and its ledger into `made`. `folder` is where it will be."""
    if (recipe.results or recipe.result_line) and not recipe.run:
        raise InputError("--results and --result-line need --run, with the command that gives them")
    if recipe.buggy and not recipe.student_tests:
        raise InputError("--buggy needs --student-tests, with your own file of tests")
    if (model := recipe.student_tests) and not model.exists():
        recipe = recipe._replace(student_tests=recipe.solutions[0].parent / model)
    roles = roles_in(recipe)
    own = in_a_notebook(roles.main) if roles.main.suffix == ".ipynb" else None
    if own or recipe.tests or recipe.hidden or recipe.run:
        report = from_tests(made, recipe, roles, own, deriver)
    elif recipe.added_points:
        raise InputError(
            "--added-points needs --tests. Without tests, our cases carry all the points"
        )
    else:
        report = _without_tests(made, recipe, roles, deriver)
    if recipe.student_tests:
        copy_sources(made, recipe)
    ledger, settings = read_ledger(made), read_settings(made / _SETTINGS)
    theirs = [f"student_template/{name}" for name in (*settings.starter, settings.handout)]
    ledger.copied = {
        name: digest_of(data)
        for name, data in read_files(made).items()
        if name in (_RULES, *theirs)
        or (name.startswith("reference/") and name.split("/")[1] not in _NOT_COPIED)
    }
    ledger.options = recipe.stored(folder)
    ledger.originals = {
        path_from(folder, path): digest_of(path.read_bytes()) for path in recipe.originals()
    }
    ledger.settings = tomllib.loads(read_text(made / _SETTINGS))
    ledger.checks = read_checks(path_in(made)).as_table() if settings.has_tests else {}
    ledger.save(made)
    return report


def _without_tests(made: Path, recipe: Recipe, roles: Roles, deriver: Deriver) -> AuthorNotes:
    try:
        return AuthorNotes(from_solution(made, recipe, roles, deriver.progress))
    except InputError as error:
        if not recipe.student_tests or any(made.iterdir()):
            raise
        note = (
            f"{recipe.student_tests.name} grades the students' code too, as hidden tests, since no"
            f" cases could be made from the solution alone: {error}"
        )
    report = from_tests(made, recipe._replace(hidden=[recipe.student_tests]), roles, None, deriver)
    return report._replace(lines=[note, *report.lines])


def update(folder: Path, options: Mapping[str, Any], progress: Progress) -> AuthorNotes:
    """Make the assignment again from its sources, and keep what the author has edited in it.

    `options` are added to those that it was made with, or take their place.
    """
    Stage.of_assignment(folder).finish()
    old = read_ledger(folder)
    if not old.options:
        cause = (
            "does not say what it was made from"
            if (folder / _SETTINGS).exists()
            else "holds no assignment"
        )
        raise InputError(f"{folder} {cause}. Make it anew, in another folder, with --from")
    recipe = _in_its_own_root(Recipe.from_stored(old.options, folder), folder)
    for name, value in options.items():
        is_a_list = name in ("tests", "hidden", "typed", "args", "given", "buggy")
        more: Any = list(dict.fromkeys([*getattr(recipe, name), *value])) if is_a_list else value
        recipe = recipe._replace(**{name: more})
    written: list[Path] = []
    deriver = Deriver(progress)
    with (
        tempfile.TemporaryDirectory() as scratch,
        named_as(fresh := Path(scratch).resolve() / "fresh", folder),
        staged(folder, written) as stage,
    ):
        fresh.mkdir()
        notes = [
            line
            for line in _make(fresh, folder, recipe, deriver).lines
            if line.startswith(("Left out", "No test fails", "Students must"))
        ]
        new = read_ledger(fresh)
        if bool(new.checks) != bool(old.checks):
            raise InputError(
                "that would change how the points are given. Make it anew, in another folder"
            )
        changes = [*_merge_files(folder, stage, fresh, old, new), *_merge_settings(stage, old, new)]
        new.generated = old.generated
        new.save(stage)
        if new.checks:
            changes += merge_checks(stage, old.checks, new.checks)
            write_files(stage / "reference", {PLAN: (fresh / "reference" / PLAN).read_bytes()})
            report = freeze_tests(stage, _seed_of(stage), deriver)
        else:
            reference = stage / "reference" / read_settings(stage / _SETTINGS).file
            frozen_now = freeze(str(stage), reference, _seed_of(stage))
            report = AuthorNotes([line for line in frozen_now if not line.startswith("wrote ")])
        report.lines.extend(choose_bugs(stage))
    wrote = [f"wrote {path}" for path in written if path != folder / PATH]
    return report._replace(
        lines=[*notes, *changes, *report.lines, *(wrote or ["Everything was up to date."])]
    )


def _in_its_own_root(recipe: Recipe, folder: Path) -> Recipe:
    """Keep the tests' names. Plan format 1 began their paths at the lowest possible folder."""
    if (
        not (path := folder / "reference" / PLAN).exists()
        or (plan := read_plan(path)).lent is not None
    ):
        return recipe
    named = (path.resolve() for path in (*recipe.tests, *recipe.hidden))
    above = (folder for path in named for folder in (path, *path.parents))
    roots = (root for root in above if (root / plan.test_files[0]).is_file())
    return recipe._replace(cwd=next(roots, recipe.cwd))


def refreeze(folder: Path, seed: int) -> list[str]:
    """Freeze an assignment that has tests. Nothing is written unless all is well."""
    written: list[Path] = []
    refuse_stand_ins(folder, read_settings(folder / _SETTINGS), TestsCopy(folder / "reference"))
    with staged(folder, written) as stage:
        report = freeze_tests(stage, seed, Deriver())
        report.lines.extend(choose_bugs(stage))
    return [*report.lines, *(f"wrote {path}" for path in written)] if written else []


def _seed_of(folder: Path) -> int:
    return frozen.seed_of(read_text(folder / frozen.FILE_NAME))


def _merge_files(folder: Path, stage: Path, fresh: Path, old: Ledger, new: Ledger) -> Iterator[str]:
    for name in sorted({*old.copied, *new.copied}):
        was, now, path = old.copied.get(name), new.copied.get(name), stage / name
        found = digest_of(path.read_bytes()) if path.is_file() else None
        if found == now:
            continue
        if was == now:
            yield f"Kept: your changes to {name}"
        elif found in (was, None, old.generated.get(name)):
            path.unlink(missing_ok=True)
            write_files(stage, {name: (fresh / name).read_bytes()} if now else {})
            yield f"{'Changed' if was and now else 'New' if now else 'Gone'}: {name}"
        elif name.endswith((_RULES, "survivors.toml", "reference/INSTRUCTIONS.md")):
            aside = f"reference/{path.name}.new"
            write_files(stage, {aside: (fresh / name).read_bytes()} if now else {})
            yield f"Kept: your changes to {name}" + (
                f". {aside} is what we would write now" if now else ""
            )
        else:
            raise InputError(
                f"{folder / name} has been edited, and so has the file that it is a copy of. Bring"
                " your changes into that one, delete the copy, and run this again."
            )


def _merge_settings(stage: Path, old: Ledger, new: Ledger) -> Iterator[str]:
    read_settings(path := stage / _SETTINGS)
    document = tomlkit.parse(read_text(path))
    for key in sorted({*old.settings, *new.settings}):
        was, now = old.settings.get(key), new.settings.get(key)
        if was != now and document.get(key) == was:
            document.pop(key) if now is None else document.update({key: now})
            yield f"Changed: {key} in {_SETTINGS}"
        elif now not in (was, document.get(key)):
            yield f"Kept: your {key} in {_SETTINGS}. We would now write {now!r}"
    path.write_text(tomlkit.dumps(document), encoding="utf-8", newline="\n")
