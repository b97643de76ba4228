"""Ranking by `blend`: bound each document's score, then score only the chunks of those that can reach the top."""

from bisect import bisect_left
from math import prod

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.arrays import Ints, Mask
from tfidf_cli.ranking.blend.counts import Counts, Saturation
from tfidf_cli.ranking.blend.query import WeightedTerm, content_terms, weighted_terms
from tfidf_cli.ranking.blend.wording import Wording, read_wording, written_part
from tfidf_cli.ranking.ordering import SLACK, Ranked, best, cutoff
from tfidf_cli.ranking.plan import Plan, QueryTerm
from tfidf_cli.ranking.ranker import Ranker
from tfidf_cli.ranking.statistics import Statistics
from tfidf_cli.scoring import blend, bm25
from tfidf_cli.scoring.factor import Factor, Part, TermScore
from tfidf_cli.store.posting_list import PostingList
from tfidf_cli.store.postings import DEFINES, HEADING, TITLE
from tfidf_cli.store.snapshot import Snapshot

_Inputs = tuple[tuple[str, float], ...]


class BlendRanker(Ranker):
    pool = 10  # reading the text of 40 ranked no better

    def __init__(self, model: blend.Blend, snapshot: Snapshot, statistics: Statistics, analyzer: Analyzer) -> None:
        super().__init__(snapshot, statistics)
        self._model = model
        self._analyzer = analyzer
        self._counts = Counts(model, snapshot, statistics)
        self._latest: tuple[Plan | None, list[WeightedTerm]] = (None, [])
        self._latest_pool: tuple[Plan, list[int], Wording] | None = None

    def terms(self, plan: Plan) -> tuple[QueryTerm, ...]:
        return content_terms(plan, self._analyzer)

    def rank(self, plan: Plan, allowed: Mask | None, limit: int, per_document: int) -> Ranked:
        snapshot, terms = self.snapshot, self._weighted(plan)
        bounds = self._counts.bounds(terms)
        is_waiting = bounds > 0
        if allowed is not None and len(allowed):
            has_allowed = np.zeros(snapshot.row_slots, bool)
            has_allowed[snapshot.row_documents[np.logical_or.reduceat(allowed, snapshot.row_chunks[:-1])]] = True
            is_waiting &= has_allowed
        waiting = is_waiting.nonzero()[0]
        bounds = bounds.take(waiting)
        chunks, scores, batch = np.zeros(0, np.intp), np.zeros(0), 2 * limit
        while len(waiting):
            is_next = bounds >= (np.partition(bounds, -batch)[-batch] if batch < len(bounds) else 0)
            more, their_scores = self._counts.scores(terms, waiting[is_next])
            if allowed is not None:
                more, their_scores = more[kept := allowed.take(more)], their_scores[kept]
            chunks, scores = np.concatenate([chunks, more]), np.concatenate([scores, their_scores])
            left = (~is_next & (bounds >= cutoff(snapshot, chunks, scores, limit) * SLACK)).nonzero()[0]
            waiting, bounds, batch = waiting.take(left), bounds.take(left), 16 * batch
        return best(snapshot, chunks, scores, limit, per_document)

    def rescore(self, plan: Plan, ranked: Ranked) -> list[float]:
        terms = self._weighted(plan)
        chunks = [chunk for _, chunk in ranked]
        wording = read_wording(self.snapshot, self._analyzer, terms, chunks)
        self._latest_pool = (plan, chunks, wording)
        scores: list[float] = (wording.scores(self._model, terms) + [score for score, _ in ranked]).tolist()
        return scores

    def breakdown(self, plan: Plan, chunk: int, rescored: bool) -> list[TermScore]:
        terms, model = self._weighted(plan), self._model
        document = int(self.snapshot.chunk_documents[chunk])
        rows = self._counts.rows_of(np.array([document]))
        edges = self.snapshot.row_chunks.take(np.array([rows, rows + 1]))
        is_written, distances = self._wording(plan, chunk) if rescored else ([], [])
        scores = []
        for column, each in enumerate(terms):
            term = each.term
            count = self.snapshot.postings(term.key).count_at(chunk)
            parts = [self._text_part(each, count, chunk), *self._counted_parts(each, chunk, document, edges)]
            if rescored and (distance := distances[column]) <= blend.WINDOW:
                nearness = Factor("tf", blend.NEARNESS_FORMULA, float(blend.nearness(np.array(distance))))
                parts.append(_part(each, "near", model.near, (nearness,), (("distance", distance),)))
            if rescored and is_written[column]:
                parts.append(_part(each, *written_part(model, each)))
            shown = (parts[0], *(part for part in parts[1:] if part.value))
            value = sum(part.value for part in shown)
            scores.append(TermScore(term.word, term.term, count, term.doc_freq, value, shown, term.times))
        return scores

    def constants(self) -> dict[str, float | str]:
        return {"N": self.statistics.chunk_count, "burst": self._model.burst}

    def _weighted(self, plan: Plan) -> list[WeightedTerm]:
        latest, terms = self._latest
        if latest is not plan:
            terms = weighted_terms(self._model, plan, self._analyzer, self.statistics)
            self._latest = (plan, terms)
        return terms

    def _wording(self, plan: Plan, chunk: int) -> tuple[list[bool], list[int]]:
        pool = self._latest_pool
        if pool is None or pool[0] is not plan or chunk not in pool[1]:
            pool = (plan, [chunk], read_wording(self.snapshot, self._analyzer, self._weighted(plan), [chunk]))
        _, chunks, (is_written, distances) = pool
        return is_written[chunks.index(chunk)].tolist(), distances[chunks.index(chunk)].tolist()

    def _text_part(self, each: WeightedTerm, count: int, chunk: int) -> Part:
        """It alone spells out the query's weight, which every part shares."""
        (factor,), (_, *inputs) = _saturated(self._counts.text, count, chunk)
        query_factors = (
            Factor("tf", blend.TYPED_FORMULA, blend.typed(each.term.times)),
            Factor("idf", "that of the commonest word with its prefix" if each.prefix else bm25.IDF_FORMULA, each.idf),
            Factor("bursty", blend.BURST_FORMULA, self._model.burstiness(each.occurrences, each.term.doc_freq)),
            Factor("piece", "1" if each.piece == 1 else f"{each.piece:g} for a piece of an identifier", each.piece),
        )
        inputs.append(("cf", each.occurrences))
        return Part(
            "text", each.weight * factor.value, each.weight, factor.value, query_factors, (factor,), tuple(inputs)
        )

    def _counted_parts(self, each: WeightedTerm, chunk: int, document: int, edges: Ints) -> list[Part]:
        """`edges` holds the first chunk of each of the document's rows, and below that the chunk after each."""
        model, postings, key = self._model, self.snapshot.postings, each.term.key
        first = int(self.snapshot.row_chunks[document])
        parts = []
        if count := sum(_count_between(postings(key), start, stop) for start, stop in edges.T.tolist()):
            parts.append(_part(each, "document", model.document, *_saturated(self._counts.document, count, document)))
        if count := postings(key, TITLE).count_at(first):
            parts.append(_part(each, "title", model.title, *_saturated(self._counts.title, count, first)))
        if postings(key, HEADING).count_at(chunk):
            parts.append(_part(each, "heading", model.heading))
        if each.name_share and postings(each.name_key, DEFINES).count_at(chunk):
            share = Factor("share", blend.SHARE_FORMULA, each.name_share)
            parts.append(_part(each, "defines", model.defines, (share,)))
        return parts


def _count_between(postings: PostingList, start: int, stop: int) -> int:
    """A term's count in a range of chunks that lies within one segment."""
    for base, chunks, counts in reversed(postings.runs):
        if base <= start:
            return int(counts[bisect_left(chunks.data, start - base) : bisect_left(chunks.data, stop - base)].sum())
    return 0


def _saturated(saturation: Saturation, count: int, number: int) -> tuple[tuple[Factor], _Inputs]:
    value = float(saturation(np.array(count), np.array(number))) if count else 0.0
    lengths = (("dl", int(saturation.lengths[number])), ("avgdl", saturation.mean_length))
    return (Factor("tf", bm25.TF_FORMULA, value),), (("tf", count), *lengths, *saturation.model._asdict().items())


def _part(each: WeightedTerm, name: str, weight: float, factors: tuple[Factor, ...] = (), inputs: _Inputs = ()) -> Part:
    factors = (Factor("weight", name, weight), *factors)
    product = prod(factor.value for factor in factors)
    return Part(name, each.weight * product, each.weight, product, (), factors, inputs)
