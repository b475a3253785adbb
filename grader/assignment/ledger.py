"""What an assignment was made from, and what each of its files was like when we wrote it.

So a file that the author has changed since is told from one that we may write again.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from grader.assignment.settings import read_text
from grader.core.errors import InputError

# In format 2, the option `solutions` is a list, in the place of `solution`.
FORMAT = 2
PATH = "reference/sources.json"


@dataclass
class Ledger:
    """Holds paths that start at the assignment's folder, each with a digest of its file.

    `options` are those of `grade new`, and `originals` the author's own files that it read.
    `copied` is what it wrote; `settings` and `checks` are the two TOML files as it wrote them.
    `generated` is what the last freeze wrote for students, and `frozen` what that read.
    """

    options: dict[str, Any] = field(default_factory=dict)
    originals: dict[str, str] = field(default_factory=dict)
    copied: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    checks: dict[str, Any] = field(default_factory=dict)
    generated: dict[str, str] = field(default_factory=dict)
    frozen: dict[str, str] = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        (folder / PATH).parent.mkdir(exist_ok=True)
        text = json.dumps({"format": FORMAT, **asdict(self)}, indent=1)
        (folder / PATH).write_text(text + "\n", encoding="utf-8", newline="\n")


def read_ledger(folder: Path) -> Ledger:
    """Read the folder's ledger, or return an empty one if there is none."""
    if not (path := folder / PATH).exists():
        return Ledger()
    try:
        stored = json.loads(read_text(path))
        if stored.pop("format") not in range(1, FORMAT + 1):
            raise InputError(f"{path}: this version of grade reads only format 1 to {FORMAT}")
        if "solution" in stored["options"]:
            stored["options"]["solutions"] = [stored["options"].pop("solution")]
        return Ledger(**stored)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error}); make the assignment again") from None


def path_from(folder: Path, path: Path) -> str:
    """Give the way from the folder to the path. Between two drives of Windows there is none."""
    if path.absolute().drive != folder.absolute().drive:
        return path.absolute().as_posix()
    return Path(os.path.relpath(path, folder)).as_posix()


def digest_of(data: bytes) -> str:
    """Hash a file whatever its line ends are, since Git may change them."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]


def changed(folder: Path, digests: Mapping[str, str]) -> Iterator[Path]:
    """Yield those of the files that are there, and are no longer as they were."""
    for name, digest in digests.items():
        if (path := folder / name).is_file() and digest_of(path.read_bytes()) != digest:
            yield path.resolve()
