"""Write an assignment's files, and never over what its author has written."""

import contextlib
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from grader.authoring.ledger import digest_of, read_ledger


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def read_files(folder: Path) -> dict[str, bytes]:
    """All but hidden folders, such as Git's, and Python's own."""
    paths = {it.relative_to(folder): it for it in sorted(folder.rglob("*")) if it.is_file()}
    return {
        name.as_posix(): path.read_bytes()
        for name, path in paths.items()
        if not any(it[0] == "." or it == "__pycache__" for it in name.parts[:-1])
    }


def write_templates(folder: Path, templates: Mapping[str, bytes]) -> list[str]:
    """Into student_template/, unless one there is not as we left it. Names those."""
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
    """A later change to one of these needs a freeze."""
    ledger = read_ledger(folder)
    inside = (it.resolve() for it in paths if it.resolve().is_relative_to(folder.resolve()))
    ledger.frozen = {
        it.relative_to(folder.resolve()).as_posix(): digest_of(it.read_bytes()) for it in inside
    }
    ledger.save(folder)


@contextlib.contextmanager
def staged(folder: Path, written: list[Path]) -> Iterator[Path]:
    """A copy to work in. Only if all goes well, the folder follows it, and `written` grows."""
    before = read_files(folder)
    with tempfile.TemporaryDirectory() as scratch:
        write_files(stage := Path(scratch, folder.resolve().name).resolve(), before)
        yield stage
        after = read_files(stage)
    changed = {name: data for name, data in after.items() if data != before.get(name)}
    write_files(folder, changed)
    for name in before.keys() - after.keys():
        (folder / name).unlink()
    written += [folder / name for name in changed]


def replace_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    write_files(folder, files)
