"""Reading a file of queries: BEIR's queries.jsonl, `id<TAB>text` lines, or one query a line."""

import json

from tfidf_cli.errors import InputError
from tfidf_cli.sources.text import read_text

_SHAPE = 'Each line should look like {"_id": "q1", "text": "the query"}.'
_HEADERS = {(key, text) for key in ("id", "_id", "qid", "query-id", "query_id") for text in ("text", "query")}


def read_queries(path: str) -> list[tuple[str, str]]:
    """Each query's id and text, in order. A query without an id has its line number as one. A pipe will do."""
    lines = [(number, line) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]
    if not lines:
        raise InputError(f"{path} has no queries.", "Put one query on each line.")
    first = lines[0][1]
    if path.endswith((".jsonl", ".ndjson")) or _json_query(first):
        parse, fault, advice = _json_query, "is not a query in JSON", _SHAPE
    elif _tabbed_query(first):
        parse, fault, advice = _tabbed_query, "has no id and tab before its query", "Write each line as id<TAB>text."
        if _tabbed_query(first.lower()) in _HEADERS:
            del lines[0]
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
    return (key.strip(), text.strip()) if tab and key.strip() else None
