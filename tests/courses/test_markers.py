"""A notebook's wrong marker stops `grade new`, and words that only mention one do not."""

import json
from pathlib import Path

import pytest

from grader.authoring.formats.marker_check import confirm_markers
from grader.core.errors import InputError
from tests.commands import run
from tests.courses.helpers import notebook, write

ANSWER = {"nbgrader": {"solution": True, "grade_id": "answer"}}
TEST = {"nbgrader": {"grade": True, "points": 1, "grade_id": "checks"}}
LOCKED = {"nbgrader": {"locked": True, "grade_id": "given"}}
HIDDEN = "### BEGIN HIDDEN TESTS\nassert f(7351)\n### END HIDDEN TESTS"
SOLVED = "def f(x):\n    ### BEGIN SOLUTION\n    return x\n    ### END SOLUTION"
MASTER = [
    ("raw", "# BEGIN QUESTION\nname: q1"),
    ("raw", "# BEGIN SOLUTION"),
    "x = 7351  # SOLUTION",
    ("raw", "# END SOLUTION"),
    ("raw", "# BEGIN TESTS"),
    "# HIDDEN\nx == 7351",
    ("raw", "# END TESTS"),
    ("raw", "# END QUESTION"),
]


def confirm(*cells):
    return confirm_markers(Path("ps.ipynb"), json.loads(notebook(*cells)))


def test_the_command_stops_names_the_cell_and_writes_nothing(tmp_path):
    pytest.importorskip("nbgrader")
    cells = ("code", SOLVED, ANSWER), ("code", HIDDEN.replace("BEGIN", "START"), TEST)
    write(tmp_path, {"ps.ipynb": notebook(*cells)})
    stopped = run("new", "out", "--from", "ps.ipynb", cwd=tmp_path)
    assert stopped.returncode == 2 and not (tmp_path / "out").exists()
    assert "ps.ipynb, cell 2 (checks): `### START HIDDEN TESTS`" in stopped.stderr
    assert "Write `### BEGIN HIDDEN TESTS`" in stopped.stderr


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        *(
            (("code", HIDDEN.replace(old, new), TEST), "is no marker")
            for old, new in [
                ("TESTS", "TEST"),
                ("HIDDEN", "HIDEN"),
                (" TESTS", ""),
                ("N T", "N_T"),
                ("N T", "N  T"),
                (" HIDDEN", "HIDDEN"),
                ("BEGIN", "BEIGN"),
                ("END", "END OF"),
                ("BEGIN HIDDEN TESTS", "HIDDEN TESTS BEGIN"),
            ]
        ),
        (("code", HIDDEN.lower(), TEST), "is no marker"),
        (("code", HIDDEN.replace("BEGIN", "HERE ARE"), TEST), "has no `### BEGIN HIDDEN TESTS`"),
        (("code", HIDDEN.rpartition("\n")[0], TEST), "has no `### END HIDDEN TESTS`"),
        (("code", HIDDEN.replace("END", "BEGIN") + "\n" + HIDDEN, TEST), "has no `### END"),
        (HIDDEN, "is in no test cell"),
        (("code", HIDDEN, LOCKED), "is in no test cell"),
        (("code", HIDDEN, ANSWER), "is in no test cell"),
        (("markdown", HIDDEN), "is in no test cell"),
        (("code", SOLVED.replace("SOLUTION", "SOLUTON"), ANSWER), "Write `### BEGIN SOLUTION`"),
        (("code", SOLVED, LOCKED), "is in no answer cell"),
        (("markdown", "=== BEGIN MARKING SCHEME ===\nOne point"), "BEGIN MARK SCHEME"),
    ],
)
def test_a_wrong_marker_of_nbgraders(cell, cause):
    with pytest.raises(InputError, match=f"ps.ipynb, cell 2.*{cause}"):
        confirm(("code", SOLVED, ANSWER), cell)


@pytest.mark.parametrize(
    ("number", "cell", "cause"),
    [
        (1, ("markdown", "# BEGIN QUESTION\nname: q1"), "cell 1.*raw cell"),
        (1, ("raw", "name: q1"), "cell 2.*has no `# BEGIN QUESTION`"),
        (2, ("raw", "# BEGIN SOLUTOIN"), "cell 2.*Write `# BEGIN SOLUTION`"),
        (3, "x = 7351  # SOLUTON", "cell 3.*Write `# SOLUTION`"),
        (3, "x = 7351  # solution", "cell 3.*Write `# SOLUTION`"),
        (3, "# START SOLUTION\nx = 7351\n# STOP SOLUTION", "cell 3.*is no marker"),
        (3, "# HIDDEN\nx == 7351", "cell 3.*hides nothing"),
        (3, HIDDEN, "cell 3.*hides nothing"),
        (4, "pass", "cell 2.*has no raw cell `# END SOLUTION`"),
        (5, ("raw", "# BEGIN TEST"), "cell 5.*Write `# BEGIN TESTS`"),
        (5, ("raw", "## BEGIN TESTS"), "cell 5.*Write `# BEGIN TESTS`"),
        (5, ("markdown", "```otter\n# START TESTS\n```"), "cell 5.*Write `# BEGIN TESTS`"),
        (5, "# BEGIN TESTS", "cell 5.*raw cell"),
        (6, "# HIDEN\nx == 7351", "cell 6.*does not hide"),
        (6, "# HIDDEN_TEST\nx == 7351", "cell 6.*does not hide"),
        (6, "y = 7351\n# HIDDEN\nx == y", "cell 6.*does not hide"),
        (6, '""" # BEGIN TEST CONFIG\nhiden: true\n""" # END TEST CONFIG', "cell 6.*does not hide"),
    ],
)
def test_a_wrong_marker_of_otters(number, cell, cause):
    with pytest.raises(InputError, match=cause):
        confirm(*MASTER[: number - 1], cell, *MASTER[number:])


@pytest.mark.parametrize(
    "cell",
    [
        ("markdown", "## Hidden tests\nThe hidden tests begin after the deadline."),
        ("markdown", "Do not remove `### BEGIN SOLUTION`, or\n`### END HIDDEN TESTS`"),
        ("markdown", f"An author writes:\n```python\n{HIDDEN}\n```"),
        ("markdown", "# Begin solution\n## Start question\n<!-- BEGIN QUESTION -->"),
        "# Hidden tests\n# Hidden tests start here\n# and hidden tests\n# HIDDEN TESTS FOLLOW",
        "# Find solution\n# End of the solution\n# Begin resolution\nstart, hidden = 1, 2",
        "end = solution\nprint('BEGIN HIDDEN TESTS')  # solution",
    ],
)
def test_words_about_markers_are_none(cell):
    assert confirm(("code", SOLVED, ANSWER), ("code", HIDDEN, TEST), cell) is None
    assert confirm(*MASTER, cell) is None
    assert confirm(cell) is None
