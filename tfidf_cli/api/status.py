"""Describing what is indexed."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tfidf_cli.analysis.analyzer import keys_of
from tfidf_cli.api.base import IndexBase
from tfidf_cli.indexing.report import Skip
from tfidf_cli.store.blame import blames_damage
from tfidf_cli.store.home import relative_path
from tfidf_cli.store.manifest import Settings, Source

if TYPE_CHECKING:
    from tfidf_cli.search.hits import Hit


class ShardCounts(NamedTuple):
    path: str  # from the current folder
    documents: int
    chunks: int  # its N
    doc_freqs: dict[str, int]  # by stem
    holds_hit: bool


class Status(NamedTuple):
    paths: list[str]  # of the index folders
    documents: int
    chunks: int
    terms: int
    bytes: int  # on disk
    text_bytes: int
    segments: int
    settings: Settings
    scheme: str
    sources: list[Source]  # named by their paths from the current folder
    skipped: list[Skip]
    shards: list[ShardCounts]


class Describing(IndexBase):
    @blames_damage
    def status(self) -> Status:
        from tfidf_cli.study.saving import saved

        searcher = self.searcher
        shards = self.shard_counts()
        snapshot, statistics = searcher.snapshot, searcher.statistics
        generations = [shard.generation for shard in self.shards]
        files = [segment.file for generation in generations for segment in generation.segments]
        files += [generation.catalog_file for generation in generations if generation.catalog_file]
        sources = [
            source._replace(name=relative_path(shard.home.path_of(source.name)))
            for shard in self.shards
            for source in shard.generation.manifest.sources
        ]
        return Status(
            paths=[relative_path(folder.head.home.path) for folder in self._folders],
            documents=statistics.document_count,
            chunks=statistics.chunk_count,
            terms=int(saved(statistics, ("terms",), lambda: np.array([len(statistics.vocabulary[0])], float))[0]),
            bytes=sum(file.size for file in files),
            text_bytes=int(snapshot.chunk_sizes[snapshot.live].sum()),
            segments=len(snapshot.members),
            settings=self.settings,
            scheme=searcher.default_scheme,
            sources=list(dict.fromkeys(sources)),
            skipped=list(dict.fromkeys(skip for shard in self.shards for skip in shard.skipped())),
            shards=shards,
        )

    def shard_counts(self, terms: Iterable[str] = (), hit: "Hit | None" = None) -> list[ShardCounts]:
        """Each shard's N and its df for these stems. Empty for one ordinary index that is searched here."""
        if len(self.shards) == 1 and self.cluster is None:
            return []
        searcher, stems = self._shared(), list(terms)
        keys, holder = list(keys_of(stems)), hit and searcher.shares.shard_of(hit.chunk)
        return [
            ShardCounts(
                relative_path(home.path),
                counts.documents,
                counts.chunks,
                {stem: counts.terms[key][0] for stem, key in zip(stems, keys, strict=True)},
                number == holder,
            )
            for number, (home, counts) in enumerate(zip(searcher.shares.homes, searcher.counts(keys), strict=True))
        ]
