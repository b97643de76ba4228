"""Read what anydoc parses, and the properties of old Office files."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from tfidf_cli.document import Fields
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.layout import Passage, properties

if TYPE_CHECKING:
    from anydoc import Block, Inline, Table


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
            rows = ([" ".join(cell.split()) for cell in row if cell] for row in _rows(table))
            tables.setdefault(heading, []).extend(rows)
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
            yield Passage("\n".join(map("\t".join, _rows(table))))
        elif quoted := block.blocks:
            yield from _passages(quoted)
        else:
            yield Passage(block.text or "")


def _rows(table: "Table") -> Iterator[list[str]]:
    return ([_cell_text(cell.blocks) for slot in row if (cell := slot.cell)] for row in table.grid)


def _cell_text(blocks: "list[Block]") -> str:
    if len(blocks) == 1 and (content := blocks[0].content):  # as nearly every cell of a large sheet is
        return _text(content)
    return " ".join([passage.text for passage in _passages(blocks)])


def _text(inlines: "list[Inline]") -> str:
    return "".join([inline.text or _other_text(inline) for inline in inlines])


def _other_text(inline: "Inline") -> str:
    return {"line_break": "\n", "image": " "}.get(inline.kind) or _text(inline.content or [])
