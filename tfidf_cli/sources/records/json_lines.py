"""Records as JSON Lines: one object on each line."""

import io

import orjson

from tfidf_cli.errors import InputError
from tfidf_cli.sources.records.record import Parsed, Record, record_or_reason, to_record


def records_end(data: bytes, header: bytes) -> int:
    return data.rfind(b"\n") + 1


def parse(first_line: int, data: bytes, header: bytes) -> Parsed:
    for number, line in enumerate(io.BytesIO(data), first_line):  # which finds line ends faster than split does
        try:
            yield number, to_record(orjson.loads(line))
        except (orjson.JSONDecodeError, InputError):
            # Files joined with cat have a byte-order mark wherever one began.
            if text := line.decode().lstrip("\ufeff").rstrip():
                yield number, parse_leniently(text)


def parse_leniently(text: str) -> Record | str:
    """Accept what Python programs write and orjson refuses: NaN, half of a surrogate pair, a very long integer id."""
    import json

    try:
        return record_or_reason(json.loads(text, strict=False))
    except json.JSONDecodeError as error:
        return f"not valid JSON: {error.msg.removesuffix(' at').lower()} at column {error.colno}"
    except (RecursionError, ValueError):
        return "not usable JSON: it is nested too deeply or holds a huge number"
