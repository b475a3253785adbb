"""Make a recording from a run of the tests on the solution, and runs on its variants."""

import ast
import builtins
import re
from collections.abc import Callable, Collection, Iterator, Sequence

from grader.authoring.recording.recording import Recording
from grader.authoring.recording.stories import Event, Storyteller, test_of
from grader.authoring.recording.variants import PROGRAM, Variant
from grader.core.sources import Sources
from grader.core.uses import words_in
from grader.core.values import unpack
from grader.sandbox.runner.sessions import Session

# From a variant and the names of the functions that have it, to the tests that then fail.
Failing = Callable[[str, Sequence[str]], set[str]]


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
