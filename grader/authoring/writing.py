"""Write an assignment's files, and never over what its author has written."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path

from grader.assignment.ledger import digest_of, read_ledger
from grader.assignment.settings import FORMAT
from grader.authoring.recipe import Recipe, as_toml
from grader.authoring.roles import Roles
from grader.authoring.solution_files import Solution, short_name
from grader.core.cases.files import file_bytes
from grader.core.errors import InputError
from grader.core.staging import Stage, named_as


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def read_files(folder: Path, with_hidden: bool = False) -> dict[str, bytes]:
    """Read all but Python's bytecode and, unless asked, hidden folders such as Git's."""
    files = {}
    for here, inner, names in os.walk(folder, followlinks=True):
        shown = {name for name in inner if with_hidden or name[0] != "."}
        inner[:] = sorted(shown - {"__pycache__"})
        for path in filter(Path.is_file, (Path(here, name) for name in sorted(names))):
            files[path.relative_to(folder).as_posix()] = path.read_bytes()
    return files


def settings_and_starter(
    recipe: Recipe,
    roles: Roles,
    solution: Solution,
    name_of: Callable[[Path], str],
    data_names: Collection[str],
    has_tests: bool,
) -> dict[str, bytes]:
    """Return assignment.toml, and the author's own starter and handout, by their paths."""
    starter = recipe.starter_files({name_of(path): path for path in roles.code})
    for name in (*solution.given, *data_names):
        starter.pop(name, None)
    handout, main = recipe.handout_files(roles.main), name_of(roles.main)
    generated = [] if handout else ["INSTRUCTIONS.md"]
    if has_tests and main != solution.name and not {solution.name, main} & set(starter):
        generated.append(main)  # the students' notebook
    keys = {
        "format": FORMAT,
        "name": short_name(solution.name),
        "title": solution.title,
        "file": solution.name,
        "has_tests": has_tests,
        "modules": solution.modules,
        "own_data": list(map(name_of, roles.data)) if has_tests else [],
        "given": solution.given,
        "packages": solution.packages,
        "starter": list(starter),
        "handout": "".join(handout),
        "handed_out": [*generated, *data_names],
        "typed": recipe.typed_samples(),
        "args": recipe.args,
    }
    text = as_toml({key: value for key, value in keys.items() if value})
    files = {f"student_template/{name}": data for name, data in (starter | handout).items()}
    return {"assignment.toml": file_bytes(text), **files}


def write_templates(folder: Path, templates: Mapping[str, bytes]) -> list[str]:
    """Write them into student_template/. Keep any that was edited, and return notes on those."""
    ledger, kept = read_ledger(folder), []
    for name, data in templates.items():
        path = folder / (key := f"student_template/{name}")
        found = digest_of(path.read_bytes()) if path.exists() else None
        if found in (None, digest_of(data), ledger.generated.get(key)):
            write_files(folder, {key: data})
            ledger.generated[key] = digest_of(data)
        else:
            kept.append(f"Kept {key}, which you may have edited. Delete it to have it made again.")
    ledger.save(folder)
    return kept


def note_frozen(folder: Path, paths: Collection[Path]) -> None:
    """Record these files' digests, so that a later change to one of them asks for a freeze."""
    ledger = read_ledger(folder)
    inside = (path.resolve() for path in paths if path.resolve().is_relative_to(folder.resolve()))
    ledger.frozen = {
        path.relative_to(folder.resolve()).as_posix(): digest_of(path.read_bytes())
        for path in inside
    }
    ledger.save(folder)


@contextlib.contextmanager
def staged(folder: Path, written: list[Path]) -> Iterator[Path]:
    """Give a copy to work in. Only if all goes well, the folder follows it, and `written` grows."""
    (stage := Stage.of_assignment(folder)).finish()
    before = read_files(folder)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch).resolve() / (folder.resolve().name or "assignment")
        with named_as(copy, folder):
            copy.mkdir()
            write_files(copy, before)
            yield copy
            after = read_files(copy, with_hidden=True)
    changed = {name: data for name, data in after.items() if data != before.get(name)}
    stage.switch_to(changed, before.keys() - after.keys())
    written += [folder / name for name in changed]


def written_whole(folder: Path) -> contextlib.AbstractContextManager[Path]:
    """Give an empty folder to work in, whose files this one gets only if all goes well."""
    Stage.of_assignment(folder).recover()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists and is not an empty folder")
    return staged(folder, [])


def replace_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    write_files(folder, files)
