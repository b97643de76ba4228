"""Judged queries, from a BEIR folder, TREC topics and qrels, or a table of queries and paths."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from tfidf_cli.api.arguments import PathLike
from tfidf_cli.errors import InputError
from tfidf_cli.evaluation.table import WORKBOOKS, parse_grade, read_table
from tfidf_cli.sources.text import read_text

CORPUS = "corpus.jsonl"

_FORMS = "Give a BEIR folder, a table with the columns query and relevant, or --queries FILE with --qrels FILE."
_QRELS_SHAPE = "A line is `QUERY 0 DOCUMENT GRADE` as in TREC, or `QUERY<TAB>DOCUMENT<TAB>GRADE` as in BEIR."
_HEADER_WINDOW = 10  # lines
_QRELS_HEADINGS = ("(q|query|topic)[-_ ]?(id)?", "(corpus|doc|document)[-_ ]?(id|no)?", "score|grade|rel(evance)?")


class Judgments(NamedTuple):
    queries: dict[str, str]  # the text of each id, in the order of the file
    grades: dict[str, dict[str, int]]  # by query and then by document name; above 0 means relevant
    corpus: str | None = None  # the records file that comes with them
    table: str | None = None  # the file, if someone typed them for their own index


def read_judgments(
    path: PathLike | None = None, *, queries: PathLike | None = None, qrels: PathLike | None = None, split: str = "test"
) -> Judgments:
    """`path` is a folder or a table. `queries` and `qrels` stand in for the files that a folder would have."""
    if path is None:
        if queries is None or qrels is None:
            raise InputError("Both queries and their judgments are needed.", _FORMS)
        return Judgments(read_topics(os.fspath(queries)), read_qrels(os.fspath(qrels)))
    folder = os.fspath(path)
    if not os.path.exists(folder):
        raise InputError(f"There is no file or folder {path}.", _FORMS)
    if not os.path.isdir(folder):
        if queries or qrels:
            raise InputError(f"{path} is not a folder, so it can't go with --queries or --qrels.", _FORMS)
        return Judgments(*read_table(folder), table=folder)

    files = _files_in(folder)
    corpus = os.path.join(folder, CORPUS) if CORPUS in files else None
    inner = os.path.join(folder, "qrels")
    splits = [f"qrels/{name}" for name in _files_in(inner)] if os.path.isdir(inner) else []
    named_qrels = [name for name in files if "qrel" in name.lower()]
    if not (qrels or splits or named_qrels):
        tables = [name for name in files if name.lower().endswith((".tsv", ".csv", *WORKBOOKS))]
        table = _only(folder, tables, "qrels or table", "Name the one to use.")
        return Judgments(*read_table(table), corpus, table)
    if qrels is None:
        of_split = [name for name in splits + named_qrels if split in re.split(r"[\W_]", name)]
        if not of_split and split != "test":
            raise InputError(f"{path} has no split {split!r}.", f"It has {', '.join(splits + named_qrels)}.")
        qrels = _only(folder, of_split or splits + named_qrels, "qrels", "Choose with --split or --qrels.")
    if queries is None:
        names = [name for name in files if re.search("topic|quer", name.lower()) and name not in named_qrels]
        names = ["queries.jsonl"] if "queries.jsonl" in names else names
        queries = _only(folder, names, "queries or topics", "Choose with --queries.")
    return read_judgments(queries=queries, qrels=qrels)._replace(corpus=corpus)


def read_topics(path: str) -> dict[str, str]:
    """TREC's tagged topics, whose title is the query, or any file that `search --queries` reads."""
    from tfidf_cli.sources.queries import read_queries

    text = read_text(path) if os.path.isfile(path) else ""  # a pipe can be read only once
    topics = re.split(r"(?im)(?:^|>)[ \t]*<top(?:ic)?(?=[\s>])", text)[1:]
    if not topics:
        return dict(read_queries(path))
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
    return queries


def read_qrels(path: str) -> dict[str, dict[str, int]]:
    """A header, if there is one, says which column is which. A pair that is judged twice keeps its higher grade."""
    grades: dict[str, dict[str, int]] = {}
    columns, widths, has_begun = [0, -2, -1], [3, 4], False
    lines, start = read_text(path).split("\n"), 0
    for number, line in enumerate(lines[:_HEADER_WINDOW], 1):
        if header := _qrels_header(line):
            (columns, widths), has_begun, start = header, True, number
            break
    for number, line in enumerate(lines[start:], start + 1):
        if re.fullmatch(r'[\s,;"]*', line) or line.lstrip().startswith(("#", "```")):
            continue
        fields = next((each for each in _splittings(line) if len(each) in widths), None)
        if fields is None or (grade := parse_grade(fields[columns[2]])) is None:
            if not has_begun and not any(map(str.isdigit, line.split()[0])):
                continue  # a title, or a header in other words
            raise InputError(f"{path}, line {number}: {line.strip()!r:.80} is not a judgment.", _QRELS_SHAPE)
        has_begun = True
        judged = grades.setdefault(fields[columns[0]].removesuffix(" 0").removesuffix(" Q0"), {})
        judged[fields[columns[1]]] = max(grade, judged.get(fields[columns[1]], 0))
    if not grades:
        raise InputError(f"{path} has no judgments.", _QRELS_SHAPE)
    return grades


def _qrels_header(line: str) -> tuple[list[int], list[int]] | None:
    """The positions of the query, the document and the grade, and the numbers of fields that a line may have."""
    for fields in _splittings(line.lower()):
        found = [[at for at, name in enumerate(fields) if re.fullmatch(pattern, name)] for pattern in _QRELS_HEADINGS]
        if all(found):
            columns = [positions[0] for positions in found]
            return columns, list(range(max(columns) + 1, len(fields) + 1))
    return None


def _splittings(line: str) -> Iterator[list[str]]:
    """Ids may hold spaces where tabs part them, and commas where white space does."""
    for delimiter in ("\t", None, ",", ";"):
        fields = [field.strip().strip('"') for field in line.strip("\t,; ").split(delimiter)]
        if fields and all(fields) and not fields[0].endswith((",", ";")):
            yield fields


def _files_in(folder: str) -> list[str]:
    try:
        return sorted(entry.name for entry in os.scandir(folder) if entry.is_file() and entry.name[0] not in ".~")
    except OSError as error:
        raise InputError(f"Can't read {folder}: {error.strerror}.", "Check its permissions.") from error


def _only(folder: str, names: list[str], what: str, advice: str) -> str:
    if not names:
        raise InputError(f"{folder} has no {what} file.", _FORMS)
    if len(names) > 1:
        raise InputError(f"{folder} has more than one {what} file: {', '.join(names[:5])}.", advice)
    return os.path.join(folder, names[0])
