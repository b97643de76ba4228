"""PowerPoint presentations since 2007, with their speaker notes, comments, diagrams and charts."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfidf_cli.document import Piece
from tfidf_cli.sources.layout import Passage, lay_out
from tfidf_cli.sources.streams import Source

if TYPE_CHECKING:
    from tfidf_cli.sources.package import Package

SUFFIXES = dict.fromkeys(("pptx", "pptm", "ppsx", "potx"), "slide")


def read(source: Source) -> Iterator[Piece]:
    from tfidf_cli.sources.package import Package

    package = Package(source.whole())
    return lay_out(_slides(package), *package.properties())


def _slides(package: "Package") -> Iterator[Passage]:
    for number, slide in enumerate(package.listed_parts("sldId"), 1):
        yield Passage(page=number)
        yield from _shapes(package, slide)
        yield from package.linked_text(slide, "diagramData", "chart", "comments")
        for notes in package.linked(slide, "notesSlide"):
            yield from _shapes(package, notes)


def _shapes(package: "Package", part: str) -> list[Passage]:
    """The title first, wherever it is in the drawing order."""
    from tfidf_cli.sources.package import paragraphs

    titles: list[Passage] = []
    body: list[Passage] = []
    for tree in package.xml(part).iterfind("{*}cSld/{*}spTree"):
        for shape in tree:
            placeholder = shape.find("*/*/{*}ph")
            role = "" if placeholder is None else placeholder.get("type")
            if role in ("title", "ctrTitle"):
                titles.append(Passage(" ".join(paragraphs(shape)), level=1))
            elif role != "sldNum":
                body.append(Passage("\n".join(paragraphs(shape))))
    return titles + body
