"""Changing an index shard by shard, here or on workers.

The head commits what is wanted, and then each shard commits its share. A shard's update can be repeated, so one that
was cut short is finished by a retry or by the next refresh. The head's lock keeps writers from crossing.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

from tfidf_cli.api.folder import SHARD_NAME, IndexFolder, Workers, open_shard, shard_homes
from tfidf_cli.errors import WriteError
from tfidf_cli.indexing import trust
from tfidf_cli.indexing.local import LocalIndex
from tfidf_cli.indexing.report import Observer, Report, combined
from tfidf_cli.store.directory import Directory, holds_vectors, is_ours, make_folders
from tfidf_cli.store.home import Home
from tfidf_cli.store.manifest import Manifest, Settings
from tfidf_cli.store.segment import LIBRARY, document_key

if TYPE_CHECKING:
    from tfidf_cli.indexing.changes import Transaction
    from tfidf_cli.indexing.source_options import SourceRequest

Records = Iterable[Mapping[str, object]]


class Order(NamedTuple):
    """What one shard is to do."""

    home: Home
    wanted: Manifest | None  # whose sources and settings it adopts; with None it only follows the disk
    rebuild: bool = False
    jobs: int | None = None
    wait: bool = True


def carry_out(order: Order, shard: LocalIndex, observer: Observer) -> Report:
    if order.wanted is None:
        return shard.refresh(observer, order.jobs, order.wait)
    with shard.changing(
        observer, processes=order.jobs, wait=order.wait, purge=True, resume=not order.rebuild
    ) as change:
        dropped = change.adopt_sources(order.wanted.sources)
        change.configure(order.wanted.settings, order.rebuild)
        change.writer.manifest = change.writer.manifest._replace(scheme=order.wanted.scheme)
        report = change.follow_disk()
    return report._replace(removed=report.removed + dropped)


class Sharding:
    """One change to the shards of a folder."""

    def __init__(self, folder: IndexFolder, observer: Observer, workers: Workers | None, jobs: int | None) -> None:
        self._folder = folder
        self._observer = observer
        self._workers = workers
        self._jobs = jobs

    def refresh(self, wait: bool) -> Report:
        folder, obstacle = self._folder, None
        folder.reload_shards()
        if folder.has_lagging_shards:
            try:
                with self._locked(wait):
                    return self._run(folder.shards, folder.manifest, wait=wait)
            except WriteError as error:
                obstacle = error.cause
        report = self._run(folder.shards, None, wait=wait)
        return report._replace(not_saved=obstacle or report.not_saved)

    def update(self, settings: Settings | None = None, rebuild: bool = False) -> Report:
        """Bring the shards up to the head. An ordinary index, which is both, is given its new `settings` here."""
        folder = self._folder
        if not folder.is_sharded:
            return self._run(
                folder.shards, folder.manifest._replace(settings=settings or folder.manifest.settings), rebuild
            )
        with self._locked():
            return self._run(folder.shards, folder.manifest, rebuild)

    def add_records(self, records: Records) -> Report:
        with self._locked():
            return self._add_records(self._folder.shards, records)

    def delete_records(self, ids: Iterable[str]) -> int:
        with self._locked():
            shards, count = self._folder.shards, 0
            shares: dict[int, list[str]] = {}
            for each in ids:
                shares.setdefault(document_key(str(each), False) % len(shards), []).append(each)
            for number, share in shares.items():
                with shards[number].changing(self._observer, purge=True) as change:
                    count += change.delete_records(share)
            return count

    def reshard(self, count: int, sources: "list[SourceRequest]", settings: Settings | None) -> Report:
        """Build all the documents anew in `count` shards. The old ones are searched until the head commits."""
        from tfidf_cli.indexing.records import add_records

        folder = self._folder
        with folder.head.changing(self._observer, processes=self._jobs, purge=True) as change:
            folder.reload()
            folder.reload_shards()
            records = [record for shard in folder.shards for record in _library_records(shard)]
            change.add_sources(sources)
            writer = change.writer
            if writer.manifest.shards == count:
                raise WriteError("Another tfidf has just changed the number of shards.", "Run the command again.")
            sweep_shards(change)
            writer.segments, writer.catalog = {}, {}
            writer.manifest = writer.manifest._replace(shards=count, settings=settings or writer.manifest.settings)
            if count == 1:
                report = change.follow_disk()
                add_records(writer, records)
            else:
                homes = shard_homes(folder.head.home, count)
                shards = [new_shard(home, writer.manifest, self._observer) for home in homes]
                report = self._run(shards, writer.manifest)
                self._add_records(shards, records)
        with folder.head.changing(self._observer) as change:
            sweep_shards(change)
            for name in filter(holds_vectors, change.writer.directory.names()):
                change.writer.directory.delete(name)
        folder.follow_head()
        return report

    @contextmanager
    def _locked(self, wait: bool = True) -> Iterator[None]:
        from tfidf_cli.indexing.writer import locked

        with locked(self._folder.head.generation.directory, self._observer, wait):
            self._folder.reload()
            if not self._folder.is_sharded:
                raise WriteError("Another tfidf has just joined the shards into one index.", "Try again.")
            self._folder.reload_shards()
            yield

    def _run(
        self, shards: list[LocalIndex], wanted: Manifest | None, rebuild: bool = False, wait: bool = True
    ) -> Report:
        orders = [Order(shard.home, wanted, rebuild, self._jobs, wait) for shard in shards]
        if self._workers is None:
            return combined([carry_out(*pair, self._observer) for pair in zip(orders, shards, strict=True)])
        reports = self._workers.update([_vouched_for(*pair) for pair in zip(orders, shards, strict=True)])
        for position, shard in enumerate(shards):
            shard.reload()
            # The files to leave out when changes can't be saved are known only to the process that looked.
            if reports[position].not_saved or shard.state[1] or shard.has_suspects:
                reports[position] = shard.refresh(self._observer, self._jobs)
        return combined(reports)

    def _add_records(self, shards: list[LocalIndex], records: Records) -> Report:
        """No shard commits until all have taken their records."""
        from tfidf_cli.indexing.records import add_records, checked_record

        shares: dict[int, list[Mapping[str, object]]] = {}
        for number, value in enumerate(records, 1):
            record = checked_record(number, value)
            shares.setdefault(document_key(record.id, False) % len(shards), []).append(dict(value))
        with ExitStack() as stack:
            reports = []
            for number, share in sorted(shares.items()):
                change = stack.enter_context(shards[number].changing(self._observer, processes=self._jobs))
                reports.append(add_records(change.writer, share))
            return combined(reports)


def new_shard(home: Home, head: Manifest, observer: Observer) -> LocalIndex:
    """An empty shard, in place of any that was there. It takes the head's token, and so the trust in its sources."""
    from tfidf_cli.indexing.changes import create

    _delete_shard(home.path)
    make_folders(home.path)
    create(Directory(home.path), head.settings, observer)
    with LocalIndex(home).changing(observer) as change:
        change.writer.manifest = change.writer.manifest._replace(token=head.token)
    return open_shard(home, head)


def sweep_shards(head: "Transaction") -> None:
    """Delete the shards that the head doesn't name, and so their text."""
    directory = head.writer.directory
    for name in directory.names():
        if (match := re.fullmatch(SHARD_NAME, name)) and int(match[2]) != head.writer.manifest.shards:
            _delete_shard(os.path.join(directory.path, name))


def _delete_shard(path: str) -> None:
    """A link is not followed, and files that are not ours are left."""
    if os.path.islink(path) or os.path.isfile(path):
        os.unlink(path)
    elif os.path.isdir(path):
        directory = Directory(path)
        for name in filter(is_ours, directory.names()):
            directory.delete(name)
        with suppress(OSError):
            os.rmdir(path)


def _vouched_for(order: Order, shard: LocalIndex) -> Order:
    """The record of the sources that this user added is on this machine, where a worker may not see it."""
    manifest = order.wanted or shard.generation.manifest
    is_doubtful = any(trust.is_confined(order.home, manifest.token, source) for source in manifest.sources)
    return order._replace(home=order.home._replace(found=is_doubtful))


def _library_records(shard: LocalIndex) -> Iterator[dict[str, str]]:
    """The records that have no file to be read from again."""
    from tfidf_cli.indexing.records import stored_records

    generation = shard.generation
    for segment, deleted in zip(generation.segments, generation.deleted, strict=True):
        rows = sorted(set(segment.rows_from([LIBRARY]).tolist()) - set(deleted.tolist()))
        yield from stored_records(segment, rows)
