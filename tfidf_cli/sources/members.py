"""Read each member of a mailbox or an archive as a document of its own."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.formats import source_pieces, unreadable
from tfidf_cli.sources.streams import Source


class Member(NamedTuple):
    name: str  # unique in its container
    source: Source
    date: str = ""  # for a document that gives none itself
    resume_at: int = 0


def member_pieces(
    members: Iterable[Member], read: Callable[[Source], Iterator[Piece]] = source_pieces
) -> Iterator[Piece]:
    """Yield every member's pieces. Damage costs only the member that has it or, in the container, those after it."""
    member = None
    try:
        for member in members:
            yield from _pieces(member, read)
    except Exception as error:
        failure = unreadable(error)
        if member is None or not failure.cause.startswith("damaged"):
            raise failure from error
        yield Piece(b"", problem=f"partly read: {failure.cause}")


def _pieces(member: Member, read: Callable[[Source], Iterator[Piece]]) -> Iterator[Piece]:
    last_name, problem = None, ""
    try:
        for piece in read(member.source):
            name = f"{member.name}#{piece.member}" if piece.member else member.name
            if name != last_name and member.date and "date" not in (piece.fields or ()):
                piece = piece._replace(fields={**(piece.fields or {}), "date": (member.date,)})
            yield piece._replace(member=name, resume_at=0 if last_name else member.resume_at)
            last_name = name
    except Exception as error:
        if not isinstance(failure := unreadable(error), UnreadableError):
            raise
        problem = f"partly read: {failure.cause}" if last_name else failure.cause
    if budget := member.source.options.budget:
        budget.spend()  # past a limit of the whole archive, no other member can be read either
    if problem or not last_name:
        fields = {"date": (member.date,)} if member.date and last_name != member.name else None
        resume_at = 0 if last_name else member.resume_at
        yield Piece(b"", resume_at=resume_at, member=member.name, fields=fields, problem=problem or "empty")
