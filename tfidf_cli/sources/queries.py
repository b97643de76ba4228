"""Reading a file of queries: BEIR's queries.jsonl, `id<TAB>text` lines, or one query a line."""

import json
import re
from itertools import dropwhile

from tfidf_cli.errors import InputError
from tfidf_cli.sources.text import read_text

_SHAPE = 'Each line should look like {"_id": "q1", "text": "the query"}.'
_TABBED = "Write each line as id<TAB>text."
_FENCE_OR_BLANK = r"\s*+(```\w*\s*)?"
_COMMENT_OR_TITLE = r"#[^\t]*+\s*|[^\t]*+\t\s*"
_HEADERS = {(key, text) for key in ("id", "_id", "qid", "query-id", "query_id") for text in ("text", "query")}


def read_queries(path: str) -> list[tuple[str, str]]:
    """Each query's id and text, in order. A query without an id has its line number as one. A pipe will do."""
    numbered = enumerate(read_text(path).split("\n"), 1)
    lines = [(number, line) for number, line in numbered if not re.fullmatch(_FENCE_OR_BLANK, line)]
    if not lines:
        raise InputError(f"{path} has no queries.", "Put one query on each line.")
    first = lines[0][1]
    if path.endswith((".jsonl", ".ndjson")) or _json_query(first):
        parse, fault, advice = _json_query, "is not a query in JSON", _SHAPE
    elif _tabbed_query(first) or 2 * sum(bool(_tabbed_query(line)) for _, line in lines) >= len(lines):
        parse, fault, advice = _tabbed_query, "has no id and tab before its query", _TABBED
        lines = list(dropwhile(lambda each: re.fullmatch(_COMMENT_OR_TITLE, each[1]), lines)) or lines
        if _tabbed_query(lines[0][1].lower()) in _HEADERS:
            del lines[0]
    elif len(lines) > 2 and all(re.match(r"\d+[,;](?!\d{3})", line) for _, line in lines[1:]):
        raise InputError(f"{path} seems to have a comma or semicolon after each id.", _TABBED)
    else:
        return [(str(number), line.strip()) for number, line in lines]
    queries: dict[str, str] = {}
    for number, line in lines:
        if (query := parse(line)) is None:
            raise InputError(f"Line {number} of {path} {fault}.", advice)
        if query[0] in queries:
            raise InputError(f"Line {number} of {path} repeats the id {query[0]}.", "Give each query its own id.")
        queries[query[0]] = query[1]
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
