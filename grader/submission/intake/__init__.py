"""Read files as students hand them in: any name, any encoding, loose or in a folder or zip."""

from grader.submission.intake.choice import NO_LAYOUT, Choice, choose, count_definitions
from grader.submission.intake.notebooks import MAX_NOTEBOOK_BYTES, read_notebook
from grader.submission.intake.reading import (
    MAX_UPLOAD_BYTES,
    check_readable,
    chosen_beside,
    read_submission,
    uploaded,
)
from grader.submission.intake.submission import (
    MAX_FILE_BYTES,
    MOST_DATA_SHOWN,
    SourceFile,
    Submission,
)
from grader.submission.intake.text import (
    HEAD_BYTES,
    NOTEBOOK,
    ZIP,
    decode,
    encoding_of,
    header_lines,
    kind_of,
    kind_of_zip,
)
from grader.submission.intake.trees import namesakes
from grader.submission.intake.walk import Member, Refused, walk

__all__ = [
    "HEAD_BYTES",
    "MAX_FILE_BYTES",
    "MAX_NOTEBOOK_BYTES",
    "MAX_UPLOAD_BYTES",
    "MOST_DATA_SHOWN",
    "NOTEBOOK",
    "NO_LAYOUT",
    "ZIP",
    "Choice",
    "Member",
    "Refused",
    "SourceFile",
    "Submission",
    "check_readable",
    "choose",
    "chosen_beside",
    "count_definitions",
    "decode",
    "encoding_of",
    "header_lines",
    "kind_of",
    "kind_of_zip",
    "namesakes",
    "read_notebook",
    "read_submission",
    "uploaded",
    "walk",
]
