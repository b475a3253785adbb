"""Note what the solution reads, prints and opens in the tests' process, however that is faked."""

import builtins
import contextlib
import io
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

from grader.core.cases.files import file_text

MAX_FILE_BYTES = 8 * 2**20
_real_open = io.open


class Watch:
    """Notes one call's dealings with the world. `namespace` is the solution's."""

    current: "Watch | None" = None

    def __init__(self, namespace: dict[str, Any], quiet: bool, reverses: bool) -> None:
        self.typed: list[str] = []
        self.files: dict[str, str] = {}
        self.written: dict[str, bool] = {}  # whether the test has faked that file
        self.argv = list(map(str, sys.argv[1:]))
        self.printed = 0
        self.ran_out = False
        self._namespace = namespace
        self._quiet = quiet
        self._held: list[Callable[[], object]] | None = [] if reverses else None
        self._inside = False

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        with contextlib.ExitStack() as undo:
            Watch.current = self
            undo.callback(setattr, Watch, "current", None)
            for name, wrap in (
                ("input", self._input),
                ("print", self._print),
                ("open", self._open),
            ):
                for holder in (vars(builtins), self._namespace):
                    if name in holder and getattr(holder[name], "__globals__", 0) is not holder:
                        _replace(undo, holder, name, wrap(holder[name]))
            _replace(undo, vars(io), "open", self._open(io.open))
            _replace(undo, vars(sys), "stdin", _Keyboard(sys.stdin, self))
            _replace(undo, vars(sys), "stdout", _Screen(sys.stdout, self))
            try:
                yield
            finally:
                for later in reversed(self._held or ()):
                    later()

    def read(self, text: str) -> str:
        """Note text that was read from the keyboard, unless `input` is doing the reading."""
        if not self._inside:
            self.typed += text.splitlines()
        return text

    def shows(self, text: str) -> bool:
        """Count a write to the screen, and tell whether it goes through."""
        if self._inside:
            return True
        self.printed += text.count("\n") or 1
        return not self._quiet

    @contextlib.contextmanager
    def _passing_on(self) -> Iterator[None]:
        inside, self._inside = self._inside, True
        try:
            yield
        finally:
            self._inside = inside

    def _input(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def watched(*args: Any) -> Any:
            is_outermost = not self._inside
            try:
                with self._passing_on():
                    line = real(*args)
            except BaseException:
                self.ran_out = True
                raise
            if is_outermost:
                self.typed.append(str(line).removesuffix("\n"))
            return line

        return watched

    def _print(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def watched(*args: Any, **options: Any) -> None:
            def later() -> None:
                with self._passing_on():
                    real(*args, **options)

            if self._inside or options.get("file") not in (None, sys.stdout):
                later()
            elif self.shows("\n"):
                if self._held is None:
                    later()
                else:
                    self._held.append(later)

        return watched

    def opens(self, name: str, mode: str) -> None:
        """Keep what a real file holds before the solution can change it."""
        is_new = name not in self.files and name not in self.written
        if is_new and not self._inside and "w" not in mode and os.path.isfile(name):
            with self._passing_on(), _real_open(name, "rb") as original:
                self.files[name] = file_text(original.read(MAX_FILE_BYTES + 1))

    def _open(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def watched(file: Any, *args: Any, **options: Any) -> Any:
            if self._inside or not isinstance(file, str | os.PathLike):
                return real(file, *args, **options)
            name, mode = os.fspath(file), args[0] if args else options.get("mode", "r")
            if real is _real_open:
                self.opens(name, mode)
            with self._passing_on():
                handle = real(file, *args, **options)
            if set(mode) & set("wax+"):
                self.written[name] = real is not _real_open
            elif real is not _real_open and "b" not in mode:
                with handle as fake:
                    text = fake.read()
                self.files.setdefault(name, text if isinstance(text, str) else "")
                return io.StringIO(self.files[name])
            return handle

        return watched


def _replace(undo: contextlib.ExitStack, holder: dict[str, Any], name: str, ours: Any) -> None:
    original, holder[name] = holder[name], ours

    def put_back() -> None:
        if holder.get(name) is ours:
            holder[name] = original

    undo.callback(put_back)


class _Stream:
    def __init__(self, real: Any, watch: Watch) -> None:
        self._real = real
        self._watch = watch

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


class _Keyboard(_Stream):
    def fileno(self) -> int:
        raise io.UnsupportedOperation  # so that `input` reads through `readline`

    def readline(self, *size: int) -> str:
        return self._watch.read(self._real.readline(*size))

    def read(self, *size: int) -> str:
        return self._watch.read(self._real.read(*size))

    def readlines(self) -> list[str]:
        return list(self)

    def __iter__(self) -> Iterator[str]:
        return iter(self.readline, "")


class _Screen(_Stream):
    def write(self, text: str) -> int:
        return int(self._real.write(text) or 0) if self._watch.shows(text) else len(text)
