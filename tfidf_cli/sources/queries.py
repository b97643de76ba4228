"""Reading a file of queries: BEIR's queries.jsonl, TREC topics, `id<TAB>text` lines, CSV, or one query a line."""

import csv
import json
import re
from collections.abc import Callable
from functools import partial
from itertools import dropwhile, product

from tfidf_cli.errors import InputError
from tfidf_cli.sources.text import read_text

_SHAPE = 'Each line should look like {"_id": "q1", "text": "the query"}.'
_TABBED = "Write each line as id<TAB>text."
_FENCE_OR_BLANK = r"\s*+(```\w*\s*)?"
_COMMENT_OR_TITLE = r"#[^\t]*+\s*|[^\t]*+\t\s*"
_ID_NAMES, _TEXT_NAMES = ("_id", "qid", "query-id", "query_id", "id"), ("text", "query")
_HEADER_WINDOW = 10  # lines

_Parser = Callable[[str], tuple[str, str] | None]


class LineNumber(str):
    """Stands in for the id of a query that has none, so a document with the same id is not the query's own."""


def read_queries(path: str) -> list[tuple[str, str]]:
    """Each query's id and text, in order. A query without an id has its line number as one. A pipe will do."""
    text = read_text(path)
    if topics := re.split(r"(?im)(?:^|>)[ \t]*<top(?:ic)?(?=[\s>])", text)[1:]:
        return _topics(path, topics)
    numbered = enumerate(text.split("\n"), 1)
    lines = [(number, line) for number, line in numbered if not re.fullmatch(_FENCE_OR_BLANK, line)]
    if not lines:
        raise InputError(f"{path} has no queries.", "Put one query on each line.")
    first = lines[0][1]
    parse: _Parser
    if path.endswith((".jsonl", ".ndjson")) or _json_query(first):
        parse, fault, advice = _json_query, "is not a query in JSON", _SHAPE
    elif table := _below_header(lines):
        (parse, lines), fault, advice = table, "doesn't fit the header", "Put each query on one line, in double quotes."
    elif _tabbed_query(first) or 2 * sum(bool(_tabbed_query(line)) for _, line in lines) >= len(lines):
        parse, fault, advice = _tabbed_query, "has no id and tab before its query", _TABBED
        lines = list(dropwhile(lambda each: re.fullmatch(_COMMENT_OR_TITLE, each[1]), lines)) or lines
    elif len(lines) > 2 and all(re.match(r"\d+[,;](?!\d{3})", line) for _, line in lines[1:]):
        raise InputError(f"{path} seems to have a comma or semicolon after each id.", _TABBED)
    else:
        return [(LineNumber(number), line.strip()) for number, line in lines]
    queries: dict[str, str] = {}
    for number, line in lines:
        if (query := parse(line)) is None:
            raise InputError(f"Line {number} of {path} {fault}.", advice)
        if query[0] in queries:
            raise InputError(f"Line {number} of {path} repeats the id {query[0]}.", "Give each query its own id.")
        queries[query[0]] = query[1]
    if not queries:
        raise InputError(f"{path} has no queries.", "Put them below its header.")
    return list(queries.items())


def _topics(path: str, topics: list[str]) -> list[tuple[str, str]]:
    """A topic's title is its query."""
    from turbohtml import unescape  # the standard one raises on a very long number

    queries: dict[str, str] = {}
    for position, topic in enumerate(topics, 1):
        number = re.search(r"""(?i)^[^>]*?(?:number|id)\s*=\s*["']([^"']+)|<num>\s*(?:number:)?\s*([^\s<]+)""", topic)
        title = re.search(r"(?i)<(?:title|query)>\s*(?:topic:)?([^<]*)", topic)
        if not number or not title:
            raise InputError(f"Topic {position} in {path} has no number or no title.", "Give it <num> and <title>.")
        if (name := number[1] or number[2]) in queries:
            raise InputError(f"{path} has topic {name} twice.", "Give each topic its own number.")
        queries[name] = unescape(" ".join(title[1].split()))
    return list(queries.items())


def _json_query(line: str) -> tuple[str, str] | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    if not isinstance(value, dict):
        return None
    key, text = value.get("_id", value.get("id")), value.get("text", value.get("query"))
    if type(key) not in (str, int) or key == "" or not isinstance(text, str):
        return None
    return str(key).encode(errors="backslashreplace").decode(), text  # half of a surrogate pair can't be printed


def _tabbed_query(line: str) -> tuple[str, str] | None:
    key, tab, text = line.partition("\t")
    if re.fullmatch(r'"[^"]+"\t".*"', line):  # a spreadsheet has quoted every cell
        key, text = key[1:-1], text[1:-1].replace('""', '"')
    return (key.strip(), text.strip()) if tab and key.strip() else None


def _below_header(lines: list[tuple[int, str]]) -> tuple[_Parser, list[tuple[int, str]]] | None:
    """If a table's header names an id and a query, the parser of its rows, and those."""
    for (at, (_, line)), delimiter in product(enumerate(lines[:_HEADER_WINDOW]), "\t,;"):
        names = [name.strip('" ') for name in line.lower().split(delimiter)]
        key, text = ([names.index(name) for name in known if name in names] for known in (_ID_NAMES, _TEXT_NAMES))
        if key and text:
            rows = [each for each in lines[at + 1 :] if each[1].strip(f'{delimiter}" ')]
            return partial(_row_query, delimiter, len(names), key[0], text[0]), rows
    return None


def _row_query(delimiter: str, width: int, key: int, text: int, line: str) -> tuple[str, str] | None:
    """Between tabs, quotes mark a phrase unless the id has them too."""
    cells = line.split(delimiter)
    if delimiter != "\t" or (len(cells) > key and cells[key].startswith('"')):
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            return None
    if len(cells) <= max(key, text) or any(cells[width:]) or not cells[key].strip():
        return None
    return cells[key].strip(), cells[text].strip()
