"""Write the folder that Classroom 50 publishes. It holds only what is public."""

import json
from pathlib import Path

from grader.assignment.export import exported, requirement_files, zipped
from grader.assignment.suite import Suite
from grader.core.errors import InputError
from grader.core.staging import Stage

FORMAT = 1
MAX_BYTES = 10 * 2**20
_MANIFEST = "classroom50.json"


def write_bundle(suite: Suite, out: Path) -> None:
    """Write the bundle to `out`. An earlier one there is replaced, and no other file is."""
    public = exported(suite, is_public=True)
    package = {name: data for name, data in public.items() if name.startswith("grader/")}
    files = {name: data for name, data in public.items() if name not in package}
    files |= requirement_files(suite)
    files["grader.zip"] = zipped(package)
    files["autograder.py"] = Path(__file__).with_name("autograder.py").read_bytes()
    if len(zipped(files)) > MAX_BYTES:
        raise InputError(
            f"the bundle is larger than the {MAX_BYTES >> 20} MB that Classroom 50 takes"
        )
    files[_MANIFEST] = json.dumps({"format": FORMAT, "files": sorted(files)}, indent=1).encode()

    stage = Stage(out, ".next")
    stage.finish()
    earlier = _earlier_files(out)
    for name in sorted(files.keys() - earlier):
        if (out / name).exists():
            raise InputError(f"{out / name} would be overwritten; choose another folder")
    stage.switch_to(files, earlier - files.keys())


def _earlier_files(out: Path) -> set[str]:
    try:
        listed = {_MANIFEST, *json.loads((out / _MANIFEST).read_bytes())["files"]}
    except (FileNotFoundError, LookupError, TypeError, ValueError):
        return set()
    return listed & {path.relative_to(out).as_posix() for path in out.rglob("*")}
