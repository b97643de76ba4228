"""Records: documents that arrive as mappings, or as the lines of a JSON Lines file."""

import io
import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import orjson

from tfidf_cli.errors import InputError, UnreadableError
from tfidf_cli.sources.plain import line_fed
from tfidf_cli.sources.streams import file_blocks
from tfidf_cli.sources.text import decode

BLOCK_BYTES = 2 << 20
MAX_LINE_BYTES = 256 << 20

_ONE_PER_LINE = "A records file holds one JSON object on each line."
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
    """A file's lines in blocks of about BLOCK_BYTES: (the first line's number, bytes with \\n or \\r\\n line ends).

    Raises UnreadableError, possibly after some blocks, if the file can't be read to its end.
    """
    line = 1
    held: list[bytes] = []
    size = 0
    for data in line_fed(file_blocks(path))[0]:
        size += len(data)
        if size >= BLOCK_BYTES and (end := data.rfind(b"\n") + 1):
            block = b"".join([*held, memoryview(data)[:end]])
            yield line, block
            line += block.count(b"\n")
            held, size = [data[end:]], len(data) - end
        elif size > MAX_LINE_BYTES:
            line += sum(part.count(b"\n") for part in held)
            raise UnreadableError(f"too large: line {line} is over {MAX_LINE_BYTES >> 20} MB", _ONE_PER_LINE)
        else:
            held.append(data)
    if size:
        yield line, b"".join(held)


def parse_block(first_line: int, block: bytes) -> Iterator[tuple[int, Record | str]]:
    """Each line that is not blank: its number, and its record or the reason that it has none."""
    lines = io.BytesIO(_as_utf8(block))  # which finds line ends faster than split does
    for number, line in enumerate(lines, first_line):
        try:
            yield number, to_record(orjson.loads(line))
        except (orjson.JSONDecodeError, InputError):
            # Files joined with cat have a byte-order mark wherever one began.
            if text := line.decode(errors="replace").lstrip("\ufeff").rstrip():
                yield number, _parse_leniently(text)


def _parse_leniently(line: str) -> Record | str:
    """Accepts what Python programs write and orjson refuses: NaN, half of a surrogate pair, a very long integer id."""
    try:
        return to_record(json.loads(line, strict=False))
    except json.JSONDecodeError as error:
        return f"not valid JSON: {error.msg.removesuffix(' at').lower()} at column {error.colno}"
    except (RecursionError, ValueError):
        return "not usable JSON: it is nested too deeply or holds a huge number"
    except InputError as error:
        return error.cause


def _as_utf8(block: bytes) -> bytes:
    """The lines that are not UTF-8 are decoded together: one is too short to guess from, and the rest stay sound."""
    if _is_utf8(block):
        return block
    lines = block.split(b"\n")
    legacy = [position for position, line in enumerate(lines) if not _is_utf8(line)]
    decoded = decode(b"\n".join(lines[position] for position in legacy)).encode().split(b"\n")
    for position, line in zip(legacy, decoded, strict=False):
        lines[position] = line
    return b"\n".join(lines)


def _is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False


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
