"""Read an assignment.toml, and refuse what is wrong in it."""

import re
import tomllib
from pathlib import Path
from typing import NamedTuple

from grader.core.errors import InputError

# Format 2 has `keep`, and groups the cases from a solution otherwise.
# Format 3 has `has_tests`, `starter`, `handout` and `student_tests`.
# Format 4 has `own_data`. With `has_tests`, it names each file by its path in the project.
FORMAT = 4


class Settings(NamedTuple):
    """The keys of assignment.toml."""

    format: int
    name: str
    title: str
    file: str
    support: str = ""
    handed_out: list[str] = []  # noqa: RUF012 - never changed
    data: list[str] = []  # noqa: RUF012
    header: list[str] = []  # noqa: RUF012
    login_line: int = 0
    extra_credit: float = 0.0
    not_graded: list[str] = []  # noqa: RUF012
    typed: list[str] = []  # noqa: RUF012
    keep: list[str] = []  # noqa: RUF012
    args: list[str] = []  # noqa: RUF012
    modules: list[str] = []  # noqa: RUF012
    own_data: list[str] = []  # noqa: RUF012
    given: list[str] = []  # noqa: RUF012
    packages: list[str] = []  # noqa: RUF012
    has_tests: bool = False
    starter: list[str] = []  # noqa: RUF012
    handout: str = ""
    student_tests: str = ""
    ascii: dict[str, str] = {}  # noqa: RUF012

    @property
    def data_names(self) -> list[str]:
        """Return the names of the data files among those that are handed out."""
        return [name for name in self.handed_out if not name.endswith((".py", ".md", ".ipynb"))]


def is_a_file_name(name: str) -> bool:
    """Tell whether it can name a program or a notebook, which need not be importable."""
    return bool(re.fullmatch(r"\w[\w -]*\.py", name))


def is_an_inner_path(name: str) -> bool:
    """Tell whether the path stays inside the folder that it starts from, on any system."""
    return not re.search(r"[\\:]", name) and {"", ".", ".."}.isdisjoint(name.split("/"))


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise InputError(f"{path} is missing; `grade freeze` generates it") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} must be saved as UTF-8") from None


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"{path} is missing; `grade freeze` generates it") from None


def read_settings(path: Path) -> Settings:
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from None
    if table.get("format") not in range(1, FORMAT + 1):
        raise InputError(f"{path}: this version of grade reads only format = 1 to {FORMAT}")
    blank = Settings(FORMAT, "", "", "")._asdict()
    for key, value in table.items():
        if key not in blank:
            raise InputError(f"{path}: unknown key {key!r}; the keys are {', '.join(blank)}")
        kind = type(blank[key])
        items = value.values() if type(value) is dict else value if type(value) is list else ()
        right = type(value) is kind or (type(value), kind) == (int, float)
        if not right or any(type(item) is not str for item in items):
            of_text = " of text" if kind in (list, dict) else ""
            raise InputError(f"{path}: {key} must be of type {kind.__name__}{of_text}")
    if missing := [key for key in ("name", "title", "file") if not table.get(key)]:
        raise InputError(f"{path}: {missing[0]} is missing")
    settings = Settings(**table)
    modules = (settings.file, settings.support, settings.student_tests, *settings.modules)
    for name in filter(None, (*modules, *settings.given)):
        last = name.rpartition("/")[2] if settings.has_tests else name
        if not (is_a_file_name(last) and is_an_inner_path(name)):
            raise InputError(f"{path}: {name!r} must be the name of a module, like 'homework.py'")
    for name in settings.own_data:
        if not is_an_inner_path(name):
            raise InputError(f"{path}: own_data lists {name!r}, which is outside the project")
    for name in settings.data:
        if Path(name).name != name or not path.with_name(name).is_file():
            raise InputError(f"{path}: data lists {name!r}, which is not a file beside it")
    if not 0 <= settings.login_line <= len(settings.header):
        raise InputError(f"{path}: login_line must be the number of one of the header's lines")
    return settings
