"""Tell which of the installed pytest plugins a course uses.

Each plugin has signs: its modules, fixtures, marks, options, settings and hooks. pytest tells
them, in another Python. A course uses a plugin if its files have one of them.
"""

import functools
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterator, Mapping
from importlib import metadata
from pathlib import Path, PurePosixPath

from packaging.utils import canonicalize_name

from grader.authoring.formats.python_tests import SETTINGS
from grader.core.errors import GraderFault
from grader.sandbox.runner.packages import installed

_NEVER = ("battleship-grader", "pytest-xdist", "pytest-cov")
# It prints a line for each of its arguments, which lists the modules of some plugins.
_SURVEY = """
import contextlib, gc, inspect, json, os, sys
gc.disable()
sys.path[:] = json.loads(sys.argv[1])
for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
    os.environ.pop(name, None)
import pytest
Fixture = type(pytest.fixture(lambda: None))

class Survey:
    signs = []
    def pytest_collection_finish(self, session):
        config, parser = session.config, session.config._parser
        marks = (line.split(":")[0].split("(")[0].strip() for line in config.getini("markers"))
        plugins = filter(None, config.pluginmanager.get_plugins())
        fixtures = [
            (name, member.name)
            for plugin in plugins
            for name in dir(plugin)
            if type(member := inspect.getattr_static(plugin, name, None)) is Fixture
        ]
        self.signs = [
            *(f"mark {name}" for name in marks),
            *(f"fixture {name}" for names in fixtures for name in names),
            *(f"option {name}" for name in parser.optparser._option_string_actions),
            *(f"setting {name}" for name in parser._inidict),
            *(f"hook {name}" for name in vars(config.hook)),
        ]

for modules in sys.argv[2:]:
    survey, options = Survey(), ["--co", "-qs", "--assert=plain", "--disable-plugin-autoload"]
    with contextlib.suppress(Exception), contextlib.redirect_stdout(sys.stderr):
        pytest.main([*options, *(f"-p{name}" for name in modules.split())], plugins=[survey])
    print("signs", json.dumps(survey.signs), flush=True)
os._exit(0)
"""
# Each finds the pieces of a text whose words are signs of one kind.
_IN_CODE = (
    ("mark", r"\bmark\.(\w+)|\badd_marker\((.*)"),
    ("fixture", r"\bdef \w+(\((?s:.*?)\))\s*(?:->.*)?:|\b(?:usefixtures|getfixturevalue)\((.*)"),
    ("hook", r"\bdef (pytest_\w+)"),
    ("module", r"(?m)^\s*(?:from (\w+)|import (.*))|\bpytest_plugins\b([^\])]*)"),
)
_IN_SETTINGS = (("setting", r"(?m)^\s*(\w+)\s*[=:]"),)
_IN_ANY = (("module", r"""(?<![\w-])-p[\s"',]*(\w+)"""),)
_REQUIRED = re.compile(r"\brequired_plugins\s*[=:]\s*(\[[^]]*|.*(?:\n[ \t].*)*)")


def used_by(files: Mapping[str, bytes], packages: Collection[str]) -> dict[str, str]:
    """Return the name that pip takes, by each plugin's module.

    `packages` are those that the course is known to need. A plugin's own needs are used too.
    """
    texts = {name: data.decode(errors="replace") for name, data in files.items()}
    if "pytest" not in packages and not any("pytest" in text for text in texts.values()):
        return {}
    signs = {sign for name, text in texts.items() for sign in _signs_in(name, text)}
    signs |= {f"package {canonicalize_name(name)}" for name in packages}
    # The survey takes as long as ten runs of the tests.
    kinds = {sign.partition(" ")[0] for sign in signs - {"fixture self"}}
    needs_survey = not kinds <= {"package", "module"}
    used = tuple(
        package
        for package, modules in _modules_by_package().items()
        if f"package {package}" in signs
        or any(f"module {name.partition('.')[0]}" in signs for name in modules)
        or (needs_survey and _signs_by_package()[package] & signs)
    )
    needed = installed(used).versions
    return {
        module: package
        for package, modules in _modules_by_package().items()
        for module in modules
        if package in needed
    }


def _signs_in(name: str, text: str) -> Iterator[str]:
    is_settings = PurePosixPath(name).name in SETTINGS
    own = _IN_SETTINGS if is_settings else _IN_CODE if name.endswith(".py") else ()
    for kind, pattern in (*own, *_IN_ANY):
        for match in re.finditer(pattern, text):
            words = re.findall(r"\w+", " ".join(match.groups("")))
            yield from (f"{kind} {word}" for word in words)
    if is_settings or "pytest" in text:
        yield from (f"option {option}" for option in re.findall(r"(?<![\w-])--\w[\w-]*", text))
    for package in re.findall(r"[\w.-]+", " ".join(_REQUIRED.findall(text))):
        yield f"package {canonicalize_name(package)}"


@functools.cache
def _modules_by_package() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for point in metadata.entry_points(group="pytest11"):
        if point.dist and (package := canonicalize_name(point.dist.name)) not in _NEVER:
            found.setdefault(package, []).append(point.module)
    return dict(sorted(found.items()))


@functools.cache
def _signs_by_package() -> dict[str, set[str]]:
    """Ask pytest for each plugin's signs. One that fails to load is known by its names alone."""
    plugins = _modules_by_package()
    arguments = [json.dumps(sys.path), "", *map(" ".join, plugins.values())]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pytest.ini").touch()
        command = [sys.executable, "-c", _SURVEY, *arguments]
        run = subprocess.run(command, input=b"", capture_output=True, cwd=folder)
    told = [set(json.loads(line)) for line in re.findall(rb"(?m)^signs (\[.*)", run.stdout)]
    pytests_own, *others = told + [set()] * (len(plugins) + 1 - len(told))
    if not pytests_own:
        raise GraderFault(f"pytest did not tell of its plugins: {run.stderr[-300:]!r}")
    return {package: signs - pytests_own for package, signs in zip(plugins, others, strict=True)}
