"""Updating JSON Lines files. One that has changed is read again whole."""

from collections.abc import Iterable, Iterator

from tfidf_cli.errors import UnreadableError
from tfidf_cli.indexing.document_files import may_pass
from tfidf_cli.indexing.due import DueFile
from tfidf_cli.indexing.fingerprints import content_of, signatures
from tfidf_cli.indexing.jobs import Job
from tfidf_cli.indexing.repeats import LISTED_LINES, line_reasons, repeat_reason
from tfidf_cli.indexing.report import Tally
from tfidf_cli.indexing.writer import Writer
from tfidf_cli.store.catalog import UNSEEN, FileState


class RecordFiles:
    def __init__(self, writer: Writer, files: list[DueFile], tally: Tally, shard: tuple[int, int]) -> None:
        """Deletes the old records of those files whose content has changed."""
        self.files: list[DueFile] = []
        self._writer = writer
        self._tally = tally
        self._shard = shard
        self._states: list[tuple[FileState, list[int]]] = []  # each file's, and its signature before it was hashed
        for file in files:
            before = signatures([file.path])
            state = FileState(file.signature, *content_of(file.path))
            if state.digest == file.known.digest != UNSEEN:
                file.settle(state)
            else:
                file.settle(FileState())
                self.files.append(file)
                self._states.append((state, before))
        self._bad_lines: dict[str, list[tuple[int, str]]] = {file.name: [] for file in self.files}
        writer.delete_origins(list(self._bad_lines))

    def jobs(self) -> Iterator[Job]:
        for file in self.files:
            from tfidf_cli.sources.records import line_blocks

            try:
                for line, block in line_blocks(file.path):
                    yield Job("record_lines", (file.name, line, block, self._shard), len(block), len(block))
            except UnreadableError as error:
                self._bad_lines[file.name].append((0, error.cause))

    def take(self, bad_lines: Iterable[tuple[str, int, str]]) -> None:
        for origin, line, reason in bad_lines:
            self._bad_lines[origin].append((line, reason))

    def finish(self) -> None:
        repeats = self._writer.delete_repeats()
        for file, (state, before) in zip(self.files, self._states, strict=True):
            count, first = repeats.of(file.name, LISTED_LINES)
            lines = self._bad_lines[file.name]
            reasons = line_reasons(
                lines + [(lost.line, repeat_reason(lost, kept)) for lost, kept in first], len(lines) + count
            )
            failure = next((reason for line, reason in lines if not line), None)
            is_unsure = may_pass(failure, state.digest) or signatures([file.path]) != before
            file.settle(FileState() if is_unsure else state)
            file.catalog.problems.pop(file.within, None)
            if reasons:
                file.catalog.problems[file.within] = reasons
            for reason in reasons:
                self._tally.skip(file.path, reason)
            # Every shard reads the file, so only the first counts it.
            if not self._shard[0]:
                self._tally.count(file.is_new, file.size)
