"""Exercises on files: the files are real, they are bytes, and only those meant are published."""

import pytest

from grader.core.errors import InputError
from tests.deriving.helpers import derived, share
from tests.helpers import failures, graded, run

FRUIT = b"apple;3\npe\xe4r;5\nplum;2\n"
ADD = """def add(fruit: str):
    with open("fruit.csv", encoding="latin-1") as file:
        lines = file.read().splitlines()
    with open("fruit.csv", "w", encoding="latin-1") as file:
        file.write("\\n".join([*lines, f"{len(fruit)};0"]))
    return [line.split(";")[0] for line in lines]
"""


@pytest.fixture(scope="module")
def fruit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fruit")
    (folder / "fruit.csv").write_bytes(FRUIT)
    (folder / "grades_2025.csv").write_text("sample,A")
    assert "Data files that students get: fruit.csv" in derived(folder, ADD)
    return folder


def everything_in(folder):
    """All that may be published."""
    paths = (it for it in folder.rglob("*") if "reference" not in it.relative_to(folder).parts)
    return b"".join(it.name.encode() + it.read_bytes() for it in paths if it.is_file())


@pytest.mark.parametrize(
    "source",
    [
        "import os\n"
        + ADD.replace('"fruit.csv", "w"', '"temp.txt", "w"').replace(
            "    return", "    os.replace('temp.txt', 'fruit.csv')\n    return"
        ),
        "from io import open\nimport os\nassert 'fruit.csv' in os.listdir()\n" + ADD,
        'text = open("fruit.csv", encoding="latin-1").read()\n'
        + ADD.replace("file.read()", "text"),
    ],
    ids=["replace", "listdir", "on import"],
)
def test_what_python_runs_rightly_earns_everything(fruit, source):
    assert share(fruit, source) == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    with open(", '    open("fruit.csv", "w")\n    with open('),
        ("encoding=", "encode="),
        ('"w"', '"append"'),
        ('"w"', '"a"'),
        ('"latin-1") as file:\n        lines', '"utf-8") as file:\n        lines'),
        ('[line.split(";")[0] for line in lines]', "[]"),
    ],
)
def test_what_fails_in_python_fails_here(fruit, old, new):
    assert share(fruit, ADD.replace(old, new, 1)) < 0.6


@pytest.mark.parametrize("name", ['"Fruit.csv"', r'".\\fruit.csv"', r'".\fruit.csv"'])
def test_a_name_that_works_only_on_some_computers_is_explained(fruit, name):
    record = graded(ADD.replace('"fruit.csv"', name), str(fruit / "out"))
    assert record["score"] == 0
    assert failures(record)[0]["hint"]["text"].endswith('Write "fruit.csv".')


def test_the_named_file_is_handed_out_as_it_is_and_no_other(fruit, tmp_path):
    assert "Data files: fruit.csv" in run("start", tmp_path, "-a", fruit / "out").stdout
    assert (tmp_path / "fruit.csv").read_bytes() == FRUIT
    assert b"grades_2025" not in everything_in(fruit / "out") + everything_in(tmp_path)
    assert b"splitlines" not in everything_in(fruit / "out")
    said = run("gradescope", tmp_path / "bundle.zip", "-a", fruit / "out").stdout
    assert "Data files that students get: fruit.csv" in said


def test_a_solution_may_read_a_binary_file_when_it_is_imported(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "table.bin").write_bytes(bytes(range(256)))
    reading = 'open("data/table.bin", "rb").read()'
    derived(tmp_path, f"TABLE = {reading}\ndef at(n: int):\n    return TABLE[n % 256]\n")
    assert share(tmp_path, f"def at(n): return {reading}[n % 256]") == 1
    assert share(tmp_path, "def at(n): return n % 128") < 1


def test_a_word_in_the_solution_publishes_nothing(tmp_path):
    (tmp_path / "grades_2025.csv").write_text("sample,A")
    (tmp_path / "out.txt").write_text("the answer of the last run")
    source = """import csv
def save(n: int):
    with open("out.txt", "w") as f:
        csv.writer(f).writerow([n])
"""
    derived(tmp_path, source)
    assert b"sample,A" not in everything_in(tmp_path / "out")
    assert b"last run" not in everything_in(tmp_path / "out")


def test_a_file_that_only_a_sample_names_must_be_given(tmp_path):
    (tmp_path / "words.txt").write_text("one\ntwo\n")
    source = "print(len(open(input()).read()))\n"
    with pytest.raises(InputError, match=r"add: --given .*words\.txt"):
        derived(tmp_path, source, ["words.txt"])
    assert "get: words.txt" in derived(
        tmp_path, source, ["words.txt"], given=[tmp_path / "words.txt"]
    )
