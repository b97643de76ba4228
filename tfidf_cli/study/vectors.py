"""Every chunk, or every whole document, as a vector of length 1 under SMART letters."""

from collections.abc import Callable
from typing import Any

from tfidf_cli.buffers import Floats, zeros
from tfidf_cli.errors import SchemeError
from tfidf_cli.scoring import smart
from tfidf_cli.scoring.letters import Weighting
from tfidf_cli.scoring.scheme import Scheme, parse_scheme
from tfidf_cli.scoring.similarity import Scorer, Similarity
from tfidf_cli.store.cache import cached
from tfidf_cli.store.snapshot import Snapshot
from tfidf_cli.study.cursor import Census, TermCursor, UnitWeights, Weigher, max_tfs

DEFAULT_LETTERS = "ltc"

_WORTH_SAVING = 1_000_000  # terms in all


def both_sides(scheme: str | None) -> Scheme:
    """Parse a scheme. A lone triple such as `ltc:log=e` stands for those letters on both sides."""
    name, colon, parameters = (scheme or DEFAULT_LETTERS).strip().partition(":")
    return parse_scheme(f"{name}.{name}{colon}{parameters}" if len(name) == 3 else f"{name}{colon}{parameters}")


def weightings(scheme: Scheme) -> list[Weighting]:
    """Return the document's letters and the query's."""
    if scheme.model is not smart.Model or scheme.feedback:
        raise SchemeError(f"{scheme} has no vectors to take the cosine of.", "Use SMART letters, such as ltc or ntc.")
    shared: Any = {key: value for key, value in scheme.parameters.items() if key not in ("sides", "slope", "pivot")}
    return [Weighting(side[:2] + "c", **shared) for side in scheme.parameters["sides"].split(".")]


class _Cosine(Similarity):
    def __init__(self, weighting: Weighting, unit_count: int, weights: UnitWeights) -> None:
        self._weighting, self._unit_count, self._weights = weighting, unit_count, weights

    def df_factor(self, doc_freq: int) -> float:
        return self._weighting.df_factor(self._unit_count, doc_freq)

    def scorer(self, occurrences: int) -> Scorer:
        return self._weights


def unit_vectors(snapshot: Snapshot, by_document: bool, weighting: Weighting, census: Census | None = None) -> Weigher:
    """The vectors' lengths take a pass over the whole index, and are kept until its next commit."""
    numbering = snapshot.numbering
    count = max(numbering.document_count if by_document else numbering.chunk_count, 1)
    slots = numbering.row_slots if by_document else numbering.chunk_slots

    def saved(name: object, compute: Callable[[], Floats]) -> Floats:
        if census or numbering.total_length < _WORTH_SAVING:
            return compute()
        return cached(snapshot.leaves[0].directory, ("vectors", name, by_document, snapshot.contents), slots, compute)

    highest = zeros("d", slots)
    if weighting.letters[0] == "a":
        highest = saved("max tf", lambda: max_tfs(TermCursor(snapshot, by_document)))
    weights = UnitWeights(weighting, highest)
    weigher = Weigher(_Cosine(weighting, count, weights), count)
    weights.scales = saved(weighting, lambda: weights.measure(TermCursor(snapshot, by_document), weigher, census))
    return weigher
