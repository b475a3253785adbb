"""Shows a notebook as it was handed in, as HTML that runs no script and loads nothing."""

import base64
import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import click
from markdown_it import MarkdownIt
from markupsafe import Markup

from grader.core.errors import InputError

# An SVG that is shown as an image can neither run a script nor load anything.
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
_ATTRIBUTES = {
    "img": {"src", "alt"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
_PRE = Markup('<pre tabindex="0">{}</pre>')
_NOTE = Markup('<p class="note">{}</p>')
_DAMAGED = (AttributeError, LookupError, TypeError, ValueError)


class ShownCell(NamedTuple):
    """`html` is a Markdown cell's text, or a code cell's stored outputs."""

    kind: str
    source: str
    html: list[Markup]


def cells_of(notebook: str) -> list[ShownCell]:
    """Return every cell, uncut. The notebook is one that grading has read."""
    return [_cell(cell) for cell in json.loads(notebook)["cells"]]


def _cell(cell: Mapping[str, Any]) -> ShownCell:
    kind, source = _text(str(cell.get("cell_type"))), _text(cell.get("source", ""))
    try:
        if kind == "markdown":
            return ShownCell(kind, source, [_markdown(source, cell.get("attachments") or {})])
        return ShownCell(kind, source, list(map(_output, cell.get("outputs") or ())))
    except _DAMAGED:
        return ShownCell(kind, source, [_NOTE.format("What this cell has stored is damaged.")])


def _output(output: Mapping[str, Any]) -> Markup:
    """Show the richest form of an output that needs no script."""
    if "text" in output:
        return _PRE.format(click.unstyle(_text(output["text"])))
    if "ename" in output:
        lines = output.get("traceback") or [f"{output['ename']}: {output.get('evalue', '')}"]
        return _PRE.format(click.unstyle(_text("\n".join(lines))))
    data = output["data"]
    if address := _image(data):
        return Markup('<img alt="A stored image" src="{}">').format(address)
    html = _cleaned(_text(data.get("text/html", "")), {})
    if html.striptags() or "<img" in html:
        return html
    if "text/markdown" in data:
        return _markdown(_text(data["text/markdown"]), {})
    plain = next((data[form] for form in ("text/latex", "text/plain") if form in data), "")
    shown = _PRE.format(click.unstyle(_text(plain))) if plain else Markup()
    if others := sorted(set(data) - {"text/latex", "text/plain"}):
        shown += _NOTE.format(_text(f"Only Jupyter can show this output: {', '.join(others)}."))
    return shown


def _image(data: Mapping[str, Any]) -> str:
    """Return the image among an output's forms as a data address, or nothing."""
    for form in _IMAGES:
        if content := _text(data.get(form, "")):
            if content.lstrip().startswith("<"):
                content = base64.b64encode(content.encode()).decode()
            return f"data:{form};base64,{''.join(content.split())}"
    return ""


def _markdown(source: str, attachments: Mapping[str, Any]) -> Markup:
    reader = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    images = {
        reader.normalizeLink(f"attachment:{name}"): _image(data)
        for name, data in attachments.items()
    }
    return _cleaned(reader.render(source), images)


def _cleaned(html: str, images: Mapping[str, str]) -> Markup:
    """Keep text, tables and the images that the notebook itself holds."""
    try:
        import nh3
    except ImportError:
        raise InputError('To read a notebook here, run: pip install ".[serve]"') from None

    def kept(tag: str, attribute: str, value: str) -> str | None:
        if attribute != "src":
            return value
        return value if value.startswith("data:image/") else images.get(value)

    cleaned = nh3.clean(
        html,
        tags=nh3.ALLOWED_TAGS - {"a", "nav", "details", "summary"},
        attributes=_ATTRIBUTES,
        attribute_filter=kept,
        url_schemes={"data", "attachment"},
    )
    absent = "<em>[An image that is not stored in the notebook]</em>"
    # The cleaner writes each attribute between double quotes, and escapes those within it.
    return Markup(re.sub(r'<img(?: (?:alt|title|lang)="[^"]*")*>', absent, cleaned))


def _text(stored: str | list[str]) -> str:
    """Join the lines in which a notebook stores a text."""
    return "".join(stored).encode(errors="replace").decode()
