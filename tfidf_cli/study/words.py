"""From a document to its terms' keys, and from keys back to words. The index keeps only the keys."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tfidf_cli.analysis.analyzer import Word
from tfidf_cli.errors import damaged
from tfidf_cli.search.documents import Target, chunk_at
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.store.snapshot import Snapshot
from tfidf_cli.study.cursor import words_with

SAMPLED_CHUNKS = 5  # for each term, where there are too many to read
_FEW_CHUNKS = 200
_TOKENIZING_COST = 200  # of a term, in those that a pass over the whole index gets through meanwhile


class Spelling(NamedTuple):
    word: str  # as written, in lower case
    term: str


def chunks_of(snapshot: Snapshot, target: Target) -> Sequence[int]:
    if target.first_line is None:
        return snapshot.chunks_of(target.document)
    return [chunk_at(snapshot, target.document, target.first_line)]


def keys_in(searcher: Searcher, chunks: Sequence[int]) -> set[int] | None:
    """Return the keys of these chunks' terms, or None if it is quicker to go through all of the index's."""
    snapshot, numbering = searcher.snapshot, searcher.snapshot.numbering
    if _TOKENIZING_COST * sum(map(memoryview(numbering.lengths).__getitem__, chunks)) > numbering.total_length:
        return None
    return {key for chunk in chunks for key in searcher.analyzer.term_counts(snapshot.text(chunk))}


def spellings(searcher: Searcher, keys: set[int], chunks: Iterable[int]) -> dict[int, Spelling]:
    """Return the way in which these chunks mostly write each term. Each must be in one of them."""
    counts: Counter[tuple[int, str, str]] = Counter()
    for chunk in sorted(set(chunks)):
        tokenizer = searcher.analyzer.tokenizer()
        for entry, count in words_with(tokenizer, searcher.snapshot.text(chunk), keys).items():
            word = Word(tokenizer, entry)
            counts[word.key, word.written, word.term] += count
            counts[word.second_key, word.written, word.second_term] += count
    rising = sorted(counts, key=lambda each: (-counts[each], each), reverse=True)
    found = {key: Spelling(word, term) for key, word, term in rising}
    if keys - found.keys():
        raise damaged(searcher.snapshot.home.path, "lists a term that its text lacks")
    return found


def spellings_in(searcher: Searcher, keys: set[int], document: int, chunks: Sequence[int]) -> dict[int, Spelling]:
    """Like `spellings`, for one chunk or all those of a document. A long document is sampled."""
    if len(chunks) > _FEW_CHUNKS:
        snapshot = searcher.snapshot
        only = bytes(document) + b"\1" + bytes(snapshot.numbering.row_slots - document - 1)
        chunks = [chunk for key in keys for chunk in snapshot.postings(key).chunks_in(only)[:SAMPLED_CHUNKS]]
    return spellings(searcher, keys, chunks)
