"""Judged queries, from a collection's folder, TREC topics and qrels, or a table of queries and paths."""

import os
import re
from typing import NamedTuple

from tfidf_cli.errors import InputError
from tfidf_cli.evaluation.rows import Layout, Rows
from tfidf_cli.evaluation.table import WORKBOOKS, parse_grade, read_table
from tfidf_cli.sources.queries import read_queries
from tfidf_cli.sources.text import decode, read_text
from tfidf_cli.store.home import PathLike

_FORMS = "Give a collection's folder, a table with the columns query and relevant, or --queries FILE with --qrels FILE."
_QRELS = Layout(
    "a judgment",
    "A line is `QUERY 0 DOCUMENT GRADE` as in TREC, or `QUERY<TAB>DOCUMENT<TAB>GRADE` as in BEIR.",
    ("score|grade|label|rel(evance)?",),
    {3: (0, 1, 2), 4: (0, 2, 3)},
    parse_grade,
)
_CORPUS = r"(?i)(corpus|collection|docs|documents|passages)\.(jsonl?|tsv|csv|xml)(\.gz)?"


class Judgments(NamedTuple):
    queries: dict[str, str]  # the text of each id, in the order of the file
    grades: dict[str, dict[str, int]]  # by query and then by document name; above 0 means relevant
    corpus: tuple[str, ...] = ()  # the records files that come with them
    table: str | None = None  # the file, if someone typed them for their own index


def read_judgments(
    path: PathLike | None = None,
    *,
    queries: PathLike | None = None,
    qrels: PathLike | None = None,
    split: str = "test",
    needs_queries: bool = True,
) -> Judgments:
    """`path` is a folder or a table. `queries` and `qrels` stand in for the files that a folder would have.

    Runs can be judged by qrels alone. Without `needs_queries`, queries that are not given have no text.
    """
    if path is None:
        if qrels is None or (queries is None and needs_queries):
            raise InputError("Both queries and their judgments are needed.", _FORMS)
        texts = None if queries is None else dict(read_queries(os.fspath(queries)))
        grades = read_qrels(os.fspath(qrels))
        return Judgments(dict.fromkeys(grades, "") if texts is None else texts, grades)
    folder = os.fspath(path)
    if not os.path.exists(folder):
        raise InputError(f"There is no file or folder {path}.", _FORMS)
    if not os.path.isdir(folder):
        if queries or qrels:
            raise InputError(f"{path} is not a folder, so it can't go with --queries or --qrels.", _FORMS)
        return Judgments(*read_table(folder), table=folder)

    files = _files_in(folder)
    inner = os.path.join(folder, "qrels")
    splits = [f"qrels/{name}" for name in _files_in(inner)] if os.path.isdir(inner) else []
    named_qrels = [name for name in files if "qrel" in name.lower()]
    topics = [name for name in files if re.search("topic|quer", name.lower()) and name not in named_qrels]
    records = ["corpus.jsonl"] if "corpus.jsonl" in files else [name for name in files if _is_corpus(folder, name)]
    corpus = tuple(os.path.join(folder, name) for name in records)
    if not (qrels or splits or named_qrels):
        tables = [name for name in files if name.lower().endswith((".tsv", ".csv", *WORKBOOKS))]
        tables = [name for name in tables if name not in records] or tables
        table = _only(folder, tables, "qrels or table", "Name the one to use.")
        return Judgments(*read_table(table), tuple(each for each in corpus if each != table), table)

    def of_split(names: list[str]) -> list[str]:
        return [name for name in names if split in re.split(r"[\W_]", name)]

    if qrels is None:
        names = splits + named_qrels
        if not of_split(names) and split != "test":
            raise InputError(f"{path} has no split {split!r}.", f"It has {', '.join(names)}.")
        qrels = _only(folder, of_split(names) or names, "qrels", "Choose with --split or --qrels.")
    if queries is None and (topics or needs_queries):
        names = ["queries.jsonl"] if "queries.jsonl" in topics else of_split(topics) or topics
        queries = _only(folder, names, "queries or topics", "Choose with --queries.")
    return read_judgments(queries=queries, qrels=qrels, needs_queries=False)._replace(corpus=corpus)


def read_qrels(path: str) -> dict[str, dict[str, int]]:
    """A pair that is judged twice keeps its higher grade."""
    grades: dict[str, dict[str, int]] = {}
    for query, document, grade in Rows(path, read_text(path), _QRELS):
        judged = grades.setdefault(query.removesuffix(" 0").removesuffix(" Q0"), {})
        judged[document] = max(grade, judged.get(document, 0))
    if not grades:
        raise InputError(f"{path} has no judgments.", _QRELS.shape)
    return grades


def _is_corpus(folder: str, name: str) -> bool:
    """Runs, topics and qrels are named `.trec` too, so such a file must start with a document."""
    if not re.search(r"(?i)\.(trec|sgml)(\.gz)?$", name):
        return re.fullmatch(_CORPUS, name) is not None
    from tfidf_cli.sources.streams import file_blocks

    return re.search(r"(?i)<doc[\s>]", decode(next(file_blocks(os.path.join(folder, name)), b"")[:4096])) is not None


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
