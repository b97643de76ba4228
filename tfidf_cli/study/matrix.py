"""The weights that searches use, as a SciPy sparse array."""

from collections.abc import Iterable, Iterator
from itertools import compress
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from tfidf_cli.errors import InputError, SchemeError, damaged, missing_extra
from tfidf_cli.query.parser import as_source
from tfidf_cli.scoring import smart
from tfidf_cli.scoring.letters import pivoted, reciprocal
from tfidf_cli.scoring.scheme import Scheme
from tfidf_cli.scoring.similarity import Similarity
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.search.weights import TermRanker
from tfidf_cli.segment.schema import CHUNK_TEXT
from tfidf_cli.study.cursor import Weigher, rows
from tfidf_cli.study.vectors import both_sides


class _Arrays(NamedTuple):
    weights: Any  # a `scipy.sparse.csr_array` with a row for each chunk and a column for each term
    vocabulary: list[str]  # each column's term, in sorted order
    ids: list[str]  # each row's document, in sorted order; the chunks of one follow in reading order


class Matrix(_Arrays):
    """It unpacks as `weights, vocabulary, ids`."""

    without_row: list[str]  # the ids of the documents that have no term
    _origin: tuple[Searcher, Scheme, dict[int, int]] | None = None  # the last has each key's column

    def __getstate__(self) -> dict[str, Any]:
        return {"without_row": self.without_row}

    def transform(self, texts: Iterable[str]) -> Any:
        """Return a row for each text, weighted as a chunk by the index's statistics. Unknown terms have no column."""
        listed = list(texts) if isinstance(texts, Iterable) and not isinstance(texts, str | bytes) else [None]
        if not all(isinstance(text, str) for text in listed):
            raise InputError(f"transform takes several texts, not {texts!r:.80}.", "Give a list of strings.")
        if self._origin is None:
            raise InputError("A matrix that was pickled has no index to weight texts by.", "Call Index.matrix again.")
        (searcher, scheme, column_of), offsets = self._origin, [0]
        columns: list[int] = []
        weights: list[float] = []
        for source in map(as_source, listed):  # type: ignore[arg-type]
            counts = {key: tf for key, (_, tf) in searcher.analyzer.term_counts(source).items()}
            if known := {key: tf for key, tf in counts.items() if key in column_of}:
                columns += map(column_of.__getitem__, known)
                weights += _weights(searcher, scheme, known, sum(counts.values()), len(source))
            offsets.append(len(columns))
        return _sparse(weights, columns, offsets, len(column_of))


def matrix(searcher: Searcher, scheme: str) -> Matrix:
    _sparse([], [], [0], 0)  # fails at once without SciPy
    snapshot, numbering, parsed = searcher.snapshot, searcher.snapshot.numbering, both_sides(scheme)
    weigher = Weigher(_similarity(searcher, parsed), numbering.chunk_count)
    offsets, columns, weights, keys, _ = rows(snapshot, False, weigher, 1)
    terms = _terms(searcher, set(keys))
    column_of = {key: column for column, key in enumerate(sorted(terms, key=terms.__getitem__))}
    columns = np.fromiter(map(column_of.__getitem__, keys), np.int32).take(columns)

    documents = sorted(compress(range(numbering.row_slots), numbering.live_documents()), key=snapshot.id_of)
    chunks = [chunk for document in documents for chunk in snapshot.chunks_of(document) if numbering.lengths[chunk]]
    array = _sparse(weights, columns, offsets, len(terms))[chunks]
    found = Matrix(array, sorted(terms.values()), list(map(snapshot.id_at, chunks)))
    found.without_row = [snapshot.id_of(document) for document in documents if not numbering.document_lengths[document]]
    found._origin = searcher, parsed, column_of
    return found


def _sparse(weights: Any, columns: Any, offsets: Any, width: int) -> Any:
    try:
        from scipy.sparse import csr_array
    except ImportError:
        raise missing_extra("matrix") from None
    kind = np.int32 if offsets[-1] < 1 << 31 else np.int64  # scikit-learn refuses wide indices in places
    parts = np.asarray(weights, float), np.asarray(columns, kind), np.asarray(offsets, kind)
    array = csr_array(parts, shape=(len(offsets) - 1, width))
    array.eliminate_zeros()
    array.sort_indices()
    return array


def _similarity(searcher: Searcher, scheme: Scheme) -> Similarity:
    if not isinstance(ranker := searcher.ranker(scheme), TermRanker):
        raise SchemeError(f"{scheme} is not one weight for each term and chunk.", "Use SMART letters, bm25 or ql.")
    return ranker.similarity


def _weights(searcher: Searcher, scheme: Scheme, tfs: dict[int, int], length: int, size: int) -> Iterator[float]:
    """Return the weights of a chunk that is not in the index, and has `length` terms in `size` bytes."""
    model, whole = _similarity(searcher, scheme), searcher.snapshot
    if isinstance(model, smart.Model):
        doc_freqs = list(map(whole.doc_freq, tfs))
        *factors, normalizer = model.document.vector(list(tfs.values()), doc_freqs, whole.numbering.chunk_count, size)
        scale = reciprocal(pivoted(normalizer, model.weights.pivot, model.weights.slope))
        return (tf_factor * df_factor * scale for tf_factor, df_factor in zip(*factors, strict=True))
    # The other models ask nothing of the snapshot that they rank but its chunks' lengths.
    alone = SimpleNamespace(numbering=SimpleNamespace(lengths=np.array([length], np.uint32).data))
    model = scheme.model(alone, whole, **scheme.parameters)
    return (
        model.df_factor(postings.doc_freq) * model.scorer(postings.occurrences).weight(tf, 0)
        for postings, tf in zip(map(whole.postings, tfs), tfs.values(), strict=True)
    )


def _terms(searcher: Searcher, keys: set[int]) -> dict[int, str]:
    """The index keeps only the keys of its terms, so its text is tokenized again."""
    terms = {}
    for segment in searcher.snapshot.segments:
        tokenizer, texts = searcher.analyzer.new_tokenizer(), segment.strings(CHUNK_TEXT)
        for chunk in range(segment.chunk_count):
            tokenizer.scan(text := texts[chunk], 0, len(text))
        entries = enumerate(memoryview(tokenizer.keys)[: tokenizer.entry_count])
        terms.update({key: tokenizer.text_of(entry) for entry, key in entries if key in keys})
    if len(terms) != len(keys):
        raise damaged(searcher.snapshot.home.path, "lists a term that its text lacks")
    return terms
