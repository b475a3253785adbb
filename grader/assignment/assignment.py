"""Load an assignment's folder: its settings, its support module and its rules."""

import contextlib
import copy
import hashlib
import importlib
import json
import sys
import traceback
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.assignment import checks_file
from grader.assignment.course_tests import CourseTests
from grader.assignment.ledger import changed, read_ledger
from grader.assignment.part import Check, Part
from grader.assignment.settings import read_bytes, read_settings, read_text
from grader.assignment.stand_ins import refuse_stand_ins
from grader.assignment.student_tests import StudentTests
from grader.core.arguments import Start
from grader.core.cases.case import Given
from grader.core.cases.files import file_bytes, file_text
from grader.core.errors import InputError
from grader.core.layout import Layout
from grader.core.record import Symbol
from grader.core.sources import Sources
from grader.core.staging import Stage
from grader.core.uses import PROGRAM, dotted_imports, homes_in
from grader.sandbox.child.module import classes_of, intern_strings
from grader.sandbox.runner.interface import Setup
from grader.sandbox.runner.packages import installed

PACKAGE = Path(__file__).resolve().parent.parent
BUILT_IN = PACKAGE / "builtin"


class Assignment:
    def __init__(self, name_or_folder: str, reference_folder: Path | None = None) -> None:
        """`reference_folder` is where the support module is before the template is generated."""
        self.folder = folder_of(name_or_folder)
        self.settings = settings = read_settings(self.folder / "assignment.toml")
        self.name, self.title, self.file_name = settings.name, settings.title, settings.file

        root = self.folder
        if self.folder.parent == BUILT_IN:
            # A wheel carries these folders inside the package; a checkout has them beside it.
            root = PACKAGE if (PACKAGE / "student_template").is_dir() else PACKAGE.parent
        self.template_folder = root / "student_template"
        if root != self.folder and (self.template_folder / self.name).is_dir():
            self.template_folder /= self.name
        stem = Path(self.file_name).stem
        self.expected_output = root / "expected_output" / f"expected_{stem}_output.txt"

        installed(packages := tuple(settings.packages))  # before anyone is graded without them

        def handed_out(name: str) -> str:
            if reference_folder and not (reference_folder / name).is_file():
                raise InputError(
                    f"{name} must lie beside the reference of {self.name}. Is -a right?"
                )
            return read_text((reference_folder or self.template_folder) / name)

        given = {name: handed_out(name) for name in (*settings.given, settings.support) if name}
        self._data_folder = reference_folder or self.template_folder
        self.support = ModuleType(settings.support.removesuffix(".py") or "no_support")
        with _authors_mistakes(self.folder), _importable(self.support):
            exec(
                compile(given.get(settings.support, ""), settings.support, "exec"),
                vars(self.support),
            )
            intern_strings(vars(self.support))
            self.parts, modules = ([], []) if settings.has_tests else _load_rules(self.folder)
        self.tests = CourseTests(self.folder) if settings.has_tests else None
        self._fullest = self.tests and (self.tests.whole or self.tests.public)
        if self.tests:
            refuse_stand_ins(self.folder, settings, self.tests.whole or self.tests.public)
            self.parts, modules = self.tests.parts(), self.tests.sources
            if sys.platform != "emscripten":  # there, a test that lacks a package is not run
                installed(tuple((self.tests.whole or self.tests.public).plan.packages))
        # Besides the cases and the support module, these files are all that grading reads.
        self.sources = [
            *modules,
            *(self.folder / file for file in ("assignment.toml", *settings.data)),
        ]
        self.student_tests = None
        if name := settings.student_tests:
            self.student_tests = StudentTests(self.folder, name, len(self.parts) + 1)
            self.sources += self.student_tests.sources
        self.classes = classes_of(vars(self.support))
        # The template, or the reference, shows in which file each Part belongs.
        own = Sources.of({name: handed_out(name) for name in settings.modules if not self.tests})
        homes = homes_in(own.body)
        if self.tests:
            homes = {
                name: file for name, file in self.tests.public.plan.names.items() if name != PROGRAM
            }
        for part in (part for part in self.parts if part.start == Start.CALL):
            homes |= dict.fromkeys(part.names, homes.get(part.function, self.file_name))
        self.setup = Setup(
            self.file_name,
            settings.support,
            self.classes,
            settings.modules,
            given,
            homes,
            packages,
            self._imports(packages),
        )

    def with_parts(self, parts: list[Part]) -> "Assignment":
        """Return a copy in which these Parts, with their cases, stand in for the course's tests."""
        other = copy.copy(self)
        other.parts, other.tests, other.student_tests = parts, None, None
        for number, part in enumerate(parts, 1):
            part.number = number
        return other

    def _imports(self, packages: tuple[str, ...]) -> tuple[str, ...]:
        """Return the modules inside the packages that the template imports."""
        paths = [self._data_folder / name for name in self.file_names if packages]
        texts = {path.name: read_text(path) for path in paths if path.is_file()}
        inside = tuple(f"{name}." for name in installed(packages).folders)
        return tuple(
            module for module in dotted_imports(Sources.of(texts).body) if module.startswith(inside)
        )

    @property
    def checks(self) -> list[Check]:
        return [check for part in self.parts for check in part.checks]

    @property
    def all_parts(self) -> list[Part]:
        """Return the Parts, and last the one for the students' own tests."""
        if not (own := self.student_tests):
            return self.parts
        return [*self.parts, own.part if own.bugs else own.listed]

    @property
    def functions(self) -> list[str]:
        if self.tests:
            return list(self.tests.public.plan.names)
        return [name for part in self.parts for name in part.names]

    @property
    def definitions(self) -> list[str]:
        """Return those names in `functions` that are of a function or a class."""
        return [name for part in self.parts if part.start == Start.CALL for name in part.names]

    @property
    def constants(self) -> dict[str, object]:
        return {name: value for name, value in vars(self.support).items() if name.isupper()}

    @property
    def symbols(self) -> dict[str, str]:
        """Map each one-character constant of the support module to its name."""
        return {
            value: name
            for name, value in self.constants.items()
            if type(value) is str and len(value) == 1
        }

    @property
    def legend(self) -> list[Symbol]:
        """Return the symbols that not every terminal can print."""
        return [
            Symbol(symbol=symbol, name=name, ascii=self.settings.ascii.get(name, name[0]))
            for symbol, name in self.symbols.items()
            if not symbol.isascii()
        ]

    @property
    def file_names(self) -> list[str]:
        """Return the names of the code files that students hand in. The last one is run."""
        return [*self.settings.modules, self.file_name]

    @property
    def handed_in(self) -> list[str]:
        """Return the `file_names`, after that of the student's own tests if those are asked for."""
        return [*filter(None, [self.settings.student_tests]), *self.file_names]

    @property
    def wanted(self) -> tuple[list[str], str, list[str], str, Layout]:
        """Return what picks a student's files: the functions, file, modules, tests and layout."""
        settings = self.settings
        return self.functions, self.file_name, settings.modules, settings.student_tests, self.layout

    @cached_property
    def layout(self) -> Layout:
        copy, settings = self._fullest, self.settings
        given = {**self.setup.given, **(self.data_files() if copy else {})}
        layout = Layout(
            own=self.handed_in,
            authors={name: file_bytes(text) for name, text in given.items()},
            packages=[*settings.packages, *(copy.plan.packages if copy else ())],
            own_data=settings.own_data,
            notebooks=self._notebooks,
        )
        if not copy:
            return layout
        return layout.within(copy.project, copy.plan.place, copy.plan.test_files, copy.plan.imports)

    @property
    def template(self) -> Sources:
        """Return the code that students start from, which may be a notebook's."""
        files = self.handouts()
        return Sources.of({name: _code_in(files, name) for name in self.file_names})

    def solution(self, reference: Path) -> Sources:
        """Read the reference, and the files beside it that students write too."""
        beside = {name: read_text(reference.with_name(name)) for name in self.settings.modules}
        return Sources.of(beside | {self.file_name: read_text(reference)})

    def data_files(self) -> dict[str, str]:
        """Return the data files that are handed out, by name, as a case holds them."""
        paths = {name: self._data_folder / name for name in self.settings.data_names}
        return {
            name: file_text(path.read_bytes()) for name, path in paths.items() if path.is_file()
        }

    def sample(self) -> Given:
        """Return the run of the whole file that the expected output shows."""
        from datetime import datetime

        typed, argv = (
            "".join(choices[:1]) for choices in (self.settings.typed, self.settings.args)
        )
        case = Given(typed=typed, files=self.data_files(), argv=argv, now=datetime(2026, 1, 1, 12))
        return case.but(start=Start.RUN)

    def handouts(self) -> dict[str, bytes]:
        """Return the files that a student starts from, by their paths in the project."""
        settings = self.settings
        theirs = [*settings.starter, settings.handout]
        ours = [
            file for file in self.file_names if file.replace(".py", ".ipynb") not in self._notebooks
        ]
        if self._has_a_template_for_tests:
            ours.append(settings.student_tests)
        names = filter(None, (*ours, *theirs, settings.support, *settings.given))
        paths = {name: self.template_folder / name for name in (*names, *settings.handed_out)}
        if self.has_expected_output:
            paths[self.expected_output.name] = self.expected_output
        as_they_are = {*theirs, *self.data_files()}
        files = {
            name: read_bytes(path) if name in as_they_are else read_text(path).encode()
            for name, path in paths.items()
        }
        if public := self.tests and self.tests.public:
            published = public.project.keys() & public.plan.published
            files |= {name: public.project[name] for name in sorted(published - files.keys())}
        return files

    @property
    def _has_a_template_for_tests(self) -> bool:
        """Tell whether it exists yet. It is written last, once the bugs have been chosen."""
        return (self.template_folder / self.settings.student_tests).is_file()

    @property
    def _notebooks(self) -> list[str]:
        names = (*self.settings.starter, *self.settings.handed_out)
        return [name for name in names if name.endswith(".ipynb")]

    @property
    def has_expected_output(self) -> bool:
        """Tell whether there is one. With a course's tests, only the author's sample gives it."""
        return bool(not self.settings.has_tests or self.settings.typed or self.settings.args)

    def confirm_frozen(self, with_its_checks: bool = False) -> None:
        """Refuse the assignment if its solution or tests have changed since it was frozen.

        A change to checks.toml counts only `with_its_checks`.
        """
        for path in changed(self.folder, read_ledger(self.folder).frozen):
            if with_its_checks or path.name != checks_file.FILE_NAME:
                solution = self.folder / "reference" / self.file_name
                if not solution.exists():
                    solution = solution.with_suffix(".ipynb")
                raise InputError(
                    f"{path} has changed since the assignment was frozen. To take that in, run:"
                    f" grade freeze {solution} -a {self.folder}"
                )

    def confirm_whole(self) -> None:
        """Refuse a published copy, if that lacks something that counts."""
        lacks_tests = self.tests and not self.tests.whole and self.tests.has_more
        if lacks_tests or (self.student_tests and not self.student_tests.bugs):
            lacking = "hidden tests" if lacks_tests else "faulty solutions"
            raise InputError(
                f"{self.folder} has no reference/, where its {lacking} are. Use the author's own"
                " copy of the assignment."
            )

    def given_code(self) -> str:
        """Return all the Python that every student has, and so may paste."""
        files = self.handouts()
        names = dict.fromkeys([*self.file_names, *(file for file in files if file.endswith(".py"))])
        return "\n".join(_code_in(files, name) for name in names)

    def digest(self) -> str:
        """Hash the settings, the rules, their data and the support module."""
        names = (self.settings.support, *self.settings.given)
        texts = (self.setup.given.get(name, "") for name in names)
        contents = [*map(str.encode, texts), *map(Path.read_bytes, self.sources)]
        return hashlib.sha256(b"\0".join(contents).replace(b"\r\n", b"\n")).hexdigest()

    def blame_author(self) -> contextlib.AbstractContextManager[None]:
        """Turn an exception in the author's code into an error that names its line."""
        return _authors_mistakes(self.folder)


def _code_in(files: dict[str, bytes], name: str) -> str:
    """Return the code of a file, or of the notebook that stands for it."""
    if name in files:
        return files[name].decode("utf-8-sig", "replace").replace("\r\n", "\n")
    cells = json.loads(files[name.replace(".py", ".ipynb")])["cells"]
    return "\n\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


def built_in_names() -> list[str]:
    return sorted(path.parent.name for path in BUILT_IN.glob("*/assignment.toml"))


def folder_of(name_or_folder: str) -> Path:
    names = built_in_names()
    folder = BUILT_IN / name_or_folder if name_or_folder in names else Path(name_or_folder)
    Stage.of_assignment(folder).finish()
    if not (folder / "assignment.toml").is_file():
        raise InputError(
            f"there is no assignment {name_or_folder!r}: give {', '.join(names)}"
            " or a folder that holds assignment.toml"
        )
    return folder.resolve()


@contextlib.contextmanager
def _importable(module: ModuleType) -> Iterator[None]:
    """Let the module be imported. It and its submodules are then forgotten, so each load is new."""
    name, displaced = module.__name__, sys.modules.get(module.__name__)
    sys.modules[name] = module
    try:
        yield
    finally:
        for loaded in [imported for imported in sys.modules if imported.partition(".")[0] == name]:
            del sys.modules[loaded]
        if displaced:
            sys.modules[name] = displaced


def _load_rules(folder: Path) -> tuple[list[Part], list[Path]]:
    """Import rules.py, and return its Parts and the files that define them."""
    if not (folder / "rules.py").is_file():
        raise InputError(f"{folder} has no rules.py")
    package = ModuleType("_assignment")
    package.__path__ = [str(folder)]
    bytecode = sys.dont_write_bytecode
    sys.dont_write_bytecode = bytecode or folder.parent != BUILT_IN
    try:
        with _importable(package):
            rules: dict[str, Any] = vars(importlib.import_module("_assignment.rules"))
            modules = [
                module for name, module in sys.modules.items() if name.startswith("_assignment.")
            ]
    finally:
        sys.dont_write_bytecode = bytecode

    parts = list(dict.fromkeys(value for value in rules.values() if isinstance(value, Part)))
    if not parts:
        raise InputError("rules.py defines no Part")
    names = [name for part in parts for name in part.names]
    for number, part in enumerate(parts, 1):
        part.number = number
        if not part.checks:
            raise InputError(f"{part.function} has no example and no rule")
        if any(names.count(name) > 1 for name in part.names):
            raise InputError(f"two Parts are about {part.function}")
    return parts, sorted(Path(module.__file__) for module in modules if module.__file__)


@contextlib.contextmanager
def _authors_mistakes(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if Path(frame.filename).parent == folder]
        place = f"{theirs[-1].filename}, line {theirs[-1].lineno}" if theirs else folder
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        raise InputError(f"{place}: {kind}{error}") from error
