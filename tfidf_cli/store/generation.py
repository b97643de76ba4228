"""Opening one committed generation of an index, with all its files, while a writer may be replacing it."""

import os
import time
from collections.abc import Iterable
from functools import cached_property
from itertools import chain

from tfidf_cli.errors import DamagedIndexError, damaged
from tfidf_cli.segment.columns import FORMAT_VERSION, ColumnFile
from tfidf_cli.segment.reader import SegmentReader
from tfidf_cli.store.catalog import Catalog, read_catalog
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.manifest import ERASE_WITHIN_SECONDS, RESUME, Manifest, analysis_versions, read_manifest


class Generation:
    """Its files are mapped from the start, so they stay readable after a later commit deletes them."""

    def __init__(self, directory: Directory, manifest: Manifest, opened: Iterable[SegmentReader] = ()) -> None:
        self.directory = directory
        self.manifest = manifest
        reusable = {segment.name: segment for segment in opened}
        self.segments = [reusable.get(entry.name) or open_segment(directory, entry.name) for entry in manifest.segments]
        for segment, entry in zip(self.segments, manifest.segments, strict=True):
            if max(chain(entry.deleted_rows(), entry.touched_rows()), default=0) >= segment.row_count:
                raise damaged(segment.file.path, "lacks a row that the manifest names")
        name = manifest.catalog
        self.catalog_file = ColumnFile(directory.map(name), "catalog", directory.path_of(name)) if name else None

    @cached_property
    def catalog(self) -> Catalog:
        return read_catalog(self.catalog_file)

    @property
    def is_searchable(self) -> bool:
        """Whether it has this release's format and analyzer. If not, its stored text must be indexed again."""
        is_current = all(segment.file.version == FORMAT_VERSION for segment in self.segments)
        return is_current and self.manifest.analysis == analysis_versions()

    @property
    def holds_deleted_text(self) -> bool:
        return any(entry.deleted for entry in self.manifest.segments)

    @property
    def has_leftovers(self) -> bool:
        """Whether a writer that was killed left files which no build will carry on with. They may hold deleted text."""
        others = set(self.directory.names()) - self.manifest.files()
        return RESUME not in others and any(name.endswith((".segment", ".catalog")) for name in others)

    @property
    def is_due_for_erasing(self) -> bool:
        """A time that is too far ahead counts as past, since the clock may have been set back."""
        return self.holds_deleted_text and not 0 < self.manifest.erase_at - time.time() <= ERASE_WITHIN_SECONDS


def open_segment(directory: Directory, name: str) -> SegmentReader:
    data, path = directory.map(name), directory.path_of(name)
    try:
        return SegmentReader(name, data, path)
    except DamagedIndexError:
        from tfidf_cli.store.format1 import Format1Reader

        return Format1Reader(name, data, path)


def open_latest(directory: Directory, previous: Generation | None = None) -> Generation:
    """Return the last commit. It is `previous` itself if there has been none since."""
    manifest = read_manifest(directory)
    if previous and previous.manifest.commit == manifest.commit:
        return previous
    while True:
        try:
            return Generation(directory, manifest, previous.segments if previous else ())
        except FileNotFoundError as error:
            # A writer deletes a file only after it has committed a manifest without it.
            stale, manifest = manifest, read_manifest(directory)
            if manifest.commit == stale.commit:
                raise damaged(os.fspath(error.filename), "is missing") from error
