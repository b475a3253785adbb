"""Reads Blackboard's names: `<title>_<username>_attempt_<time>`, then `.txt` or `_<file name>`."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from grader.classroom.lms.model import Attempt, Tops
from grader.core.errors import InputError
from grader.core.printable import printable
from grader.submission.intake import MAX_FILE_BYTES, Member, Refused, decode

_ENTRY = re.compile(
    r"(?P<stem>(?P<prefix>.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5}))(?:\.txt|_(?P<file>.+))"
)
# The first line, whatever language its label is in.
_NAME_LINE = re.compile(
    r"\s*+[^:\n]++:(?P<name>.*)\((?P<username>[^()\n]++)\)[ \t]*$", re.MULTILINE
)
_FILE_LINES = re.compile(r"^[ \t]++Original filename: (.+)\n[ \t]+Filename: (.+)", re.MULTILINE)


@dataclass
class _Receipt:
    name: str = ""
    username: str = ""
    # The student's name for each file, by the name of its entry.
    files: dict[str, str] = field(default_factory=dict)


def recognise(tops: Tops) -> list[str]:
    """Return the names that are Blackboard's."""
    return [top for top in tops if (match := _ENTRY.fullmatch(top)) and _time(match)]


def attempts(tops: Tops) -> list[Attempt]:
    """Return one attempt for each receipt, or for each set of files that has lost its receipt."""
    stems = defaultdict(list)
    for match in filter(None, map(_ENTRY.fullmatch, tops)):
        stems[match["stem"]].append(match)
    receipts = {stem: _read_receipt(tops.get(stem + ".txt", []), stem) for stem in stems}
    prefixes = {stem: matches[0]["prefix"] for stem, matches in stems.items()}
    known = {prefixes[stem]: receipt for stem, receipt in receipts.items() if receipt.username}
    title = _title(known, list(prefixes.values()))

    found = []
    for stem, matches in stems.items():
        prefix, receipt = prefixes[stem], receipts[stem]
        if person := known.get(prefix):
            attempt = Attempt(person.username, person.name or person.username, person.username)
        else:
            username = prefix.removeprefix(title) or prefix
            attempt = Attempt(username, username)
            attempt.notes.append("No readable receipt: the username is inferred from a file name.")
        attempt.time = _time(matches[0])
        for match in matches:
            for member in tops[match.string]:
                if not match["file"]:
                    attempt.extras[member] = "Blackboard's receipt for an attempt."
                else:
                    own_name = receipt.files.get(match.string) or match["file"]
                    attempt.add_upload(member, match.string, own_name)
        if missing := [name for entry, name in receipt.files.items() if entry not in tops]:
            attempt.notes.append(f"The receipt lists {missing[0]}, which is not in the download.")
        found.append(attempt)
    return found


def _time(match: re.Match[str]) -> datetime | None:
    year, month, day, hour, minute, second = map(int, match["time"].split("-"))
    try:
        return datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None


def _read_receipt(members: list[Member], stem: str) -> _Receipt:
    try:
        text = decode(members[0].read(MAX_FILE_BYTES)) if members else ""
    except Refused:
        text = ""
    receipt = _Receipt()
    if line := _NAME_LINE.match(text[:1000]):
        receipt.name = printable(line["name"].strip())
        receipt.username = printable(line["username"].strip())
    # A student's comment can imitate the heading, but the real one comes last.
    for original, entry in _FILE_LINES.findall(text.rpartition("\nFiles:")[2])[:100]:
        if entry.startswith(stem + "_"):
            own_name = re.split(r"[/\\]", original.strip())[-1]
            receipt.files[printable(entry.strip()[:500])] = printable(own_name[:255])
    return receipt


def _title(known: dict[str, _Receipt], prefixes: list[str]) -> str:
    """Return what comes before every username, with its underscore."""
    titles = Counter(
        prefix.removesuffix(receipt.username)
        for prefix, receipt in known.items()
        if prefix.endswith("_" + receipt.username)
    )
    if len(titles) > 1:
        first, second = (title[:-1] for title, _ in titles.most_common(2))
        raise InputError(
            f'The download mixes assignments: "{first}" and "{second}". '
            "Give each its own folder, or a student's attempt at one would replace the other."
        )
    if titles:
        return next(iter(titles))
    title = prefixes[0]
    for prefix in prefixes:
        while title and not (title.endswith("_") and prefix.startswith(title)):
            title = title[:-1]
    return title
