"""Word documents, old and new, and RTF, with the headers, footers, comments and text boxes that anydoc leaves out."""

import io
import re
import struct
from collections.abc import Iterator
from itertools import accumulate, pairwise

from tfidf_cli.document import Piece
from tfidf_cli.sources.layout import Passage, lay_out, properties
from tfidf_cli.sources.office import document_passages, ole_properties
from tfidf_cli.sources.sniff import OLE_MAGIC
from tfidf_cli.sources.streams import Source

SUFFIXES = dict.fromkeys(("docx", "docm", "dotx", "doc", "rtf"), "page")

_RTF_MARGIN = rb"\{\\(?:header|footer)[lrf]?(?![a-z]) ?"

# A Word 97 file holds its stories one after another, and its header gives their lengths in this order.
_STORIES = ("body", "footnotes", "margins", "macros", "comments", "endnotes", "boxes", "margin boxes")
_FLAGS_AT, _STORY_LENGTHS_AT, _TEXT_RUNS_AT = 0x0A, 0x4C, 0x1A2
_SECOND_TABLE, _NARROW_RUN = 0x0200, 1 << 30
_FIELD_CODE_OR_CONTROL = r"\x13[^\x13\x14\x15]*|[\0-\x06\x08\x14\x15\x1f]"


def read(source: Source) -> Iterator[Piece]:
    from tfidf_cli.sources.package import Package, is_package

    data = source.whole()
    # The first, odd and even pages of each section may all have the same header, so repeats are dropped.
    if is_package(data):
        package = Package(data)
        margins = package.linked_text(package.main_part(), "header", "footer", "comments")
        body = document_passages(package.mended(r"(?:document\d*|notes)\.xml$", _mend))
        return lay_out([*body, *dict.fromkeys(margins)], *package.properties())
    if data.startswith(OLE_MAGIC):
        return lay_out([*document_passages(data), *dict.fromkeys(_old_margins(data))], *ole_properties(data))
    return lay_out(
        document_passages(re.sub(_RTF_MARGIN, b"{", data)),
        _rtf_property(data, b"title"),
        properties(authors=[_rtf_property(data, b"author")]),
    )


def _mend(xml: bytes) -> bytes:
    """Spell out no-break hyphens, and unwrap the controls of forms, since anydoc drops both."""
    xml = re.sub(rb"<(\w+:|)noBreakHyphen\s*(?:/>|></\1noBreakHyphen>)", rb"<\1t>-</\1t>", xml)
    return re.sub(rb"</?(?:\w+:)?(?:sdt|sdtContent|customXml)(?:\s[^<>]*+)?>", b"", xml)


def _rtf_property(data: bytes, name: bytes) -> str:
    """Read a property as a document of its own, in the file's code page."""
    value = re.search(rb"\{\\%b\b ?([^{}]{1,4000}+)\}" % name, data)
    code_page = b"".join(re.findall(rb"\\ansicpg\d+", data[:200]))
    passages = document_passages(b"{\\rtf1%b %b}" % (code_page, value[1])) if value else []
    return " ".join(passage.text for passage in passages)


def _old_margins(data: bytes) -> Iterator[Passage]:
    import olefile

    with olefile.OleFileIO(io.BytesIO(data)) as container:
        stream = container.openstream("WordDocument").read()
        (flags,) = struct.unpack_from("<H", stream, _FLAGS_AT)
        table_name = "1Table" if flags & _SECOND_TABLE else "0Table"
        if not container.exists(table_name):  # Word 95 and older
            return
        table = container.openstream(table_name).read()
    text = _old_text(stream, table)
    lengths = struct.unpack_from(f"<{len(_STORIES)}I", stream, _STORY_LENGTHS_AT)
    for story, (start, end) in zip(_STORIES, pairwise(accumulate(lengths, initial=0)), strict=True):
        if story in ("margins", "comments", "boxes", "margin boxes"):
            written = text[2 * start : 2 * end].decode("utf-16-le", "replace").replace("\x1e", "-")
            yield from map(Passage, re.split(r"[\r\a]", re.sub(_FIELD_CODE_OR_CONTROL, "", written)))


def _old_text(stream: bytes, table: bytes) -> bytes:
    """All stories in UTF-16, put together from runs that are stored in any order, with one or two bytes a letter."""
    at, size = struct.unpack_from("<II", stream, _TEXT_RUNS_AT)
    if not size:
        return b""
    while table[at] == 1:  # formatting comes first
        at += 3 + struct.unpack_from("<H", table, at + 1)[0]
    count = struct.unpack_from("<I", table, at + 1)[0] // 12
    bounds = struct.unpack_from(f"<{count + 1}I", table, at + 5)
    places = struct.iter_unpack("<2xI2x", table[at + 9 + 4 * count :][: 8 * count])
    runs = []
    for (start, end), (place,) in zip(pairwise(bounds), places, strict=True):
        if place & _NARROW_RUN:
            offset = (place - _NARROW_RUN) // 2
            runs.append(stream[offset : offset + end - start].decode("cp1252", "replace").encode("utf-16-le"))
        else:
            runs.append(stream[place : place + 2 * (end - start)])
    return b"".join(runs)
