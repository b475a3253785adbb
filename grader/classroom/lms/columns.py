"""Finds which LMS a gradebook is from, which columns name a student, and which can take a grade."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from grader.classroom.delimited import CsvRow
from grader.classroom.lms.model import Lms
from grader.core.errors import InputError

NUMBER = re.compile(r"\d+([.,]\d+)*")
_BLACKBOARD_HEADER = re.compile(r"(?P<title>.*?)(?: ?\[(?P<points>[^][]*)\])? ?\| ?(?P<id>\d+)")
_BLACKBOARD_POINTS = re.compile(r"[^:]*: ?(?P<words>\D*)(?P<maximum>\d[\d.,]*) ?(?P<display>.*)")
_BRIGHTSPACE_HEADER = re.compile(r"(?i)(?P<title>.*?) Points Grade(?: ?<(?P<about>.*)>)?")
_MOODLE_HEADER = re.compile(r"(?i)(?:Assignment: ?)?(?P<title>.*?) \(Real\)")
_CANVAS_HEADER = re.compile(r"(?P<title>.*?) ?\((?P<id>\d+)\)")
_CANVAS_TOTAL = re.compile(r"(current|final|override) (score|points|grade|status)")
CANVAS_DROPS = re.compile(r"(Current|Final) (Score|Points|Grade)|Override (Score|Grade|Status)")
_CANVAS_KEYS = ["id", "sis login id", "sis user id", "integration id"]
_CANVAS_OTHERS = ["student", "lastname", "firstname", "root account", "section", "notes"]
# As Moodle's translations fill "Grade can be changed".
_YES = """
    yes ja oui sí si sì sim tak ano áno da да так kyllä jah igen evet ναι có ya
    はい 是 예 نعم כן
"""
_NO = """
    no nein non não nee nej nei nie ne ei nem nu нет ні не hayır όχι không tidak
    いいえ 否 不 아니오 아니요 لا לא
"""
_PARTICIPANT = re.compile(r"\D+(\d+)")


class UnclearColumn(InputError):
    """The gradebook has several columns that could be meant. Any of `choices` names one."""

    def __init__(self, message: str, choices: list[str]) -> None:
        super().__init__(message, choices)
        self.choices = choices

    def __str__(self) -> str:
        return "\n  ".join([self.args[0], *self.choices])


@dataclass(frozen=True)
class Column:
    """A column that can take a grade. `maximum` and `display` are as the file has them."""

    index: int
    header: str
    title: str
    id: str = ""
    maximum: str = ""
    display: str = ""


@dataclass(frozen=True)
class GradebookSheet:
    """Says what the rows mean. Each of `keys` identifies every student; the LMS's comes first."""

    students: list[CsvRow]
    keys: list[list[str]]
    logins: list[str]
    columns: list[Column]
    names: list[str]
    # The lines of the rows whose grade the LMS will not let change.
    locked: frozenset[int] = frozenset()
    notes: tuple[str, ...] = ()
    # The columns that may name a student's group.
    group_columns: tuple[int, ...] = ()
    # Of Moodle: each student's address, and when they last changed their work.
    emails: Sequence[str] = ()
    times: Sequence[str] = ()


def lms_of(header: CsvRow) -> Lms | None:
    """Return the LMS whose header this is, if any."""
    names = _names(header)
    if "end-of-line indicator" in names or "orgdefinedid" in names:
        return "brightspace"
    if "username" in names and any(map(_BRIGHTSPACE_HEADER.fullmatch, header.values)):
        return "brightspace"
    if "id" in names and {"student", "lastname"}.intersection(names):
        return "canvas"
    if "identifier" in names:
        return "moodle"
    has_id = any(map(_BLACKBOARD_HEADER.fullmatch, names))
    if len(names) > 1 and (has_id or ("username" in names and "email address" not in names)):
        return "blackboard"
    return None


def looks_like_participant(row: CsvRow) -> bool:
    """Tell whether this could be a student's row of a Moodle worksheet in any language."""
    return bool(_PARTICIPANT.fullmatch(row[0])) and any(map(_is_maximum, row.values))


def read_sheet(lms: Lms, header: CsvRow, rows: list[CsvRow]) -> GradebookSheet:
    """Interpret the rows under a header."""
    readers = {
        "blackboard": _blackboard,
        "brightspace": _brightspace,
        "canvas": _canvas,
        "moodle": _moodle,
    }
    return (_moodle_export if is_moodles_export(header) else readers[lms])(header, rows)


def pick_column(columns: list[Column], wanted: str | None) -> Column:
    """Return the only column, or the only one with that header, id or title."""
    if not columns:
        raise InputError(
            "The gradebook has no column that can take a grade. Create the column in the LMS, "
            "then download the gradebook again, so that the column has its id."
        )
    fitting = columns
    if wanted is not None:
        name = " ".join(wanted.split()).casefold()
        fitting = [c for c in columns if name in (c.header.casefold(), c.title.casefold(), c.id)]
    if len(fitting) == 1:
        return fitting[0]
    if wanted is None:
        cause = "The gradebook has several grade columns."
    else:
        cause = f"{'More than one' if fitting else 'No'} grade column is called {wanted!r}."
    choices = [column.header for column in fitting or columns]
    raise UnclearColumn(f"{cause} Choose one with --column, by its title or id:", choices)


def _names(header: CsvRow) -> list[str]:
    return [value.casefold().replace("_", " ") for value in header.values]


def _cells(header: CsvRow, rows: list[CsvRow], *wanted: str) -> list[list[str]]:
    names = _names(header)
    indexes = [names.index(name) for name in wanted if name in names]
    # A spreadsheet may have turned the id 101 into 101.0.
    return [[re.sub(r"^(\d+)[.,]0+$", r"\1", row[index]) for row in rows] for index in indexes]


def _blackboard(header: CsvRow, rows: list[CsvRow]) -> GradebookSheet:
    columns = []
    for index, text in enumerate(header.values):
        if not (match := _BLACKBOARD_HEADER.fullmatch(text)):
            continue
        points = _BLACKBOARD_POINTS.fullmatch(match["points"] or "")
        if not points:
            columns.append(Column(index, text, match["title"], match["id"]))
        elif not points["words"]:  # "up to 100" marks a total that Blackboard calculates.
            maximum, display = points["maximum"], points["display"]
            columns.append(Column(index, text, match["title"], match["id"], maximum, display))
    usernames = _cells(header, rows, "username", "user name")
    if not usernames:
        # In a translated download the username is still the third of six leading columns.
        leading = not any(map(_BLACKBOARD_HEADER.fullmatch, header.values[:6]))
        if not leading or "last name" in _names(header):
            raise InputError("The gradebook has no Username column, which Blackboard matches by.")
        usernames = [[row[2] for row in rows]]
    keys = usernames + _cells(header, rows, "student id")
    return GradebookSheet(rows, keys, usernames[0], columns, _full_names(header, rows))


def _full_names(header: CsvRow, rows: list[CsvRow]) -> list[str]:
    wanted = ("student", "full name", "first name", "firstname", "last name", "lastname", "surname")
    parts = _cells(header, rows, *wanted)
    return [" ".join(part[index] for part in parts).strip() for index in range(len(rows))]


def _brightspace(header: CsvRow, rows: list[CsvRow]) -> GradebookSheet:
    columns = []
    for index, text in enumerate(header.values):
        if match := _BRIGHTSPACE_HEADER.fullmatch(text):
            stated = re.search(r"(?i)MaxPoints: ?([\d.,]*\d)", match["about"] or "")
            columns.append(Column(index, text, match["title"], maximum=stated[1] if stated else ""))
    found = _cells(header, rows, "username", "orgdefinedid")
    keys = [[cell.removeprefix("#") for cell in cells] for cells in found]
    if not keys:
        raise InputError("The gradebook has no Username or OrgDefinedId column. Export it again.")
    return GradebookSheet(rows, keys, keys[0], columns, _full_names(header, rows))


def _canvas(header: CsvRow, rows: list[CsvRow]) -> GradebookSheet:
    names = _names(header)
    points = next((row for row in rows if "points possible" in map(str.casefold, row.values)), None)
    students = [row for row in rows if row is not points and row[names.index("id")]]
    columns = []
    for index, (text, name) in enumerate(zip(header.values, names, strict=True)):
        maximum = points[index] if points else ""
        if match := _CANVAS_HEADER.fullmatch(text):
            columns.append(Column(index, text, match["title"], match["id"], maximum))
        elif name and name not in _CANVAS_KEYS + _CANVAS_OTHERS:
            # A total of Canvas's own has no maximum; an assignment with such a name is refused.
            total = points or _CANVAS_TOTAL.search(name)
            if NUMBER.fullmatch(maximum) or not total:
                columns.append(Column(index, text, text, maximum=maximum))
    [logins] = _cells(header, students, "sis login id") or [[""] * len(students)]
    keys = _cells(header, students, *_CANVAS_KEYS)
    return GradebookSheet(students, keys, logins, columns, _full_names(header, students))


def _is_maximum(text: str) -> bool:
    return bool(re.fullmatch(r"0*[1-9]\d*([.,]\d{1,5})?", text))


def _moodle(header: CsvRow, rows: list[CsvRow]) -> GradebookSheet:
    names = _names(header)
    identifier = names.index("identifier") if "identifier" in names else 0
    students = [row for row in rows if re.fullmatch(r"\D*\d+", row[identifier])]
    if "scale" in names:
        raise InputError("The worksheet is graded on a scale of words. Set it to points in Moodle.")
    translated = "grade" not in names
    if translated:
        maximum = _column_of_the_maximum(students)
        grade = None if maximum is None else maximum - 1
    else:
        grade = names.index("grade")
        maximum = names.index("maximum grade") if "maximum grade" in names else None
    columns = []
    if grade is not None:
        stated = [] if maximum is None else [row[maximum] for row in students if row[maximum]]
        top = Counter(stated).most_common(1)[0][0] if stated else ""
        columns.append(Column(grade, header[grade], header[grade], maximum=top))
    ids = [re.sub(r"\D", "", row[identifier]) for row in students]
    others = _cells(header, students, "username", "id number", "email address")
    others += [
        [address.partition("@")[0] for address in addresses]
        for addresses in _cells(header, students, "email address")
    ]
    [logins] = _cells(header, students, "username") or [[""] * len(students)]
    # The column follows the maximum, after the marking workflow's if there is one.
    candidates = [] if maximum is None or not translated else [maximum + 1, maximum + 2]
    candidates += [at for at, name in enumerate(names) if name == "grade can be changed"]
    locked, notes = _locks(header, students, candidates)
    if translated:
        full_names, groups = [row[1] for row in students], list(range(2, grade or 0))
    else:
        full_names = _full_names(header, students)
        groups = [at for at, name in enumerate(names) if name == "group"]
    emails = [next((cell for cell in row.values[:6] if "@" in cell), "") for row in students]
    [times] = _cells(header, students, "last modified (submission)") or [[]]
    keys = [ids, *others]
    return GradebookSheet(
        students, keys, logins, columns, full_names, locked, notes, (*groups,), emails, times
    )


def is_moodles_export(header: CsvRow) -> bool:
    """Tell whether it is the header of a whole course's grades, which only a term can use."""
    return "email address" in _names(header) and any(map(_MOODLE_HEADER.fullmatch, header.values))


def _moodle_export(header: CsvRow, rows: list[CsvRow]) -> GradebookSheet:
    columns = [
        Column(index, text, match["title"])
        for index, text in enumerate(header.values)
        if (match := _MOODLE_HEADER.fullmatch(text))
        and not match["title"].lower().endswith(" total")
    ]
    keys = _cells(header, rows, "email address", "username", "id number")
    return GradebookSheet(rows, keys, keys[0], columns, _full_names(header, rows), emails=keys[0])


def _column_of_the_maximum(students: list[CsvRow]) -> int | None:
    """Find the column with one number throughout, grades before, and a yes or no soon after."""

    def could_be(index: int) -> bool:
        text, *others = {row[index] for row in students}
        graded = all(NUMBER.fullmatch(row[index - 1] or "0") for row in students)
        return not others and _is_maximum(text) and graded

    def likelihood(index: int) -> tuple[int, int]:
        words = [students[0][at].casefold() for at in (index + 2, index + 1)]
        return max(
            at if word in (_YES + _NO).split() else -1 for at, word in enumerate(words)
        ), index

    indexes = range(2, len(students[0].values) if students else 0)
    return max(filter(could_be, indexes), key=likelihood, default=None)


def _locks(
    header: CsvRow, students: list[CsvRow], candidates: list[int]
) -> tuple[frozenset[int], tuple[str, ...]]:
    yes, no = set(_YES.split()), set(_NO.split())
    for index in candidates:
        words = {row.line: row[index].casefold() for row in students}
        if set(words.values()) & (yes | no):
            open_words = yes if set(words.values()) & yes else set(words.values()) - no
            return frozenset(at for at in words if words[at] and words[at] not in open_words), ()
    note = (
        "The worksheet does not show, in a language that grade knows, which grades are locked."
        f' Moodle passes over those: look at the column "{header[min(candidates, default=0)]}".'
    )
    return frozenset(), (note,) if candidates else ()
