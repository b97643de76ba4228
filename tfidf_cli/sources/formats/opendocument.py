"""OpenDocument texts, spreadsheets, presentations and drawings."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.layout import Passage, lay_out
from tfidf_cli.sources.streams import Source

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

SUFFIXES = {"odt": "page", "ott": "page", "odg": "page", "ods": "sheet", "ots": "sheet", "odp": "slide", "otp": "slide"}

_OFFICE, _TEXT, _TABLE, _DRAW, _PRESENTATION = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "text", "table", "drawing", "presentation")
)
_PARAGRAPH, _HEADING, _ROW = f"{_TEXT}p", f"{_TEXT}h", f"{_TABLE}table-row"
_SPACES = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_ASIDES = {f"{_TEXT}note", f"{_OFFICE}annotation"}
_UNSEEN = {f"{_TEXT}tracked-changes", f"{_TABLE}tracked-changes", f"{_TEXT}page-number", f"{_OFFICE}binary-data"}


def read(source: Source) -> Iterator[Piece]:
    from tfidf_cli.sources.package import Package

    package = Package(source.whole())
    if b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise UnreadableError("encrypted")
    body = package.xml("content.xml").find(f"{_OFFICE}body/*")
    if body is None:
        raise UnreadableError("damaged: no content")
    passages: list[Passage] = []
    if body.tag == f"{_OFFICE}text":
        margins: list[Passage] = []
        for styles in package.loose_xml("styles.xml").iterfind(f"{_OFFICE}master-styles"):
            _add_blocks(styles, margins)
        _add_blocks(body, passages)
        passages += dict.fromkeys(margins)
    else:
        for number, page in enumerate(body.findall(f"{_DRAW}page") or body.findall(f"{_TABLE}table"), 1):
            content: list[Passage] = []
            _add_blocks([page], content)
            if any(passage.text.strip() for passage in content):
                passages.append(Passage(page.get(f"{_TABLE}name", ""), level=1, page=number))
                passages += sorted(content, key=lambda passage: not passage.level)
    return lay_out(passages, *package.properties("meta.xml"))


def _add_blocks(parent: "Iterable[Element]", passages: list[Passage]) -> None:
    for element in parent:
        if element.tag in (_PARAGRAPH, _HEADING):
            asides: list[Passage] = []
            level = int(element.get(f"{_TEXT}outline-level") or 1) if element.tag == _HEADING else 0
            passages.append(Passage(_inline_text(element, asides), level))
            passages += asides
        elif element.tag == f"{_TABLE}table" or element.tag == _ROW:
            passages.append(Passage(_joined(element, "\t" if element.tag == _ROW else "\n")))
        elif element.get(f"{_PRESENTATION}class") == "title":
            passages.append(Passage(_joined(element, " "), level=1))
        elif element.tag not in _UNSEEN:
            _add_blocks(element, passages)


def _joined(parent: "Element", separator: str) -> str:
    passages: list[Passage] = []
    _add_blocks(parent, passages)
    return separator.join([passage.text for passage in passages if passage.text])


def _inline_text(parent: "Element", asides: list[Passage]) -> str:
    """Footnotes, comments and text boxes go to `asides`, so that they don't break up the sentence."""
    text = [parent.text or ""]
    for element in parent:
        if element.tag in _ASIDES or (element.tag.startswith(_DRAW) and element.tag != f"{_DRAW}a"):
            _add_blocks(element, asides)
        elif element.tag not in _UNSEEN:
            text.append(_SPACES.get(element.tag) or _inline_text(element, asides))
        text.append(element.tail or "")
    return "".join(text)
