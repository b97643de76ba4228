"""Opening one committed generation of an index, with all its files, while a writer may be replacing it."""

import os
import time
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from tfidf_cli.arrays import Ints
from tfidf_cli.store.catalog import Catalog, read_catalog
from tfidf_cli.store.columns import ColumnFile
from tfidf_cli.store.directory import Directory, damaged
from tfidf_cli.store.manifest import ERASE_WITHIN_SECONDS, Manifest, read_manifest
from tfidf_cli.store.segment import Segment


class Generation:
    """Its files are mapped from the start, so they stay readable after a later commit deletes them."""

    def __init__(self, directory: Directory, manifest: Manifest, opened: Iterable[Segment] = ()) -> None:
        self.directory = directory
        self.manifest = manifest
        reusable = {segment.name: segment for segment in opened}
        self.segments = [reusable.get(entry.name) or Segment(directory, entry.name) for entry in manifest.segments]
        self.deleted: list[Ints] = [np.frombuffer(entry.deleted, np.uint16) for entry in manifest.segments]
        for segment, rows in zip(self.segments, self.deleted, strict=True):
            if len(rows) and rows.max() >= segment.row_count:
                raise damaged(segment.file.path, "lacks a row that the manifest deletes")
        name = manifest.catalog
        self.catalog_file = ColumnFile(directory.map(name), "catalog", directory.path_of(name)) if name else None

    @property
    def is_due_for_erasing(self) -> bool:
        """A time that is too far ahead counts as past, since the clock may have been set back."""
        is_deferred = 0 < self.manifest.erase_at - time.time() <= ERASE_WITHIN_SECONDS
        return self.holds_deleted_text and not is_deferred

    @property
    def holds_deleted_text(self) -> bool:
        return any(len(rows) != each.redacted_rows for each, rows in zip(self.segments, self.deleted, strict=True))

    @cached_property
    def catalog(self) -> Catalog:
        return read_catalog(self.catalog_file)


def open_latest(directory: Directory, previous: Generation | None = None) -> Generation:
    """The last commit. It is `previous` itself if there has been none since."""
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
