"""Bringing an index's files up to date with what a scan found."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tfidf_cli.errors import UnreadableError
from tfidf_cli.indexing.fingerprints import digests, settled_signature, stat_of
from tfidf_cli.indexing.jobs import BATCH_WEIGHT, FileOutcome, FileTask, Job
from tfidf_cli.indexing.records import delete_repeats
from tfidf_cli.indexing.report import Report, Skip
from tfidf_cli.indexing.scan import Changes
from tfidf_cli.indexing.writer import Writer
from tfidf_cli.sources.read import is_extracted
from tfidf_cli.store.catalog import UNSEEN, FileState, SourceCatalog, Tail
from tfidf_cli.store.home import Home, name_within, relative_path
from tfidf_cli.store.segment import LIBRARY, document_key, rows_of_files

_FILE_WEIGHT = 2_000
_EXTRACTION_WEIGHT = 20_000
_REPEATED = "is repeated"
_LISTED_LINES = 100  # of one records file; the rest are counted
_CHECKPOINT_BYTES = 32 << 20  # less work than this is quicker done again


class _File(NamedTuple):
    source: str
    path: str  # within the source
    name: str
    position: int  # in the source's catalog
    signature: int  # taken before it is read
    size: int
    is_new: bool


def forget_files(writer: Writer, source: str, paths: list[str]) -> None:
    """Delete the documents that came from these files."""
    for name, rows in zip(writer.segments, rows_of_files(writer.segments.values(), source, paths), strict=True):
        writer.deleted[name][rows] = True


class Update:
    def __init__(self, home: Home, writer: Writer) -> None:
        self._home = home
        self._writer = writer
        self._old_segments = list(writer.segments.values())
        self._catalogs: dict[str, SourceCatalog] = {}  # copies of our own, which may be edited in place
        self._files: list[_File] = []
        self._record_files: dict[str, _File] = {}
        self._bad_lines: dict[str, list[tuple[int, str]]] = {}
        self._report = dict.fromkeys(("added", "changed", "removed", "bytes_read"), 0)
        self._skipped: list[Skip] = []

    def apply(self, all_changes: list[Changes]) -> Report:
        for changes in all_changes:
            self._plan(changes)
        record_states = self._plan_records(any(changes.source.records for changes in all_changes))
        self._writer.catalog.update(self._catalogs)

        total = sum(file.size for file in [*self._files, *self._record_files.values()])
        for finished in self._writer.build(self._jobs(), total):
            self._take_outcomes(list(finished.files))
            for origin, line, reason in finished.bad_lines:
                self._bad_lines[origin].append((line, reason))
            if finished.segment and total > _CHECKPOINT_BYTES:
                self._show_writer()
                self._writer.checkpoint()
        self._finish_records(record_states)
        self._show_writer()
        return Report(**self._report, skipped=tuple(sorted(self._skipped)))  # type: ignore[arg-type]

    def _show_writer(self) -> None:
        """The writer saves a catalog that it has not seen before."""
        self._writer.catalog.update({source: known._replace() for source, known in self._catalogs.items()})

    def _plan(self, changes: Changes) -> None:
        """Drop the removed files, and enter the new ones as unseen, so that a resumed build still reads them."""
        source, known = changes.source.name, changes.catalog
        forget_files(self._writer, source, changes.removed)
        if not (changes.source.records and self._home.shard[0]):
            self._report["removed"] += len(changes.removed)
        files, states = known.files, known.states
        removed = set(changes.removed)
        if removed:
            kept = [position for position, path in enumerate(files) if path not in removed]
            files, states = [files[position] for position in kept], states[kept]
        wanted = set(changes.to_read)
        positions = {path: position for position, path in enumerate(files) if path in wanted}
        added = [path for path in changes.to_read if path not in positions]
        positions.update(zip(added, range(len(files), len(files) + len(added)), strict=True))
        self._catalogs[source] = known._replace(
            files=files + added,
            states=np.concatenate([states, np.zeros((len(added), 3), np.int64)]),
            problems=dict(known.problems),
            tails={path: tail for path, tail in known.tails.items() if path not in removed},
        )
        for path in changes.to_read:
            file = self._file(source, path, positions[path])
            if changes.source.records:
                self._record_files[file.name] = file
            else:
                self._files.append(file)
        old_problems = self._writer.catalog.get(source, SourceCatalog.empty()).problems
        for path in known.problems.keys() - old_problems.keys():
            self._skipped.append(self._skip(name_within(source, path), known.problems[path][0]))

    def _file(self, source: str, path: str, position: int) -> _File:
        name = name_within(source, path)
        stat = stat_of(self._home.path_of(name))
        is_new = not self._catalogs[source].states[position].any()
        return _File(source, path, name, position, settled_signature(stat), stat.st_size if stat else 0, is_new)

    def _state(self, file: _File) -> FileState:
        return FileState(*self._catalogs[file.source].states[file.position].tolist())

    def _plan_records(self, any_changed: bool) -> dict[str, FileState]:
        """Settle which records files to read, delete their old records, and return their states once they are read."""
        states = {}
        for name, file in list(self._record_files.items()):
            state = FileState(file.signature, *digests(self._home.path_of(name), 0)[1:])
            if state.digest == self._state(file).digest != UNSEEN:
                self._catalogs[file.source].states[file.position] = state
                del self._record_files[name]
            else:
                states[name] = state
        if any_changed:
            self._reread_files_with_repeats(states)
        for name, file in self._record_files.items():
            self._catalogs[file.source].states[file.position] = FileState()
            self._bad_lines[name] = []
        self._writer.delete_origins(list(self._record_files))
        return states

    def _reread_files_with_repeats(self, states: dict[str, FileState]) -> None:
        """A record that lost to one in another file may now be the only one with its id."""
        for source in self._writer.manifest.sources:
            if source.records and not source.missing and source.name in (self._catalogs | self._writer.catalog):
                known = self._editable(source.name)
                for path, reasons in known.problems.items():
                    name = name_within(source.name, path)
                    if (
                        name not in states
                        and path in known.files
                        and any(f"{_REPEATED} in " in each for each in reasons)
                    ):
                        self._record_files[name] = file = self._file(source.name, path, known.files.index(path))
                        states[name] = self._state(file)

    def _editable(self, source: str) -> SourceCatalog:
        if source not in self._catalogs:
            known = self._writer.catalog[source]
            self._catalogs[source] = known._replace(states=known.states.copy(), problems=dict(known.problems))
        return self._catalogs[source]

    def _jobs(self) -> Iterator[Job]:
        tasks: list[FileTask] = []
        size = weight = 0
        for number, file in enumerate(self._files):
            tail = self._catalogs[file.source].tails.get(file.path)
            tasks.append(FileTask(number, file.name, self._home.path_of(file.name), self._state(file), tail))
            size += file.size
            weight += max(file.size - (tail.offset if tail else 0), 0)
            weight += _EXTRACTION_WEIGHT if is_extracted(file.name) else _FILE_WEIGHT
            if weight >= BATCH_WEIGHT or number == len(self._files) - 1:
                yield Job("files", (tasks,), size, weight)
                tasks, size, weight = [], 0, 0
        for name in self._record_files:
            from tfidf_cli.sources.records import line_blocks

            try:
                for line, block in line_blocks(self._home.path_of(name)):
                    yield Job("record_lines", (name, line, block, self._home.shard), len(block), len(block))
            except UnreadableError as error:
                self._bad_lines[name].append((0, error.cause))

    def _take_outcomes(self, outcomes: list[FileOutcome]) -> None:
        replaced, failed = {}, {}
        for outcome in outcomes:
            file = self._files[outcome.number]
            known = self._catalogs[file.source]
            known.states[file.position] = (file.signature if outcome.finished else UNSEEN, outcome.digest, outcome.size)
            if outcome.replaces_from is None:
                continue
            key = document_key(file.name, True)
            replaced[key] = outcome.replaces_from
            known.problems.pop(file.path, None)
            known.tails.pop(file.path, None)
            if outcome.tail:
                known.tails[file.path] = Tail(*outcome.tail)
            if outcome.problem:
                failed[key] = 0
                known.problems[file.path] = (outcome.problem,)
                self._skipped.append(self._skip(file.name, outcome.problem))
            elif outcome.finished:
                self._count(file)
        self._writer.delete_documents(replaced, self._old_segments)
        self._writer.delete_documents(failed, self._writer.segments.values())

    def _finish_records(self, states: dict[str, FileState]) -> None:
        for lost, kept in delete_repeats(self._writer, self._old_segments) if states else ():
            if lost.origin != LIBRARY:
                place = f"at line {kept.line}" if kept.origin == lost.origin else f"in {kept.origin}, line {kept.line}"
                reason = f"the id {lost.name!r} {_REPEATED} {place}, which replaces it"
                self._bad_lines.setdefault(lost.origin, []).append((lost.line, reason))
        for name, lines in self._bad_lines.items():
            file = self._record_files.get(name) or self._locate(name)
            known = self._editable(file.source)
            # Repeats between files come first: the list is cut short, and they decide what is read again.
            lines.sort(key=lambda each: (f"{_REPEATED} in " not in each[1], each[0]))
            reasons = [f"line {line}: {reason}" if line else reason for line, reason in lines[:_LISTED_LINES]]
            if len(lines) > _LISTED_LINES:
                reasons.append(f"and {len(lines) - _LISTED_LINES:,} more lines")
            self._skipped += [self._skip(name, reason) for reason in reasons]
            earlier = known.problems.pop(file.path, ())
            if name in states:
                known.states[file.position], earlier = states[name], ()
                if not self._home.shard[0]:
                    self._count(file)
            if reasons:
                known.problems[file.path] = (*earlier, *reasons)

    def _locate(self, name: str) -> _File:
        """The records file of this name, which was not due to be read."""
        return next(
            _File(source, path, name, position, UNSEEN, 0, False)
            for source, known in self._writer.catalog.items()
            for position, path in enumerate(known.files)
            if name_within(source, path) == name
        )

    def _count(self, file: _File) -> None:
        self._report["added" if file.is_new else "changed"] += 1
        self._report["bytes_read"] += file.size

    def _skip(self, name: str, reason: str) -> Skip:
        return Skip(relative_path(self._home.path_of(name)), reason)
