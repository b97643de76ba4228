"""Collection statistics that were summed over shards."""

from tfidf_cli.api.shares import Counts
from tfidf_cli.ranking.statistics import Statistics
from tfidf_cli.store.postings import BODY
from tfidf_cli.store.snapshot import Snapshot

_REMEMBERED_TERMS = 500_000


def summed(counts: list[Counts]) -> Counts:
    return Counts(
        sum(each.chunks for each in counts),
        sum(each.documents for each in counts),
        {column: sum(each.totals[column] for each in counts) for column in counts[0].totals},
        {
            key: (sum(each.terms[key][0] for each in counts), sum(each.terms[key][1] for each in counts))
            for key in counts[0].terms
        },
    )


class SummedStatistics(Statistics):
    """Answers from the sums that it was told, and reads the shared storage only for the rest, such as a vocabulary."""

    def __init__(self, whole: Snapshot) -> None:
        super().__init__(whole)
        self.terms: dict[int, tuple[int, int]] = {}
        self._sums: dict[str, int] = {}

    def learn(self, counts: Counts) -> None:
        self.chunk_count, self.document_count, self._sums = counts.chunks, counts.documents, counts.totals
        if len(self.terms) > _REMEMBERED_TERMS:
            self.terms = {}
        self.terms.update(counts.terms)

    def total(self, column: str) -> int:
        return self._sums[column] if column in self._sums else super().total(column)

    def doc_freq(self, key: int, field: str = BODY) -> int:
        known = self.terms.get(key) if field == BODY else None
        return known[0] if known else super().doc_freq(key, field)

    def occurrences(self, key: int) -> int:
        known = self.terms.get(key)
        return known[1] if known else super().occurrences(key)
