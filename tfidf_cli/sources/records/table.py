"""Records as CSV or TSV with a header, or as id<TAB>text lines.

Published files quote their cells or leave quotes as text, so a cell counts as quoted only if it is well formed.
The csv module would let one stray quote swallow the rows after it, and could not say where to cut a block.
"""

import re
from collections.abc import Iterator

from tfidf_cli.sources.records.record import ID_KEYS, TEXT_KEYS, NoRecordsError, Parsed, Record, record_or_reason

_TITLE_LINES = 20  # that may stand above the header
_NEEDS = "an id column (_id, id, docno or doc_id) and a text column (text or contents)"


def header_of(head: bytes) -> bytes:
    """Return the delimiter, and then the line that names the columns after its number, or b"" if there is none."""
    for number, line in enumerate(head.replace(b"\0", b" ").split(b"\n", _TITLE_LINES)[:_TITLE_LINES], 1):
        for delimiter in (b"\t", b",", b";", b"|"):
            names = _names(line, delimiter)
            if any(key in names for key in ID_KEYS) and any(key in names for key in TEXT_KEYS):
                return b"%b%d %b" % (delimiter, number, line)
    return b""


def refuse_other_header(head: bytes) -> None:
    """Raise NoRecordsError if the first line names some columns that we know, since then it is no id<TAB>text."""
    names = [name.strip('" \r') for name in re.split("[\t,;|]", head.lstrip().split(b"\n")[0].decode().lower())]
    if names[0] in ID_KEYS or (any(name in ID_KEYS + TEXT_KEYS for name in names) and len(max(names, key=len)) < 30):
        raise NoRecordsError(f"the header needs {_NEEDS}", "Rename the columns in its first line.")


def records_end(data: bytes, header: bytes) -> int:
    if (b'"' if header else b'\t"') not in data:
        return data.rfind(b"\n") + 1
    rows = re.match(rb"(?:%b\n)*+" % _row(header[:1] or b"\t", rb"|\Z"), data)
    return rows.end() if rows else 0


def parse(first_line: int, data: bytes, header: bytes) -> Parsed:
    data = data.replace(b"\r\n", b"\n") if b"\r" in data else data
    if not header:
        yield from _pairs(first_line, data)
        return
    delimiter, (header_line, heading) = header[:1], header[1:].split(b" ", 1)
    names = _names(heading, delimiter)
    for line, row in _rows(first_line, data, delimiter):
        cells = _cells(row, delimiter)
        if (
            not any(cells)
            or row.startswith(b"```")
            or (len(row) < 2 * len(heading) and _names(row, delimiter) == names)
        ):
            continue
        if line < int(header_line):
            if not row.lower().startswith(b"sep="):
                yield line, "it stands above the header"
        elif any(cells[len(names) :]):
            yield line, f"the row has {len(cells)} cells and the header {len(names)}; is a quote missing?"
        else:
            yield line, record_or_reason({name: cell for name, cell in zip(names, cells, strict=False) if name})


def _pairs(first_line: int, data: bytes) -> Parsed:
    for number, row in _rows(first_line, data, b"\t"):
        key, tab, text = row.decode().partition("\t")
        if not row.strip() or row.startswith(b"```"):
            continue
        if not tab:
            yield number, f"it is not JSON or id<TAB>text, and no header names {_NEEDS}"
        elif not text.strip('\t "') and (number == 1 or " " in key.strip()):
            yield number, "it has no text, so it is taken for a title"
        else:
            key = _unquoted(key).lstrip("\ufeff")
            yield number, Record(key, "", _unquoted(text)) if key else "the id is empty"


def _rows(line: int, data: bytes, delimiter: bytes) -> Iterator[tuple[int, bytes]]:
    for row in re.findall(rb"(%b)\n?" % _row(delimiter), data) if b'"' in data else data.split(b"\n"):
        yield line, row
        line += 1 + row.count(b"\n")


def _cell(delimiter: bytes, other_end: bytes = b"") -> bytes:
    """Return the pattern of a cell. With tabs, one that holds both tabs and line ends is taken for several rows."""
    inside = rb'(?:[^"\t]++|"")*+|(?:[^"\n]++|"")*+' if delimiter == b"\t" else rb'(?:[^"]++|"")*+'
    return rb'(?> *+"(?:%b)(?:" *+(?![^%b\r\n])%b)|)[^%b\n]*+' % (inside, delimiter, other_end, delimiter)


def _row(delimiter: bytes, other_end: bytes = b"") -> bytes:
    cell = _cell(delimiter, other_end)
    return rb"%b(?:[%b]%b)*+" % (cell, delimiter, cell)


def _cells(row: bytes, delimiter: bytes) -> list[str]:
    if b'"' not in row:
        return [cell.strip() for cell in row.decode().split(delimiter.decode())]
    return [
        _unquoted(cell.decode()) for cell in re.findall(rb"(%b)[%b]" % (_cell(delimiter), delimiter), row + delimiter)
    ]


def _names(line: bytes, delimiter: bytes) -> list[str]:
    return [name.lower() for name in _cells(line.removeprefix(b"\xef\xbb\xbf"), delimiter)]


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', "")
    return cell[1:-1].replace('""', '"').strip() if is_quoted else cell
