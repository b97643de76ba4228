"""The child process that runs format readers. It answers each request with one piece of one file."""

import faulthandler
import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.formats import reader_for
from tfidf_cli.sources.layout import one_line
from tfidf_cli.sources.messages import Reply, receive, send
from tfidf_cli.sources.streams import Source, file_blocks, is_gzipped

MAX_MEMORY_BYTES = 3 << 30

Stream = Iterator[tuple[Piece | None, Piece | None]]  # each piece with the next, to tell the last without asking


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies, lifeline = open(os.dup(0), "rb"), open(os.dup(1), "wb"), os.dup(2)  # noqa: SIM115
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nowhere, descriptor)
    _confine(lifeline)
    gc.set_threshold(100_000)  # parsers build large trees with no cycles, which the collector would keep scanning
    send(replies, "ready")
    streams: dict[int, Stream] = {}
    while request := receive(requests):
        stream_id, path, index, seconds, abandoned = request
        for old_id in abandoned:
            streams.pop(old_id, None)
        # Its watchdog is a C thread, which ends the process even while a parser holds the interpreter lock.
        faulthandler.dump_traceback_later(seconds, exit=True)
        # An unknown stream may be one that was midway when another file brought down the previous process.
        stream = streams.pop(stream_id, None) or islice(pairwise(chain(_pieces(path), [None])), index, None)
        reply = _next_reply(stream)
        faulthandler.cancel_dump_traceback_later()
        if reply[1]:
            streams[stream_id] = stream
        send(replies, reply)


def _confine(lifeline: int) -> None:
    """Cap memory, and have the kernel end this process when the parent's end of the idle `lifeline` pipe closes."""
    if sys.platform == "win32":
        return
    import fcntl
    import resource

    for kind, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, MAX_MEMORY_BYTES)):
        with suppress(OSError, ValueError):  # a lower limit is in force already
            resource.setrlimit(kind, (most, most))
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    with suppress(OSError):  # then the time limit ends a stuck orphan
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _pieces(path: str) -> Iterator[Piece]:
    reader = reader_for(path)
    assert reader is not None
    blocks = file_blocks(path)
    if first := next(blocks, b""):
        yield from reader.read(Source(chain([first], blocks), 0 if is_gzipped(path) else os.path.getsize(path)))


def _next_reply(stream: Stream) -> Reply:
    try:
        piece, following = next(stream, (None, None))
    except UnreadableError as error:
        return None, False, error.cause
    except MemoryError:
        return None, False, "too large: out of memory"
    except RecursionError:
        return None, False, "too large: nested too deeply"
    except ImportError as error:
        return None, False, f"parser not installed: {error.name}"
    except Exception as error:  # parsers fail on damaged files in every way
        return None, False, "damaged: " + (one_line(str(error))[:100] or type(error).__name__)
    if piece is None:
        return None, False, ""
    return (piece.text, piece.title, [*map(tuple, piece.headings)], piece.pages, piece.first_line), bool(following), ""


if __name__ == "__main__":
    main()
