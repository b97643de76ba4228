"""A query once it has been resolved against the index: plain data, the same for every shard."""

from typing import NamedTuple


class QueryTerm(NamedTuple):
    word: str  # as it was written, in lower case
    term: str
    key: int
    times: int  # that it was typed
    doc_freq: int


class Phrase(NamedTuple):
    text: str
    atoms: tuple[str, ...]
    keys: tuple[int, ...]  # of terms that a document with the phrase must hold


class Plan(NamedTuple):
    text: str
    terms: tuple[QueryTerm, ...]  # in the order typed; all are in the index
    phrases: tuple[Phrase, ...] = ()
    words: tuple[tuple[int, ...], ...] = ()  # for each word, the terms of which a document needs one to have it
    prefixes: tuple[str, ...] = ()
    unknown_terms: tuple[str, ...] = ()
    corrections: tuple[tuple[str, str], ...] = ()
    notes: tuple[str, ...] = ()


class Options(NamedTuple):
    limit: int = 10
    per_document: int = 1
    require_all: bool = False
    exclude: tuple[str, ...] = ()
    globs: tuple[str, ...] = ()
    since: float | None = None  # seconds since the epoch
    plain: bool = False
    semantic: bool = False
    glob_base: str | None = None  # the folder that globs are relative to, besides the index's parent
    model: str | None = None  # for `semantic`: a name on Hugging Face, or a folder
