"""PowerPoint 97-2003 presentations, walked record by record because anydoc does not say where slides start."""

import io
import struct
from collections.abc import Iterator

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.layout import Passage, lay_out
from tfidf_cli.sources.office import ole_properties
from tfidf_cli.sources.streams import Source

SUFFIXES = dict.fromkeys(("ppt", "pps"), "slide")

_ENCRYPTED_TOKEN = 0xF3D1C4DF
_NOTES_ATOM, _PAGE_ENTRY, _PAGE_LIST = 0x03F1, 0x03F3, 0x0FF0
_TEXT_HEADER, _WIDE_TEXT, _NARROW_TEXT = 0x0F9F, 0x0FA0, 0x0FA8
_SLIDE_LIST, _NOTES_LIST = 0x0F, 0x2F  # the options of a page list
_TITLE_ROLES = (0, 6)

Record = tuple[int, int, memoryview]  # kind, options, body


def read(source: Source) -> Iterator[Piece]:
    import olefile

    data = source.whole()
    with olefile.OleFileIO(io.BytesIO(data)) as container:
        token, last_edit = struct.unpack_from("<II", container.openstream("Current User").read(), 12)
        if token == _ENCRYPTED_TOKEN:
            raise UnreadableError("encrypted")
        stream = container.openstream("PowerPoint Document").read()
    return lay_out(slide_passages(stream, last_edit), *ole_properties(data))


def slide_passages(stream: bytes, last_edit: int) -> Iterator[Passage]:
    """The slides in the order of the show, each followed by its notes, as of the last save."""
    data = memoryview(stream)
    offsets = _object_offsets(data, last_edit)
    document = _body(data, offsets[_number(_body(data, last_edit), 16)])
    lists = {options: body for kind, options, body in _children(document) if kind == _PAGE_LIST}

    def pages(which: int) -> list[tuple[int, list[Record]]]:
        """Each page's id and records: its outline text is in the list, its shapes in an object of its own."""
        found: list[tuple[int, list[Record], memoryview]] = []
        for kind, options, body in _children(lists.get(which, data[:0])):
            if kind == _PAGE_ENTRY:
                found.append((_number(body, 12), [], _body(data, offsets[_number(body, 0)])))
            elif found:
                found[-1][1].append((kind, options, body))
        return [(page_id, [*outline, *_atoms(shapes)]) for page_id, outline, shapes in found]

    notes = {_number(body, 0): page for _, page in pages(_NOTES_LIST) for kind, _, body in page if kind == _NOTES_ATOM}
    for number, (slide_id, records) in enumerate(pages(_SLIDE_LIST), 1):
        yield Passage(page=number)
        yield from sorted(_texts(records + notes.get(slide_id, [])), key=lambda passage: -passage.level)


def _texts(records: list[Record]) -> Iterator[Passage]:
    level = 0
    for kind, _, body in records:
        if kind == _TEXT_HEADER:
            level = int(_number(body, 0) in _TITLE_ROLES)
        elif kind in (_WIDE_TEXT, _NARROW_TEXT):
            text = str(body, "utf-16-le" if kind == _WIDE_TEXT else "latin-1", "replace")
            if text != "*":  # stands for a date or slide number
                yield Passage(text.replace("\v", "\r"), level)


def _object_offsets(data: memoryview, edit_at: int) -> dict[int, int]:
    """Where the newest copy of each object is. Every save appends a directory of the objects that it changed."""
    offsets: dict[int, int] = {}
    seen = {0}
    while edit_at not in seen:
        seen.add(edit_at)
        edit = _body(data, edit_at)
        numbers = (number for (number,) in struct.iter_unpack("<I", _body(data, _number(edit, 12))))
        for run in numbers:
            count, first = divmod(run, 1 << 20)
            for object_id, offset in zip(range(first, first + count), numbers, strict=False):
                offsets.setdefault(object_id, offset)
        edit_at = _number(edit, 8)
    return offsets


def _atoms(container: memoryview) -> Iterator[Record]:
    for kind, options, body in _children(container):
        if options & 0xF == 0xF:
            yield from _atoms(body)
        else:
            yield kind, options, body


def _children(container: memoryview) -> Iterator[Record]:
    at = 0
    while at + 8 <= len(container):
        options, kind, size = struct.unpack_from("<HHI", container, at)
        yield kind, options, container[at + 8 : at + 8 + size]
        at += 8 + size


def _body(data: memoryview, at: int) -> memoryview:
    return data[at + 8 : at + 8 + _number(data, at + 4)]


def _number(data: memoryview, at: int) -> int:
    return int(struct.unpack_from("<I", data, at)[0])
