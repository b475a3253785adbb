"""Find what the solution's own constants say about its input."""

import ast
from collections.abc import Sequence
from typing import TypeGuard

from grader.assignment.compare.messages import words_of
from grader.authoring.deriving.task import Unit
from grader.core.arguments import Start

_FEWEST_IN_A_TABLE = 4
_HEADING_READERS = {"DictReader", "read_csv", "readline", "next", "skiprows"}


class Constants:
    """`limits` are the numbers that it compares with, and `markers` those that it tests for."""

    def __init__(self, unit: Unit) -> None:
        constants = unit.constants
        # Texts that it works with, and not those that it only says.
        self.keywords = {value for value in constants if isinstance(value, str) and value}
        self.words = {word.casefold() for text in self.keywords for word in words_of(text)}
        # The letters that it tells apart.
        self.letters = {
            char.casefold() for text in self.keywords if _is_alphabet(text, unit) for char in text
        }
        self.folds_case = bool(unit.words & {"lower", "upper", "casefold"})
        self.has_state = unit.start == Start.IMPORT or bool(unit.methods)
        # Beside tests, nothing else says how far the task's input goes.
        self.has_tests = bool(unit.demands.tests)
        self.reads_decimals = "float" in unit.called
        slices = (ast.unparse(node.value) for node in unit.nodes if _is_a_slice(node))
        self.takes_many_words = any(sliced.endswith("argv") for sliced in slices) or any(
            isinstance(node, ast.keyword) and node.arg == "nargs" for node in unit.nodes
        )
        self.skips_a_line = bool(unit.words & _HEADING_READERS) or any(
            ast.unparse(node.slice) == "1:" for node in unit.nodes if _is_a_slice(node)
        )
        self.numbers = [
            value for value in constants if isinstance(value, int | float) and abs(value) < 10**9
        ]
        # Digits matter to code that takes a number apart.
        self.widest = 9999 if 10 in self.numbers or "str" in unit.called else 200
        self.limits: set[float] = set()
        self.markers: set[float] = set()
        self.divisors: set[int] = set()
        self._tables: list[list[str]] = []
        for node in unit.nodes:
            match node:
                case ast.Compare(left, operators, others):
                    numbers = _numbers([left, *others])
                    self.limits |= numbers
                    if isinstance(operators[0], ast.Eq | ast.NotEq):
                        self.markers |= numbers
                case ast.BinOp(op=ast.Mod() | ast.FloorDiv(), right=ast.Constant(int(divisor))):
                    self.divisors |= {divisor} - {0, 1}
                case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(items):
                    texts = [item.value for item in items if isinstance(item, ast.Constant)]
                    if len(texts) >= _FEWEST_IN_A_TABLE and all(
                        type(text) is str for text in texts
                    ):
                        self._tables.append(list(map(str, texts)))
                case ast.Assign([ast.Name(name)], value) if name.isupper():
                    self.limits |= _numbers([value])

    @property
    def notable_integers(self) -> list[int]:
        """Return its numbers with both neighbours, and the first multiples of each divisor."""
        whole = [int(number) for number in self.numbers if number == int(number)][:16]
        near = [number + step for number in whole for step in (0, -1, 1)]
        divisors = sorted(self.divisors)[:6]
        multiples = [one * other for one in divisors for other in (2, 3, 5, 7, *divisors)]
        return list(
            dict.fromkeys([*near, *(number for number in multiples if abs(number) < 10_000)])
        )

    @property
    def notable_floats(self) -> list[float]:
        steps = (0.0, -0.01, 0.01)
        return [round(number + step, 6) for number in self.numbers[:16] for step in steps]

    def is_keyword(self, text: str) -> bool:
        folded = (text.lower(), text.upper()) if self.folds_case else ()
        return not self.keywords.isdisjoint((text, *folded))

    def beside(self, keyword: str) -> list[str]:
        """Return the others in a table of the solution's that holds the keyword."""
        return next((table for table in self._tables if keyword in table), [])


def _is_a_slice(node: ast.AST) -> TypeGuard[ast.Subscript]:
    return isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice)


def _is_alphabet(text: str, unit: Unit) -> bool:
    """Tell whether the text is a single character, or one that something is looked up in."""
    names = {
        ast.unparse(node.comparators[0])
        for node in unit.nodes
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.In | ast.NotIn)
    }
    is_in_order = len(text) > 4 and list(text[:5]) == sorted(text[:5])
    is_spelt_out = len(set(text)) == len(text) and (text.isupper() or is_in_order)
    return len(text) == 1 or repr(text) in names or is_spelt_out


def _numbers(nodes: Sequence[ast.expr]) -> set[float]:
    found: set[float] = set()
    for node in nodes:
        match node:
            case ast.Constant(int() | float() as number) if type(number) is not bool:
                found.add(number)
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                found.add(-number)
    return found
