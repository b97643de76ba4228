"""Adding meaning to any scheme: one more part of the score, for the best candidates by words and by vectors."""

from itertools import islice

import numpy as np

from tfidf_cli.query.options import ALL
from tfidf_cli.query.query import Query, is_identifier
from tfidf_cli.scoring.explanation import Factor, Part, TermScore
from tfidf_cli.search.collector import Ranked, in_order, rounded
from tfidf_cli.search.hits import Hit, Results, lazy
from tfidf_cli.search.search import Search

NAME = "meaning"
WEIGHT = 3.0
SLIGHT_WEIGHT = 0.01  # only settles ties: for an identifier, or a script that the model can't read
POOL = 24  # chunks embedded on the spot: about half a second on two cores
PER_DOCUMENT = 3  # of those
DEPTH = 100  # candidates by words, and as many by vectors, where the vectors are ready
NEAR = 0.25  # a lower cosine is what unrelated texts have, so it is no reason to list a chunk


def _is_code(query: Query) -> bool:
    """Whether at least half of the query's words are identifiers, which are looked up by their spelling."""
    words = query.text.split()
    return bool(query.terms) and 2 * sum(map(is_identifier, words)) >= len(words)


def meaning_of(cosine: float, weight: float, best_score: float) -> TermScore:
    """Never negative, so that no chunk outside the candidates overtakes one of them. A NaN cosine adds nothing."""
    scale = weight * best_score
    if np.isnan(cosine):
        closeness, inputs = Factor("closeness", "since it is not among the candidates", 0.0), []
    else:
        closeness, inputs = Factor("closeness", "max(0, cosine)", max(0.0, cosine)), [("cosine", cosine)]
    value = scale * closeness.value
    inputs += [("w", weight), ("best", best_score)]
    part = Part(NAME, value, scale, closeness.value, (Factor("scale", "w * best", scale),), (closeness,), tuple(inputs))
    return TermScore(NAME, "", 0, 0, value, (part,))


class MeaningHit(Hit):
    """A hit by words, with meaning added."""

    _meaning: TermScore

    @lazy
    def breakdown(self) -> list[TermScore]:
        return [*self.search.breakdown(self.chunk), self._meaning]


class MeaningResults(Results):
    _near: set[int]  # the documents that are listed whether or not their words match

    @lazy
    def total(self) -> int:
        search = self.search
        matching = search.ranking(ALL, 1, _mask(search, self._near)) if self._near else []
        return search.total + len(self._near) - len(matching)


class Candidates:
    """The chunks whose meaning counts for one query. They depend neither on the limit nor on what was cached."""

    def __init__(self, search: Search) -> None:
        self._search, query = search, search.query
        embeddings = search.searcher.embeddings(search.options.model)
        self._by_words = {chunk: score for score, chunk in search.ranking(DEPTH, PER_DOCUMENT)}
        self._is_readable = embeddings.model.can_read(query.text)
        self._weight = WEIGHT if self._is_readable and not _is_code(query) else SLIGHT_WEIGHT
        # Scores of different schemes differ by orders of magnitude, so meaning is measured against the best one.
        self._best_score = max(self._by_words.values(), default=0.0) or 1.0
        ranked, embedded = np.fromiter(self._by_words, np.intp), embeddings.embedded_chunks()
        self._cosines = embeddings.similarities(query.text, ranked[:POOL], embedded)
        self._unembedded = int(np.isnan(self._cosines[embedded]).sum())
        self._is_embedded = bool(embedded.any())
        # A chunk that holds a phrase has its words, so vectors have nothing to add.
        nearest = self._nearest() if self._is_embedded and self._is_readable and not query.phrases else []
        self._near = set(map(search.snapshot.numbering.document_of, nearest))
        self._by_words |= {chunk: self._score_by_words(chunk) for chunk in nearest}

    def hit(self, chunk: int, rank: int = 0, score: float | None = None) -> Hit:
        """Return any chunk with its whole score, which is worked out unless it is given."""
        hit = MeaningHit(self._search, rank, self._whole_score(chunk) if score is None else score, chunk)
        hit._meaning = self._meaning(chunk)
        return hit

    def results(self, limit: int) -> Results:
        search = self._search
        if search.options.sort in ("date", "path"):
            ranked = self._in_sorted_order(limit, search.options.sort)
        else:
            ranked = self._ranking(limit, None)
        results = MeaningResults([self.hit(chunk, rank, score) for rank, (score, chunk) in enumerate(ranked, 1)])
        results.search, results._near = search, self._near
        results.notes += self._notes(len(results))
        return results

    def _ranking(self, limit: int, among: bytes | None) -> Ranked:
        """Meaning only adds to a score, so a chunk that is no candidate can't do better than it does by words."""
        search, per_document = self._search, self._search.options.per_document
        document_of = search.snapshot.numbering.document_of
        scores = {chunk: score for score, chunk in search.ranking(limit, per_document, among)}
        scores |= {
            chunk: self._whole_score(chunk) for chunk in self._by_words if not among or among[document_of(chunk)]
        }
        return in_order(search.snapshot, [(score, chunk) for chunk, score in scores.items()], limit, per_document)

    def _in_sorted_order(self, limit: int, order: str) -> Ranked:
        search = self._search
        documents = self._near.union(islice(search.narrowing.sorted_documents(order), limit))
        first = islice(search.narrowing.in_order(list(documents), order), limit)
        places = {document: place for place, document in enumerate(first)}
        ranked = self._ranking(min(limit * search.options.per_document, ALL), _mask(search, set(places)))
        return sorted(ranked, key=lambda each: places[search.snapshot.numbering.document_of(each[1])])[:limit]

    def _nearest(self) -> list[int]:
        """Return the chunks with the highest cosines, of the documents that pass the filters."""
        search, numbering = self._search, self._search.snapshot.numbering
        chunks = (self._cosines >= NEAR).nonzero()[0]
        if search.is_narrowed:
            documents = np.asarray(numbering.documents)[np.asarray(numbering.rows)[chunks]]
            chunks = chunks[np.frombuffer(search.narrowing.allowed(None), np.uint8)[documents] > 0]
        falling, depth = np.sort(self._cosines[chunks])[::-1], DEPTH
        while True:
            first = chunks[self._cosines[chunks] >= (falling[depth] if depth < len(chunks) else NEAR)].tolist()
            if search.is_narrowed:
                first = [chunk for chunk in first if search.narrowing.passes(numbering.document_of(chunk))]
            scored = [(self._cosines.item(chunk), chunk) for chunk in first]
            nearest = in_order(search.snapshot, scored, DEPTH, PER_DOCUMENT)
            if len(nearest) == DEPTH or depth >= len(chunks):
                return [chunk for _, chunk in nearest]
            depth *= 4

    def _score_by_words(self, chunk: int) -> float:
        if chunk in self._by_words:
            return self._by_words[chunk]
        return float(sum(term.contribution for term in self._search.breakdown(chunk)))

    def _meaning(self, chunk: int) -> TermScore:
        cosine = self._cosines.item(chunk) if chunk in self._by_words else np.nan
        return meaning_of(cosine, self._weight, self._best_score)

    def _whole_score(self, chunk: int) -> float:
        return rounded(self._score_by_words(chunk) + self._meaning(chunk).contribution)

    def _notes(self, hit_count: int) -> list[str]:
        if not self._is_readable:
            return [
                "The model can't read this script, so meaning hardly counts. Set TFIDF_MODEL to a multilingual one."
            ]
        if self._unembedded:
            return [
                f"Chunks that only their words can find, since they have no vector yet: {self._unembedded:,}. "
                "Run `tfidf index --semantic`."
            ]
        if not hit_count and not self._is_embedded:
            return ["To find chunks that share no word with the query, run `tfidf index --semantic`."]
        return []


def _mask(search: Search, documents: set[int]) -> bytes:
    mask = bytearray(search.snapshot.numbering.row_slots)
    for document in documents:
        mask[document] = 1
    return bytes(mask)
