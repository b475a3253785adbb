"""Find a file that Python cannot read, perhaps only because its encoding was guessed wrongly."""

import re

from grader.core.record import Problem
from grader.core.syntax import syntax_error
from grader.submission.intake import SourceFile, Submission, encoding_of
from grader.submission.intake.text import is_guessed
from grader.submission.loading.diagnosis import problem

# In Big5, GBK and Shift JIS, a character's second byte can be that of a backslash or a bracket.
_WIDE = re.compile(rb"[\x80-\xff][\x40-\x7e\x80-\xff]?")


def misread(submission: Submission) -> Problem | None:
    """Return why the submission cannot be graded, if the cause may be our guess."""
    for file in filter(None, (*submission.files, submission.tests)):
        if not (file.cells or file.data.isascii()) and (error := _doubtful_error(file)):
            place = f"line {error.lineno}" if error.lineno else "it"
            return problem(
                f"{file.name} is not saved as UTF-8. Read as {encoding_of(file.data)}, which is a"
                f" guess, Python cannot make sense of {place} ({error.msg}). So it was not graded."
                " Save it as UTF-8, and hand it in again.",
                "The file is not saved as UTF-8",
            )
    return None


def _doubtful_error(file: SourceFile) -> SyntaxError | None:
    """Return its syntax error, unless the same line fails whatever the other characters are."""
    if not ((error := syntax_error(file.text)) and is_guessed(file.data)):
        return None
    plain = syntax_error(_WIDE.sub(b"x", file.data).decode("ascii"))
    return None if plain and plain.lineno == error.lineno else error
