"""Handing a command line to a running watcher.

Every search runs this first, so it imports only what Python has loaded anyway, and `_socket` once there is a watcher.

The client sends its `build` and a newline, then a marshalled request. The watcher sends WAIT while it is busy, then
ANSWER and a marshalled reply. If it sends anything else, or falls silent, the command runs by itself.
"""

import marshal
import os
import sys

import tfidf_cli

WAIT, ANSWER = b".", b"="
PATIENCE_SECONDS = 1.0
_COMMANDS = ("search", "explain")
_LONGEST_BASE = 50  # a socket's whole path must fit in about 100 bytes


def build() -> bytes:
    """Equal in two processes only if they run the same code, and read file names alike."""
    installed = os.stat(tfidf_cli.__file__)
    python = (sys.prefix, sys.hexversion, sys.getfilesystemencoding())
    return ascii((tfidf_cli.__version__, installed.st_ino, installed.st_mtime_ns, python)).encode()


def _user() -> int:
    return int(os.getuid())  # type: ignore[attr-defined, unused-ignore]


def socket_folder() -> str:
    """Outside any index, which may be read-only, have a long path, or have come from someone else."""
    base = os.environ.get("XDG_RUNTIME_DIR") or os.environ.get("TMPDIR", "")
    usable = os.path.isabs(base) and len(os.fsencode(base)) <= _LONGEST_BASE and os.path.isdir(base)
    return os.path.join(base if usable else "/tmp", f"tfidf-{_user()}")


def is_private(folder: str) -> bool:
    """Whether it is a real folder that only this user can enter."""
    stat = os.lstat(folder)
    return stat.st_uid == _user() and stat.st_mode & 0o170077 == 0o040000


def socket_name(index_path: str) -> str:
    stat = os.stat(index_path)
    return f"{stat.st_dev:x}-{stat.st_ino:x}"


def hand_over(arguments: list[str]) -> int | None:
    """Print a watcher's answer and return its exit status. None means that the command must run by itself."""
    if os.name != "posix" or not arguments or arguments[0] not in _COMMANDS or not (sys.stdout and sys.stderr):
        return None
    # A file of queries may be a descriptor that only this process has, and an editor needs this terminal.
    if any(argument.startswith(("--queries", "--scheduler", "--open")) for argument in arguments):
        return None
    try:
        address = _address(arguments)
        if address is None:
            return None
        status, writes = marshal.loads(_ask(address, _request(arguments)))
    except (OSError, EOFError, ValueError):
        return None
    try:
        for descriptor, data in writes:
            _write(descriptor, memoryview(data))
    except BrokenPipeError:
        return 0
    except OSError:
        return None  # the command will meet the same fault, and knows how to word it
    return int(status)


def _write(descriptor: int, data: memoryview) -> None:
    while data:
        try:
            data = data[os.write(descriptor, data) :]
        except BlockingIOError:  # some editors hand out such pipes
            import select

            select.select([], [descriptor], [])


def _address(arguments: list[str]) -> str | None:
    """The socket of the likeliest watcher. It is a guess: a watcher declines a command that is not for its index."""
    folder = socket_folder()
    names = os.listdir(folder)
    if not names or not is_private(folder):
        return None
    named = [arguments[at + 1] for at, argument in enumerate(arguments[:-1]) if argument == "--index"]
    named += [argument.partition("=")[2] for argument in arguments if argument.startswith("--index=")]
    path = named[0] if named else os.environ.get("TFIDF_INDEX", "").partition(os.pathsep)[0]
    if not path:
        here = os.getcwd()
        while not os.path.isdir(path := os.path.join(here, ".tfidf")) and here != os.sep:
            here = os.path.dirname(here)
    name = socket_name(inner if os.path.isdir(inner := os.path.join(path, ".tfidf")) else path)
    return os.path.join(folder, name) if name in names else None


def _request(arguments: list[str]) -> bytes:
    streams = [
        (stream.isatty(), stream.encoding, stream.errors, stream.line_buffering, getattr(stream, "write_through", 0))
        for stream in (sys.stdout, sys.stderr)
    ]
    environment = dict(os.environ)
    if sys.stdout.isatty() and not environment.get("COLUMNS", "").lstrip("0").isdecimal():
        environment["COLUMNS"] = str(os.get_terminal_size().columns)  # the watcher can't ask our terminal
    return build() + b"\n" + marshal.dumps((arguments, os.getcwd(), environment, streams))


def _ask(address: str, request: bytes) -> bytes:
    import _socket  # `socket` adds enums and selectors, which take as long to import as the search takes

    connection = _socket.socket(_socket.AF_UNIX)  # type: ignore[attr-defined, unused-ignore]
    try:
        connection.settimeout(PATIENCE_SECONDS)
        connection.connect(address)
        connection.sendall(request)
        connection.shutdown(_socket.SHUT_WR)
        reply = b"".join(iter(lambda: connection.recv(1 << 16), b"")).lstrip(WAIT)
    finally:
        connection.close()
    if not reply.startswith(ANSWER):
        raise EOFError
    return reply[len(ANSWER) :]
