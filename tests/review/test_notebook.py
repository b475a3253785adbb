"""A notebook as it was handed in is shown whole, and made safe."""

import json

import pytest

from grader.classroom.review.notebook import cells_of

ABSENT = "<em>[An image that is not stored in the notebook]</em>"


def shown(**cell):
    (only,) = cells_of(json.dumps({"cells": [cell]}))
    return "".join(only.html).strip()


@pytest.mark.parametrize(
    ("source", "html"),
    [
        ("a" * 6000, "a" * 6000),
        ("![](<attachment:my plot.png>)", '<img src="data:image/png;base64,AAAA" alt="">'),
        ("![](https://example.invalid/a.png)", ABSENT),
        ("x <img src=/state onerror=go()>", f"x {ABSENT}"),
        ("[x](https://example.invalid)<script>go()</script>", "x"),
        ('<b id="trouble" style="color: red">x</b>\ud800', "<b>x</b>?"),
    ],
    ids=["long", "pasted", "outside", "handler", "script", "attributes"],
)
def test_text(source, html):
    pasted = {"my plot.png": {"image/png": "AAAA\n"}}
    assert shown(cell_type="markdown", source=source, attachments=pasted) == f"<p>{html}</p>"


@pytest.mark.parametrize(
    ("output", "html"),
    [
        ({"text": ["<b>\n", "2"]}, ">&lt;b&gt;\n2</pre>"),
        ({"ename": "E", "traceback": ["\x1b[31mBad\x1b[0m"]}, ">Bad</pre>"),
        ({"data": {"image/png": 'A"A', "text/plain": "x"}}, 'src="data:image/png;base64,A&#34;A"'),
        ({"data": {"image/svg+xml": "<svg/>"}}, "data:image/svg+xml;base64,PHN2Zy8+"),
        ({"data": {"text/html": "<table><tr><td onclick=a>1"}}, "<tr><td>1</td></tr>"),
        ({"data": {"text/html": "<script>go()</script>"}}, "Only Jupyter can show"),
        (7, "is damaged"),
    ],
)
def test_stored_outputs(output, html):
    assert html in shown(cell_type="code", source="", outputs=[output])
