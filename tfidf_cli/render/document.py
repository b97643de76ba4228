"""A document's numbered lines, with its pages marked."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tfidf_cli.render.hits import page_label
from tfidf_cli.render.styled import FAINT, MATCH, Line, Span
from tfidf_cli.render.text import visible_line

if TYPE_CHECKING:
    from tfidf_cli.search.documents import Line as SourceLine


def document_lines(lines: "Iterable[SourceLine]", format: str, pointed: int | None = None) -> Iterator[Line]:
    """The margin is one tab stop wide, so the text's own tabs line up. `pointed` is the line to draw the eye to."""
    last_page = None
    for number, text, page in lines:
        if page and page != last_page:
            yield [Span(f"────── {page_label(format, page)} ──────", "cyan")]
        last_page = page
        margin = Span(f"{number:>6}>", MATCH) if number == pointed else Span(f"{number:>6} ", FAINT)
        shown = visible_line(text)
        yield [margin, Span(f" {shown}")] if shown else [margin._replace(text=margin.text.rstrip())]
