"""A worker process: does the jobs that arrive on standard input, and answers on standard output.

It is a plain child process rather than one of `multiprocessing`, which would import the caller's main script again,
and can't be started from a daemon such as a Dask worker.
"""

import gc
import os
import queue
import struct
import sys
import threading
from typing import IO, Any

import msgpack

from tfidf_cli import errors
from tfidf_cli.indexing.indexer import Indexer
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.manifest import Settings

_SIZE = struct.Struct("<Q")


def pack(message: object) -> bytes:
    packed: bytes = msgpack.packb(message, unicode_errors="surrogatepass")
    return packed


def send(stream: IO[bytes], packed: bytes) -> None:
    stream.write(_SIZE.pack(len(packed)))
    stream.write(packed)
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """The next message. Raises EOFError if the other side has gone."""
    try:
        (size,) = _SIZE.unpack(stream.read(_SIZE.size))
        return msgpack.unpackb(stream.read(size), use_list=False, unicode_errors="surrogatepass")
    except (struct.error, ValueError) as error:
        raise EOFError from error


def _listen(messages: "queue.SimpleQueue[Any]") -> None:
    """Standard input closes when the parent ends, however it ends. Then so does this process, even in mid-job."""
    try:
        while True:
            messages.put(receive(sys.stdin.buffer))
    finally:
        os._exit(0)


def main() -> None:
    # Building makes millions of objects and no cycles, so collecting would only cost time.
    gc.disable()
    messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(messages,), daemon=True).start()
    path, settings = messages.get()
    indexer = Indexer(Directory(path), Settings(*settings))
    while True:
        try:
            answer: tuple[object, ...] = (None, indexer.do(*messages.get()))
        except errors.TfidfError as error:
            answer = (type(error).__name__, error.args)
        except OSError as error:
            answer = ("OSError", (error.errno, error.strerror))
        except Exception as error:
            answer = ("WriteError", (f"An indexing process failed: {error!r}.", "The index is as it was."))
        send(sys.stdout.buffer, pack(answer))


if __name__ == "__main__":
    main()
