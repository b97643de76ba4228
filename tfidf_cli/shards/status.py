"""Describing what is indexed."""

from array import array
from collections.abc import Iterable
from typing import NamedTuple

from tfidf_cli.analysis.tokenizer import key_of
from tfidf_cli.shards.folder import IndexFolder
from tfidf_cli.shards.view import View
from tfidf_cli.store.home import relative_path
from tfidf_cli.store.manifest import Settings, Source
from tfidf_cli.store.snapshot import Snapshot
from tfidf_cli.sync.absence import skipped
from tfidf_cli.sync.report import Skip

_WORTH_SAVING = 20_000  # chunks, whose terms take some milliseconds to count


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
    fields: list[str]


def status(folders: list[IndexFolder], view: View, counts: list[ShardCounts]) -> Status:
    snapshot, shards = view.snapshot, [shard for folder in folders for shard in folder.shards]
    files = [segment.file for shard in shards for segment in shard.generation.segments]
    files += [shard.generation.catalog_file for shard in shards if shard.generation.catalog_file]
    sources = [
        source._replace(name=relative_path(shard.home.path_of(source.name)))
        for shard in shards
        for source in shard.manifest.sources
    ]
    return Status(
        paths=[relative_path(folder.head.home.path) for folder in folders],
        documents=snapshot.numbering.document_count,
        chunks=snapshot.numbering.chunk_count,
        terms=_term_count(snapshot),
        bytes=sum(file.size for file in files),
        text_bytes=sum(leaf.segment.text_size() - leaf.segment.text_size(leaf.deleted) for leaf in snapshot.leaves),
        segments=len(snapshot.leaves),
        settings=folders[0].settings,
        scheme=view.default_scheme,
        sources=list(dict.fromkeys(sources)),
        skipped=list(dict.fromkeys(skip for shard in shards for skip in skipped(shard))),
        shards=counts,
        fields=snapshot.fields(),
    )


def shard_counts(view: View, stems: Iterable[str], chunk: int | None) -> list[ShardCounts]:
    """Return each shard's N and its df for these stems, and whether it holds this chunk of the whole."""
    keys, found, base = {stem: key_of(stem.encode()) for stem in stems}, [], 0
    for home, snapshot in zip(view.homes, view.shard_snapshots, strict=True):
        numbering, doc_freqs = snapshot.numbering, {stem: snapshot.postings(key).doc_freq for stem, key in keys.items()}
        holds = chunk is not None and base <= chunk < base + numbering.chunk_slots
        found.append(
            ShardCounts(relative_path(home.path), numbering.document_count, numbering.chunk_count, doc_freqs, holds)
        )
        base += numbering.chunk_slots
    return found


def _term_count(snapshot: Snapshot) -> int:
    if snapshot.numbering.chunk_count < _WORTH_SAVING:
        return snapshot.vocabulary.term_count
    from tfidf_cli.store.cache import cached

    directory, identity = snapshot.leaves[0].directory, ("terms", snapshot.contents)
    return int(cached(directory, identity, 1, lambda: memoryview(array("d", [snapshot.vocabulary.term_count])))[0])
