"""What a change to an index tells its caller, while it runs and when it is done."""

from collections.abc import Container, Iterable
from typing import NamedTuple

from tfidf_cli.store.home import relative_path


class Observer:
    """Override these to follow a change as it runs. They are called in the thread that asked for the change."""

    def waiting(self) -> None:
        """Another writer holds the lock, and this one is about to wait for it."""

    def progress(self, done: int, total: int | None) -> None:
        """Bytes of input handled so far in the current step."""


class Skip(NamedTuple):
    path: str  # from the current folder
    reason: str


class Report(NamedTuple):
    added: int = 0  # files, or records that were given directly
    changed: int = 0
    removed: int = 0
    bytes_read: int = 0
    skipped: tuple[Skip, ...] = ()  # in this change
    missing: tuple[str, ...] = ()  # sources that have vanished or may not be read; they are left out of results
    reanalyzed: bool = False
    not_saved: str | None = None  # why changes on disk could not be indexed; hits in changed files are then left out


class Tally:
    """A report in the making."""

    def __init__(self) -> None:
        self.added = self.changed = self.removed = self.bytes_read = 0
        self._skipped: list[Skip] = []

    def count(self, is_new: bool, size: int) -> None:
        self.added += is_new
        self.changed += not is_new
        self.bytes_read += size

    def skip(self, path: str, reason: str) -> None:
        self._skipped.append(Skip(relative_path(path), reason))

    def report(self) -> Report:
        skipped = sorted(self._skipped, key=lambda skip: skip.path)
        return Report(self.added, self.changed, self.removed, self.bytes_read, tuple(skipped))


def count_indexed(paths: Iterable[str], problems: Container[str], are_records: bool) -> int:
    """How many of these files were not skipped. A records file's problems are those of single lines."""
    return sum(are_records or path not in problems for path in paths)


def combined(reports: list[Report]) -> Report:
    return Report(
        added=sum(report.added for report in reports),
        changed=sum(report.changed for report in reports),
        removed=sum(report.removed for report in reports),
        bytes_read=sum(report.bytes_read for report in reports),
        skipped=tuple(dict.fromkeys(skip for report in reports for skip in report.skipped)),
        missing=tuple(dict.fromkeys(path for report in reports for path in report.missing)),
        reanalyzed=any(report.reanalyzed for report in reports),
        not_saved=next((report.not_saved for report in reports if report.not_saved), None),
    )
