"""Reads the files in which people decide things, and keeps a copy of what a run read."""

from collections.abc import Mapping, Sequence

from grader.classroom.folder import COPIES, DECISIONS, ClassFolder, digest
from grader.classroom.instructor.sheet import OPTIONAL, Sheet
from grader.core.errors import InputError
from grader.submission.intake import decode, kind_of

RULINGS, RUBRIC, MARKS = "rulings.csv", "rubric.csv", "marks"
MAX_BYTES = 8 * 2**20
_COLUMNS = {
    DECISIONS: ("student", "due", "points", "score", "comment", "file"),
    RULINGS: ("group", "ruling", "comment"),
    RUBRIC: ("item", "points", "description"),
    MARKS: ("student", "item", "points", "comment", "file", "on_lines"),
}


def columns_of(name: str) -> Sequence[str]:
    return _COLUMNS[name.partition("/")[0]]


class InstructorFiles:
    """Reads the decisions, the rulings, the rubric and the marks.

    `sheets` has each by its name in the folder. One that does not exist has no rows.
    """

    def __init__(
        self, folder: ClassFolder, has_decisions: bool, edited: Mapping[str, bytes] = {}
    ) -> None:
        """`has_decisions` says that decisions.csv must be there. `edited` stand in for files."""
        self._folder, self._has_decisions = folder, has_decisions
        found = [path for path in (folder.path / MARKS).glob("*") if path.name[0] not in ".~"]
        self.unread = sorted(
            f"{MARKS}/{path.name}" for path in found if path.suffix.lower() != ".csv"
        )
        found += (folder.path / COPIES / MARKS).glob("[!.]*")
        markers = {f"{MARKS}/{path.name}" for path in found if path.suffix.lower() == ".csv"}
        names = sorted({DECISIONS, RULINGS, RUBRIC, *markers, *edited})
        self.sheets = {name: self.sheet(name, edited.get(name)) for name in names}

    @property
    def marks(self) -> list[Sheet]:
        return [sheet for name, sheet in self.sheets.items() if name.startswith(f"{MARKS}/")]

    @property
    def digest(self) -> str:
        """Return a digest that changes with anything that the files say."""
        contents = {
            name: [row.cells for row in sheet.rows]
            for name, sheet in self.sheets.items()
            if sheet.rows
        }
        return digest(contents)

    def sheet(self, name: str, data: bytes | None = None) -> Sheet:
        return Sheet(self._folder.path / name, columns_of(name), data or self._read(name))

    def stage_copies(self) -> list[str]:
        """Keep every version of the decisions, and the last of the others. Return the names."""
        names = self._folder.stage_decisions(self.sheets[DECISIONS].data)
        for name, sheet in self.sheets.items():
            if name != DECISIONS and sheet.rows:
                names.append(f"{COPIES}/{name}")
                self._folder.stage(names[-1], sheet.data)
        return names

    def _read(self, name: str) -> bytes:
        path = self._folder.path / name
        header = ",".join(column for column in columns_of(name) if column not in OPTIONAL)
        exists = path.exists()
        if exists and path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than {MAX_BYTES >> 20} MB")
        if kind := kind_of(data := path.read_bytes() if exists else b""):
            raise InputError(f"{path} is {kind}. Save it as CSV.")
        if decode(data).strip():
            return data
        copy = self._folder.last_copy(name)
        if copy or (name == DECISIONS and self._has_decisions):
            back = f"put back {copy}, which is what the last run read" if copy else "put it back"
            raise InputError(
                f"{path} is {'empty' if exists else 'gone'}, which would withdraw all that it held."
                f" To go on, {back}. To withdraw it all, give it just this line: {header}"
            )
        return f"{header}\r\n".encode()
