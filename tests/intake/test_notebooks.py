"""Notebooks, as Jupyter and Colab save them."""

import ast
import io
import json
import zipfile

import pytest

from grader.feedback.reports.text import render
from grader.submission.intake import MAX_NOTEBOOK_BYTES, read_notebook
from tests.helpers import FULL, REFERENCE, TWO_SLIPS, failures, graded, run, scores, text


def notebook(*cells, picture=""):
    output = {"output_type": "display_data", "data": {"image/png": picture}, "metadata": {}}
    code = [{"cell_type": "code", "source": it.splitlines(True), "outputs": []} for it in cells]
    code[0]["outputs"] = [output]
    words = {"cell_type": "markdown", "source": "def attack(): my notes"}
    return json.dumps({"nbformat": 4, "metadata": {}, "cells": [words, *code]}, indent=1)


def cells_of(path):
    return [ast.get_source_segment(text(path), it) for it in ast.parse(text(path)).body]


def test_battleship_among_magics_broken_cells_and_a_large_picture():
    clutter = ["!pip install x\n%load_ext autoreload", "%%bash\nls -l", "1 / 0", "oops(", "nothing"]
    source = notebook(*clutter, *cells_of(REFERENCE), "print(missing)", picture="A" * 3_000_000)
    record = graded(source, name="Untitled.ipynb")
    assert scores(record) == FULL
    warnings = " ".join(record["warnings"])
    for said in ("left out of cells 2, 3.", "Line 1 of cell 4 was left out", "Cell 5 was left out"):
        assert said in warnings


def test_a_place_is_a_cell_and_a_line():
    cells = cells_of(TWO_SLIPS)
    record = graded(notebook(*cells), name="mine.ipynb")
    assert record["score"] == 92
    for place in (it["where"][0] for it in failures(record)):
        assert place["file"] == "mine.ipynb"
        assert cells[place["cell"] - 2].split("\n")[place["line"] - 1].strip() == place["code"]
    assert f"line {place['line']} of cell {place['cell']}" in " ".join(render(record).split())


def test_the_copy_check_reads_a_notebook(tmp_path):
    (tmp_path / "a.py").write_text(text(TWO_SLIPS), encoding="utf-8")
    (tmp_path / "b.ipynb").write_text(notebook(*cells_of(TWO_SLIPS)))
    (pair,) = json.loads(run("similar", tmp_path, "--json").stdout)["pairs"]
    assert pair["score"] > 0.9


def test_a_broken_cell_costs_a_program_nothing(by_hand):
    folder = by_hand("""
part = Part("Count")
part.example(prints="1\\n2", points=1)
""")
    assert graded(notebook("print(1)", "print(x)", "print(2)", "[][0]"), folder)["score"] == 1


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        ("x = (7\n% 2)", "x = (7\n% 2)"),
        ("if x:\n    !ls", "if x:\n    pass  # !ls"),
        ("%time y = f()\nfiles = !ls\nlen?", "y = f()\n# files = !ls\n# len?"),
        ("\n\n!pip install a \\\n  b\nx = 1", "\n\n# !pip install a \\\n\nx = 1"),
        ("pip install a", "# %pip install a"),
        ("%%timeit\nf()", "# %%timeit\nf()"),
    ],
)
def test_only_what_is_not_python_is_left_out(cell, code):
    assert read_notebook("a", notebook(cell).encode())[0].text == f"{code}\n"


@pytest.mark.parametrize(
    ("source", "says"),
    [
        ('{"cells": [{"cell_type": "code", "sou', "damaged Jupyter notebook"),
        ('{"cells": [{"cell_type": "code", "source": 5}]}', "damaged Jupyter notebook"),
        ('{"metadata": {}, "worksheets": []}', "save it again"),
        ('{"cells": []}', "without code"),
        (notebook("x = 1\n" * 50_000), "more than 256 KB of code"),
        (notebook("x", picture="A" * MAX_NOTEBOOK_BYTES), "Clear its outputs"),
    ],
    ids=range(6),
)
def test_a_notebook_that_cannot_be_read_says_why(source, says):
    assert says in graded(source, name="a.ipynb")["problem"]["message"]


DOUBLE = "def double(x):\n    return 2 * x"
RULES = 'part = Part("A", "double(x)")\npart.example(4, returns=8, points=1)'
AS_IPYTHON_READS_THEM = {
    "leading space": [" def double(x):\n     return 2 * x"],
    "prompts": [">>> def double(x):\n...     return 2 * x"],
    "percent": ["%matplotlib inline\ndef double(x):\n    return (2 * x\n% 50)"],
    "continued": [f"!pip install a \\\n  b\n{DOUBLE}"],
    "await": ["import asyncio\nTWO = await asyncio.sleep(0, 2)", DOUBLE.replace("2", "TWO")],
    "future": ["x = 1", "from __future__ import annotations", DOUBLE.replace("x)", "x: No)")],
    "display": ["def double(x):\n    display(x)\n    return 2 * x"],
    "clear": [
        "from IPython.display import clear_output",
        "def double(x):\n    clear_output(wait=True)\n    return 2 * x",
    ],
    "module": [f"%%writefile twice.py\n{DOUBLE}", "from twice import double"],
    "data": [
        "%%writefile n.txt\n1",
        "%%writefile -a n.txt\n1",
        "def double(x):\n    return x * sum(map(int, open('n.txt')))",
    ],
    "plots": [
        "import matplotlib.pyplot as plt",
        *(f"plt.plot([{it}])\nfig = plt.figure()\nplt.show()" for it in range(60)),
        DOUBLE,
    ],
}


@pytest.mark.parametrize("cells", AS_IPYTHON_READS_THEM.values(), ids=AS_IPYTHON_READS_THEM)
def test_what_is_right_in_ipython_earns_its_point(by_hand, cells):
    assert graded(notebook(*cells), by_hand(RULES), name="a.ipynb")["score"] == 1


def test_much_stored_output_is_no_bar_in_a_zip(by_hand):
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("a.ipynb", notebook(DOUBLE, picture="The same line again\n" * 90_000))
    assert graded(archive.getvalue(), by_hand(RULES), name="a.zip")["score"] == 1
