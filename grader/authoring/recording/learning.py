"""Make a recording from a run of the tests on the solution, and runs on its variants.

The recorder's events become cases. Each story is the steps that share some object.
"""

import ast
import builtins
import os
import re
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

from grader.authoring.recording.recording import Recording
from grader.authoring.recording.surroundings import MAX_FILE_BYTES
from grader.authoring.recording.variants import PROGRAM, Variant
from grader.core.arguments import Start
from grader.core.cases.case import Given
from grader.core.cases.stories import variables_in, with_plain_names
from grader.core.sources import Sources
from grader.core.uses import bound_by, changes_in, words_in
from grader.core.values import Do, Foreign, Let, Named, On, Var, inside, mapped, unpack
from grader.sandbox.runner.sessions import Session

# From a variant and the names of the functions that have it, to the tests that then fail.
Failing = Callable[[str, Sequence[str]], set[str]]

MAX_STEPS = 250
Event = dict[str, Any]


def learn(
    session: Session,
    passing: Collection[str],
    source: Sources,
    text: str,
    failing: Failing,
    spare_runs: int,
) -> Recording:
    """Make the recording. `session` ran with the recorder, and `text` is that of the tests.

    The tests are run once for each variant, and at most `spare_runs` times more.
    """
    written = (unpack(line, {}) for line in session.recorded.splitlines())
    noted = [entry for entry in written if isinstance(entry, dict)]
    tree, mentioned = ast.Module(source.body, []), set(re.findall(r"\w+", text))
    events = [entry for entry in noted if "name" in entry and _is_meant(entry, mentioned)]
    used = [event for event in events if not test_of(event) or test_of(event) in passing]

    free, insisted = _tolerances(used, failing, iter(range(spare_runs)))
    opened = {entry["opened"] for entry in noted if "opened" in entry}
    teller = Storyteller(tree, session.folders, events, free, opened)
    stories = teller.stories(used)
    errors = {word for word in mentioned if word.endswith(("Error", "Exception", "Iteration"))}
    return Recording(
        stories=stories,
        runs=teller.runs(used) if _is_program(used, free, bool(stories)) else [],
        free=free,
        insisted=insisted,
        words=sorted(mentioned & words_in(tree.body) | errors & set(dir(builtins))),
        visible=teller.visible(used),
        private=teller.private,
    )


def _is_meant(event: Event, mentioned: set[str]) -> bool:
    """Tell whether a test means this use. Its helper may go through all that an object has."""
    name = event["name"].rpartition(".")[2].removesuffix("=")
    return ".." not in event["name"] or name in mentioned


def _is_program(events: Sequence[Event], free: dict[str, list[str]], has_calls: bool) -> bool:
    """Tell whether the file is tested as a program, and not just imported for its functions."""
    runs = [event for event in events if event["name"] == PROGRAM]
    prints = any(Variant.QUIET in run["variants"] for run in runs)
    if has_calls:
        return prints and Variant.QUIET not in free.get(PROGRAM, ())
    return prints or any(run["written"] or run["argv"] or run["typed"] for run in runs)


def _tolerances(
    events: Sequence[Event], failing: Failing, spare: Iterator[int]
) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Return, by name, the variants that the tests let pass, and those that they do not."""
    users: dict[str, dict[str, set[str]]] = {}
    for event in events:
        for variant in event["variants"]:
            users.setdefault(variant, {}).setdefault(event["name"], set()).add(test_of(event))
    free: dict[str, list[str]] = {}
    insisted: dict[str, list[str]] = {}
    for variant, own in users.items():
        noticed = set(_noticed(variant, own, failing, spare))
        for name in own:
            (insisted if name in noticed else free).setdefault(name, []).append(variant)
    return free, insisted


def _noticed(
    variant: str, users: dict[str, set[str]], failing: Failing, spare: Iterator[int]
) -> Iterator[str]:
    """Yield the names whose variant fails a test. All are varied at once, and singly in doubt."""
    failed = failing(variant, list(users))
    for name, own in users.items() if failed else ():
        others = {test for other in users if other != name for test in users[other]}
        # What ran outside any test may have made any of them fail.
        suspect = failed if "" in own else own & failed
        is_clear = len(users) == 1 or ("" not in others | own and suspect - others)
        if suspect and (is_clear or next(spare, None) is None or failing(variant, [name])):
            yield name


def test_of(event: Event) -> str:
    """Return the event's test, or "" for what happened while the tests were imported."""
    test: str = event["test"]
    return test


class Storyteller:
    def __init__(
        self,
        tree: ast.Module,
        folders: Sequence[Path],
        events: Sequence[Event],
        free: Mapping[str, Sequence[str]],
        opened: Collection[str],
    ) -> None:
        """`folders` held the solution. `opened` names the files that the tests themselves read."""
        self._tree, self._folders, self._free = tree, folders, free
        self._events = [
            event for event in events if event["name"] != PROGRAM and self._matters(event)
        ]
        written = {name: faked for event in events for name, faked in event["written"].items()}
        unseen = (
            path for path in written if not written[path] and os.path.basename(path) not in opened
        )
        self.private = sorted(set(map(self._short, unseen)))

    def _is_free(self, event: Event, variant: str) -> bool:
        return variant in self._free.get(event["name"], ())

    def _matters(self, event: Event) -> bool:
        """Tell whether it counts. A test may read or print an object only for its own messages."""
        only_looks = ".." in event["name"] or event["name"].endswith(("__str__", "__repr__"))
        return not (only_looks and self._is_free(event, Variant.HIDDEN_RESULT))

    def visible(self, used: Sequence[Event]) -> dict[str, list[str]]:
        found: dict[str, set[str]] = {}
        for event in filter(self._matters, used):
            cls, _, member = event["name"].partition(".")
            if member.startswith(".") or member in ("__str__", "__repr__"):
                found.setdefault(cls, set()).add(member.strip(".="))
        return {cls: sorted(members) for cls, members in found.items()}

    def runs(self, used: Sequence[Event]) -> list[Given]:
        """Return the cases that run the whole file.

        A run while the tests are set up may have any input, just to get the file imported.
        """
        runs = [event for event in used if event["name"] == PROGRAM]
        cases = []
        for event in [run for run in runs if not run["is_setup"]] or runs:
            start = Start.RUN if event["as_main"] else Start.LOAD_OR_RUN
            cases += self._case([event], [], start)
        return cases

    def stories(self, used: Sequence[Event]) -> list[Given]:
        wanted = set(map(id, used))
        cases = []
        for events in self._related():
            # Objects that several tests share have a past, even where a test among them failed.
            while events and id(events[-1]) not in wanted:
                events.pop()
            steps: list[Do] = []
            for count, event in enumerate(events):
                if len(steps) >= MAX_STEPS or not self._can_be_replayed(event):
                    del events[count:]
                    break
                steps += self._steps(event, events[:count], events[count + 1 :])
            if steps:
                cases += self._case(events, with_plain_names(steps), Start.IMPORT)
        return cases

    def _related(self) -> list[list[Event]]:
        """Group the events that share objects, or share a test where the file keeps state."""
        remembers = any(changes_in(statement, self._globals()) for statement in self._tree.body)
        groups: dict[int, list[int]] = {}
        group_of: dict[object, int] = {}
        for index, event in enumerate(self._events):
            keys: list[object] = [(event["process"], name) for name in self._links(event)]
            if remembers:
                keys.append(test_of(event))
            members = [index]
            for other in {group_of[key] for key in keys if key in group_of}:
                members += groups.pop(other)
                keys += [key for key, group in group_of.items() if group == other]
            groups[index] = sorted(members)
            group_of |= dict.fromkeys(keys, index)
        return [[self._events[at] for at in members] for members in sorted(groups.values())]

    def _globals(self) -> set[str]:
        return {name for statement in self._tree.body for name in bound_by(statement)}

    def _links(self, event: Event) -> set[str]:
        """Name the objects that the event uses or leaves, and that only the solution can read."""
        names = variables_in([event["head"], event["args"]]) | set(event["carried"])
        if type(event["head"]) is Let:
            names.add(event["head"].name)
        return names | self._leaves(event)

    def _leaves(self, event: Event) -> set[str]:
        result = event.get("result")
        is_hidden = result and (result.args[0] or self._is_free(event, Variant.HIDDEN_RESULT))
        names = {result.name} if result and is_hidden else set()
        if self._is_free(event, Variant.HIDDEN_CHANGE) or type(event["head"]) is not Do:
            names |= set(event["changed"])
        return names

    def _can_be_replayed(self, event: Event) -> bool:
        foreign = [value for value in inside(event["args"]) if type(value) is Foreign]
        head = event["head"]
        return not foreign and head is not None and Foreign not in map(type, head.args)

    def _steps(
        self, event: Event, earlier: Sequence[Event], later: Sequence[Event]
    ) -> Iterator[Do]:
        kept = {name for other in earlier for name in self._leaves(other)} & set(event["carried"])
        needed = {name for other in later for name in other["carried"]} & self._leaves(event)
        shown = set() if self._is_free(event, Variant.HIDDEN_CHANGE) else set(event["changed"])
        if type(event["head"]) is Do and not (earlier or later):
            shown = set()  # a single call's arguments are looked at anyway
        lets = []

        def argument(value: Any) -> Any:
            if type(value) is Named:
                return Named(value.name, argument(*value.args))
            if type(value) is not Let:
                return value
            if value.name not in kept | needed | shown:
                return value.args[0]
            if value.name not in kept:
                lets.append(value)
            return Var(value.name, "")

        head, args = event["head"], list(map(argument, event["args"]))
        yield from lets
        if type(head) is Let:
            yield Let(head.name, Do(head.args[0].name, *args))
        else:
            call = type(head)(head.name, *head.args, *args)
            result = event.get("result")
            if event.get("yields") and head.name != "__iter__":
                yield On("__iter__", call)
            elif result and any(result.name in self._links(other) for other in later):
                yield Let(result.name, call)
            else:
                yield call
        yield from (Var(name, "") for name in sorted(shown))

    def _case(self, events: Sequence[Event], steps: Sequence[Do], start: str) -> list[Given]:
        """Return the case, or none if it builds on a file whose form only the solution knows."""
        files: dict[str, str] = {}
        written: set[str] = set()
        for event in events:
            files = {
                key: text for key, text in event["files"].items() if key not in written
            } | files
            written |= set(event["written"])
        if any(self._short(name) in self.private and text for name, text in files.items()):
            return []
        if any(len(text) > MAX_FILE_BYTES for text in files.values()):
            return []
        paths = {*files, *written}

        def renamed(value: Any) -> Any:
            is_path = isinstance(value, str | PurePath) and (
                str(value) in paths or str(value).startswith(tempfile.gettempdir() + os.sep)
            )
            return type(value)(self._short(str(value))) if is_path else value

        typed = [renamed(line) for event in events for line in event["typed"]]
        short = {self._short(name): text for name, text in files.items()}
        argv, then = list(map(renamed, events[0]["argv"])), mapped(list(steps), renamed)
        tests = list(dict.fromkeys(filter(None, map(test_of, events))))
        return [Given(typed=typed, files=short, then=then, argv=argv).but(start=start, tests=tests)]

    def _short(self, name: str) -> str:
        """Return a path that is the same on every machine."""
        path = Path(name)
        if not path.is_absolute():
            plain = Path(os.path.normpath(name))
            return path.name if ".." in plain.parts else plain.as_posix()
        inner = (
            path.relative_to(folder).as_posix()
            for folder in self._folders
            if folder in path.parents
        )
        return next(inner, path.name)
