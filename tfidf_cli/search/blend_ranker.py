"""Ranking by `blend`: bound each document's score, then score only the chunks of those that can reach the top."""

from typing import NamedTuple

import numpy as np

from tfidf_cli.analysis import stopwords
from tfidf_cli.analysis.analyzer import Analyzer, name_key
from tfidf_cli.arrays import Floats, Ints, Mask, ranges
from tfidf_cli.scoring import blend, bm25
from tfidf_cli.scoring.factor import Factor, Part, TermScore
from tfidf_cli.search.blend_documents import Documents
from tfidf_cli.search.occurrences import candidate_spans
from tfidf_cli.search.ordering import SLACK, Ranked, best, cutoff
from tfidf_cli.search.plan import Plan, QueryTerm
from tfidf_cli.search.ranker import Ranker
from tfidf_cli.search.statistics import Statistics
from tfidf_cli.store.postings import DEFINES, HEADING, TITLE
from tfidf_cli.store.snapshot import Snapshot


class _Term(NamedTuple):
    term: QueryTerm
    idf: float
    document_idf: float


class BlendRanker(Ranker):
    pool = 20

    def __init__(self, model: blend.Blend, snapshot: Snapshot, statistics: Statistics, analyzer: Analyzer) -> None:
        super().__init__(snapshot, statistics)
        self._model = model
        self._analyzer = analyzer
        self._documents = Documents(snapshot, statistics)
        is_whole = statistics.snapshot is snapshot
        self._all_documents = self._documents if is_whole else Documents(statistics.snapshot, statistics)

    def terms(self, plan: Plan) -> tuple[QueryTerm, ...]:
        return tuple(term for term in plan.terms if term.word not in stopwords.ENGLISH) or plan.terms

    def _weighted(self, plan: Plan) -> list[_Term]:
        chunks, documents = self.statistics.chunk_count, self.statistics.document_count
        return [
            _Term(
                term,
                float(bm25.idf(chunks, term.doc_freq)),
                float(bm25.idf(documents, len(self._all_documents.postings(term.key).documents))),
            )
            for term in self.terms(plan)
        ]

    def _labels(self, term: QueryTerm) -> list[tuple[str, float, Ints]]:
        postings, model = self.snapshot.postings, self._model
        return [
            ("heading", model.heading, postings(term.key, HEADING).arrays()[0]),
            ("defines", model.defines, postings(name_key(term.word.encode()), DEFINES).arrays()[0]),
        ]

    def rank(self, plan: Plan, allowed: Mask | None, limit: int, per_document: int) -> Ranked:
        snapshot, terms = self.snapshot, self._weighted(plan)
        shared, bounds = np.zeros(snapshot.row_slots), np.zeros(snapshot.row_slots)
        for term, idf, document_idf in terms:
            documents, counts, best_in_chunk = self._documents.postings(term.key)
            weights = self._documents.weigh(counts, documents)
            shared[documents] += term.times * self._model.document * document_idf * weights
            bounds[documents] += term.times * idf * best_in_chunk
            documents, weights = self._documents.titles(term.key)
            shared[documents] += term.times * self._model.title * document_idf * weights
            for _, weight, chunks in self._labels(term):
                bounds[snapshot.chunk_documents.take(chunks)] += term.times * weight * idf
        waiting = (bounds > 0).nonzero()[0]
        bounds = bounds.take(waiting) + shared.take(waiting)
        chunks, scores, batch = np.zeros(0, np.intp), np.zeros(0), 2 * limit
        while len(waiting):
            is_next = bounds >= np.partition(bounds, -min(batch, len(bounds)))[-min(batch, len(bounds))]
            more, their_scores = self._score(terms, waiting[is_next], allowed)
            their_scores += shared.take(snapshot.chunk_documents.take(more))
            chunks, scores = np.concatenate([chunks, more]), np.concatenate([scores, their_scores])
            kept = ~is_next & (bounds >= cutoff(snapshot, chunks, scores, limit) * SLACK)
            waiting, bounds, batch = waiting[kept], bounds[kept], 16 * batch
        return best(snapshot, chunks, scores, limit, per_document)

    def _score(self, terms: list[_Term], documents: Ints, allowed: Mask | None) -> tuple[Ints, Floats]:
        snapshot = self.snapshot
        is_wanted = np.zeros(snapshot.row_slots, bool)
        is_wanted[documents] = True
        rows = is_wanted.take(snapshot.row_documents).nonzero()[0]
        starts, stops = snapshot.row_chunks.take(rows), snapshot.row_chunks.take(rows + 1)
        chunks, offsets = ranges(starts, stops - starts)

        def within(posted: Ints) -> tuple[Ints, Ints]:
            firsts = posted.searchsorted(starts)
            sizes = posted.searchsorted(stops) - firsts
            places = ranges(firsts, sizes)[0]
            return places, posted.take(places) + (offsets[:-1] - starts).repeat(sizes)

        scores, is_held = np.zeros(len(chunks)), np.zeros(len(chunks), bool)
        for term, idf, _ in terms:
            posted, counts = snapshot.postings(term.key).arrays()
            places, slots = within(posted)
            scores[slots] += term.times * idf * self._documents.weigh_chunks(counts.take(places), posted.take(places))
            is_held[slots] = True
            for _, weight, posted in self._labels(term):
                scores[within(posted)[1]] += term.times * weight * idf
        if allowed is not None:
            is_held &= allowed.take(chunks)
        return chunks[is_held], scores[is_held]

    def _written(self, plan: Plan, chunk: int) -> set[int]:
        terms = [term for term in self.terms(plan) if term.word.startswith(plan.prefixes)]
        spans = candidate_spans(self.snapshot.text(chunk), self._analyzer, [term.term for term in terms]).spans
        return {token.key for span in spans for token in span.tokens if token.word.startswith(plan.prefixes)}

    def rescore(self, plan: Plan, ranked: Ranked) -> list[float]:
        terms = self._weighted(plan)
        scores = []
        for score, chunk in ranked:
            written = self._written(plan, chunk) if plan.prefixes else set()
            scores.append(score + sum(t.times * self._model.exact * idf for t, idf, _ in terms if t.key in written))
        return scores

    def breakdown(self, plan: Plan, chunk: int, rescored: bool) -> list[TermScore]:
        snapshot, model = self.snapshot, self._model
        document = int(snapshot.chunk_documents[chunk])
        first = int(snapshot.row_chunks[document])
        written = self._written(plan, chunk) if rescored and plan.prefixes else set()
        scores = []
        for term, idf, document_idf in self._weighted(plan):
            count = snapshot.postings(term.key).count_at(chunk)
            documents, counts, _ = self._documents.postings(term.key)
            in_title = snapshot.postings(term.key, TITLE).count_at(first)
            total = counts[documents == document].sum()
            rows = [
                ("text", 1.0, idf, self._documents.weigh_chunks(np.array(count), np.array(chunk))),
                ("document", model.document, document_idf, self._documents.weigh(total, np.array(document))),
                ("title", model.title, document_idf, self._documents.weigh_titles(np.array(in_title), np.array(first))),
                *((name, weight, idf, np.array(chunk in chunks)) for name, weight, chunks in self._labels(term)),
                ("exact", model.exact, idf, np.array(term.key in written)),
            ]
            parts = tuple(
                Part(
                    name,
                    term.times * weight * rarity * float(tf),
                    term.times,
                    weight * rarity * float(tf),
                    (Factor("tf", "the times that it was typed", term.times),),
                    (
                        Factor("weight", name, weight),
                        Factor("idf", bm25.IDF_FORMULA, rarity),
                        Factor("tf", bm25.TF_FORMULA, float(tf)),
                    ),
                )
                for name, weight, rarity, tf in rows
                if tf or name == "text"
            )
            value = sum(part.value for part in parts)
            scores.append(TermScore(term.word, term.term, count, term.doc_freq, value, parts, term.times))
        return scores

    def constants(self) -> dict[str, float | str]:
        return {"N": self.statistics.chunk_count, "avgdl": self._documents.mean_chunk_length}
