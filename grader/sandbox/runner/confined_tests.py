"""Run a course's tests once, in a supervised and confined copy of a warm process."""

import functools
import marshal
import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

from grader.sandbox.child import descendants, folder
from grader.sandbox.harness.clocks import Clocks
from grader.sandbox.harness.request import CURRENT_TEST, FOULS, Request
from grader.sandbox.runner import packages, protections, starting
from grader.sandbox.runner.interface import Allowance, Setup

_PACKAGE = str(Path(__file__).parents[2])
# The package's own __init__.py would import much that is the judge's.
IMPORT_THE_GRADER = f"""
import sys
sys.modules["grader"] = grader = type(sys)("grader")
grader.__path__ = [{_PACKAGE!r}]
"""
_PREPARE_FOR_TESTS = f"""{IMPORT_THE_GRADER}
from grader.sandbox.harness.main import main, prepare
prepare(*settings, is_warm=bool(judge))
"""
# Each Python that the tests start runs this first. Its seed follows from the test, and from how
# many Pythons that test has started.
_SITE = """
import os, random, zlib
test = str(zlib.crc32(os.environ.get("GRADE_TEST", "").encode(errors="replace")))
with open(os.path.join(os.path.dirname(__file__), test), "a") as count:
    random.seed(f"{test} {count.tell()}")
    count.write(".")
"""
# It then runs the modules that lie compiled beside it, since it may not read the grader's own.
_DEFENCES = "defences"
_DEFENDING = f"""
import marshal
with open(os.path.join(os.path.dirname(__file__), {_DEFENCES!r}), "rb") as stored:
    codes, sides, guarded, is_confined = marshal.loads(stored.read())
referee, trespass, pools = modules = [{{"__name__": "grader"}} for code in codes]
for code, names in zip(codes, modules):
    exec(code, names)
def foul(kind, detail, step=os.environ.get({CURRENT_TEST!r}, ""), open=open):
    with open(os.path.join(sides[0], {FOULS!r}), "a", encoding="utf-8", errors="replace") as log:
        log.write(f"{{step}}\\0{{kind}}\\0{{detail}}\\n")
trespass["Guard"](referee["Referee"](*sides, foul), guarded).__enter__()
if is_confined:
    pools["install"](os.path.join(sides[0], "tmp"))
"""
_TRACER = "tracer"
_TRACING = f"""
import atexit
with open(os.path.join(os.path.dirname(__file__), {_TRACER!r}), "rb") as stored:
    code, tracing = marshal.loads(stored.read())
exec(code, names := {{"__name__": "grader"}})
(tracer := names["Tracer"](*tracing, True)).__enter__()
atexit.register(tracer.flush)
"""
_SYSTEM_PROGRAMS = (
    [os.path.expandvars(r"%SYSTEMROOT%\System32")] if os.name == "nt" else ["/usr/bin", "/bin"]
)
_RECORDING = "from grader.authoring.recording.recorder import install\ninstall({!r})\n"


def run_once(setup: Setup, user: int | None, request: Request, allowance: Allowance) -> bytes:
    """Run the tests in one process, and return what the harness reported."""
    setup = replace(setup, packages=(*setup.packages, *request.packages))
    if request.tool == "pytest":
        setup = replace(setup, imports=(*setup.imports, *(request.plugins or ())))
    readable = (*_installed(setup.packages), starting.interpreter())
    offered = protections.available_for_tests(
        (*readable, *([_PACKAGE] if request.recording else []))
    )
    calls = protections.call_numbers() if offered.bpf else {}
    allowed = (*allowance, setup.memory_for_tests)
    confinement = (offered.memory is not None, user, offered.bpf, calls, *allowed)
    environment = _environment(setup, request, bool(offered.bpf or offered.readable))
    startup = _for_tests(request.tool, setup.packages, setup.imports)
    if user is not None:
        for path in (Path(request.folder), *Path(request.folder).rglob("*")):
            os.chown(path, user, user, follow_symlinks=False)
    if not (offered.cpu_timer and descendants.can_be_listed()):
        from grader.sandbox.runner.unconfined_tests import supervised

        process, first = starting.new_python(startup)
        message = first + starting.framed((tuple(request), environment, None))
        return supervised(process, message, Clocks(request.folder, *allowed))
    message = starting.framed((tuple(request), environment, confinement))
    copy, _ = starting.started(startup, offered, request.folder)
    assert copy.stdin and copy.stdout
    try:
        with copy.stdin, copy.stdout:
            copy.stdin.write(message)
            copy.stdin.flush()
            return copy.stdout.read()
    finally:
        copy.wait()


@functools.cache
def _for_tests(tool: str, names: tuple[str, ...], imports: tuple[str, ...]) -> starting.Startup:
    settings = tool, _installed(names), starting.to_import(names, imports)
    return starting.Startup(_PREPARE_FOR_TESTS, settings, names)


@functools.cache
def _installed(names: tuple[str, ...]) -> tuple[str, ...]:
    """Return the folders of installed packages, and no other of those that Python looks in."""
    own = (
        path for path in sys.path if os.path.basename(path) in ("site-packages", "dist-packages")
    )
    named = {str(Path(record).parent) for record in packages.installed(names).records}
    return tuple(dict.fromkeys([*sorted(named), *filter(os.path.isdir, own)]))


def _environment(setup: Setup, request: Request, is_confined: bool) -> dict[str, str]:
    """Return the tests' environment, in which `python` is this Python with the same packages."""
    tools, scratch = Path(request.folder, "bin"), os.path.join(request.folder, "tmp")
    if not tools.exists():
        tools.mkdir()
        site = _SITE + (
            IMPORT_THE_GRADER + _RECORDING.format(request.recording) if request.recording else ""
        )
        site += _DEFENDING
        if request.traced:
            site += _TRACING
            tracer: Any = _compiled("tracing"), request.tracing
            (tools / _TRACER).write_bytes(marshal.dumps(tracer))
        (tools / "sitecustomize.py").write_text(site, encoding="utf-8")
        defences: Any = (
            list(map(_compiled, ("referee", "trespass", "pools"))),
            request.sides,
            request.guarded,
            is_confined,
        )
        (tools / _DEFENCES).write_bytes(marshal.dumps(defences))
        _offer_python(tools)
        _offer_programs(tools, request.packages if request.tool == "command" else ())
    own = [str(tools), *_SYSTEM_PROGRAMS, os.path.dirname(starting.interpreter())]
    return {
        "PATH": os.pathsep.join(own),
        "PYTHONPATH": os.pathsep.join([str(tools), *_installed(setup.packages)]),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONNOUSERSITE": "1",
        "PYTHONUTF8": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTEST_PLUGINS": ",".join(request.plugins or ()),
        # Else bash, which may not ask whether its input is a socket, acts as under ssh.
        "SHLVL": "2",
        **dict.fromkeys(folder.HOME_VARIABLES, scratch),
    }


@functools.cache
def _compiled(name: str) -> object:
    return SourceFileLoader(
        name, os.path.join(_PACKAGE, "sandbox", "harness", f"{name}.py")
    ).get_code(name)


def _offer_programs(tools: Path, names: Sequence[str]) -> None:
    """Put the commands of these packages, such as `pytest`, in the folder."""
    for name, (module, function) in packages.programs_of(tuple(names)).items():
        code = f"import sys, {module}; sys.argv[0] = '{name}'; sys.exit({module}.{function}())"
        if sys.platform == "win32":
            (tools / f"{name}.bat").write_text(f'@python3 -P -c "{code}" %*\n', encoding="utf-8")
        elif not (path := tools / name).exists():
            path.write_text(f'#!/bin/sh\nexec python3 -P -c "{code}" "$@"\n', encoding="utf-8")
            path.chmod(0o755)


def _offer_python(tools: Path) -> None:
    """Put `python` and `python3` in the folder. Windows has the first, and may not allow links."""
    if sys.platform == "win32":
        shutil.copy(starting.interpreter(), tools / "python3.exe")
        home = os.path.dirname(starting.interpreter())
        (tools / "pyvenv.cfg").write_text(f"home = {home}\n", encoding="utf-8")
    else:
        for name in ("python", "python3"):
            (tools / name).symlink_to(starting.interpreter())
