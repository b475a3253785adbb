"""Where an edit can be made, and making it: in a syntax tree, or in the text."""

import ast
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from grader.core.syntax import last_line, replaced

_HINTS = ("annotation", "returns", "decorator_list")


class Site(NamedTuple):
    """A node, and where it stands: at `position` in its parent's `field`, or alone there."""

    node: Any
    parent: "Site | None" = None
    field: str = ""
    position: int | None = None

    @property
    def siblings(self) -> list[Any]:
        assert self.parent
        found: list[Any] = getattr(self.parent.node, self.field)
        return found

    def outwards(self) -> Iterator["Site"]:
        """Yield this site, and each that holds it."""
        site: Site | None = self
        while site:
            yield site
            site = site.parent


class Edit(NamedTuple):
    """Puts `new` in the place of `replaces` nodes from the site on. `line` is the one to name.

    A lower `rank` is likelier. `idea` names the misunderstanding that the edit would bear out.
    """

    site: Site
    new: Sequence[ast.AST]
    line: int
    rank: int = 0
    idea: str = ""
    replaces: int = 1


def top(body: Sequence[ast.stmt]) -> Site:
    return Site(ast.Module(list(body), []))


def children(site: Site) -> Iterator[Site]:
    """Yield a site's children in the source's order. Type hints and decorators are never edited."""
    for field, value in ast.iter_fields(site.node):
        if field in _HINTS:
            continue
        for index, child in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if isinstance(child, ast.AST) and (child._fields or isinstance(child, ast.stmt)):
                yield Site(child, site, field, index)


def sites(site: Site) -> Iterator[Site]:
    """Yield this site, and all inside it."""
    yield site
    for child in children(site):
        yield from sites(child)


def applied(edit: Edit) -> tuple[ast.stmt, ...]:
    """Return the file's statements after the edit. Those it does not touch are the same nodes."""
    new: list[Any] = [_placed(node, edit.line) for node in edit.new]
    count = edit.replaces
    for site in edit.site.outwards():
        if site.parent is None:
            break
        if site.position is None:
            (held,) = new
        else:
            held = [*site.siblings[: site.position], *new, *site.siblings[site.position + count :]]
        new, count = [replaced(site.parent.node, **{site.field: held})], 1
    return tuple(new[0].body)


def spliced(lines: Sequence[bytes], edit: Edit) -> bytes:
    """Return the lines of the one node that the edit replaces, as they are afterwards."""
    (new,), old = edit.new, edit.site.node
    first, last = lines[old.lineno - 1], lines[last_line(old) - 1]
    return b"".join(
        [first[: old.col_offset], ast.unparse(new).encode(), last[old.end_col_offset :]]
    )


def _placed(node: ast.AST, line: int) -> ast.AST:
    """Put the nodes that an edit has made on its line."""
    for made in ast.walk(node):
        if "lineno" in made._attributes and not hasattr(made, "lineno"):
            vars(made).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
    return node
