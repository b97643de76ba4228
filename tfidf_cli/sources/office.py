"""Read what anydoc parses, and web pages that were saved under an office suffix."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from tfidf_cli.document import Fields, Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.layout import Passage, properties
from tfidf_cli.sources.streams import Source

if TYPE_CHECKING:
    from anydoc import Block, Inline


def exported_page(data: bytes) -> Iterator[Piece] | None:
    """Wikis and reporting tools export HTML or MHTML as .doc and .xls, since Word and Excel open it."""
    from tfidf_cli.sources.formats import html, mail

    if re.match(rb"(?:\xef\xbb\xbf)?\s*<|\xff\xfe<", data):
        return html.read(Source(iter([data])))
    if re.match(rb"(?:[\w-]+:.*\n){0,9}MIME-Version:", data[:2000]):
        return mail.read(Source(iter([data])))
    return None


def document_passages(data: bytes) -> Iterator[Passage]:
    """The body, and then the footnotes and endnotes. The content tells the format."""
    import anydoc

    try:
        document = anydoc.to_document(data)
    except anydoc.EncryptedError as error:
        raise UnreadableError("encrypted") from error
    except anydoc.UnsupportedError as error:
        raise UnreadableError("damaged: not the format that its name says") from error
    except anydoc.ResourceLimitError as error:
        excess = "nested too deeply" if "depth" in error.limit else f"past the parser's {error.limit}"
        raise UnreadableError(f"too large: {excess}") from error
    yield from _passages(document.blocks)
    for note in document.notes:
        yield from _passages(note.blocks)


def tables_by_heading(data: bytes) -> dict[str, list[list[str]]]:
    """Return the cells that are not empty, row by row, under each heading or under ""."""
    import anydoc

    tables: dict[str, list[list[str]]] = {}
    heading = ""
    for block in anydoc.to_document(data).blocks:
        if table := block.table:
            rows = ([_cell_text(cell.blocks) for slot in row if (cell := slot.cell)] for row in table.grid)
            tables.setdefault(heading, []).extend([" ".join(cell.split()) for cell in row if cell] for row in rows)
        elif block.level:
            heading = " ".join(_text(block.content or []).split())
    return tables


def ole_properties(data: bytes) -> tuple[str, Fields | None]:
    """Return the title and fields of a file from before Office 2007. Damage to them costs only them."""
    import olefile

    with suppress(Exception), olefile.OleFileIO(io.BytesIO(data)) as container:
        summary = container.get_metadata()
        codec = "mac-roman" if summary.codepage == 10000 else f"cp{summary.codepage & 0xFFFF}"
        title, author = (
            value.decode(codec, "replace") if isinstance(value, bytes) else value or ""
            for value in (summary.title, summary.author)
        )
        return title, properties(authors=[author])
    return "", None


def _passages(blocks: "list[Block]") -> Iterator[Passage]:
    for block in blocks:
        if content := block.content:
            yield Passage(_text(content), block.level or 0)
        elif listing := block.list:
            for item in listing.items:
                yield from _passages(item.blocks)
        elif table := block.table:
            rows = ([_cell_text(cell.blocks) for slot in row if (cell := slot.cell)] for row in table.grid)
            yield Passage("\n".join("\t".join(row) for row in rows))
        elif quoted := block.blocks:
            yield from _passages(quoted)
        else:
            yield Passage(block.text or "")


def _cell_text(blocks: "list[Block]") -> str:
    return " ".join([passage.text for passage in _passages(blocks)])


def _text(inlines: "list[Inline]") -> str:
    return "".join([inline.text or _other_text(inline) for inline in inlines])


def _other_text(inline: "Inline") -> str:
    return {"line_break": "\n", "image": " "}.get(inline.kind) or _text(inline.content or [])
