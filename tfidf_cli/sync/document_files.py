"""Updating the files that are each a document, or a container of documents."""

from array import array
from collections.abc import Iterable, Iterator
from functools import cache

from tfidf_cli.document import Piece
from tfidf_cli.segment.schema import document_key
from tfidf_cli.store.catalog import UNSEEN, SourceCatalog
from tfidf_cli.store.home import Home, name_within, prefix_length
from tfidf_cli.store.manifest import Source
from tfidf_cli.sync.fingerprints import settled_signature, stat_of
from tfidf_cli.sync.jobs import BATCH_WEIGHT, FileOutcome, FileTask, Job
from tfidf_cli.sync.report import Tally
from tfidf_cli.sync.scan import can_recognize
from tfidf_cli.sync.writer import IndexWriter

SHARED_BYTES = 16 << 20
_FILE_WEIGHT = 6_000
_EXTRACTION_WEIGHT = 200_000
_OCR_WEIGHT = 50 << 20
_LARGE_BYTES = 8 << 20
_RETRIES = 2  # after a parser has died, since it may have been killed from outside


class DueFile:
    """A file that is to be read, as it is just before that. Its source's catalog is edited in place."""

    __slots__ = ("catalog", "known", "modified", "name", "position", "signature", "size", "source", "within")

    def __init__(self, home: Home, source: Source, catalog: SourceCatalog, position: int) -> None:
        self.source, self.catalog, self.position = source, catalog, position
        self.within = catalog.files[position]
        self.name = name_within(source.name, self.within)
        stat = stat_of(home.path_of(self.name))
        self.signature = settled_signature(stat)
        self.size, self.modified = (stat.st_size, stat.st_mtime) if stat else (0, 0.0)
        self.known = tuple(catalog.states[3 * position : 3 * position + 3])  # signature, digest and size

    def settle(self, signature: int, digest: int, size: int) -> None:
        self.catalog.states[3 * self.position : 3 * self.position + 3] = array("q", (signature, digest, size))


class DocumentFiles:
    """With `recognize`, the files are read whole with OCR, although they have not changed."""

    def __init__(self, writer: IndexWriter, files: list[DueFile], tally: Tally, recognize: bool) -> None:
        # A large file that came last would leave the other cores idle.
        self.files = sorted(files, key=lambda file: file.size < _LARGE_BYTES)
        self._writer, self._tally, self._recognize = writer, tally, recognize
        self._old_segments = list(writer.segments.values())
        self.shared: list[FileOutcome] = []  # to be taken once every job is done
        self._has_ocr = cache(can_recognize)

    def jobs(self) -> Iterator[Job]:
        from tfidf_cli.sources.read import is_isolated

        tasks: list[FileTask] = []
        size = weight = 0
        largest = None
        shared_from = max(SHARED_BYTES, sum(file.size for file in self.files) // 2)
        for number, file in enumerate(self.files):
            _, digest, known_size = (UNSEEN,) * 3 if self._recognize else file.known
            tail, ocr = file.catalog.tails.get(file.within), self._uses_ocr(file)
            prefix = prefix_length(file.name, [file.source.name])
            task = FileTask(
                number, file.name, file.modified, file.size, digest, known_size, tail, ocr, file.source.hidden, prefix
            )
            if file.size > shared_from:
                largest = task
                continue
            tasks.append(task)
            size += file.size
            weight += max(file.size - (tail[1] if tail else 0), 0)
            weight += _OCR_WEIGHT if ocr else _EXTRACTION_WEIGHT if is_isolated(file.name) else _FILE_WEIGHT
            if weight >= BATCH_WEIGHT:
                yield Job("files", (tasks,), size, weight)
                tasks, size, weight = [], 0, 0
        if tasks:
            yield Job("files", (tasks,), size, weight)
        if largest:
            yield from self._shared_jobs(largest)

    def _shared_jobs(self, task: FileTask) -> Iterator[Job]:
        """Read a file that is most of the work here, and share its pieces among the workers."""
        from tfidf_cli.sync.reading import FileReading

        is_chunked = self._writer.manifest.settings.chunk is not None
        reading = FileReading(self._writer.home.path_of(task.name), task, is_chunked)
        batch: list[tuple[int, int, Piece]] = []
        weight, unreported = 0, task.size
        for count, (part, continues, piece) in enumerate(reading):
            if not count:  # so that a build that is resumed from here knows of the rows so far
                self.take([FileOutcome(task.number, UNSEEN, 0, part, finished=False)])
            if weight >= BATCH_WEIGHT // 2:
                yield Job("pieces", (task.name, task.modified, task.prefix, batch), min(weight, unreported), weight)
                batch, weight, unreported = [], 0, max(unreported - weight, 0)
            batch.append((part, continues, piece))
            weight += len(piece.text) + _FILE_WEIGHT
        # An append replaces a text's last piece, and erasing that from a large segment would build it all again.
        ends_apart = bool(batch and batch[-1][2].resume_at and not batch[-1][2].member)
        yield Job("pieces", (task.name, task.modified, task.prefix, batch, ends_apart), unreported, weight)
        self.shared.append(reading.outcome)

    def take(self, outcomes: Iterable[FileOutcome]) -> None:
        """Note what became of these files, and delete the rows that they replace."""
        replaced, touched = {}, {}
        for outcome in outcomes:
            file = self.files[outcome.number]
            if outcome.replaces_from != 0:
                touched[file.name] = file.modified
            if outcome.replaces_from is not None and self._old_segments:
                replaced[document_key(file.name, True)] = outcome.replaces_from
            if outcome.replaces_from is None or not outcome.finished:
                file.settle(file.signature * outcome.finished, outcome.digest, outcome.size)
            else:
                self._note(file, outcome)
        self._writer.delete_documents(replaced, self._old_segments)
        self._writer.touch(touched, self._old_segments)

    def _uses_ocr(self, file: DueFile) -> bool:
        return self._recognize or (file.source.ocr and file.catalog.scans.get(file.within, False) and self._has_ocr())

    def _note(self, file: DueFile, outcome: FileOutcome) -> None:
        known, path, tally = file.catalog, file.within, self._tally
        was_indexed = any(file.known) and not known.is_skipped(path)
        old_problems, old_tail, problems = known.problems.pop(path, ()), known.tails.pop(path, None), outcome.problems
        resumed_at = old_tail if outcome.replaces_from else None
        if resumed_at:
            from tfidf_cli.sync.reading import kept_problems

            problems = [*kept_problems(old_problems, resumed_at), *problems]
        crashes = known.crashes.pop(path, 0) * (file.known[0] == UNSEEN) + 1  # a file that has changed starts afresh
        if any(reason.endswith("parser crashed") for reason in problems):
            known.crashes[path] = crashes
        is_settled = not (outcome.may_pass or (path in known.crashes and crashes <= _RETRIES))
        file.settle(file.signature * is_settled, outcome.digest * is_settled, outcome.size)
        if outcome.tail:
            known.tails[path] = outcome.tail
        if (used_ocr := self._uses_ocr(file)) or outcome.has_scans:
            known.scans[path] = used_ocr
        elif not resumed_at:
            known.scans.pop(path, None)

        if problems:
            known.problems[path] = tuple(problems)
        if problems or old_problems:
            tally.skip(self._writer.home.path_of(file.name), problems, old_problems)
        if problems and known.is_skipped(path):
            if was_indexed:
                tally.removed += 1
                self._writer.erase_at = 0
        else:
            tally.count(file.name, not was_indexed, outcome.size - (resumed_at[1] if resumed_at else 0))
