"""Records: documents that arrive as mappings, or as the lines of a JSON Lines file."""

import codecs
import gzip
import json
import os
import zlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tfidf_cli.errors import InputError, UnreadableError

BLOCK_BYTES = 2 << 20
MAX_LINE_BYTES = 256 << 20

_SHAPE = 'A record looks like {"id": "a1", "title": "Optional", "text": "The words to index."}.'


class Record(NamedTuple):
    id: str
    title: str
    text: str


def to_record(value: object) -> Record:
    """The record that a mapping describes; its strings can all be encoded as UTF-8. Raises InputError otherwise."""
    if not isinstance(value, (dict, Mapping)):
        raise InputError(f"a record must be an object, not {_kind(value)}", _SHAPE)
    key = value.get("_id")
    if key is None and (key := value.get("id")) is None:
        raise InputError('the record has no "_id" or "id"', _SHAPE)
    if not isinstance(key, str):
        if isinstance(key, bool) or not hasattr(key, "__index__"):
            raise InputError(f"the id must be a string or an integer, not {_kind(key)}", _SHAPE)
        key = str(key.__index__())
    if not key:
        raise InputError("the id is empty", _SHAPE)
    text = value.get("text")
    if text is None and (text := value.get("contents")) is None:
        raise InputError(f'record {key!r:.80} has no "text" or "contents"', _SHAPE)
    if not isinstance(text, str):
        raise InputError(f"the text of record {key!r:.80} must be a string, not {_kind(text)}", _SHAPE)
    if (title := value.get("title")) is None:
        title = ""
    elif not isinstance(title, str):
        raise InputError(f"the title of record {key!r:.80} must be a string, not {_kind(title)}", _SHAPE)
    if key.isascii() and title.isascii() and text.isascii():
        return Record(key, title, text)
    if _encodable(key) != key:  # mending it could make two ids one
        raise InputError(f"the id {key!r:.80} is not valid Unicode", _SHAPE)
    return Record(key, _encodable(title), _encodable(text))


def line_blocks(path: str) -> Iterator[tuple[int, bytes]]:
    """A file's lines in blocks of about BLOCK_BYTES: (the first line's number, UTF-8 with \\n line ends).

    Raises UnreadableError, possibly after some blocks, if the file can't be read to its end.
    """
    line = 1
    held: list[bytes] = []  # the start of a line whose end has not been read yet
    for data in _utf8_blocks(path):
        end = data.rfind(b"\n") + 1
        if end:
            block = b"".join([*held, memoryview(data)[:end]])
            yield line, block
            line += block.count(b"\n")
            held = []
        held.append(data[end:])
        if sum(map(len, held)) > MAX_LINE_BYTES:
            raise UnreadableError(
                f"line {line} is longer than {MAX_LINE_BYTES >> 20} MB", "Put each record on a line of its own."
            )
    if rest := b"".join(held):
        yield line, rest


def parse_block(first_line: int, block: bytes) -> Iterator[tuple[int, Record | str]]:
    """Each line that is not blank: its number, and its record or the reason that it has none."""
    for number, line in enumerate(block.decode().split("\n"), first_line):
        # Files joined with cat have a byte-order mark wherever one began.
        if line := line.lstrip("\ufeff").strip():
            yield number, _parse_line(line)


_decode_json = json.JSONDecoder(strict=False).raw_decode  # not strict: a bare tab in a string has one meaning


def _parse_line(line: str) -> Record | str:
    try:
        value, end = _decode_json(line)
        return to_record(value) if end == len(line) else f"not valid JSON: extra text at column {end + 1}"
    except json.JSONDecodeError as error:
        return f"not valid JSON: {error.msg.removesuffix(' at').lower()} at column {error.colno}"
    except (RecursionError, ValueError):
        return "not usable JSON: it is nested too deeply or holds a huge number"
    except InputError as error:
        return error.cause


def _utf8_blocks(path: str) -> Iterator[bytes]:
    from bs4 import UnicodeDammit

    if os.path.exists(path) and not os.path.isfile(path):
        raise UnreadableError("not a regular file")
    try:
        with open(path, "rb") as raw:
            file = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
            data = file.read(BLOCK_BYTES)
            sample = data[: data.rfind(b"\n") + 1] or data
            encoding = UnicodeDammit(sample, user_encodings=["utf-8"]).original_encoding or "utf-8"
            decoder = codecs.getincrementaldecoder(encoding)("replace")
            while data:
                yield decoder.decode(data).encode()
                data = file.read(BLOCK_BYTES)
    except (OSError, EOFError, zlib.error) as error:
        raise UnreadableError(f"unreadable: {error}") from error


def _encodable(text: str) -> str:
    """`text` with a question mark for each lone surrogate, such as half of an emoji that was cut off."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode(errors="replace").decode()
    return text


def _kind(value: object) -> str:
    names = {type(None): "null", bool: "a boolean", int: "a number", float: "a decimal number", str: "a string"}
    return {**names, list: "a list", dict: "an object"}.get(type(value), type(value).__name__)
