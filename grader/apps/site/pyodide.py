"""Get Pyodide from its makers' npm package, once, or from a local copy."""

import base64
import hashlib
import io
import os
import shutil
import subprocess
import tarfile
import urllib.request
from pathlib import Path

from grader.core.errors import InputError

VERSION = "314.0.8"
SHA512 = "74Wq1kXOC+CCEzAfxuRAO701nAcCMLjf8NrwvWpu8S41dVMXwXmLQ05dYB+F4e46AdnGo0oq7YHSVUpHsoarLQ=="
FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "python_stdlib.zip",
    "pyodide-lock.json",
)
_TARBALL = f"pyodide-{VERSION}.tgz"
_MOST_BYTES = 50 * 2**20
_SECONDS = 60


def pyodide_files(local: Path | None) -> dict[str, bytes]:
    if local:
        return _from_folder(local / "package" if (local / "package").is_dir() else local)
    with tarfile.open(fileobj=io.BytesIO(_tarball())) as archive:
        members = {name: archive.extractfile(f"package/{name}") for name in FILES}
        return {name: member.read() for name, member in members.items() if member}


def _from_folder(folder: Path) -> dict[str, bytes]:
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise InputError(f"{folder} has no {missing[0]}; give the folder of Pyodide {VERSION}")
    files = {name: (folder / name).read_bytes() for name in FILES}
    if f'"{VERSION}"'.encode() not in files["pyodide.mjs"]:
        raise InputError(f"{folder} holds another Pyodide than {VERSION}, which the page needs")
    return files


def _tarball() -> bytes:
    cached = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "grade", _TARBALL)
    if cached.is_file() and _is_genuine(data := cached.read_bytes()):
        return data
    registry = _registry()
    try:
        with urllib.request.urlopen(f"{registry}/pyodide/-/{_TARBALL}", timeout=_SECONDS) as reply:
            data = bytes(reply.read(_MOST_BYTES))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Pyodide {VERSION} could not be fetched from {registry} ({error}). Unpack the npm"
            " package `pyodide` elsewhere, and name its folder with --pyodide."
        ) from None
    if not _is_genuine(data):
        raise InputError(f"what {registry} gave as {_TARBALL} has the wrong checksum")
    cached.parent.mkdir(parents=True, exist_ok=True)
    cached.write_bytes(data)
    return data


def _is_genuine(data: bytes) -> bool:
    return base64.b64encode(hashlib.sha512(data).digest()).decode() == SHA512


def _registry() -> str:
    named = os.environ.get("npm_config_registry") or os.environ.get("NPM_CONFIG_REGISTRY")  # noqa: SIM112
    if not named and (npm := shutil.which("npm")):
        asked = [npm, "config", "get", "registry"]
        named = subprocess.run(asked, capture_output=True, text=True, timeout=_SECONDS).stdout
    return ((named or "").strip() or "https://registry.npmjs.org").rstrip("/")
