"""Run the tests, and again on variants of the solution, to learn what they insist on."""

import ast
import builtins
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from grader.authoring.constructs import loose_lines
from grader.errors import InputError
from grader.printable import printable
from grader.recording.bench import Bench, Outcome
from grader.recording.recording import Recording
from grader.recording.stories import Event, Storyteller, test_of
from grader.recording.variants import PROGRAM, Variant
from grader.sources import Sources
from grader.uses import words_in

_AT_ONCE = 2


class Lesson(NamedTuple):
    """`broken` has why the solution fails each test that it fails, by the test's id."""

    recording: Recording
    broken: dict[str, str]
    notes: list[str]


def learn(bench: Bench, source: Sources, file_name: str, progress: Callable[[str], None]) -> Lesson:
    progress("Running the tests")
    outcome = bench.recorded()
    broken = {it: printable(reason, 200) for it, reason in outcome.reasons.items()}
    passing = [it for it, passed in outcome.passed.items() if passed]
    _confirm_usable(outcome, passing, broken, file_name)
    tree, text = ast.Module(source.body, []), bench.text_of_the_tests()
    mentioned = set(re.findall(r"\w+", text))
    events = [it for it in outcome.events if "name" in it and _is_meant(it, mentioned)]
    used = [it for it in events if outcome.passed.get(test_of(it), not it["test"])]

    progress("Learning what the tests insist on")
    free, insisted = _tolerances(bench, used, passing)
    opened = {it["opened"] for it in outcome.events if "opened" in it}
    teller = Storyteller(tree, outcome.folder, events, free, opened)
    stories = teller.stories(used) + teller.facts(text)
    runs = teller.runs(used) if _is_program(used, free, bool(stories)) else []
    if not (stories or runs):
        cause = f": {teller.notes[0]}" if teller.notes else ". They must call it, or run it"
        raise InputError(f"the tests do nothing with {file_name} that can be made a case{cause}.")
    errors = {it for it in mentioned if it.endswith(("Error", "Exception", "Iteration"))}
    words = sorted(mentioned & words_in(tree.body) | errors & set(dir(builtins)))
    is_tidy = not (runs or any(loose_lines(tree.body)))
    noisy = source.with_text(len(source.lines), f"{source.sections[-1].text}\nprint(1)\n")
    recording = Recording(
        stories=stories,
        runs=runs,
        free=free,
        insisted=insisted,
        words=words,
        visible=teller.visible(used),
        private=teller.private,
        forbids_test_code=is_tidy and bench.catches(noisy, list(broken), 1),
    )
    return Lesson(recording, broken, teller.notes)


def _confirm_usable(
    outcome: Outcome, passing: Sequence[str], broken: dict[str, str], file_name: str
) -> None:
    if not outcome.passed:
        raise InputError(
            "pytest finds no test there. --tests takes a pytest or unittest file, or a folder of"
            " files with `test` in their names."
        )
    if not passing:
        test, reason = next(iter(broken.items()))
        what = (
            "every test fails on the solution" if "::" in test else "the tests cannot be collected"
        )
        raise InputError(
            f"{what}. {test}: {reason}\nRun grade in the folder where you run pytest, and give the"
            " solution the name under which the tests import it."
        )
    if not any("name" in it for it in outcome.events):
        raise InputError(
            f"the tests never import or run {file_name}. Give the solution the name under which"
            " they import it."
        )


def _is_meant(event: Event, mentioned: set[str]) -> bool:
    """A test's helper may go through all that an object has, and means none of it."""
    name = event["name"].rpartition(".")[2].removesuffix("=")
    return ".." not in event["name"] or name in mentioned


def _is_program(events: Sequence[Event], free: dict[str, list[str]], has_calls: bool) -> bool:
    """Importing a file in order to call its functions does not make it a program."""
    runs = [it for it in events if it["name"] == PROGRAM]
    prints = any(Variant.QUIET in it["variants"] for it in runs)
    if has_calls:
        return prints and Variant.QUIET not in free.get(PROGRAM, ())
    return prints or any(it["written"] or it["argv"] or it["typed"] for it in runs)


def _tolerances(
    bench: Bench, events: Sequence[Event], tests: Sequence[str]
) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """By name, the variants that the tests let pass, and those that they do not."""
    users: dict[str, dict[str, set[str]]] = {}
    for event in events:
        for variant in event["variants"]:
            users.setdefault(variant, {}).setdefault(event["name"], set()).add(test_of(event))

    def noticed(variant: str) -> set[str]:
        return set(_noticed(bench, tests, variant, users[variant]))

    free: dict[str, list[str]] = {}
    insisted: dict[str, list[str]] = {}
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for variant, names in zip(users, pool.map(noticed, users), strict=True):
            for name in users[variant]:
                (insisted if name in names else free).setdefault(name, []).append(variant)
    return free, insisted


def _noticed(
    bench: Bench, tests: Sequence[str], variant: str, users: dict[str, set[str]]
) -> Iterator[str]:
    """The names whose variant fails a test. All are varied at once, and singly only in doubt."""
    failing = bench.failing(tests, variant, list(users))
    for name, own in users.items() if failing else ():
        others = {test for other in users if other != name for test in users[other]}
        # What ran outside any test may have made any of them fail.
        suspect = failing if "" in own else own & failing
        is_clear = len(users) == 1 or ("" not in others | own and suspect - others)
        if suspect and (is_clear or bench.failing(tests, variant, [name])):
            yield name
