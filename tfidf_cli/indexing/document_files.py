"""Updating the files that are each one document."""

import sys
from collections.abc import Iterable, Iterator

from tfidf_cli.indexing.due import DueFile
from tfidf_cli.indexing.jobs import BATCH_WEIGHT, FileOutcome, FileTask, Job
from tfidf_cli.indexing.report import Tally
from tfidf_cli.indexing.writer import Writer
from tfidf_cli.sources.read import is_isolated
from tfidf_cli.store.catalog import UNSEEN, FileState, Tail
from tfidf_cli.store.segment import document_key

_FILE_WEIGHT = 2_000
_EXTRACTION_WEIGHT = 20_000
_RETRIES = 2


def may_pass(problem: str | None, digest: int) -> bool:
    """Whether the system failed to read a file for a reason that can end with no change to its signature.

    On POSIX a new mode moves the ctime. On Windows nothing moves when another program lets go of the file.
    """
    lasting = ("not a regular file", *(() if sys.platform == "win32" else ("permission denied",)))
    return problem is not None and digest == UNSEEN and problem not in lasting


def _retries_left(known: FileState, outcome: FileOutcome) -> int:
    """A parser that died may have been killed from outside. The count is kept as an offset from the file's digest."""
    if outcome.problem != "parser crashed" or outcome.digest == UNSEEN:
        return 0
    offset = outcome.digest - known.digest
    return offset - 1 if 0 < offset <= _RETRIES else _RETRIES


class DocumentFiles:
    def __init__(self, writer: Writer, files: list[DueFile], tally: Tally) -> None:
        self.files = files
        self._writer = writer
        self._tally = tally
        self._old_segments = list(writer.segments.values())
        self._tails = [file.catalog.tails.get(file.within) for file in files]

    def jobs(self) -> Iterator[Job]:
        tasks: list[FileTask] = []
        size = weight = 0
        for number, (file, tail) in enumerate(zip(self.files, self._tails, strict=True)):
            tasks.append(FileTask(number, file.name, file.path, file.known, tail))
            size += file.size
            weight += max(file.size - (tail.offset if tail else 0), 0)
            weight += _EXTRACTION_WEIGHT if is_isolated(file.name) else _FILE_WEIGHT
            if weight >= BATCH_WEIGHT or number == len(self.files) - 1:
                yield Job("files", (tasks,), size, weight)
                tasks, size, weight = [], 0, 0

    def take(self, outcomes: Iterable[FileOutcome]) -> None:
        """Note what became of these files, and delete the rows that they replace."""
        replaced, failed = {}, {}
        for outcome in outcomes:
            file = self.files[outcome.number]
            retries = _retries_left(file.known, outcome)
            is_settled = outcome.finished and not retries and not may_pass(outcome.problem, outcome.digest)
            file.settle(FileState(file.signature if is_settled else UNSEEN, outcome.digest - retries, outcome.size))
            if outcome.replaces_from is None:
                continue
            key = document_key(file.name, True)
            replaced[key] = outcome.replaces_from
            was_indexed = not (file.catalog.problems.pop(file.within, None) or file.is_new)
            file.catalog.tails.pop(file.within, None)
            if outcome.tail:
                file.catalog.tails[file.within] = Tail(*outcome.tail)
            if outcome.problem:
                failed[key] = 0
                file.catalog.problems[file.within] = (outcome.problem,)
                self._tally.skip(file.path, outcome.problem)
                self._tally.removed += was_indexed
                if was_indexed:
                    self._writer.erase_at = 0
            elif outcome.finished:
                old_tail = self._tails[outcome.number]
                kept_bytes = old_tail.offset if old_tail and outcome.replaces_from else 0
                self._tally.count(not was_indexed, outcome.size - kept_bytes)
        self._writer.delete_documents(replaced, self._old_segments)
        self._writer.delete_documents(failed, self._writer.segments.values())
