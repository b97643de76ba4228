"""Changing an index folder: in one commit, or shard by shard, here or on workers.

The head commits what is wanted, and then each shard commits its share. A shard's update can be repeated, so one that
was cut short is finished by a retry or by the next refresh. The head's lock keeps writers from crossing.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from tfidf_cli.errors import IndexExistsError, InputError, TfidfError, WriteError
from tfidf_cli.segment.schema import document_key
from tfidf_cli.shards.folder import IndexFolder, Workers, open_shard, shard_homes, stray_shards
from tfidf_cli.store.commit import locked
from tfidf_cli.store.directory import Directory, holds_vectors, is_ours, make_folders
from tfidf_cli.store.home import Home
from tfidf_cli.store.manifest import Manifest, Settings, read_manifest
from tfidf_cli.sync import trust
from tfidf_cli.sync.local import LocalIndex
from tfidf_cli.sync.report import Observer, Report, combined
from tfidf_cli.sync.settings import require_shard_count
from tfidf_cli.sync.source_options import SourceRequest
from tfidf_cli.sync.transaction import Transaction, create

if TYPE_CHECKING:
    from tfidf_cli.sources.records.record import Record


class Order(NamedTuple):
    """What one shard is to do."""

    home: Home
    wanted: Manifest | None  # whose sources and settings it adopts; with None it only follows the disk
    rebuild: bool = False
    jobs: int | None = None
    timeout: float | None = None


def carry_out(order: Order, shard: LocalIndex, observer: Observer) -> Report:
    _, wanted, rebuild, jobs, timeout = order
    if wanted is None:
        return shard.refresh(observer, jobs, timeout)
    with shard.changing(observer, jobs=jobs, timeout=timeout, erase=True, resume=not rebuild) as change:
        change.set_sources(wanted.sources)
        change.configure(wanted.settings, rebuild)
        change.set(scheme=wanted.scheme)
        return change.follow_disk()


class FolderWriter:
    """One change to a folder, which has just been reloaded."""

    def __init__(self, folder: IndexFolder, observer: Observer, workers: Workers | None, jobs: int | None) -> None:
        self._folder, self._observer, self._workers, self._jobs = folder, observer, workers, jobs

    def refresh(self, timeout: float | None) -> Report:
        folder, obstacle = self._folder, None
        folder.reload_shards()
        if folder.has_lagging_shards:
            try:
                with self._locked(timeout):
                    return self._run(folder.shards, folder.manifest, timeout=timeout)
            except WriteError as error:
                obstacle, timeout = error.cause, timeout and 0
        report = self._run(folder.shards, None, timeout=timeout)
        return report._replace(not_saved=obstacle or report.not_saved)

    def add_paths(
        self, sources: list[SourceRequest], settings: Settings | None, shards: int | None, rebuild: bool
    ) -> Report:
        folder = self._folder
        require_shard_count(shards)
        if not isinstance(settings, Settings | None):
            raise InputError(f"{settings!r:.80} are not settings.", "Make them with `make_settings`.")
        if shards not in (None, folder.manifest.shards):
            return self._reshard(shards or 1, sources, settings, rebuild)
        is_local = not folder.is_sharded and self._workers is None
        with self._head(erase=is_local, resume=is_local and not rebuild) as change:
            change.add_sources(sources)
            if is_local:
                change.configure(settings or change.manifest.settings, rebuild)
                return change.follow_disk()
            if folder.is_sharded or not change.manifest.segments:  # so that nothing is left to do here
                change.configure(settings or change.manifest.settings)
                change.choose_language()
                settings = None
        return combined([change.report(), self._update_shards(settings, rebuild)])

    def remove(self, names: list[str]) -> Report:
        with self._head(erase=True, resume=True) as change:
            change.remove_sources(names)
            if not self._folder.is_sharded:
                return change.follow_disk()
        return self._update_shards()

    def sweep(self) -> None:
        with self._head(timeout=0):
            pass

    def set_scheme(self, scheme: str | None) -> None:
        with self._head() as change:
            change.set(scheme=scheme)

    def add_records(self, values: Iterable[object]) -> Report:
        from tfidf_cli.sync.records import add_records, checked_records
        from tfidf_cli.sync.sampling import SAMPLED_TEXTS

        records = checked_records(values)
        first = list(islice(records, SAMPLED_TEXTS))
        with self._head() as change:
            change.choose_language(record.text for record in first)
            if not self._folder.is_sharded:
                change.reanalyze()
                return combined(
                    [change.report()._replace(missing=()), add_records(change.writer, chain(first, records))]
                )
        with self._locked():
            return combined([change.report(), self._spread(self._folder.shards, chain(first, records))])

    def delete_records(self, ids: list[str]) -> int:
        with self._locked() if self._folder.is_sharded else ExitStack():
            count = 0
            for shard in self._folder.shards:
                if share := [each for each in ids if shard.home.holds(document_key(each, False))]:
                    with shard.changing(self._observer, erase=True) as change:
                        count += change.delete_records(share)
            return count

    def _update_shards(self, settings: Settings | None = None, rebuild: bool = False) -> Report:
        """Bring the shards up to the head. An ordinary index, which is both, is given its new `settings` here."""
        folder = self._folder
        with self._locked() if folder.is_sharded else ExitStack():
            wanted = folder.manifest._replace(settings=settings or folder.manifest.settings)
            return self._run(folder.shards, wanted, rebuild)

    def _reshard(self, count: int, sources: list[SourceRequest], settings: Settings | None, rebuild: bool) -> Report:
        """Move all the documents into `count` new shards. The old ones are searched until the head commits."""
        from tfidf_cli.shards.moving import take_share

        folder = self._folder
        with self._head(erase=True) as change:
            folder.reload()
            folder.reload_shards()
            if folder.has_lagging_shards:
                self._run(folder.shards, folder.manifest)
            change.writer.segments, change.writer.catalog = {}, {}
            change.set(shards=count)
            homes = shard_homes(change.home, count) if count > 1 else []
            shards = [new_shard(home, change.manifest, self._observer) for home in homes]
            with ExitStack() as stack:
                for old in folder.shards if folder.is_sharded else ():  # or a search could merge its segments away
                    stack.enter_context(locked(old.generation.directory, self._observer.waiting))
                    old.reload()
                donors = [old.generation for old in folder.shards]
                for shard in shards:
                    with shard.changing(self._observer, jobs=self._jobs) as share:
                        take_share(share, donors)
                if count == 1:
                    take_share(change, donors)
            change.add_sources(sources)
            change.configure(settings or change.manifest.settings, rebuild)
            change.choose_language()
            if count == 1:
                report = change.follow_disk()
            else:
                report = combined([change.report(), self._run(shards, change.manifest, rebuild)])
        with self._head() as change:  # which sweeps the old shards away
            change.writer.directory.delete_copies()
            for name in filter(holds_vectors, change.writer.directory.names() if shards else ()):
                change.writer.directory.delete(name)
        folder.follow_head()
        return report._replace(reanalyzed=any(old.segments for old in donors))

    @contextmanager
    def _head(self, **how: Any) -> Iterator[Transaction]:
        with self._folder.head.changing(self._observer, jobs=self._jobs, **how) as change:
            count, directory = change.manifest.shards, change.writer.directory
            if count != self._folder.manifest.shards:
                raise WriteError("Another tfidf has just changed the number of shards.", "Try again.")
            for path in stray_shards(directory, count):
                _delete_shard(path)
            yield change

    @contextmanager
    def _locked(self, timeout: float | None = None) -> Iterator[None]:
        with locked(self._folder.head.generation.directory, self._observer.waiting, timeout):
            self._folder.reload()
            if not self._folder.is_sharded:
                raise WriteError("Another tfidf has just joined the shards into one index.", "Try again.")
            self._folder.reload_shards()
            yield

    def _run(
        self, shards: list[LocalIndex], wanted: Manifest | None, rebuild: bool = False, timeout: float | None = None
    ) -> Report:
        orders, reports = [Order(shard.home, wanted, rebuild, self._jobs, timeout) for shard in shards], []
        if self._workers is None:
            for order, shard in zip(orders, shards, strict=True):
                reports.append(carry_out(order._replace(timeout=timeout), shard, self._observer))
                timeout = timeout and 0 if reports[-1].not_saved else timeout  # one wait in vain is enough
            return combined(reports)
        reports = self._workers.update([_vouched_for(*pair) for pair in zip(orders, shards, strict=True)])
        for position, shard in enumerate(shards):
            shard.reload()
            # The files to leave out when changes can't be saved are known only to the process that looked.
            if reports[position].not_saved or shard.left_out:
                reports[position] = shard.refresh(self._observer, self._jobs, 0)
        return combined(reports)

    def _spread(self, shards: list[LocalIndex], records: "Iterable[Record]") -> Report:
        """No shard commits until all have taken their records."""
        from tfidf_cli.sync.records import add_records

        shares: list[list[Record]] = [[] for _ in shards]
        for record in records:
            shares[document_key(record.id, False) % len(shards)].append(record)
        with ExitStack() as stack:
            reports, settings = [], self._folder.manifest.settings
            for shard, share in zip(shards, shares, strict=True):
                # The head may have just chosen the language.
                lags = shard.manifest.settings != settings
                if share or lags:
                    change = stack.enter_context(shard.changing(self._observer, jobs=self._jobs))
                    change.configure(settings if lags else change.manifest.settings)
                    change.reanalyze()
                    reports.append(add_records(change.writer, share))
            return combined(reports)


def create_folder(home: Home, settings: Settings, shards: int, observer: Observer) -> None:
    require_shard_count(shards)
    if home.shard[1] > 1:
        raise InputError(f"{home.path} is the place of a shard.", "Name another folder, or run `tfidf check`.")
    directory, existing = Directory(home.path), None
    with suppress(TfidfError):
        existing = read_manifest(directory)
    if existing or not create(directory, settings, observer):
        raise IndexExistsError(f"There is already an index in {home.path}.", "Use Index.open, or name another folder.")
    if shards > 1:
        FolderWriter(IndexFolder(home), observer, None, None).add_paths([], None, shards, False)


def new_shard(home: Home, head: Manifest, observer: Observer) -> LocalIndex:
    """Make an empty shard, in place of any that was there. It has the head's token, and so the trust in its sources."""
    _delete_shard(home.path)
    make_folders(home.path)
    create(Directory(home.path), head.settings, observer, head.token)
    return open_shard(home, head)


def _delete_shard(path: str) -> None:
    """A link is not followed, and files that are not ours are left."""
    if os.path.islink(path) or os.path.isfile(path):
        os.unlink(path)
    elif os.path.isdir(path):
        directory = Directory(path)
        for name in filter(is_ours, directory.names()):
            directory.delete(name)
        with suppress(OSError):
            directory.delete_copies()
            os.rmdir(path)


def _vouched_for(order: Order, shard: LocalIndex) -> Order:
    """The record of the sources that this user added is on this machine, where a worker may not see it."""
    manifest = order.wanted or shard.manifest
    is_doubtful = any(trust.is_confined(order.home, manifest.token, source) for source in manifest.sources)
    return order._replace(home=order.home._replace(found=is_doubtful))
