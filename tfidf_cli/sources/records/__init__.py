"""Read a file of records in blocks that can be parsed apart. Its content tells its format."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Protocol

from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.plain import line_fed
from tfidf_cli.sources.records import json_array, json_lines, table, trec
from tfidf_cli.sources.records.record import NoRecordsError, Parsed, Record, to_record
from tfidf_cli.sources.streams import file_blocks
from tfidf_cli.sources.text import as_utf8

__all__ = ["NoRecordsError", "Record", "line_blocks", "parse_block", "to_record"]

BLOCK_BYTES = 2 << 20
MAX_RECORD_BYTES = 256 << 20

_HEAD_BYTES = 64 << 10
_LABEL = b"\xff\0"  # opens a block that is not JSON Lines; its format's number, its header and a NUL follow
_FORMS = "Give JSON Lines, a JSON array, CSV or TSV with a header, id<TAB>text lines or TREC <DOC> elements."


class _Format(Protocol):
    def records_end(self, data: bytes, header: bytes) -> int:
        """Return where the last whole record ends, or 0."""

    def parse(self, first_line: int, data: bytes, header: bytes) -> Parsed: ...


_FORMATS: list[_Format] = [json_lines, json_array, trec, table]


def line_blocks(path: str) -> Iterator[tuple[int, bytes]]:
    """Yield a file's records in blocks of about BLOCK_BYTES, each after the number of its first line.

    Raises UnreadableError, possibly after some blocks, if the file can't be read to its end, and NoRecordsError after
    the last block if every record was refused.
    """
    has_record, refusal = False, ""
    for first_line, block in _blocks(path):
        for line, record in () if has_record else parse_block(first_line, block):
            if has_record := not isinstance(record, str):
                break
            refusal = refusal or f"line {line}: {record}"
        yield first_line, block
    if refusal and not has_record:
        raise NoRecordsError(f"no record can be read ({refusal})", _FORMS)


def parse_block(first_line: int, block: bytes) -> Parsed:
    """Yield the line on which each record starts, with the record or the reason that it is refused."""
    if not block.startswith(_LABEL):
        return json_lines.parse(first_line, as_utf8(block), b"")
    header, _, data = block[len(_LABEL) + 1 :].partition(b"\0")
    return _FORMATS[block[len(_LABEL)]].parse(first_line, as_utf8(data), header)


def _blocks(path: str) -> Iterator[tuple[int, bytes]]:
    reads = line_fed(file_blocks(path))[0]
    start = next(reads, b"").removeprefix(b"\xef\xbb\xbf")
    form, header = _format_of(start[:_HEAD_BYTES], path.lower().removesuffix(".gz"))
    label = b"" if form is json_lines else b"%b%c%b\0" % (_LABEL, _FORMATS.index(form), header)
    line, size, due = 1, 0, BLOCK_BYTES
    held: list[bytes] = []
    for read in chain([start], reads):
        held.append(read)
        size += len(read)
        if size >= min(due, MAX_RECORD_BYTES):
            data = b"".join(held)
            if end := form.records_end(data, header):
                yield line, label + data[:end]
                line += data.count(b"\n", 0, end)
            held, size = [data[end:]], size - end
            due = max(BLOCK_BYTES, 2 * size)  # so that a huge record is scanned only a few times
            if size >= MAX_RECORD_BYTES:
                raise UnreadableError(
                    f"too large: the record at line {line} is over {MAX_RECORD_BYTES >> 20} MB", _FORMS
                )
    if size:
        yield line, b"".join([label, *held])


def _format_of(head: bytes, name: str) -> tuple[_Format, bytes]:
    """Return the format, and what each block must carry to be parsed."""
    if re.match(rb"\s*+(?:(?:```|//)[^\n]*+\s*+)*+(?:\[\s*+[{\]]|\{\s*?\n)", head):
        return json_array, b""
    if head.lstrip().startswith(b"{"):
        return json_lines, b""
    if header := table.header_of(head := as_utf8(head)):
        return table, header
    if re.search(rb"(?im)^(?:[ \t]*+<[^<>\n]*+>){0,3}?[ \t]*+<doc[\s>]", head):
        return trec, b""
    if name.endswith((".json", ".jsonl", ".ndjson")) or re.search(rb'(?m)^\{"', head):
        return json_lines, b""
    table.refuse_other_header(head)
    return table, b""
