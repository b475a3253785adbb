"""Turn a cell into Python with IPython's own code, and keep each line at its number.

Shell lines and magics are left out, since nothing of the computer is there for them to use.
"""

import ast
import re

from IPython.core.inputtransformer2 import TransformerManager

_CALL_OF_IPYTHON = re.compile(r"([ \t]*)(.*?)get_ipython\(\)\.\w+(\(.*\))\n")
_ONLY_FOR_THE_SCREEN = ("matplotlib", "config")
# IPython takes these for magics, though they lack the sign.
_INSTALLING = re.compile(r"(?m)^(?=(pip|conda) install )")


def as_python(cell: str) -> tuple[str, bool]:
    """Return the code, and whether nothing was left out. What IPython cannot read is unchanged."""
    transformer = _Transformer()  # type: ignore[no-untyped-call]
    empty_lines = cell[: len(cell) - len(cell.lstrip())].count("\n")
    try:
        code = transformer.transform_cell(_INSTALLING.sub("%", cell))
    except (RuntimeError, SyntaxError, ValueError):
        return cell, True
    return "\n" * empty_lines + code.rstrip(), transformer.is_whole


class _Transformer(TransformerManager):
    is_whole = True

    def do_one_token_transform(self, lines: list[str]) -> tuple[bool, list[str]]:
        changed, new = super().do_one_token_transform(lines)  # type: ignore[no-untyped-call]
        if changed:
            at = next(at for at, line in enumerate(new) if line != lines[at])
            joined = ["\n"] * (len(lines) - len(new))
            new[at : at + 1] = [self._without_ipython(new[at], lines[at]), *joined]
        return changed, new

    def _without_ipython(self, line: str, written: str) -> str:
        if not (found := _CALL_OF_IPYTHON.fullmatch(line)):
            return line
        indent, target, arguments = found.groups()
        match ast.literal_eval(arguments):
            case ("time", str(code)) if code:
                return f"{indent}{target}{code}\n"
            case (str(magic), _) if magic in _ONLY_FOR_THE_SCREEN:
                pass
            case _:
                self.is_whole = False
        return f"{indent}pass  # {written.strip()}\n" if indent else f"# {written.strip()}\n"
