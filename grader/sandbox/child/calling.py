"""Load a file and call its functions. Each answer is JSON text.

A load is answered by `[error, callable names]`. A call is answered by `[value]`, or by
`[value, [[position, argument afterwards], ...], error, printed, trace, dialogue, files, caught]`.
A note is among what was caught, with no class.
A program's value is its exit status, or null for 0. A case of chance is answered by
`[draws, steps, [[how many runs, the first of them, their answer], ...]]`.
An error is `[[type, its own parents...], message, missing name, [frame, ...]]` or null, and a
frame is `[file, row, function]`.
"""

from __future__ import annotations

import gc
import sys
from _json import encode_basestring_ascii as quote

from grader.core.arguments import NESTED, OBJECT, SEED, Start, is_unchanged, stored_value
from grader.core.values import Raised, pack, unpack
from grader.core.values.operators import call_method
from grader.sandbox.child.caught import Caught, students_frames
from grader.sandbox.child.clock import Clock
from grader.sandbox.child.draws import Draws
from grader.sandbox.child.folder import Folder, without
from grader.sandbox.child.module import Loader
from grader.sandbox.child.own import ObjectBuilder, generator, split
from grader.sandbox.child.surroundings import OutOfSteps, Surroundings
from grader.sandbox.child.swapping import Swap
from grader.sandbox.child.tracing import Tracer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from grader.core.arguments import Extras, Packed
    from grader.sandbox.child.module import Program

MAX_PRINTED_BYTES = 500
RECURSION_LIMIT = 1000
_MAX_NOTES = 100
# Of a longer file, only its start is reported.
MAX_WRITTEN_BYTES = 2**20
_UNWATCHED = '"",null,[],[],[]'


class Caller:
    def __init__(self, loader: Loader) -> None:
        self.loader = loader
        self.folder = Folder(loader.folder)
        # What the folder held after the last import, and whether that import used any file.
        self.after_import: dict[str, bytes | None] = {}
        self.import_uses_files = self.holds_a_case = False
        self.quoted_folder = quote(self.folder.path)[1:-1]
        self.notes_errors = False
        self.surroundings = Surroundings()
        self.builder = ObjectBuilder(loader)
        # Freed after a MemoryError, to leave room for reporting it.
        self.reserve = [bytes(4_000_000)]
        # Keeping the objects of one load's calls alive gives each an id() of its own.
        self.objects: list[list[Any]] = []
        self.lists: dict[int, object] = {}
        self.tracer = Tracer(lambda: loader.classes, self.surroundings.newly_heard)
        self.surroundings.builtins.update(self.tracer.hooks)
        self.surroundings.builtins["__note__"] = self.note
        self.notes: dict[str, None] = {}
        self.exhausted = False
        self.supplies_draws = False
        self.numpys_random = sys.modules.get("numpy.random")
        # Gives each run of a case of chance the time limit of a call.
        self.renew: Callable[[], None] = lambda: None

    def load(self, program: Program, file: str, imported: bool, steps: int) -> str:
        """Take in a program. Unless `imported` now, the file first runs when a case starts it."""
        self.objects.clear()
        self.lists.clear()
        self.builder.origins.clear()
        self.surroundings.reset()
        self.surroundings.count_steps(steps)
        self.loader.take(program, file)
        self.surroundings.has_own_texts = self.loader.has_own_texts
        sys.argv = [file]
        if not imported:
            return "[null,[]]"
        try:
            self.folder.lay(self.loader.data | self.loader.files)
            self.run_file()
            # A case sees its own files, and none that the import was only lent.
            self.after_import = without(self.folder.contents(), self.loader.data)
            self.holds_a_case = bool(self.loader.data)
            names = [quote(key) for key, value in self.loader.namespace.items() if callable(value)]
        except BaseException as raised:
            return f"[{self.describe(raised)},[]]"
        return f"[null,[{','.join(names)}]]"

    def run_file(self, as_main: bool = False) -> None:
        if not self.supplies_draws and self.loader.names_random:
            __import__("random").seed(0)
            if self.numpys_random:
                self.numpys_random.seed(0)
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")
        self.folder.watch()
        self.loader.load(as_main)
        self.import_uses_files = self.folder.was_used

    def import_for(self, files: dict[str, bytes]) -> None:
        """Import afresh, among a case's files. It may need others, which only another Part has."""
        try:
            self.run_file()
        except FileNotFoundError:
            lent = {name: data for name, data in self.loader.data.items() if name not in files}
            self.folder.lay(lent | self.loader.files | files)
            self.run_file()
            self.import_uses_files = True
            self.folder.lay(without(self.folder.contents(), lent))

    def observe(self, name: str, case: Packed, room: int, trace: int | None, steps: int) -> str:
        """Answer one case, and keep `room` bytes of its dialogue.

        `trace` is for the tracer, and `steps` is the limit for metered code.
        """
        if not (given := case[3]):
            return self.call(name, case, room, trace, steps)
        *_, argv, now, runs = given
        sys.argv = [self.loader.file, *argv]
        if now is None and not runs:
            return self.call(name, case, room, trace, steps)
        with Swap([]) if now is None else Clock(now):
            if not runs:
                return self.call(name, case, room, trace, steps, afresh=True)
            seed, count, first, end = runs
            answers: dict[str, list[int]] = {}
            draws, used, self.supplies_draws = Draws(seed, count), 0, True
            with draws:
                for run in range(first, end):
                    self.renew()
                    draws.begin(run)
                    answer = self.call(name, case, room, trace, steps, afresh=run == first)
                    draws.end()
                    answers.setdefault(answer, [0, run])[0] += 1
                    used += steps - self.surroundings.steps.__length_hint__()
                    if self.exhausted:
                        break
            self.supplies_draws = False
        rows = ",".join(f"[{times},{run},{answer}]" for answer, (times, run) in answers.items())
        return f"[{draws.count},{used},[{rows}]]"

    def call(
        self,
        name: str,
        case: Packed,
        room: int,
        trace: int | None,
        steps: int,
        afresh: bool = False,
    ) -> str:
        """Make one call, and return its answer.

        `afresh` imports the file again first, since it may read the clock or draw meanwhile.
        """
        arguments, slots, again, given = case
        classes, surroundings = self.loader.classes, self.surroundings
        answer, error, self.exhausted = "null", "null", False
        if steps:
            surroundings.count_steps(steps)
        watched = room or given or trace is not None or self.notes_errors
        caught = Caught(self.loader.offsets) if self.notes_errors else None
        # By position: how each argument that marshal cannot hold looked before the call.
        before: dict[int, str] = {}
        try:
            if given:
                self.folder.lay(self.loader.files | given[2])
                if given[0] == Start.CALL and (afresh or self.import_uses_files):
                    self.import_for(given[2])
                    classes = self.loader.classes
            elif self.holds_a_case:
                self.folder.lay(self.after_import)
            self.holds_a_case = bool(given)
            for position, form, class_name, data in slots:
                value = stored_value(form, class_name, data, classes)
                if form == NESTED:
                    value = self.builder.built(value)
                    before[position] = self.packed(value, {})
                elif form == SEED:
                    value = generator(value)
                elif again and form == OBJECT and self.objects:
                    fields, value = vars(value), self.objects[-1][position]
                    vars(value).update(fields)
                arguments[position] = value
        except BaseException as raised:  # from the student's import or constructor
            return f"[null,[],{self.describe(raised)},{_UNWATCHED}]"
        self.objects.append(arguments)
        self.notes.clear()

        if watched:
            surroundings.listen(room or (0 if trace is None else MAX_PRINTED_BYTES))
            surroundings.keyboard.start(given[1] if given else [])
            self.tracer.start(arguments, trace)
        try:
            if caught:
                with caught:
                    answer = self.perform(name, arguments, given)
            elif given:
                answer = self.perform(name, arguments, given)
            else:
                result = self.loader.namespace[name](*arguments)
                if type(result) is bool:
                    answer = "true" if result else "false"
                else:
                    answer = self.packed(result)
        except BaseException as raised:
            error = self.describe(raised)
        if steps and surroundings.overran:
            error = self.describe(surroundings.overran)
        rest = self.watched(room, trace, given, caught) if watched else _UNWATCHED
        if not given and self.folder.was_used:
            self.folder.lay(self.after_import)

        changes = ""
        for position, form, _, data in slots:
            value = arguments[position]
            if form == NESTED:
                unchanged = self.packed(value, {}) == before[position]
            else:
                unchanged = is_unchanged(form, value, data)
            if not unchanged:
                changes += f",[{position},{self.packed(value, self.lists)}]"
        if not (changes or watched or error != "null"):
            return f"[{answer}]"
        # The folder's path differs from run to run.
        return f"[{answer},[{changes[1:]}],{error},{rest}]".replace(self.quoted_folder, "")

    def note(self, value: Any) -> None:
        """Keep a value. The judge puts calls to this into a solution, to see how a case goes."""
        if len(self.notes) < _MAX_NOTES:
            self.notes[value if type(value) is str else self.packed(value, {})] = None

    def packed(self, value: Any, lists: dict[int, object] | None = None) -> str:
        return pack(value, self.loader.classes, lists, describe=self.described)

    def described(self, value: Any) -> Any:
        """Return what stands for an object. What its methods do here is no part of the call."""
        resume, self.tracer.resume = self.tracer.resume, None
        try:
            return None if self.surroundings.overran else self.builder.describe(value)
        except OutOfSteps:
            return None
        finally:
            self.tracer.resume = resume

    def watched(
        self, room: int, trace: int | None, given: Extras | None, caught: Caught | None
    ) -> str:
        keyboard = self.surroundings.keyboard
        keyboard.pause()
        printed = quote(self.surroundings.heard()[:MAX_PRINTED_BYTES])
        traced = "null" if trace is None else self.tracer.finish(self.loader.file)
        dialogue = ",".join(
            f"[{','.join('null' if text is None else quote(text) for text in turn)}]"
            for turn in (keyboard.turns if room else ())
        )
        files = _pairs(self.written(given) if given else [])
        met = [*(caught.errors if caught else []), *(("", note) for note in self.notes)]
        return f"{printed},{traced},[{dialogue}],[{files}],[{_pairs(met)}]"

    def written(self, given: Extras) -> list[tuple[str, str | None]]:
        """Return each new or changed file with its text, and each that is gone with None."""
        if given[0] in Start.PROGRAMS:
            used_files = self.folder.was_used
            self.loader.end()
            if used_files:
                gc.collect(1)
        found, before = self.folder.contents(look_again=bool(given[2])), given[2]
        changes: list[tuple[str, str | None]] = [
            (name, None) for name in before if name not in found
        ]
        for name, data in sorted(found.items()):
            if data is not None and data != before.get(name) and name not in self.loader.files:
                changes.append((name, data[:MAX_WRITTEN_BYTES].decode("utf-8", "surrogateescape")))
        return changes

    def perform(self, name: str, arguments: list[Any], given: Extras | None) -> str:
        """Start the case, and then make each of its later calls on what that gave."""
        start, _, files, then, *_ = given or (Start.CALL, [], {}, "")
        made = self.started(start, name, arguments, files)
        if not then:
            return self.packed(made)
        results = []
        for do in unpack(then, self.loader.classes):
            self.surroundings.keyboard.pause()
            try:
                if start == Start.IMPORT:
                    result = self.builder.built(do)
                else:
                    values = list(map(self.builder.built, do.args))
                    result = call_method(made, do.name, *split(values))
                results.append(self.packed(result))
            except (MemoryError, RecursionError):
                raise
            except Exception as raised:  # the student's, and a result like any other
                frames = self.frames(raised)
                line = frames[-1][1] if frames else 0
                results.append(pack(Raised(_class_names(raised), line, self.message_of(raised))))
        return f"[{','.join(results)}]"

    def started(self, start: str, name: str, arguments: list[Any], files: dict[str, bytes]) -> Any:
        if start == Start.CALL:
            positional, named = split(arguments)
            return self.loader.namespace[name](*positional, **named)
        if start == Start.IMPORT:
            self.builder.variables.clear()
            with self.surroundings.unheard():
                self.import_for(files)
            return None
        try:
            if start != Start.RUN:
                self.run_file()
            is_idle = not (self.surroundings.keyboard.turns or self.surroundings.sink.kept)
            if start == Start.RUN or (start == Start.LOAD_OR_RUN and is_idle):
                self.run_file(as_main=True)
        except SystemExit as ending:
            return self.status(ending.code)
        return None

    def status(self, code: object) -> int | None:
        """Return a program's exit status, or None for 0.

        What a failing program says on its way out counts as printed, in a turn of its own.
        """
        if code is None or (isinstance(code, int) and not code):
            return None
        self.surroundings.keyboard.pause()
        self.surroundings.say_last_words("" if isinstance(code, int) else f"{code}\n")
        return int(code) if isinstance(code, int) else 1

    def frames(self, error: BaseException) -> list[tuple[str, int, str]]:
        offsets = self.loader.offsets
        frames = students_frames(error, lambda file: file if file in offsets else None)
        return [(file, offsets[file] + line, function) for file, line, function in frames]

    def message_of(self, error: BaseException) -> str:
        try:
            return str(error).replace(self.folder.path, "")[:300]
        except BaseException:  # the student's own __str__ failed
            return ""

    def describe(self, error: BaseException) -> str:
        self.exhausted = type(error) in (MemoryError, RecursionError, OutOfSteps)
        if type(error) is MemoryError:
            self.reserve.clear()
        frames = ",".join(
            f"[{quote(file)},{line},{quote(name)}]" for file, line, name in self.frames(error)
        )
        message = quote(self.message_of(error))
        lacks_a_name = type(error) in (NameError, AttributeError, ImportError, ModuleNotFoundError)
        missing = getattr(error, "name", None) if lacks_a_name else None
        if type(error) is FileNotFoundError and type(error.filename) is str:
            missing = error.filename.removeprefix(self.folder.path)
        name = quote(missing[:80] if type(missing) is str else "")
        return f"[{pack(_class_names(error))},{message},{name},[{frames}]]"


def _pairs(pairs: Iterable[tuple[str, str | None]]) -> str:
    return ",".join(
        f"[{quote(key)},{'null' if text is None else quote(text)}]" for key, text in pairs
    )


def _class_names(error: BaseException) -> list[str]:
    """Return the names of the error's type and its parents, up to the first that is built in."""
    names = []
    for cls in type(error).__mro__:
        names.append(cls.__name__[:60])
        if cls.__module__ == "builtins":
            break
    return names
