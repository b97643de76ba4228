"""The ranker for each kind of scheme. Only the one in use is imported."""

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.ranking.ranker import Ranker
from tfidf_cli.ranking.statistics import Statistics
from tfidf_cli.scoring.blend import Blend
from tfidf_cli.scoring.bm25 import BM25
from tfidf_cli.scoring.scheme import Scheme
from tfidf_cli.store.snapshot import Snapshot


def ranker_for(scheme: Scheme, snapshot: Snapshot, statistics: Statistics, analyzer: Analyzer) -> Ranker:
    if isinstance(scheme.model, Blend):
        from tfidf_cli.ranking.blend.ranker import BlendRanker

        return BlendRanker(scheme.model, snapshot, statistics, analyzer)
    if isinstance(scheme.model, BM25):
        from tfidf_cli.ranking.bm25_ranker import BM25Ranker

        return BM25Ranker(scheme.model, snapshot, statistics)
    from tfidf_cli.ranking.smart_ranker import SmartRanker

    return SmartRanker(scheme.model, snapshot, statistics)
