"""PDF files: the text layer, filled fields and notes, with bookmarks as headings and, on request, OCR of scans."""

import unicodedata
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import Any

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources import watchdog
from tfidf_cli.sources.formats import readers
from tfidf_cli.sources.hyphens import marked, rejoined
from tfidf_cli.sources.layout import Passage, lay_out, properties
from tfidf_cli.sources.sniff import suffix_of
from tfidf_cli.sources.streams import Source

SUFFIXES = {"pdf": "page"}

_NEEDS_PASSWORD, _UNKNOWN_SECURITY = 4, 5
_ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸˛", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328", strict=True)
)
_LONGEST_STAMP = 60  # characters that a scanner adds to a page, such as its name or a serial number
_FEWEST_OUTLINES = 200  # shapes on a page whose letters were turned into drawings
_OCR_DPI, _MOST_PIXELS = 250, 30e6


def read(source: Source) -> Iterator[Piece]:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(source.whole())
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (_NEEDS_PASSWORD, _UNKNOWN_SECURITY)
        raise UnreadableError("encrypted" if locked else "damaged: not a whole PDF file") from error
    with document:
        with suppress(pypdfium2.PdfiumError):
            document.init_forms()
        texts, scans, damaged = _pages(document)
        texts, bookmarks = rejoined(texts), _bookmarks(document)
        title, author = (_string(pypdfium2.raw.FPDF_GetMetaText, document, key) for key in (b"Title", b"Author"))
        fields, line, left_out = properties(authors=[author]), 1, _left_out(document)
        for pages in _recognized(document, texts, scans, damaged) if source.options.ocr else [range(len(texts))]:
            passages = [passage for at in pages for passage in _passages(texts[at], at + 1, bookmarks.get(at, {}))]
            unread = {"scans": 0 if source.options.ocr else len(scans), "damaged": len(damaged)}
            counts = [f"{count} of {len(texts)} pages are {what}" for what, count in unread.items() if count]
            problem = ", ".join([*counts, *left_out])
            for piece in lay_out(passages, title, fields):
                yield piece._replace(first_line=line, problem=problem and f"partly read: {problem}")
                line += piece.text.count(b"\n")
                title, fields = "", None
    if line == 1:
        raise UnreadableError("damaged: no page can be read" if damaged and not scans else "no text layer")


def _left_out(document: Any) -> list[str]:
    """Name what holds text but is on no page. A dynamic form or a portfolio has only a cover there."""
    from pypdfium2 import raw

    files = (raw.FPDFDoc_GetAttachment(document, at) for at in range(raw.FPDFDoc_GetAttachmentCount(document)))
    names = [_string(raw.FPDFAttachment_GetName, file) for file in files if file]
    count = sum(suffix_of(name) in ("txt", "csv", *readers()) for name in names)  # not a printer's settings
    is_dynamic = document.get_formtype() == raw.FORMTYPE_XFA_FULL
    return [f"attached documents are left out ({count})"] * bool(count) + ["an XFA form is left out"] * is_dynamic


def _pages(document: Any) -> tuple[list[str], list[int], list[int]]:
    """Return each page's text, the indexes of the scanned pages and those of the damaged ones."""
    from pypdfium2 import PdfiumError

    texts, scans, damaged = [""] * len(document), [], []
    for index in range(len(texts)):
        if index % 20 == 19:
            watchdog.reset()
        try:
            with closing(document[index]) as page:
                text = _text(page.get_textpage()).strip()
                if len(text) < _LONGEST_STAMP and _is_scan(page, bool(text)):
                    scans.append(index)
                texts[index] = "\n\n".join([text, *_annotations(page, document.formenv)])
        except PdfiumError:
            damaged.append(index)
    if len(scans) * 2 <= len(texts):  # a few words on a large picture are then a cover or a slide, not a stamp
        scans = [index for index in scans if not texts[index][:1].strip()]
    return texts, scans, damaged


def _text(textpage: Any) -> str:
    """Return the page's text, with each accent on the letter that it is drawn over, as TeX sets them apart."""
    text: str = textpage.get_text_bounded()
    for accent in [accent for accent in _ACCENTS if accent in text]:
        pairs = {}
        with closing(textpage.search(accent, match_case=True)) as searcher:
            for at, _ in iter(searcher.get_next, None):
                left, _, right, _ = textpage.get_charbox(at)
                for other in {min(at + 1, textpage.count_chars() - 1), max(at - 1, 0)}:
                    start, _, end, _ = textpage.get_charbox(other)
                    if start < (left + right) / 2 < end and (letter := textpage.get_text_range(other, 1)).isalpha():
                        written = accent + letter if other > at else letter + accent
                        pairs[written] = letter.replace("ı", "i") + _ACCENTS[accent]
        for written in sorted(pairs, key=lambda pair: pair[0] != accent):
            text = text.replace(written, pairs[written])
    return unicodedata.normalize("NFKC", text.replace("\r\n", "\n"))


def _is_scan(page: Any, has_text: bool) -> bool:
    from pypdfium2 import raw

    width, height = page.get_size()
    for number, item in enumerate(page.get_objects()):
        if number >= _FEWEST_OUTLINES:
            return not has_text
        if item.type == raw.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = item.get_bounds()
            if not has_text or (right - left) * (top - bottom) > width * height * 0.7:
                return True
    return False


def _annotations(page: Any, form: Any) -> Iterator[str]:
    from pypdfium2 import raw

    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET:
            # The value may be kept in a parent field, which only the form knows.
            value = _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation) if form else ""
            value = value or _string(raw.FPDFAnnot_GetStringValue, annotation, b"V")
            if value not in ("", "Off", "Yes", "On"):  # the states of a tick box
                yield value.replace("\r\n", "\n").replace("\r", "\n")
        elif kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):  # a popup repeats its note
            yield _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        raw.FPDFPage_CloseAnnot(annotation)


def _string(function: Callable[..., int], *arguments: object) -> str:
    """Call one of PDFium's functions that fill a buffer. pypdfium2's wrappers raise on text that is not valid."""
    import ctypes

    size = function(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    function(*arguments, buffer, size)
    return bytes(buffer).decode("utf-16-le", "ignore").rstrip("\0")


def _bookmarks(document: Any) -> dict[int, dict[str, int]]:
    """Return, for each page's index, the level of each title that leads to it."""
    from pypdfium2 import raw

    levels: dict[int, dict[str, int]] = {}
    for bookmark in document.get_toc():
        title = _unnumbered(unicodedata.normalize("NFKC", _string(raw.FPDFBookmark_GetTitle, bookmark)))
        if title and (target := bookmark.get_dest()):
            levels.setdefault(target.get_index(), {})[title] = bookmark.level + 1
    return levels


def _recognized(document: Any, texts: list[str], scans: list[int], damaged: list[int]) -> Iterator[range]:
    """Add the text of the scans to `texts`, and yield the pages as they become ready, a few at a time."""
    from concurrent.futures import ThreadPoolExecutor

    from tfidf_cli.sources import ocr

    start = done = 0
    while done < len(scans):
        with ocr.available_cores() as cores, ThreadPoolExecutor(cores) as pool:
            batch = scans[done : done + 4 * cores]
            results = [pool.submit(ocr.recognize, *_rendered(document, index)) for index in batch]
            with watchdog.paused():
                pool.shutdown()
        found = {}
        for index, result in zip(batch, results, strict=True):
            try:
                found[index] = marked("".join(result.result()))
            except UnreadableError as error:
                if error.cause != "parser timed out":  # the fault is then not the page's
                    raise
                damaged.append(index)
        for index, text in zip(found, rejoined([*found.values()]), strict=True):
            texts[index] = f"{text.strip()}\n\n{texts[index]}"
        yield range(start, batch[-1] + 1)
        start, done = batch[-1] + 1, done + len(batch)
    yield range(start, len(texts))


def _rendered(document: Any, index: int) -> tuple[bytes, str, str]:
    """Return the page as a PGM picture, and the arguments that give Tesseract its resolution."""
    watchdog.reset()
    with closing(document[index]) as page:
        width, height = page.get_size()
        scale = min(_OCR_DPI / 72, (_MOST_PIXELS / (width * height)) ** 0.5, 30_000 / max(width, height))
        with closing(page.render(scale, grayscale=True, draw_annots=False, may_draw_forms=False)) as bitmap:
            picture = b"P5 %d %d 255\n%b" % (bitmap.stride, bitmap.height, bytes(bitmap.buffer))
    return picture, "--dpi", str(_OCR_DPI)


def _passages(page: str, number: int, levels: dict[str, int]) -> Iterator[Passage]:
    """A line is a heading if, numbering aside, it is the title of one of the page's bookmarks."""
    yield Passage(page=number)
    lines = page.split("\n")
    start = 0
    for at, line in enumerate(lines if levels else []):
        if level := levels.pop(_unnumbered(line), 0):
            yield Passage("\n".join(lines[start:at]))
            yield Passage(line, level)
            start = at + 1
    yield Passage("\n".join(lines[start:]))


def _unnumbered(title: str) -> str:
    return title.lstrip("0123456789. ").rstrip().lower()
