"""Filling a new shard with what the old ones hold, so that it needs neither the sources, nor OCR, nor a model."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from tfidf_cli.segment.schema import ROW_KEY
from tfidf_cli.store.catalog import OUTDATED, UNSEEN, SourceCatalog
from tfidf_cli.store.directory import holds_vectors
from tfidf_cli.store.generation import Generation
from tfidf_cli.store.home import Home
from tfidf_cli.store.manifest import Source
from tfidf_cli.sync.jobs import Job
from tfidf_cli.sync.scan import belongs
from tfidf_cli.sync.transaction import Transaction

_JOB_BYTES = 32 << 20


def take_share(change: Transaction, donors: list[Generation]) -> None:
    """Give an empty index its share of the donors' documents, catalogs and vectors. They have one plan between them."""
    writer, sources = change.writer, donors[0].manifest.sources
    change.set(sources=sources, readers=min(donor.manifest.readers for donor in donors))
    for source in sources:
        if any(source.name in donor.catalog for donor in donors):
            parts = [donor.catalog.get(source.name, SourceCatalog.empty()) for donor in donors]
            writer.catalog[source.name] = _catalog(change.home, source, parts)
    jobs = list(_jobs(change.home, donors))
    for _ in writer.build(jobs, sum(job.size for job in jobs)) if jobs else ():
        pass
    if names := {name for donor in donors for name in donor.directory.names() if holds_vectors(name)}:
        from tfidf_cli.store.vectors import inherit

        for marker in (name for name in names if name.endswith(".embedded")):
            with suppress(FileExistsError):
                writer.directory.write(marker, [])
        inherit(writer.directory, list(writer.segments.values()), [donor.directory for donor in donors])


def _jobs(home: Home, donors: list[Generation]) -> Iterator[Job]:
    selections, size, sources = [], 0, [source.name for source in donors[0].manifest.sources]
    for donor in donors:
        for segment, entry in zip(donor.segments, donor.manifest.segments, strict=True):
            deleted = set(entry.deleted_rows())
            rows = [row for row, key in enumerate(segment.column(ROW_KEY)) if home.holds(key) and row not in deleted]
            selections.append((segment.file.path, rows, list(entry.touched_rows().items())))
            size += segment.text_size(rows)
            if size > _JOB_BYTES:
                yield Job("rewrite", (selections, sources), size, size)
                selections, size = [], 0
    if selections:
        yield Job("rewrite", (selections, sources), size, size)


def _catalog(home: Home, source: Source, parts: list[SourceCatalog]) -> SourceCatalog:
    """A file of documents is in one part. A records file is in all, which may have read it at different times."""
    whole = SourceCatalog.empty()
    states: dict[str, list[tuple[int, ...]]] = {}
    for part in parts:
        whole.folders.update(dict.fromkeys(part.folders, UNSEEN))
        for position, path in enumerate(part.files):
            states.setdefault(path, []).append(tuple(part.states[3 * position : 3 * position + 3]))
        for path, reasons in part.problems.items():
            whole.problems[path] = tuple(dict.fromkeys(chain(whole.problems.get(path, ()), reasons)))
        whole.tails.update(part.tails)
        whole.crashes.update(part.crashes)
        whole.scans.update(part.scans)
    for path, seen in states.items():
        signatures, digests, sizes = zip(*seen, strict=True)
        is_agreed = len(set(digests)) == 1 and len(seen) == (len(parts) if source.records else 1)
        signature = OUTDATED if OUTDATED in signatures else signatures[0]
        whole.files.append(path)
        whole.states.extend((signature * is_agreed, digests[0] * is_agreed, sizes[0]))
    return whole.without([path for path in states if not belongs(home, source, path)])
