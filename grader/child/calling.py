"""Load a file and call its functions. Each answer is JSON text.

A load is answered by `[error, callable names]`. A call is answered by `[value]`, or by
`[value, [[position, argument afterwards], ...], error, printed, trace, dialogue, files]`.
An error is `[[type, its own parents...], message, [[line, function], ...]]` or null.
"""

from __future__ import annotations

from _json import encode_basestring_ascii as quote

from grader.child.arguments import NESTED, OBJECT, build, unchanged
from grader.child.disk import Disk
from grader.child.module import Loader
from grader.child.surroundings import OutOfSteps, Surroundings
from grader.child.tracing import Tracer
from grader.child.values import Do, Raised, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from grader.child.arguments import Packed

# Stands where a function's name does, for the file run as a whole.
PROGRAM = "the program"
MAX_PRINTED_BYTES = 500
RECURSION_LIMIT = 1000
_MAX_FRAMES = 6


class Caller:
    def __init__(self, loader: Loader) -> None:
        self.loader = loader
        self.code: str | bytes = ""
        self.surroundings = Surroundings()
        # Freed after a MemoryError, to leave room for reporting it.
        self.reserve = [bytes(4_000_000)]
        # Keeping the objects of one load's calls alive gives each an id() of its own.
        self.objects: list[list[Any]] = []
        self.lists: dict[int, object] = {}
        self.tracer = Tracer(lambda: loader.classes, self.surroundings.newly_heard)
        self.surroundings.builtins.update(self.tracer.hooks)
        self.exhausted = False

    def load(self, code: str | bytes, name: str, steps: int) -> str:
        """`name` is what will be called. The program is not run before then."""
        self.code = code
        self.objects.clear()
        self.lists.clear()
        self.surroundings.reset()
        self.surroundings.count_steps(steps)
        if name == PROGRAM:
            return "[null,[]]"
        try:
            self.loader.load(code, "submission")
            names = [quote(key) for key, value in self.loader.namespace.items() if callable(value)]
        except BaseException as raised:
            return f"[{self.describe(raised)},[]]"
        return f"[null,[{','.join(names)}]]"

    def observe(self, name: str, case: Packed, room: int, trace: int | None, steps: int) -> str:
        """Make one call, and keep `room` bytes of its dialogue.

        `trace` is for the tracer, and `steps` is the limit for metered code.
        """
        arguments, slots, again, given = case
        classes, surroundings = self.loader.classes, self.surroundings
        for position, kind, class_name, data in slots:
            value = build(kind, class_name, data, classes)
            if again and kind == OBJECT and self.objects:
                fields, value = vars(value), self.objects[-1][position]
                vars(value).update(fields)
            arguments[position] = value
        self.objects.append(arguments)

        answer, error, self.exhausted = "null", "null", False
        watched = room or given or trace is not None
        if steps:
            surroundings.count_steps(steps)
        if watched:
            surroundings.listen(room or MAX_PRINTED_BYTES * (trace is not None))
            surroundings.keyboard.start(given[0] if given else [])
            self.tracer.start(arguments, trace)
        disk = Disk(given[1]) if given else None
        try:
            if given and disk:
                with disk:
                    answer = self.perform(name, arguments, given[2])
            else:
                result = self.loader.namespace[name](*arguments)
                answer = "true" if result is True else encode(result, classes)
        except BaseException as raised:
            error = self.describe(raised)
        if steps and surroundings.overran:
            error = self.describe(surroundings.overran)

        changes = ""
        for position, kind, _, data in slots:
            if not unchanged(kind, arguments[position], data, classes):
                changes += f",[{position},{encode(arguments[position], classes, self.lists)}]"
        if not (changes or watched or error != "null"):
            return f"[{answer}]"
        rest = self.watched(room, trace, disk) if watched else '"",null,[],[]'
        return f"[{answer},[{changes[1:]}],{error},{rest}]"

    def watched(self, room: int, trace: int | None, disk: Disk | None) -> str:
        keyboard = self.surroundings.keyboard
        keyboard.pause()
        printed = quote(self.surroundings.heard()[:MAX_PRINTED_BYTES])
        traced = "null" if trace is None else self.tracer.finish()
        dialogue = ",".join(
            f"[{','.join('null' if text is None else quote(text) for text in turn)}]"
            for turn in (keyboard.turns if room else ())
        )
        changed = disk.changes().items() if disk else ()
        files = ",".join(f"[{quote(name)},{quote(text)}]" for name, text in changed)
        return f"{printed},{traced},[{dialogue}],[{files}]"

    def perform(self, name: str, arguments: list[Any], methods: str) -> str:
        """Run the program; or make the call, and then each method call on what it returned."""
        loader = self.loader
        if name == PROGRAM:
            try:  # noqa: SIM105 - contextlib is slow to import
                loader.load(self.code, "__main__")
            except SystemExit:
                pass
            return "null"
        made = loader.namespace[name](*map(self.built, arguments))
        if not methods:
            return encode(self.plain(made), loader.classes)
        results = []
        for do in build(NESTED, "", methods, loader.classes):
            self.surroundings.keyboard.pause()
            try:
                found = getattr(made, do.name.removeprefix("."))
                result = found if do.name[0] == "." else found(*map(self.built, do.args))
                results.append(encode(self.plain(result), loader.classes))
            except (MemoryError, RecursionError):
                raise
            except Exception as raised:
                line = [(0, ""), *self.frames(raised)][-1][0]
                results.append(encode(Raised(_names(raised), line), ()))
        return f"[{','.join(results)}]"

    def built(self, value: Any) -> Any:
        return self.loader.namespace[value.name](*value.args) if type(value) is Do else value

    def plain(self, value: Any) -> Any:
        """An object of the student's own class is known only by how it prints, if it says."""
        kind = type(value)
        if kind.__module__ != "submission" or isinstance(value, (tuple, list, dict)):
            return value
        prints = any({"__str__", "__repr__"} & vars(it).keys() for it in kind.__mro__[:-1])
        return Do(kind.__name__, *[str(value) for _ in range(prints)])

    def frames(self, error: BaseException) -> list[tuple[int, str]]:
        frames = []
        step = error.__traceback__
        while step is not None:
            frame = step.tb_lineno or 0, step.tb_frame.f_code.co_name
            if step.tb_frame.f_code.co_filename == self.loader.file_name and frame not in frames:
                frames.append(frame)
            step = step.tb_next
        del frames[1 : 1 - _MAX_FRAMES]
        return frames

    def describe(self, error: BaseException) -> str:
        self.exhausted = type(error) in (MemoryError, RecursionError, OutOfSteps)
        if type(error) is MemoryError:
            self.reserve.clear()
        frames = ",".join(f"[{line},{quote(name)}]" for line, name in self.frames(error))
        try:
            message = quote(str(error)[:300])
        except BaseException:
            message = '""'
        return f"[{encode(_names(error), ())},{message},[{frames}]]"


def _names(error: BaseException) -> list[str]:
    """Its type, and the parents up to the first that is built in."""
    names = []
    for kind in type(error).__mro__:
        names.append(kind.__name__[:60])
        if kind.__module__ == "builtins":
            break
    return names
