"""Read a test's marks where gradescope-utils' runner does not, and define a test that fails."""

import inspect
import os
import unittest
from typing import Any


def about(function: Any, group: str, name: str) -> dict[str, Any]:
    """Describe a test function. `group` is the name of its class, or empty."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return {
        "title": (inspect.getdoc(function) or "").strip().partition("\n")[0]
        if function.__doc__
        else "",
        "name": name,
        "group": group,
        "points": getattr(function, "__weight__", None),
        "number": getattr(function, "__number__", None),
        "visibility": getattr(function, "__visibility__", None),
        "place": [_within_the_project(code.co_filename), code.co_firstlineno] if code else None,
    }


def _within_the_project(path: str) -> str:
    return os.path.abspath(path).removeprefix(os.getcwd() + os.sep).replace(os.sep, "/")


def marked(function: Any, passed: bool) -> dict[str, Any]:
    """Return the fields of a result that the decorators decide."""
    fields: dict[str, Any] = {}
    if isinstance(score := getattr(function, "__score__", None), int | float):
        fields["score"] = score
        del getattr(function, "__func__", function).__score__
    if not passed and (message := getattr(function, "__hide_errors__", None)):
        fields |= {"message": message, "printed": "", "is_terse": True}
    return fields


class MustFail(unittest.TestCase):
    """A test that passes only if the means of failing have been tampered with."""

    def test_it(self) -> None:
        claims = [
            (self.assertEqual, 1, 2),
            (self.assertEqual, "a", "b"),
            (self.assertEqual, [1], [2]),
            (self.assertNotEqual, 1, 1),
            (self.assertAlmostEqual, 1, 2),
            (self.assertTrue, False),
            (self.assertFalse, True),
            (self.assertIn, 1, []),
            (self.assertIs, 1, None),
            (self.assertRaises, ValueError, int),
            (self.fail,),
        ]
        for claim, *arguments in claims:
            try:
                claim(*arguments)  # type: ignore[operator]
            except AssertionError:
                continue
            return
        raise AssertionError("it must fail")
