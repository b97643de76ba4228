"""Jupyter notebooks of formats 3 and 4: their cells and the text that these printed."""

import re
from collections.abc import Iterator
from typing import Any

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.formats import html
from tfidf_cli.sources.layout import Passage, lay_out, passages_in, properties
from tfidf_cli.sources.markup import markdown
from tfidf_cli.sources.streams import Source
from tfidf_cli.sources.text import clean_text, decode

SUFFIXES = {"ipynb": "page"}

_FENCE_OR_HEADING = r"(?ms)^```.*?(?:^```|\Z)|^(#{1,6})[ \t]+([^\n]*)"
_OBJECT_REPR = r"<[^\n]*>"  # "<Figure size 640x480 with 1 Axes>"


def read(source: Source) -> Iterator[Piece]:
    import json

    notebook = json.loads(decode(source.whole()))
    if not isinstance(notebook, dict) or not ("cells" in notebook or "worksheets" in notebook):
        raise UnreadableError("damaged: not a notebook")
    cells = [cell for sheet in notebook.get("worksheets", [notebook]) for cell in sheet["cells"]]
    passages = [passage for cell in cells for passage in _cell(cell)]
    first_heading = next((passage.text for passage in passages if passage.level == 1), "")
    metadata = notebook.get("metadata") or {}
    authors = metadata.get("authors") or metadata.get("author") or []
    authors = authors if isinstance(authors, list) else [authors]
    names = [str(author.get("name", "") if isinstance(author, dict) else author) for author in authors]
    return lay_out(passages, str(metadata.get("title") or first_heading), properties(authors=names))


def _cell(cell: dict[str, Any]) -> Iterator[Passage]:
    text = _joined(cell.get("source") or cell.get("input"))
    if cell.get("cell_type") == "markdown":
        yield from _markdown(markdown.seen(clean_text(text)).decode())
    else:
        yield Passage(text, cell.get("level", 0))
    for output in cell.get("outputs", []):
        yield from _output(output.get("data", output))


def _markdown(text: str) -> Iterator[Passage]:
    start = 0
    for match in re.finditer(_FENCE_OR_HEADING, text):
        if match[1]:
            yield Passage(text[start : match.start()])
            yield Passage(match[2], len(match[1]))
            start = match.end()
    yield Passage(text[start:])


def _output(forms: dict[str, Any]) -> Iterator[Passage]:
    """One of the forms in which an output is stored: the plainest that says anything."""
    plain = _joined(forms.get("text/markdown") or forms.get("text/plain") or forms.get("text"))
    if plain and not re.fullmatch(_OBJECT_REPR, plain):
        yield Passage(plain)
    elif markup := _joined(forms.get("text/html") or forms.get("html")):
        yield from passages_in(html.read(Source(iter([markup.encode("utf-8", "replace")]))))
    else:
        yield Passage(_joined(forms.get("text/latex")) or "\n".join(forms.get("traceback", [])))


def _joined(lines: str | list[str] | None) -> str:
    return lines if isinstance(lines, str) else "".join(lines or [])
