"""Word documents, old and new, and RTF."""

from collections.abc import Iterator

from tfidf_cli.document import Piece
from tfidf_cli.sources.layout import lay_out
from tfidf_cli.sources.office import document_passages, exported_page
from tfidf_cli.sources.streams import Source

SUFFIXES = dict.fromkeys(("docx", "docm", "dotx", "doc", "rtf"), "page")


def read(source: Source) -> Iterator[Piece]:
    from tfidf_cli.sources.package import Package, is_package

    data = source.whole()
    if not is_package(data):
        return exported_page(data) or lay_out(document_passages(data))
    package = Package(data)
    margins = package.linked_text(package.main_part(), "header", "footer", "comments")  # anydoc leaves them out
    # The first, odd and even pages of each section may all have the same header.
    return lay_out([*document_passages(data), *dict.fromkeys(margins)], package.title())
