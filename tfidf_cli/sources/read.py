"""Turn a file of any format into pieces of text."""

from collections.abc import Callable, Iterator

from tfidf_cli.document import Piece
from tfidf_cli.sources.formats import parsed_pieces, reader_for, suffix_of
from tfidf_cli.sources.markup import readable
from tfidf_cli.sources.plain import plain_pieces
from tfidf_cli.sources.streams import file_blocks, is_gzipped


def read_file(
    path: str, resume_at: int = 0, first_line: int = 1, on_read: Callable[[bytes], object] = len
) -> Iterator[Piece]:
    """The file's pieces in order; none if it is empty. Any step may raise UnreadableError.

    After a file has grown, the `resume_at` and `first_line` of its last piece give the pieces that a fresh read
    gives from that one on. `on_read` gets the bytes of such a file as they are read: all of them, or none.
    """
    if is_isolated(path):
        from tfidf_cli.sources.isolation import isolated_pieces

        return isolated_pieces(path)
    if is_extracted(path):
        return parsed_pieces(path)
    if is_gzipped(path):
        return (piece._replace(resume_at=0) for piece in readable(plain_pieces(file_blocks(path)), path))
    return readable(plain_pieces(_observed(file_blocks(path, resume_at), on_read), resume_at, first_line), path)


def _observed(blocks: Iterator[bytes], on_read: Callable[[bytes], object]) -> Iterator[bytes]:
    for block in blocks:
        on_read(block)
        yield block


def is_extracted(path: str) -> bool:
    """Whether the name is that of a format other than plain text."""
    return reader_for(path) is not None


def is_isolated(path: str) -> bool:
    """Whether a file of this name is read in a child process."""
    reader = reader_for(path)
    return reader is not None and not getattr(reader, "IN_PROCESS", False)


def page_noun(name: str) -> str:
    """What `Piece.pages` counts in a file of this name: "page", "slide", "sheet" or "message"."""
    reader = reader_for(name)
    return reader.SUFFIXES[suffix_of(name)] if reader else "page"
