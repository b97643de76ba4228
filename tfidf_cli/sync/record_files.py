"""Updating files of records. One that has changed is read again whole."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from tfidf_cli.errors import UnreadableError
from tfidf_cli.segment import schema
from tfidf_cli.store.catalog import OUTDATED, UNSEEN
from tfidf_cli.store.repeats import reasons
from tfidf_cli.sync.document_files import DueFile
from tfidf_cli.sync.fingerprints import content_of, signatures
from tfidf_cli.sync.jobs import Job
from tfidf_cli.sync.report import Tally
from tfidf_cli.sync.writer import IndexWriter


class RecordFiles:
    def __init__(self, writer: IndexWriter, files: list[DueFile], tally: Tally) -> None:
        """Delete the old records of those files whose content has changed."""
        self.files: list[DueFile] = []
        self._writer, self._tally = writer, tally
        self._contents: dict[str, tuple[list[int], int, int]] = {}  # a file's signature, then its digest and size
        self.survivors: dict[str, set[int]] = {}  # the live keys of each file that is read again as it was
        touched = {}
        for file in files:
            path = writer.home.path_of(file.name)
            signature, (digest, size) = signatures([path]), content_of(path)
            is_same = digest == file.known[1] != UNSEEN
            if is_same and file.known[0] != OUTDATED:
                file.settle(file.signature, digest, size)
                touched[file.name] = file.modified
            else:
                if is_same:
                    self.survivors[file.name] = self._live_keys(file.name)
                file.settle(UNSEEN, UNSEEN, 0)
                self.files.append(file)
                self._contents[file.name] = (signature, digest, size)
        self._bad_lines: dict[str, list[tuple[int, str]]] = {name: [] for name in self._contents}
        writer.delete_files(list(self._contents), erase=False)
        writer.touch(touched, writer.segments.values())
        self._old_segments = set(writer.segments)

    def jobs(self) -> Iterator[Job]:
        for file in self.files:
            from tfidf_cli.sources.records import line_blocks
            from tfidf_cli.sync.reading import may_pass

            try:
                for line, block in line_blocks(self._writer.home.path_of(file.name)):
                    yield Job("record_lines", (file.name, file.modified, line, block), len(block), len(block))
            except UnreadableError as error:
                self._bad_lines[file.name].append((0, error.cause))
                if may_pass(error):
                    self._contents[file.name] = ([], UNSEEN, 0)

    def take(self, bad_lines: Iterable[tuple[str, int, str]]) -> None:
        for origin, line, reason in bad_lines:
            self._bad_lines[origin].append((line, reason))

    def finish(self) -> None:
        if not self.files:
            return
        writer, home = self._writer, self._writer.home
        newer = writer.segments.keys() - self._old_segments
        listed: dict[str, list[str]] = {}
        for origin, reason in reasons(writer.delete_repeats(newer), writer.segments, self._bad_lines):
            listed.setdefault(origin, []).append(reason)
        for file in self.files:
            signature, digest, size = self._contents[file.name]
            # If it was saved between the two readings, the digest may not be of the records that were indexed.
            if signatures([home.path_of(file.name)]) == signature:
                file.settle(file.signature, digest, size)
            if file.name in self.survivors:
                self._delete_again(file.name)
            file.catalog.problems.pop(file.within, None)
            if file.name in listed:
                file.catalog.problems[file.within] = tuple(listed[file.name])
                self._tally.skip(home.path_of(file.name), listed[file.name])
            if home.holds(0):  # every shard reads the file, so only one counts it
                self._tally.count(file.name, not any(file.known), file.size)
        for origin, reason in reasons(writer.repeats(True, newer), writer.segments):
            self._tally.skip(home.path_of(origin), [reason])

    def _live_keys(self, origin: str) -> set[int]:
        keys: set[int] = set()
        for name, segment in self._writer.segments.items():
            rows = set(segment.rows_from([origin])) - self._writer.deleted[name]
            keys.update(map(segment.column(schema.ROW_KEY).__getitem__, rows))
        return keys

    def _delete_again(self, origin: str) -> None:
        """A record that format 1 could read and did not hold was deleted by the user, and must not come back."""
        from tfidf_cli.sources.records import line_blocks
        from tfidf_cli.store.format1 import is_record

        live = self.survivors[origin]
        places: dict[int, tuple[str, int]] = {}  # by line, a segment and a row
        for name, segment in self._writer.segments.items():
            keys, lines = segment.column(schema.ROW_KEY), segment.column(schema.ROW_LINE)
            rows = set(segment.rows_from([origin])) - self._writer.deleted[name]
            places |= {lines[row]: (name, row) for row in rows if keys[row] not in live}
        with suppress(UnreadableError):
            for first, block in line_blocks(self._writer.home.path_of(origin)) if places else ():
                for number, line in enumerate(block.split(b"\n"), first):
                    if number in places and is_record(line):
                        name, row = places[number]
                        self._writer.deleted[name].add(row)
                        self._writer.erase_at = 0
