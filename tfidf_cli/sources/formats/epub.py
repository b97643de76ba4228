"""EPUB books."""

from collections.abc import Iterator

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.layout import lay_out
from tfidf_cli.sources.office import document_passages
from tfidf_cli.sources.streams import Source

SUFFIXES = {"epub": "page"}


def read(source: Source) -> Iterator[Piece]:
    from tfidf_cli.sources.package import Package

    data = source.whole()
    package = Package(data)
    # Books without DRM list their obfuscated fonts here too.
    locked = package.xml("META-INF/encryption.xml").iterfind(".//{*}CipherReference")
    if any(part.get("URI", "").endswith(("html", "htm", "xml")) for part in locked):
        raise UnreadableError("encrypted")
    root = package.xml("META-INF/container.xml").find(".//{*}rootfile")
    return lay_out(document_passages(data), "" if root is None else package.title(root.get("full-path", "")))
