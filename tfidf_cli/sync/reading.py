"""Reading a file for the index: as little of it as has changed, with a digest of the very bytes that were read."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import attrgetter

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.read import read_file
from tfidf_cli.store.catalog import UNSEEN, Tail
from tfidf_cli.sync.fingerprints import Digest, digests
from tfidf_cli.sync.jobs import MAX_WHOLE_BYTES, FileOutcome, FileTask

_START: Tail = (0, 0, 1, 1)
_SMALL_FAILURE = 1 << 20  # bytes; a larger file that has no text is quicker tried again than hashed
_SMALLEST_SCAN = 16 << 10  # bytes of a mail that could have one attached
_SCAN_PROBLEMS = ("picture", "no text layer", "are scans")


class FileReading:
    """Yields each new piece after its part and its number within its document, and then has an `outcome`.

    A file with no text yields one empty piece, by which it is found by name.
    """

    outcome: FileOutcome

    def __init__(self, path: str, task: FileTask, is_chunked: bool) -> None:
        self._path, self._task, self._is_chunked = path, task, is_chunked

    def __iter__(self) -> Iterator[tuple[int, int, Piece]]:
        task = self._task
        if (resumed := self._start()) is None:
            self.outcome = FileOutcome(task.number, task.known_digest, task.known_size, None)
            return
        (first_part, offset, line, number), digest = resumed
        part, tail, failure, is_mail = first_part, task.tail if offset else None, None, False
        # Only a mailbox is resumed at a member, and any other text within its one document.
        member, continues = "", first_part
        problems: dict[str, str] = {}
        try:
            pieces = read_file(
                self._path, offset, line, first_member=number, ocr=task.ocr, hidden=task.hidden, digest=digest
            )
            pieces = pieces if self._is_chunked else _joined(pieces)
            if offset:
                kept, pieces = _kept_message(pieces, task.known_size)
                part = first_part = first_part + len(kept)
                problems = {piece.member: piece.problem for piece in kept if piece.problem}
            for piece in pieces:
                if piece.member != member:
                    member, continues = piece.member, 0
                if piece.problem:
                    problems[member] = piece.problem
                if piece.resume_at:
                    tail = (part, piece.resume_at, piece.first_line, _number(member) or 1)
                is_mail = is_mail or piece.format == "mail"
                yield part, continues, piece
                part, continues = part + 1, continues + 1
        except UnreadableError as error:
            failure = error
        if not part:
            yield 0, 0, Piece(b"")
        reasons = [f"{name}\0{problem}" for name, problem in problems.items()]
        value, size = digest.value, digest.size
        if failure:
            reasons.append(f"\0partly read: {failure.cause}" if part else failure.cause)
            value, size, tail = self._whole_digest(digest), task.size, None
        has_scans = is_mail and size > _SMALLEST_SCAN
        has_scans = has_scans or any(mark in reason for reason in reasons for mark in _SCAN_PROBLEMS)
        self.outcome = FileOutcome(task.number, value, size, first_part, tail, reasons, has_scans, may_pass(failure))

    def _start(self) -> tuple[Tail, Digest] | None:
        """Return where to read from and the digest of what comes before, or None if the content is as it was."""
        task, tail = self._task, self._task.tail or _START
        if task.known_digest != UNSEEN and (
            task.size == task.known_size or (task.tail and task.size > task.known_size)
        ):
            found = digests(self._path, tail[1], task.known_size)
            if found and found[1].value == task.known_digest:
                return None if found[2].size == task.known_size else (tail, found[0])
        return _START, Digest()

    def _whole_digest(self, read: Digest) -> int:
        """Return the digest of a file that failed, if it is small and starts with the bytes that were read."""
        found = digests(self._path, read.size) if self._task.size <= _SMALL_FAILURE else []
        return found[1].value if found and read.size == found[1].size and found[0].value == read.value else UNSEEN


def may_pass(failure: UnreadableError | None) -> bool:
    """Return whether the system failed to read a file for a reason that can end with no change to its signature.

    On POSIX a new mode moves the ctime. On Windows nothing moves when another program lets go of the file.
    """
    cause = failure and failure.__cause__
    return isinstance(cause, OSError) and (sys.platform == "win32" or not isinstance(cause, PermissionError))


def _kept_message(pieces: Iterator[Piece], old_size: int) -> tuple[list[Piece], Iterator[Piece]]:
    """Split off a grown mailbox's last old message, if a new one starts where the file ended or a line end later.

    To replace its rows would leave deleted text in a large segment, which would have to be built again to erase it.
    """
    first: list[Piece] = []
    for piece in pieces:
        if first and 0 <= piece.resume_at - old_size <= 1:
            return first, chain([piece], pieces)
        first.append(piece)
        if not piece.member or (piece.resume_at and len(first) > 1):
            break
    return [], chain(first, pieces)


def _number(member: str) -> int:
    first = member.partition("#")[0]
    return int(first) if first.isdecimal() else 0


def kept_problems(problems: Iterable[str], tail: Tail) -> list[str]:
    """Return the problems of the messages that come before a mailbox's tail."""
    return [reason for reason in problems if 0 < _number(reason.partition("\0")[0]) < tail[3]]


def _joined(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Yield each document as one piece, with every line and heading still in its place."""
    for _, own in groupby(pieces, attrgetter("member")):
        moved: list[Piece] = []
        size, line = 0, 1
        for piece in own:
            gap = b"\n" * (piece.first_line - line) if moved else b""
            start = size + len(gap)
            headings = tuple(heading._replace(offset=heading.offset + start) for heading in piece.headings)
            pages = tuple((offset + start, number) for offset, number in piece.pages)
            moved.append(piece._replace(text=gap + piece.text, headings=headings, pages=pages))
            size, line = start + len(piece.text), piece.first_line + piece.text.count(b"\n")
            if size > MAX_WHOLE_BYTES:
                problem = f"too large: over {MAX_WHOLE_BYTES // 10**6} MB of text, with --chunk none"
                if not piece.member:
                    raise UnreadableError(problem)
                moved = [Piece(b"", member=piece.member, problem=problem)]
                break
        yield moved[0]._replace(
            text=b"".join(piece.text for piece in moved),
            headings=(*chain(*(piece.headings for piece in moved)),),
            pages=(*chain(*(piece.pages for piece in moved)),),
            problem=max(piece.problem for piece in moved),
        )
