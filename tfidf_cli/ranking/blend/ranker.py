"""Ranking by `blend`: bound each document's score, then score only the chunks of those that can reach the top."""

from functools import cached_property
from itertools import starmap
from math import prod
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.arrays import Floats, Ints, Mask
from tfidf_cli.ranking.blend.counts import Counts, Saturation
from tfidf_cli.ranking.blend.query import WeightedTerm, content_terms, weighted_terms
from tfidf_cli.ranking.blend.wording import NEARNESS, Wording, read_wording, written_part
from tfidf_cli.ranking.ordering import SLACK, Ranked, best, cutoff
from tfidf_cli.ranking.plan import Plan, QueryTerm
from tfidf_cli.ranking.ranker import Ranker
from tfidf_cli.ranking.statistics import Statistics
from tfidf_cli.scoring import blend, bm25
from tfidf_cli.scoring.factor import Factor, Part, TermScore
from tfidf_cli.store.postings import DEFINES, HEADING, TITLE
from tfidf_cli.store.snapshot import Snapshot

_PREFIX_IDF_FORMULA = "that of the commonest word with its prefix"
_ABSENT = Factor("tf", bm25.TF_FORMULA, 0.0)
_VALUE = attrgetter("value")

_Inputs = tuple[tuple[str, float], ...]


class _Scored(NamedTuple):
    """The documents that have been scored so far, and those of their chunks that hold a term."""

    documents: Ints
    chunks: Ints
    scores: Floats


_NONE_SCORED = _Scored(np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0))


class _Query:
    """What is worked out once for a plan, which is ranked again for a phrase or `explain`, and read for each hit."""

    def __init__(self, plan: Plan, terms: list[WeightedTerm], model: blend.Blend, counts: Counts) -> None:
        self.plan = plan
        self.terms = terms
        self.scored = _NONE_SCORED
        self.pool: tuple[list[int], Wording] | None = None
        self._model = model
        self._counts = counts
        self._bounds: Floats | None = None

    @cached_property
    def factors(self) -> list[tuple[Factor, ...]]:
        """Of each term's weight."""
        return [
            (
                Factor("tf", blend.TYPED_FORMULA, blend.typed(each.term.times)),
                Factor("idf", _PREFIX_IDF_FORMULA if each.prefix else bm25.IDF_FORMULA, each.idf),
                Factor("bursty", blend.BURST_FORMULA, self._model.burstiness(each.occurrences, each.term.doc_freq)),
                Factor("piece", "1" if each.piece == 1 else f"{each.piece:g} for a piece of an identifier", each.piece),
            )
            for each in self.terms
        ]

    def bounds(self) -> Floats:
        if self._bounds is None:
            self._bounds = self._counts.bounds(self.terms)
        return self._bounds


class _Saturating:
    """A saturation in one chunk, document or title."""

    def __init__(self, saturation: Saturation, number: int) -> None:
        model, lengths, mean_length = saturation
        self._half_point = model.half_point(length := int(lengths[number]), mean_length or 1.0)
        self.inputs = (("dl", length), ("avgdl", mean_length), ("k1", model.k1), ("b", model.b))

    def factor(self, count: int) -> Factor:
        return Factor("tf", bm25.TF_FORMULA, bm25.saturation(count, self._half_point))

    def part(self, each: WeightedTerm, name: str, weight: float, count: int) -> Part:
        return _part(each, name, weight, (self.factor(count),), (("tf", count), *self.inputs))


class BlendRanker(Ranker):
    pool = 10  # reading the text of 40 ranked no better

    def __init__(self, model: blend.Blend, snapshot: Snapshot, statistics: Statistics, analyzer: Analyzer) -> None:
        super().__init__(snapshot, statistics)
        self._model = model
        self._analyzer = analyzer
        self._counts = Counts(model, snapshot, statistics)
        self._latest: _Query | None = None

    def terms(self, plan: Plan) -> tuple[QueryTerm, ...]:
        return content_terms(plan, self._analyzer)

    def rank(self, plan: Plan, allowed: Mask | None, limit: int, per_document: int) -> Ranked:
        snapshot, query, batch = self.snapshot, self._query(plan), 2 * limit
        # If every document fits in the first batch, a bound could rule out none.
        bounds = query.bounds() if batch < snapshot.row_slots else self._counts.unbounded
        is_waiting, scored = bounds > 0, query.scored
        is_waiting[scored.documents] = False
        if allowed is not None and len(allowed):
            has_allowed = np.zeros(snapshot.row_slots, bool)
            has_allowed[snapshot.row_documents[np.logical_or.reduceat(allowed, snapshot.row_chunks[:-1])]] = True
            is_waiting &= has_allowed
        waiting = is_waiting.nonzero()[0]
        bounds, threshold = bounds.take(waiting), 0.0
        while True:
            lowest = np.partition(bounds, -batch)[-batch] if batch < len(bounds) else 0
            if len(documents := waiting[bounds >= lowest]):
                more = (documents, *self._counts.scores(query.terms, documents))
                scored = query.scored = _Scored(*map(np.concatenate, zip(scored, more, strict=True)))
            is_kept = scored.scores >= threshold
            if allowed is not None:
                is_kept &= allowed.take(scored.chunks)
            chunks, scores = scored.chunks[is_kept], scored.scores[is_kept]
            if len(documents) < len(waiting):
                threshold = cutoff(snapshot, chunks, scores, limit) * SLACK
            left = ((bounds >= threshold) & (bounds < lowest)).nonzero()[0]
            if not len(left):
                return best(snapshot, chunks[kept := scores >= threshold], scores[kept], limit, per_document)
            waiting, bounds, batch = waiting.take(left), bounds.take(left), 16 * batch

    def rescore(self, plan: Plan, ranked: Ranked) -> list[float]:
        query, chunks = self._query(plan), [chunk for _, chunk in ranked]
        pool = query.pool
        if pool is None or pool[0] != chunks:
            pool = query.pool = (chunks, read_wording(self.snapshot, self._analyzer, query.terms, chunks))
        scores: list[float] = (pool[1].scores(self._model, query.terms) + [score for score, _ in ranked]).tolist()
        return scores

    def breakdown(self, plan: Plan, chunk: int, rescored: bool) -> list[TermScore]:
        """The text part alone spells out the query's weight, which every part shares."""
        query, model, snapshot, postings = self._query(plan), self._model, self.snapshot, self.snapshot.postings
        document = snapshot.chunk_documents.item(chunk)
        first, rows = snapshot.row_chunks.item(document), self._counts.rows_of(np.array([document])).tolist()
        edges = [snapshot.row_chunks[row : row + 2].tolist() for row in rows]
        text, whole = _Saturating(self._counts.text, chunk), _Saturating(self._counts.document, document)
        is_written, distances = self._wording(query, chunk) if rescored else ([], [])
        scores = []
        for column, (each, query_factors) in enumerate(zip(query.terms, query.factors, strict=True)):
            term, weight, parts, count = each.term, each.weight, [], 0
            if total := sum(starmap(postings(term.key).count_between, edges)):
                count = postings(term.key).count_at(chunk)
                parts.append(whole.part(each, "document", model.document, total))
            if in_title := postings(term.key, TITLE).count_at(first):
                parts.append(_Saturating(self._counts.title, first).part(each, "title", model.title, in_title))
            if postings(term.key, HEADING).count_at(chunk):
                parts.append(_part(each, "heading", model.heading))
            if each.name_share and postings(each.name_key, DEFINES).count_at(chunk):
                share = Factor("share", blend.SHARE_FORMULA, each.name_share)
                parts.append(_part(each, "defines", model.defines, (share,)))
            if rescored and (distance := distances[column]) <= blend.WINDOW:
                nearness = Factor("tf", blend.NEARNESS_FORMULA, NEARNESS.item(distance))
                parts.append(_part(each, "near", model.near, (nearness,), (("distance", distance),)))
            if rescored and is_written[column]:
                parts.append(_part(each, *written_part(model, each)))
            factor, inputs = text.factor(count) if count else _ABSENT, (*text.inputs, ("cf", each.occurrences))
            in_text = Part("text", weight * factor.value, weight, factor.value, query_factors, (factor,), inputs)
            shown = (in_text, *filter(_VALUE, parts))
            value = sum(map(_VALUE, shown))
            scores.append(TermScore(term.word, term.term, count, term.doc_freq, value, shown, term.times))
        return scores

    def constants(self) -> dict[str, float | str]:
        return {"N": self.statistics.chunk_count, "burst": self._model.burst}

    def _query(self, plan: Plan) -> _Query:
        query = self._latest
        if query is None or query.plan is not plan:
            terms = weighted_terms(self._model, plan, self._analyzer, self.statistics)
            query = self._latest = _Query(plan, terms, self._model, self._counts)
        return query

    def _wording(self, query: _Query, chunk: int) -> tuple[list[bool], list[int]]:
        pool = query.pool
        if pool is None or chunk not in pool[0]:
            pool = ([chunk], read_wording(self.snapshot, self._analyzer, query.terms, [chunk]))
        chunks, (is_written, distances) = pool
        return is_written[chunks.index(chunk)].tolist(), distances[chunks.index(chunk)].tolist()


def _part(each: WeightedTerm, name: str, weight: float, factors: tuple[Factor, ...] = (), inputs: _Inputs = ()) -> Part:
    factors = (Factor("weight", name, weight), *factors)
    product = prod(factor.value for factor in factors)
    return Part(name, each.weight * product, each.weight, product, (), factors, inputs)
