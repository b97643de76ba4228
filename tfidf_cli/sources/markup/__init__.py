"""Rewrite the markup in plain text as its reader sees it, with every word on the line that it has in the source."""

from collections.abc import Iterable, Iterator

from tfidf_cli.document import Piece
from tfidf_cli.sources.fields import to_fields
from tfidf_cli.sources.markup.front_matter import front_matter


def readable(pieces: Iterable[Piece], name: str) -> Iterator[Piece]:
    """Yield the pieces of the plain-text file `name` as its reader sees them, with its fields on the first."""
    for number, piece in enumerate(pieces):
        if not number and not piece.resume_at and name.lower().endswith((".md", ".markdown")):
            _, items, problem = front_matter(piece.text)
            piece = piece._replace(fields=to_fields(items), problem=problem)
        yield piece
