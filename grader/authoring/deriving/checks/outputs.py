"""Split what a unit shows into its outputs: each message, each file, and the result."""

import ast
import re
from collections.abc import Iterator, Sequence

from grader.assignment.compare.answers import Answer, given_words, printed_in
from grader.assignment.compare.matching import AMONG_OTHERS
from grader.assignment.compare.messages import messages_from, read, words_of
from grader.assignment.compare.text import as_data, lines_of
from grader.assignment.part import WORDING, WORDS
from grader.authoring.deriving.checks.group import DraftCheck, name_for
from grader.authoring.deriving.drafts import Draft, distinct, draft, outcome_of, spread
from grader.authoring.deriving.task import Unit
from grader.core.arguments import Start
from grader.core.cases.files import is_binary
from grader.core.cases.stories import call_of
from grader.core.printable import printable
from grader.sandbox.runner.interface import Turn

_MOST_OUTPUTS = 8
_CASES_FOR_WORDING = 30


def _printed(case: Draft) -> list[str]:
    return [line.text for line in lines_of(case.answer.dialogue or (), False) if not line.optional]


def _texts(case: Draft) -> Iterator[str]:
    """Yield each line that it prints or writes, or that an object prints as."""
    yield from _printed(case)
    for text in filter(None, case.answer.files.values()):
        yield from () if is_binary(text) or as_data(text) else text.splitlines()
    for at, result in case.answer.results.items():
        yield from printed_in(call_of(case.then[at]).name if case.then else "", result)


def messages_in(case: Draft, lines: Sequence[str] | None = None) -> dict[str, str]:
    """Return each message on the screen that is no fixed line, with "..." for its values."""
    if not case.answer.messages:
        return {}
    messages, given = messages_from(case.answer.messages), given_words(case)
    found: dict[str, str] = {}
    for line in map(str.strip, _printed(case) if lines is None else lines):
        if line and line not in messages.fixed:
            reading = read(line, messages.words, given)
            values = "|".join(map(re.escape, [*reading.numbers, *reading.values])) or "(?!)"
            outline = re.sub(rf"(?<!\w)({values})(?!\w)", "...", line)
            found.setdefault(reading.message, printable(outline, 50))
    return found


def by_output(unit: Unit, cases: Sequence[Draft]) -> list[DraftCheck]:
    """Make a group for each output, whose answers hold only that, unless most have just one."""
    lines = _titles_of_lines(unit, cases)
    outputs = [dict(_outputs(case, lines)) for case in cases]
    titles = list(dict.fromkeys(title for own in outputs for title in own))
    has_several = 2 * sum(len(own) > 1 for own in outputs) > len(cases)
    if not has_several or len(titles) > _MOST_OUTPUTS:
        return []
    return [
        DraftCheck(
            name_for(title.removeprefix("The ")),
            title,
            [
                draft(case, answer=own[title])
                for case, own in zip(cases, outputs, strict=True)
                if title in own
            ],
        )
        for title in titles
    ]


def _titles_of_lines(unit: Unit, cases: Sequence[Draft]) -> list[str]:
    """Where every case prints the same few values without words, each line is an output."""
    counts = {len(_printed(case)) for case in cases}
    if len(counts) != 1 or not cases[0].answer.messages:
        return []
    messages = messages_from(cases[0].answer.messages)
    if messages.has_layout or all(map(words_of, messages.known)):
        return []
    calls = [
        node
        for node in unit.nodes
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "print"
    ]
    printed = [
        ast.unparse(call.args[-1])
        for call in sorted(calls, key=lambda call: call.lineno)
        if call.args
    ]
    if len(set(printed)) == len(printed) == min(counts) and all(map(str.isidentifier, printed)):
        return [f"The value of {name}" for name in printed]
    return [f'The line like "{printable(line, 50)}"' for line in _printed(cases[len(cases) // 2])]


def _outputs(case: Draft, lines: Sequence[str]) -> Iterator[tuple[str, Answer]]:
    answer: Answer = case.answer
    nothing = answer._replace(
        results={}, after={}, dialogue=None, files={}, private=True, fails=None
    )
    if answer.error or case.then:
        return
    if answer.results:
        yield "The value that it returns", nothing._replace(results=answer.results)
    if answer.after:
        yield "The change to its arguments", nothing._replace(after=answer.after)
    for name, text in answer.files.items():
        title = (
            f"The file {name.removeprefix('my_')}"
            if name not in map(str, case)
            else "The file that it writes"
        )
        yield title, nothing._replace(files={name: text})
    messages = messages_in(case)
    if lines:
        for title, line in zip(lines, _printed(case), strict=True):
            yield title, nothing._replace(dialogue=[Turn(f"{line}\n")], focus=[AMONG_OTHERS])
    elif (
        messages and all(map(words_of, messages)) and not messages_from(answer.messages).has_layout
    ):
        for message, outline in messages.items():
            yield (
                f'The message "{outline}"',
                nothing._replace(dialogue=answer.dialogue, focus=[message]),
            )
    elif messages:
        yield "What it prints", nothing._replace(dialogue=answer.dialogue)


def fixed_lines(cases: Sequence[Draft]) -> list[DraftCheck]:
    """Make a group for any lines that are the same in every case, such as a heading."""
    case = next((case for case in cases if case.answer.messages and not case.then), None)
    if case is None or not (messages := messages_from(case.answer.messages)).fixed:
        return []
    focus = sorted(
        {read(line, messages.words, given_words(case)).message for line in messages.fixed}
    )
    first = next((line.strip() for line in _texts(case) if line.strip() in messages.fixed), "")
    if not first or not all(focus):
        return []
    answer = case.answer._replace(results={}, after={}, private=True, fails=None, focus=focus)
    title = f'The line "{printable(first, 50)}"' + (", and those like it" if focus[1:] else "")
    return [DraftCheck("fixed_lines", title, [draft(case, answer=answer)])]


def wording(cases: Sequence[Draft]) -> list[DraftCheck]:
    """Make two checks of the text alone: its words, and then every character of it."""
    worded = []
    for case in cases:
        answer = case.answer
        if answer.messages and not case.heavy and any(_texts(case)):
            names = [call_of(step).name for step in case.then] or [""]
            results = {
                at: result for at, result in answer.results.items() if printed_in(names[at], result)
            }
            start = Start.LOAD if case.start == Start.LOAD_OR_RUN else case.start
            text = answer._replace(results=results, after={}, private=True, fails=None)
            worded.append(draft(case, answer=text, start=start))
    if not worded:
        return []
    # The last digits of a float differ between two right ways to compute it.
    tidy = [case for case in worded if not re.search(r"\.\d{9}", outcome_of(case))]
    return [
        DraftCheck(WORDS, "The words that were asked for", _some(worded), 2, WORDS),
        DraftCheck(
            WORDING,
            "The exact capitals, spacing and punctuation",
            _some(tidy or worded[:1]),
            1,
            WORDING,
        ),
    ]


def _some(cases: Sequence[Draft]) -> list[Draft]:
    return distinct([*covering(cases)[:_CASES_FOR_WORDING], *spread(cases, _CASES_FOR_WORDING)])


def covering(cases: Sequence[Draft]) -> list[Draft]:
    """Return, for each message, the first case that has it."""
    first: dict[str, Draft] = {}
    for case in cases:
        for message in messages_in(case, list(_texts(case))):
            first.setdefault(message, case)
    return distinct(first.values())


def with_a_spare_line(case: Draft) -> Draft:
    """Add an empty line for a last "Press Enter", unless the program reads all of its input."""
    turns = case.answer.dialogue or ()
    reads_all = any(turn.prompt is not None and turn.typed is None for turn in turns)
    return case if reads_all else draft(case, typed=[*case.lines, ""])
