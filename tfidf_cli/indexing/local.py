"""One index folder: its latest generation, kept in step with the disk."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from tfidf_cli.arrays import Ints, distinct
from tfidf_cli.errors import IndexBusyError, IndexVersionError, WriteError
from tfidf_cli.indexing.fingerprints import content_of, stat_of
from tfidf_cli.indexing.repeats import Repeats
from tfidf_cli.indexing.report import Observer, Report, Skip
from tfidf_cli.indexing.scan import Scan, scan, walker_for
from tfidf_cli.indexing.versions import analysis_versions, is_outdated
from tfidf_cli.store.catalog import UNSEEN, FileState
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.generation import open_latest
from tfidf_cli.store.home import Home, name_within, relative_path
from tfidf_cli.store.segment import rows_of_files
from tfidf_cli.store.snapshot import Member

if TYPE_CHECKING:
    from tfidf_cli.indexing.changes import Transaction


class LocalIndex:
    """Not for use by several threads at once."""

    def __init__(self, home: Home, directory: Directory | None = None) -> None:
        self.home = home
        self.generation = open_latest(directory or Directory(home.path))
        # When changes can't be saved: the files that are left out, by source, and those that may have to be.
        self._left_out: dict[str, list[str]] = {}
        self._suspects: dict[str, tuple[str, str, FileState]] = {}  # by absolute path: source, path in it, as indexed
        self._lacks_text = False  # whether a new or changed file is known to be left out

    @property
    def is_complete(self) -> bool:
        """Whether nothing is missing although changes could not be saved. It reads each file that is in doubt."""
        return not (self._lacks_text or any(map(self.leave_out_if_changed, list(self._suspects))))

    @property
    def state(self) -> tuple[object, ...]:
        """Differs whenever `members` would."""
        return (self.generation, self._left_out)

    @property
    def has_suspects(self) -> bool:
        return bool(self._suspects)

    def members(self) -> list[Member]:
        generation, deleted = self.generation, self._deleted_or_left_out()
        if generation.manifest.has_repeats:
            deleted = _with(deleted, Repeats(generation.segments, deleted, across=True).by_segment())
        return [
            Member(*pair, self.home, generation.directory) for pair in zip(generation.segments, deleted, strict=True)
        ]

    def reload(self) -> None:
        """Move to the last commit, without looking at the sources."""
        latest = open_latest(self.generation.directory, self.generation)
        if latest is not self.generation:
            self.generation, self._left_out, self._suspects = latest, {}, {}

    def refresh(self, observer: Observer, processes: int | None = None, wait: bool = False) -> Report:
        """Index what has changed on disk. If that can't be saved, hide it instead and say why."""
        self.reload()
        scanned, manifest = self.generation, self.generation.manifest
        self._lacks_text = False
        if manifest.shards > 1:  # it has just been cut into shards, which the caller turns to next
            return Report()
        found = scan(self.home, manifest, scanned.catalog)
        missing = tuple(relative_path(self.home.path_of(source.name)) for source in found.missing)
        is_settled = found.missing == [source for source in manifest.sources if source.missing]
        is_new = not manifest.generation  # so its first build may be under way
        if not (found.changes or found.deleted or is_new) and is_settled and not is_outdated(manifest):
            self._left_out, self._suspects = {}, {}
            return Report(missing=missing)
        resume = self._was_catching_up()
        try:
            with self.changing(observer, processes=processes, wait=wait, resume=resume) as change:
                if change.writer.manifest.shards > 1:
                    return Report()
                # Another writer may have committed since the scan, or left a build to be carried on.
                is_current = change.generation is scanned and not is_outdated(manifest)
                return change.follow_disk(found if is_current and not resume else None)
        except WriteError as error:
            self.require_current_analysis(error)
            self._leave_out(found)
            self._lacks_text |= is_new and isinstance(error, IndexBusyError)
            is_behind = self._lacks_text or any(changes.to_read or changes.removed for changes in found.changes)
            return Report(missing=missing, not_saved=error.cause if is_behind else None)

    @contextmanager
    def changing(
        self,
        observer: Observer,
        *,
        processes: int | None = None,
        wait: bool = True,
        purge: bool = False,
        resume: bool = False,
    ) -> "Iterator[Transaction]":
        """A transaction on an index that is up to this release's analyzer."""
        from tfidf_cli.indexing.changes import transaction

        with transaction(
            self.home, self.generation, observer, processes=processes, wait=wait, purge=purge, resume=resume
        ) as change:
            if is_outdated(change.writer.manifest):
                change.configure(change.writer.manifest.settings)
            yield change
        self.generation, self._left_out, self._suspects = change.generation, {}, {}

    def require_current_analysis(self, obstacle: WriteError) -> None:
        if self.generation.manifest.analysis != analysis_versions():
            raise IndexVersionError(
                f"The index was made with another analyzer or stemmer, and would miss words. {obstacle.cause}",
                "Run `tfidf index` where it can be written.",
            ) from obstacle

    def leave_out_if_changed(self, path: str) -> bool:
        """Settle by content whether a file whose times have changed is as it was indexed. Returns whether it isn't."""
        if path not in self._suspects:
            return False
        source, within, indexed = self._suspects.pop(path)
        if content_of(path)[0] == indexed.digest != UNSEEN:
            return False
        self._lacks_text = True
        self._left_out = self._left_out | {source: [*self._left_out.get(source, []), within]}
        return True

    def skipped(self) -> list[Skip]:
        generation = self.generation
        reasons = [
            (name_within(source.name, path), reason)
            for source in generation.manifest.sources
            if not source.missing and source.name in generation.catalog
            for path, reasons in sorted(generation.catalog[source.name].problems.items())
            for reason in reasons
        ]
        if generation.manifest.has_repeats:
            reasons += Repeats(generation.segments, self._deleted_or_left_out(), across=True).reasons()
        from_here = cache(lambda folder: relative_path(self.home.path_of(folder)))  # far fewer than the files
        paths = ((*os.path.split(name), reason) for name, reason in reasons)
        return [Skip(os.path.normpath(os.path.join(from_here(folder), name)), why) for folder, name, why in paths]

    def why_absent(self, path: str) -> str | None:
        """Why a file is not in the index, if it lies in one of the sources. Follows the file's name."""
        name, manifest = self.home.name_of(path), self.generation.manifest
        for source in sorted(manifest.sources, key=lambda source: -len(source.name)):
            prefix = name_within(source.name, "x")[:-1]
            if name != source.name and not (name.startswith(prefix) and (prefix or not os.path.isabs(name))):
                continue
            within = "" if name == source.name else name[len(prefix) :]
            known = self.generation.catalog.get(source.name)
            if source.missing:
                return "is in a source that has vanished"
            if known and within in known.files and source.records:
                return "holds records, which are named by their ids"
            if known and within in known.problems:
                return f"was skipped: {'; '.join(known.problems[within])}"
            if known and within in known.files:
                return "has no text, or has changed and could not be indexed again"
            if (
                within
                and os.path.lexists(path)
                and (rule := walker_for(self.home, manifest, source).why_ignored(within))
            ):
                return f"is not indexed: {rule}" if rule.startswith("its ") else f"is {rule}"
        return None

    def _was_catching_up(self) -> bool:
        """Whether an interrupted build only followed the disk. A search restarts no other kind."""
        from tfidf_cli.indexing.writer import interrupted_build

        unfinished = interrupted_build(self.generation)
        return unfinished is not None and unfinished.manifest.plan() == self.generation.manifest.plan()

    def _deleted_or_left_out(self) -> list[Ints]:
        generation = self.generation
        hidden = dict(self._left_out)
        for source in generation.manifest.sources:
            if source.missing and source.name in generation.catalog:
                hidden[source.name] = generation.catalog[source.name].files
        deleted = generation.deleted
        for name, paths in hidden.items():
            deleted = _with(deleted, rows_of_files(generation.segments, name, paths))
        return deleted

    def _leave_out(self, found: Scan) -> None:
        """A copy of a project has new times on every file, so files of the same size are only read if they are hits."""
        catalog = self.generation.catalog
        self._left_out = {source.name: catalog[source.name].files for source in found.missing if source.name in catalog}
        self._suspects = {}
        for source, known, to_read, removed in found.changes:
            changed, wanted = list(removed), set(to_read)
            for position, within in enumerate(known.files):
                if within in wanted:
                    path, indexed = (
                        self.home.path_of(name_within(source.name, within)),
                        FileState(*known.states[position].tolist()),
                    )
                    if (stat := stat_of(path)) and stat.st_size == indexed.size:
                        self._suspects[path] = (source.name, within, indexed)
                    else:
                        changed.append(within)
            self._left_out[source.name] = changed
        self._lacks_text = len(self._suspects) < sum(len(changes.to_read) for changes in found.changes)


def _with(rows: list[Ints], more: Iterable[Ints]) -> list[Ints]:
    return [distinct(np.append(*pair)) for pair in zip(rows, more, strict=True)]
