"""Adding meaning to any scheme: one more part of the score, for the best candidates by words and by vectors."""

import re
from collections.abc import Callable
from functools import cached_property

import numpy as np

from tfidf_cli.arrays import Floats, Ints, Mask
from tfidf_cli.ranking.ordering import best
from tfidf_cli.ranking.plan import Options, Plan
from tfidf_cli.scoring.factor import Factor, Part, TermScore
from tfidf_cli.search.filters import allowed_chunks
from tfidf_cli.search.hits import Context, Hit, Results
from tfidf_cli.semantic.embeddings import Embeddings

NAME = "meaning"
WEIGHT = 3.0
SLIGHT_WEIGHT = 0.01  # only settles ties: for an identifier, or a script that the model can't read
POOL = 24  # chunks embedded on the spot: about half a second on two cores
PER_DOCUMENT = 3  # of those
DEPTH = 100  # candidates by words, and as many by vectors, where the vectors are ready
NEAR = 0.25  # a lower cosine is what unrelated texts have, so it is no reason to list a chunk

_CODE = r"[_=\d]|\w\.\w|^-+\w|[a-z][A-Z]|[A-Z]{5}"


def is_identifier(plan: Plan) -> bool:
    """Whether at least half of the query's words are written like code. A name is looked up by its spelling."""
    words = plan.text.split()
    if len(words) > 2 and plan.text.isupper():  # a sentence in capitals is no constant
        words = plan.text.lower().split()
    return bool(plan.terms) and 2 * sum(bool(re.search(_CODE, word)) for word in words) >= len(words)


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

    def __init__(self, by_words: Hit, meaning: TermScore) -> None:
        super().__init__(by_words.context, 0, by_words.score + meaning.contribution, by_words.chunk, by_words.rescored)
        self._by_words = by_words
        self._meaning = meaning

    @cached_property
    def breakdown(self) -> list[TermScore]:
        return [*self._by_words.breakdown, self._meaning]


class Candidates:
    """The chunks whose meaning counts for one query. They depend neither on the limit nor on what was cached."""

    def __init__(
        self, embeddings: Embeddings, context: Context, options: Options, by_words: Callable[[Options], Results]
    ) -> None:
        """`by_words` gives the scheme's own ranking."""
        pool = by_words(options._replace(limit=DEPTH, per_document=PER_DOCUMENT))
        usual = by_words(options._replace(limit=max(options.limit, DEPTH)))
        # A scheme may add to its first few chunks, and these rankings start with different ones. None loses that.
        rising = sorted(pool + usual, key=lambda hit: hit.score)
        self._by_words = {hit.chunk: hit for hit in rising}
        self._snapshot = embeddings.snapshot
        self._context = context
        self._is_readable = embeddings.model.can_read(context.plan.text)
        self._weight = WEIGHT if self._is_readable and not is_identifier(context.plan) else SLIGHT_WEIGHT
        # Scores of different schemes differ by orders of magnitude, so meaning is measured against the best one.
        self._best_score = (rising[-1].score if rising else 0.0) or 1.0
        ranked = np.array([hit.chunk for hit in pool], np.intp)
        embedded = embeddings.embedded_chunks()
        self._cosines = embeddings.similarities(context.plan.text, ranked[:POOL], embedded)
        self._unembedded = int(np.isnan(self._cosines[embedded]).sum())
        self._is_embedded = bool(embedded.any())
        # A chunk that holds a phrase has its words, so vectors have nothing to add.
        nearest = self._nearest(options) if self._is_embedded and self._is_readable and not context.plan.phrases else []
        compared = ranked[~np.isnan(self._cosines[ranked])].tolist()
        self._chunks = dict.fromkeys(compared + nearest)
        self._score_by_words([chunk for chunk in nearest if chunk not in self._by_words])

    def hit(self, chunk: int) -> Hit:
        """Any chunk with its whole score, and no rank."""
        if (by_words := self._by_words.get(chunk)) is None:
            by_words = Hit(self._context, 0, 0.0, chunk)
            by_words.score = float(sum(term.contribution for term in by_words.breakdown))
        cosine = float(self._cosines[chunk]) if chunk in self._chunks else np.nan
        return MeaningHit(by_words, meaning_of(cosine, self._weight, self._best_score))

    def results(self, options: Options) -> Results:
        hits = {chunk: self.hit(chunk) for chunk in self._by_words | self._chunks}
        scores = np.array([hit.score for hit in hits.values()])
        ranked = best(self._snapshot, np.fromiter(hits, np.intp), scores, options.limit, options.per_document)
        results = Results(hits[chunk] for _, chunk in ranked)
        for rank, (hit, (score, _)) in enumerate(zip(results, ranked, strict=True), 1):
            hit.rank, hit.score = rank, score
        plan = self._context.plan
        results.context = self._context._replace(plan=plan._replace(notes=plan.notes + self._notes(len(results))))
        return results

    def _nearest(self, options: Options) -> list[int]:
        plan, _, _, analyzer = self._context
        near: Mask = self._cosines >= NEAR
        if (allowed := allowed_chunks(self._snapshot, analyzer, plan, options)) is not None:
            near &= allowed
        chunks: Ints = near.nonzero()[0]
        cosines: Floats = self._cosines[chunks]
        return [chunk for _, chunk in best(self._snapshot, chunks, cosines, DEPTH, PER_DOCUMENT)]

    def _score_by_words(self, chunks: list[int]) -> None:
        """Ranking them together is much quicker than adding up the breakdown of each."""
        plan, _, ranker, _ = self._context
        if chunks and plan.terms:
            chosen = np.zeros(self._snapshot.chunk_slots, bool)
            chosen[chunks] = True
            for score, chunk in ranker.rank(plan, chosen, len(chunks), len(chunks)):
                self._by_words[chunk] = Hit(self._context, 0, score, chunk)

    def _notes(self, hit_count: int) -> tuple[str, ...]:
        if not self._is_readable:
            return (
                "The model can't read this script, so meaning hardly counts. Set TFIDF_MODEL to a multilingual one.",
            )
        if self._unembedded:
            return (
                f"Chunks that only their words can find, since they have no vector yet: {self._unembedded:,}. "
                "Run `tfidf index --semantic`.",
            )
        if not hit_count and not self._is_embedded:
            return ("To find chunks that share no word with the query, run `tfidf index --semantic`.",)
        return ()
