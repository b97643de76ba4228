"""Pictures, which are read only with OCR."""

import re
from collections.abc import Iterator

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.layout import Passage, lay_out
from tfidf_cli.sources.sniff import PICTURE_MAGIC
from tfidf_cli.sources.streams import Source

SUFFIXES = dict.fromkeys(("png", "jpg", "jpeg", "gif", "tif", "tiff", "webp", "bmp"), "page")

_TIFF_SECONDS = 3600  # it may hold a whole scanned document


def read(source: Source) -> Iterator[Piece]:
    from tfidf_cli.sources import hyphens, ocr, watchdog

    data = source.whole()
    if len(data) < 32 or not re.match(PICTURE_MAGIC, data):
        raise UnreadableError("damaged: not a picture")
    with watchdog.paused():
        pages = ocr.recognize(data, seconds=_TIFF_SECONDS if data.startswith((b"II", b"MM")) else ocr.PAGE_SECONDS)
    if not "".join(pages).strip():
        raise UnreadableError("picture with no text")
    pages = hyphens.rejoined([hyphens.marked(page) for page in pages])
    has_pages = any(map(str.strip, pages[1:]))
    return lay_out(Passage(text, page=number if has_pages else 0) for number, text in enumerate(pages, 1))
