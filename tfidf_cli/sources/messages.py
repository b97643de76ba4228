"""Pass plain values through a pipe, between a caller and its parser process."""

import marshal
from typing import IO, Any

Reply = tuple[tuple[Any, ...] | None, bool, str]  # a piece's fields, whether more follow, why the file is unreadable


def send(pipe: IO[bytes], value: Any) -> None:
    data = marshal.dumps(value)
    pipe.write(len(data).to_bytes(8) + data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    """None if the other side has gone."""
    size = int.from_bytes(pipe.read(8))
    data = pipe.read(size)
    return marshal.loads(data) if size and len(data) == size else None
