"""A record: a document that arrives as a mapping."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from tfidf_cli.document import Fields
from tfidf_cli.errors import InputError, UnreadableError
from tfidf_cli.sources.fields import to_fields

ID_KEYS = ("_id", "id", "docno", "doc_id", "docid")
TEXT_KEYS = ("text", "contents")

_SHAPE = 'A record looks like {"id": "a1", "title": "Optional", "text": "The words to index."}.'


class NoRecordsError(UnreadableError):
    """A records file has content, and all of it is refused."""


class Record(NamedTuple):
    id: str
    title: str
    text: str
    fields: Fields | None = None


Parsed = Iterator[tuple[int, Record | str]]  # a line's number, and its record or the reason that it has none


def to_record(value: object) -> Record:
    """Return the record that a mapping describes, with strings that encode as UTF-8, or raise InputError."""
    if not isinstance(value, (dict, Mapping)):
        raise InputError(f"a record must be an object, not {_kind(value)}", _SHAPE)
    for id_key in ID_KEYS:
        if (key := value.get(id_key)) is not None:
            break
    else:
        raise InputError('the record has no "_id", "id", "docno" or "doc_id"', _SHAPE)
    if not isinstance(key, str):
        if isinstance(key, bool) or not hasattr(key, "__index__"):
            raise InputError(f"the id must be a string or an integer, not {_kind(key)}", _SHAPE)
        key = str(key.__index__())
    if not key:
        raise InputError("the id is empty", _SHAPE)
    if (text := value.get(text_key := "text")) is None and (text := value.get(text_key := "contents")) is None:
        raise InputError(f'record {key!r:.80} has no "text" or "contents"', _SHAPE)
    if not isinstance(text, str):
        raise InputError(f"the text of record {key!r:.80} must be a string, not {_kind(text)}", _SHAPE)
    if (title := value.get("title")) is None:
        title = ""
    elif not isinstance(title, str):
        raise InputError(f"the title of record {key!r:.80} must be a string, not {_kind(title)}", _SHAPE)
    if not (key.isascii() and title.isascii() and text.isascii()):
        if _encodable(key) != key:  # mending it could make two ids one
            raise InputError(f"the id {key!r:.80} is not valid Unicode", _SHAPE)
        title, text = _encodable(title), _encodable(text)
    fields = to_fields(_other_items(value, id_key, text_key)) if len(value) > 2 else None
    return tuple.__new__(Record, (key, title, text, fields))  # which takes half the time of Record(...)


def record_or_reason(value: object) -> Record | str:
    try:
        return to_record(value)
    except InputError as error:
        return error.cause


def _other_items(record: Mapping[Any, object], id_key: str, text_key: str) -> Iterator[tuple[object, object]]:
    for key, value in record.items():
        if key == "metadata" and isinstance(value, (dict, Mapping)):
            yield from value.items()
        elif key != id_key and key != text_key:
            yield key, value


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
