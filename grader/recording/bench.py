"""Run the author's tests as often as needed, and leave the author's files as they were."""

import contextlib
import json
import multiprocessing
import os
import shutil
import signal
import tempfile
import time
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from grader.errors import InputError
from grader.recording import session
from grader.sources import Sources
from grader.values import unpack

MAX_SECONDS = 60
MAX_FILES, MAX_BYTES = 2000, 200 * 2**20
_CLUTTER = ("__pycache__", "node_modules")


class Outcome(NamedTuple):
    """By each test's id. `events` are what the recorder wrote, and `folder` held the solution."""

    passed: dict[str, bool]
    reasons: dict[str, str]
    events: list[dict[str, Any]]
    folder: Path


class Bench:
    def __init__(
        self, solution: Path, source: Sources, tests: Sequence[Path], packages: Sequence[str]
    ) -> None:
        """`source` need not be on the disk as it is."""
        for path in tests:
            if not path.exists():
                raise InputError(f"--tests {path}: there is no such file or folder")
        self._solution, self._source = solution.resolve(), source
        self._tests = [path.resolve() for path in tests]
        self._root, self._files = _project(self._solution, self._tests)
        beside = map(self._solution.with_name, source.files)
        self._files, self._packages = sorted({*self._files, *beside}), list(packages)
        self._cwd = Path.cwd() if Path.cwd().is_relative_to(self._root) else self._root
        self._context = _context()
        self._seconds: float = MAX_SECONDS

    def text_of_the_tests(self) -> str:
        """With the Python files beside them, which may hold their cases."""
        folders = {it if it.is_dir() else it.parent for it in self._tests}
        beside_the_solution = self._solution.parent in folders
        own = [
            path
            for path in self._files
            if path.suffix == ".py"
            and path.name != self._solution.name
            and any(path.is_relative_to(it) for it in folders)
            and (not beside_the_solution or path in self._tests or "test" in path.name)
        ]
        return "\n".join(path.read_text(encoding="utf-8", errors="replace") for path in own)

    def data_files(self) -> list[Path]:
        """All that lie around the tests, and are no Python."""
        return [path for path in self._files if path.suffix not in (".py", ".pyc")]

    def recorded(self) -> Outcome:
        start = time.monotonic()
        outcome = self._run(self._source, {"variant": "", "names": []})
        if outcome is None:
            raise InputError(
                f"the tests did not finish within {MAX_SECONDS} s, or they ended Python. Take out"
                " the test that hangs, or name just the others with --tests."
            )
        self._seconds = 3 + 4 * (time.monotonic() - start)
        return outcome

    def failing(self, tests: Sequence[str], variant: str, names: Sequence[str]) -> set[str]:
        """Which of these tests fail when the named functions are varied so."""
        outcome = self._run(self._source, {"variant": variant, "names": list(names)})
        return {it for it in tests if not (outcome and outcome.passed.get(it))}

    def catches(self, mutant: Sources, broken: Sequence[str], patience: float = 0.3) -> bool:
        """`broken` are the tests that the solution itself fails. A test that hangs catches it."""
        skipped = [f"--deselect={it}" for it in broken]
        outcome = self._run(mutant, {}, skipped, self._seconds * patience)
        return not outcome or any(not ok and it not in broken for it, ok in outcome.passed.items())

    def _run(
        self, source: Sources, options: dict[str, Any], more: Sequence[str] = (), seconds: float = 0
    ) -> Outcome | None:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
            scratch = Path(name).resolve()

            def copy_of(path: Path) -> Path:
                return scratch / "project" / path.relative_to(self._root)

            copy_of(self._cwd).mkdir(parents=True)
            own = {name: source.text_of(name) for name in source.files}
            for path in self._files:
                copy_of(path).parent.mkdir(parents=True, exist_ok=True)
                # Wherever the tests look for a file of that name, they find the solution.
                if path.name in own:
                    copy_of(path).write_bytes(own[path.name].encode())
                else:
                    shutil.copy(path, copy_of(path))
            solution = copy_of(self._solution)
            tests = [*(str(copy_of(it)) for it in self._tests), *more]
            modules = [str(solution.with_name(it)) for it in own if it != solution.name]
            options = options and {**options, "modules": modules, "packages": self._packages}
            job = (scratch, copy_of(self._cwd), solution, tests, options)
            process = self._context.Process(target=session.run, args=job)
            with _hash_seed():
                process.start()
            try:
                process.join(seconds or self._seconds)
            finally:
                _end(process)
            if not (scratch / "outcomes.json").exists():
                return None
            log = scratch / "log"
            lines = log.read_text(encoding="utf-8").splitlines() if log.exists() else []
            outcomes = json.loads((scratch / "outcomes.json").read_bytes())
            events = [it for it in (unpack(line, {}) for line in lines) if isinstance(it, dict)]
            return Outcome(**outcomes, events=events, folder=solution.parent)


def _context() -> Any:
    """Where it can, each run starts from a process that has imported pytest already."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    plugins = [it.module for it in metadata.entry_points(group="pytest11") if it.name != "xdist"]
    context.set_forkserver_preload([session.__name__, "unittest.mock", "pdb", *plugins])
    return context


@contextlib.contextmanager
def _hash_seed() -> Iterator[None]:
    """For a Python that starts meanwhile, so that the tests' sets come in one order."""
    earlier = os.environ.get("PYTHONHASHSEED")
    os.environ["PYTHONHASHSEED"] = "0"
    try:
        yield
    finally:
        os.environ["PYTHONHASHSEED"] = earlier or ""


def _end(process: Any) -> None:
    """With whatever the tests have started."""
    if hasattr(os, "killpg"):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.join()


def _project(solution: Path, tests: Sequence[Path]) -> tuple[Path, list[Path]]:
    """The folder to copy, and its files: the working directory, unless that holds far more."""
    folders = [solution.parent, *(it if it.is_dir() else it.parent for it in tests)]
    nearest = Path(os.path.commonpath(folders))
    choices = [(nearest, [nearest]), (nearest, folders)]
    if nearest.is_relative_to(Path.cwd()):
        choices.insert(0, (Path.cwd(), [Path.cwd()]))
    for root, walked in choices:
        if (files := _files_in(walked)) is not None:
            named = [solution, *(it for it in tests if it.is_file())]
            return root, sorted({*files, *named})
    raise InputError(
        f"the solution and its tests lie among more than {MAX_FILES:,} files or"
        f" {MAX_BYTES >> 20} MB, and the tests run on a copy. Give them a folder of their own."
    )


def _files_in(folders: Sequence[Path]) -> list[Path] | None:
    found, size = [], 0
    for folder in folders:
        for parent, inner, names in os.walk(folder):
            inner[:] = [it for it in inner if not _is_clutter(Path(parent, it))]
            for path in (Path(parent, name) for name in names):
                if path.is_file() and os.access(path, os.R_OK):
                    found.append(path)
                    size += path.stat().st_size
            if len(found) > MAX_FILES or size > MAX_BYTES:
                return None
    return found


def _is_clutter(folder: Path) -> bool:
    is_environment = os.path.exists(folder / "pyvenv.cfg")
    return folder.name.startswith(".") or folder.name in _CLUTTER or is_environment
