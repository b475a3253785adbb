"""Values: how they are packed, built, compared, copied and shown.

`kinds/` has a class for each kind of value. The walks here know no kind but the list.
This package also runs in the child, so it imports only the quickest parts of the standard library.
"""

from grader.core.values.kinds.containers import Shared
from grader.core.values.kinds.objects import Foreign, Raised, Seeded
from grader.core.values.kinds.own import Do, Instance
from grader.core.values.kinds.patterns import ANY, TOLERANCE, AnyOrder, Like, Loosely
from grader.core.values.kinds.steps import Code, Let, Named, On, Var
from grader.core.values.kinds.tables import Table
from grader.core.values.packing import MAX_DEPTH, TooLarge, pack, unpack, unpack_tag
from grader.core.values.walks import about, copy, inside, is_object, mapped, same, show, with_tables

__all__ = [
    "ANY",
    "MAX_DEPTH",
    "TOLERANCE",
    "AnyOrder",
    "Code",
    "Do",
    "Foreign",
    "Instance",
    "Let",
    "Like",
    "Loosely",
    "Named",
    "On",
    "Raised",
    "Seeded",
    "Shared",
    "Table",
    "TooLarge",
    "Var",
    "about",
    "copy",
    "inside",
    "is_object",
    "mapped",
    "pack",
    "same",
    "show",
    "unpack",
    "unpack_tag",
    "with_tables",
]
