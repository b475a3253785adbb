"""An edit is the same, whether it is made in the tree or in the text."""

import ast

from grader.core.editing.engine import applied
from grader.core.editing.mutants import mutants
from grader.core.sources import Sources

SOURCE = """
LIMIT = 3

def small(numbers):
    return [it for it in numbers if it < LIMIT]

def count(numbers):
    total = 0
    for it in small(numbers):
        total += 1
    return total

def unused():
    return 1
"""


def test_each_mutant_is_one_edit_of_what_the_function_uses():
    sources = Sources.of({"a.py": SOURCE})
    tree = ast.Module(sources.body, [])
    before = ast.dump(tree)
    made = list(mutants(sources, ["count"], {}))
    assert {it.function for it in made} == {"small", "count"}
    for mutant in made:
        in_the_tree = ast.unparse(ast.Module(list(applied(mutant.edit)), []))
        assert (
            in_the_tree
            == ast.unparse(ast.parse(mutant.source.text_of("a.py")))
            != ast.unparse(tree)
        )
    assert ast.dump(tree) == before
