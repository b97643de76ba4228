"""The watcher's socket: taking clients in, telling them to wait, and answering them one at a time."""

import marshal
import os
import queue
import socket
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Self

from filelock import FileLock, Timeout

from tfidf_cli.errors import InputError
from tfidf_cli.watch.client import ANSWER, PATIENCE_SECONDS, WAIT, build, is_private, socket_folder, socket_name
from tfidf_cli.watch.impersonation import Declined, Request, run_as_client

_STUCK_SECONDS = 15.0


class Server:
    """Only this user can connect. Commands run in the thread that calls `answer_next`."""

    def __init__(self, index_path: str, run: Callable[[list[str]], int]) -> None:
        self._index_path, self._run = index_path, run
        self._build = build() + b"\n"
        self._arrivals: queue.SimpleQueue[socket.socket] = queue.SimpleQueue()
        self._waiting: set[socket.socket] = set()
        self._waiting_lock = threading.Lock()
        self._alive_at = time.monotonic()
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        folder = socket_folder()
        advice = "Set XDG_RUNTIME_DIR to a folder of your own."
        with ExitStack() as cleanup:
            try:
                os.makedirs(folder, 0o700, exist_ok=True)
                if not is_private(folder):
                    raise InputError(f"Others can open {folder}, where the socket would be.", advice)
                self.address = os.path.join(folder, socket_name(self._index_path))
                cleanup.enter_context(FileLock(f"{self.address}.lock", timeout=0, mode=0o600))
                _unlink(self.address)  # of a watcher that was killed
                listener = cleanup.enter_context(socket.socket(socket.AF_UNIX))  # type: ignore[attr-defined, unused-ignore]
                listener.bind(self.address)
                cleanup.callback(_unlink, self.address)
                os.chmod(self.address, 0o600)
                listener.listen()
            except Timeout:
                raise InputError(f"{self._index_path} is already being watched.", "Stop that watcher first.") from None
            except OSError as error:
                raise InputError(f"Can't make a socket in {folder}: {error.strerror or error}.", advice) from error
            threading.Thread(target=self._admit, args=(listener,), daemon=True).start()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def has_clients(self) -> bool:
        return not self._arrivals.empty()

    def show_life(self) -> None:
        """Call this during long work. Clients stop waiting for a watcher that has not done so lately."""
        self._alive_at = time.monotonic()

    def answer_next(self, timeout: float) -> None:
        """Answer one client, if one comes in time."""
        self.show_life()
        try:
            connection = self._arrivals.get(timeout=timeout)
        except queue.Empty:
            return
        with connection, suppress(OSError):
            try:
                reply = self._reply(connection)
            finally:
                with self._waiting_lock:
                    self._waiting.discard(connection)
            connection.sendall(reply)

    def _reply(self, connection: socket.socket) -> bytes:
        # Whatever goes wrong here, the client runs the command by itself, and meets the fault if it is real.
        with suppress(Declined, Exception), connection.makefile("rb") as incoming:
            if incoming.readline(len(self._build)) == self._build:
                request = Request(*marshal.loads(incoming.read()))
                connection.send(WAIT)  # fails if the client has gone, as fzf's do at each keystroke
                return ANSWER + marshal.dumps(run_as_client(request, self._run))
        return b""

    def _admit(self, listener: socket.socket) -> None:
        """Queue clients as they come, and keep them waiting for as long as the watcher is getting somewhere."""
        pulse, pulsed_at = PATIENCE_SECONDS / 5, 0.0
        listener.settimeout(pulse)
        while listener.fileno() >= 0:
            with suppress(OSError):
                connection, _ = listener.accept()
                connection.settimeout(PATIENCE_SECONDS)
                with self._waiting_lock:
                    self._waiting.add(connection)
                self._arrivals.put(connection)
            now = time.monotonic()
            if now - pulsed_at >= pulse and now - self._alive_at < _STUCK_SECONDS:
                pulsed_at = now
                with self._waiting_lock:
                    for connection in self._waiting:
                        with suppress(OSError):
                            connection.send(WAIT)


def _unlink(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
