"""Read what the child says, believing nothing about its shape."""

import functools
import json
import re
import signal
from collections.abc import Mapping, Sequence
from typing import Any

from grader.core.sources import Sources
from grader.core.values import MAX_DEPTH, unpack_tag
from grader.sandbox.child.calling import MAX_PRINTED_BYTES
from grader.sandbox.child.caught import MAX_FRAMES
from grader.sandbox.child.folder import OVERFULL
from grader.sandbox.child.surroundings import OVERSLEPT, OutOfSteps
from grader.sandbox.runner import limits
from grader.sandbox.runner.interface import (
    Loaded,
    Observation,
    Repeats,
    Run,
    Sample,
    Setup,
    Step,
    Trace,
    Turn,
)
from grader.sandbox.runner.stops import Frame, Stop, StopReason

_REASONS = {"MemoryError": StopReason.OUT_OF_MEMORY, OutOfSteps.__name__: StopReason.OUT_OF_STEPS}
# As faulthandler writes it, or with a comma as a traceback does.
_WRITTEN_FRAME = re.compile(r'^  File "(.*)", line (\d{1,9})(?:,? in (.{1,80}))?$', re.MULTILINE)
_SIGNALS = {-number: number.name for number in signal.Signals}
_NOT_MARKS = bytes(set(range(256)) - set(b'[]"'))
# A level of an encoded value takes up to three levels of arrays; the reply adds a few.
_MAX_NESTING = 3 * MAX_DEPTH + 9
_LONGEST_REMEMBERED, _LONGEST_REMEMBERED_ANSWER = 200_000, 2000
_PLAIN = (Observation(False), Observation(True))


class Damaged(Exception):
    """The line is not one that the child's own code writes."""


def read_load(line: bytes) -> Loaded:
    match _parse(line, {}):
        case [error, list(names)]:
            return Loaded(_read_error(error), _read_names(names))
    raise Damaged


def read_calls(line: bytes, setup: Setup, count: int, lasting: bool = False) -> Run:
    """Read the `count` observations on a line, or fewer if the last one ended the run."""
    # Most students' replies to a batch are the same, byte for byte, and need reading only once.
    if lasting and len(line) <= _LONGEST_REMEMBERED:
        return _remembered_run(line, setup, count)
    return _run_of(_read_answers(line, setup), count)


@functools.lru_cache(maxsize=limits.REMEMBERED_RUNS)
def _remembered_run(line: bytes, setup: Setup, count: int) -> Run:
    """Read a reply answer by answer, since most have been read before. Tabs separate them."""
    seen = []
    for piece in line.replace(b",\t", b"]\n\t[").split(b"\t"):
        is_short = len(piece) <= _LONGEST_REMEMBERED_ANSWER
        seen += (_remembered_answers if is_short else _read_answers)(piece, setup)
    return _run_of(seen, count)


def _read_answers(line: bytes, setup: Setup) -> list[Observation]:
    if type(answers := _parse(line, setup.classes)) is not list or not answers:
        raise Damaged
    return list(map(_read_call, answers))


_remembered_answers = functools.lru_cache(maxsize=4096)(_read_answers)


def _run_of(seen: list[Observation], count: int) -> Run:
    is_cut_short = seen[-1].stop and seen[-1].stop.ends_run
    if len(seen) > count or (len(seen) < count and not is_cut_short):
        raise Damaged
    return Run(seen)


def _read_call(answer: object) -> Observation:
    if type(answer) is list and len(answer) == 1:
        return _PLAIN[answer[0]] if type(answer[0]) is bool else Observation(answer[0])
    match answer:
        case [
            value,
            list(changes),
            error,
            str(printed),
            trace,
            list(turns),
            list(files),
            list(met),
        ]:
            written = _read_pairs(files, str)
            removed = [name for name, text in written.items() if text is None]
            written = {name: text for name, text in written.items() if text is not None}
            _read_names(list(written.values()))
            caught = list(map(_read_caught, met))
            return Observation(
                value,
                _read_pairs(changes, int),
                _read_error(error),
                printed[:MAX_PRINTED_BYTES],
                _read_trace(trace),
                list(map(_read_turn, turns)),
                written,
                removed=removed,
                caught=[error for error in caught if error[0]],
                notes=[text for name, text in caught if not name],
            )
        case [int(draws), int(steps), [_, *_] as rows]:
            outcomes = list(map(_read_outcome, rows))
            if sum(outcome.times for outcome in outcomes) > limits.MOST_RUNS:
                raise Damaged
            stopped = [outcome.seen for outcome in outcomes if outcome.seen.stop]
            crashed = [seen for seen in stopped if seen.stop and not seen.stop.ran_out_of_lines]
            fatal = [seen for seen in crashed if seen.stop and seen.stop.ends_run]
            seen = (fatal or crashed or [outcomes[0].seen._replace(stop=None)])[0]
            return seen._replace(sample=Sample(outcomes, draws, steps))
    raise Damaged


def _read_outcome(row: object) -> Repeats:
    match row:
        case [int(times), int(run), answer] if times > 0 and 0 <= run < 2**30:
            return Repeats(times, run, _read_call(answer))
    raise Damaged


def _read_caught(error: object) -> tuple[str, str]:
    match error:
        case [str(name), str(message)]:
            return name, message
    raise Damaged


def _read_turn(turn: object) -> Turn:
    match turn:
        case [str(printed), str() | None as prompt, str() | None as typed]:
            return Turn(printed, prompt, typed)
    raise Damaged


def _read_trace(trace: object) -> Trace:
    match trace:
        case None:
            return Trace()
        case [int(length), list(lines), list(steps)]:
            return Trace(length, tuple(map(_read_frame, lines)), list(map(_read_step, steps)))
    raise Damaged


def _read_step(step: Any) -> Step:
    match step:
        case [int(), int(), str(), int(), str(), list(), _, list(), list(), str()]:
            found = Step._make(step)
            return found._replace(
                values=_read_pairs(found.values, str),
                variables=_read_pairs(found.variables, str),
                changed=_read_pairs(found.changed, int),
            )
    raise Damaged


def _read_pairs(pairs: Any, key: type) -> dict[Any, Any]:
    for pair in pairs:
        if type(pair) is not list or len(pair) != 2 or type(pair[0]) is not key:
            raise Damaged
    return dict(pairs)


def _parse(line: bytes, classes: Mapping[str, type]) -> Any:
    try:
        parsed = json.loads(
            line.decode("ascii"), object_hook=functools.partial(unpack_tag, classes)
        )
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise Damaged from None
    if not line.endswith(b"\n") or _too_deep(line):
        raise Damaged
    return parsed


def _too_deep(line: bytes) -> bool:
    """Say whether comparing or showing a value on this line could overflow the judge's stack."""
    if b'\\"' in line:
        line = line.replace(b"\\\\", b"").replace(b'\\"', b"")
    outside_strings = line.translate(None, _NOT_MARKS).split(b'"')[::2]
    brackets = b"".join(outside_strings)
    for _ in range(_MAX_NESTING):
        brackets = brackets.replace(b"[]", b"")
        if not brackets:
            break
    return bool(brackets)


def _read_names(names: list[Any]) -> tuple[str, ...]:
    if any(type(name) is not str for name in names):
        raise Damaged
    return tuple(names)


def _read_error(error: object) -> Stop | None:
    match error:
        case None:
            return None
        case [[str(), *_] as names, str(message), str(missing), list(frames)]:
            errors = tuple(name[:60] for name in _read_names(list(names)))
            reason = _REASONS.get(errors[0], StopReason.RAISED)
            places = tuple(map(_read_frame, frames[:10]))
            return Stop(reason, message[:300], places, errors, missing[:80])
    raise Damaged


def _read_frame(frame: object) -> Frame:
    match frame:
        case [str(file), int(line), str(function)] if 0 <= line < 10**9:
            return Frame(file[:200], int(line), function[:80])
    raise Damaged


def frames_in(text: str) -> list[tuple[str, int, str]]:
    found = _WRITTEN_FRAME.findall(text)
    return [(path, int(line), function or "<module>") for path, line, function in found]


def own_frames(frames: Sequence[Any], sources: Sources) -> tuple[Frame, ...]:
    """Return the student's frames in the same order, each once, with rows for their lines."""
    labels = (section.label for section in sources.sections)
    offsets = dict(zip(labels, sources.offsets, strict=False))
    found = []
    for frame in frames:
        match frame:
            case [str(label), int(line), str(function)] if label in offsets and 0 < line < 10**6:
                found.append(Frame(label, offsets[label] + line, function[:80]))
    return tuple(dict.fromkeys(found))


def read_death(status: int, output: bytes, sources: Sources, cpu: float) -> Stop:
    """Return why the process ended, from its exit status and what faulthandler wrote."""
    frames = own_frames(frames_in(output.decode("ascii", "replace")), sources)[:MAX_FRAMES][::-1]
    name = _SIGNALS.get(status)
    if name == "SIGPROF":
        return Stop(StopReason.OUT_OF_CPU, f"{cpu:g}", frames)
    if name == "SIGVTALRM":
        return Stop(StopReason.TOO_SLOW)
    if status in (OVERSLEPT, OVERFULL):
        return Stop(StopReason.OVERSLEPT if status == OVERSLEPT else StopReason.OVERFULL)
    return Stop(StopReason.ENDED, f"killed by {name}" if name else f"exit status {status}", frames)
