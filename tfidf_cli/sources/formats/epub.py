"""EPUB books. Their chapters are read as HTML, since few are the well-formed XML that they should be."""

import posixpath
import re
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.formats import html
from tfidf_cli.sources.layout import Passage, lay_out
from tfidf_cli.sources.streams import Source
from tfidf_cli.sources.text import decode

if TYPE_CHECKING:
    from tfidf_cli.sources.package import Package

SUFFIXES = {"epub": "page"}

_LISTING_OR_LINE_END = r"(?is)(<pre[\s>].*?(?:</pre>|\Z))|[\r\n]\s*"
_PARAGRAPH_BREAK = r"(?i)(?=<(?:p|div|h[1-6]|li|tr|dt|blockquote|pre)[\s>])|(?<=</h[1-6]>)"


def read(source: Source) -> Iterator[Piece]:
    from urllib.parse import unquote

    from tfidf_cli.sources.package import Package

    package = Package(source.whole())
    # Books without DRM list their obfuscated fonts here too.
    locked = package.xml("META-INF/encryption.xml").iterfind(".//{*}CipherReference")
    if any(part.get("URI", "").endswith(("html", "htm", "xml")) for part in locked):
        raise UnreadableError("encrypted")
    root = package.loose_xml("META-INF/container.xml").find(".//{*}rootfile")
    contents = "" if root is None else root.get("full-path", "")
    book = package.loose_xml(contents)
    files = {item.get("id"): unquote(item.get("href", "")) for item in book.iterfind(".//{*}item")}
    spine = (files.get(entry.get("idref"), "") for entry in book.iterfind(".//{*}itemref"))
    chapters = [posixpath.normpath(posixpath.join(posixpath.dirname(contents), name)) for name in spine]
    if not chapters or not all(name in package.sizes for name in chapters):  # a damaged table of contents
        chapters += sorted(name for name in package.sizes if name.lower().endswith(("html", "htm")))
    if not chapters:
        raise UnreadableError("damaged: no chapters")
    title, fields = package.properties(contents)
    return lay_out(chain([Passage(title)], _passages(package, chapters)), title, fields)


def _passages(package: "Package", chapters: list[str]) -> Iterator[Passage]:
    for name in dict.fromkeys(chapters):
        if name.lower().endswith((".jpg", ".jpeg", ".png", ".gif", ".webp")):  # comics list their pictures as pages
            continue
        markup = re.sub(_LISTING_OR_LINE_END, lambda found: found[1] or " ", decode(package.read(name)))
        markup = re.sub(_PARAGRAPH_BREAK, "\n\n", markup)
        # A chapter's <title> is not on its pages, and mostly repeats the book's.
        for piece in html.read(Source(iter([markup.encode()])), with_title=False):
            levels = {offset: level for offset, level, _ in piece.headings}
            for paragraph in re.finditer(rb"\S(?:[^\n]++|\n(?!\n))*+", piece.text):
                yield Passage(paragraph[0].decode(), levels.get(paragraph.start(), 0))
