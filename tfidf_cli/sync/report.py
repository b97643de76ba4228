"""What a change to an index tells its caller, while it runs and when it is done."""

from collections.abc import Iterable
from typing import NamedTuple

from tfidf_cli.store.home import relative_path


class Observer:
    """Override these to follow a change as it runs. They are called in the thread that asked for the change."""

    def waiting(self) -> None:
        """Another writer holds the lock, and this one is about to wait for it."""

    def progress(self, done: int, total: int | None) -> None:
        """Bytes of input handled so far in the current step."""


class Skip(NamedTuple):
    path: str  # from the current folder, with any `#member`
    reason: str


def skip_of(path: str, problem: str) -> Skip:
    """Return a problem, as the catalog lists it, in the form that users see."""
    member, _, reason = problem.rpartition("\0")
    return Skip(f"{path}#{member}" if member else path, reason)


class Report(NamedTuple):
    added: int = 0  # files, or records that were given directly
    changed: int = 0
    removed: int = 0
    bytes_read: int = 0
    skipped: tuple[Skip, ...] = ()  # in this change
    missing: tuple[str, ...] = ()  # sources that have vanished or may not be read; they are left out of results
    reanalyzed: bool = False
    not_saved: str | None = None  # why changes on disk could not be indexed; hits in changed files are then left out
    language: str | None = None  # the one that the index has just taken from its first documents


class Tally:
    """A report in the making."""

    def __init__(self) -> None:
        self.removed = self.bytes_read = 0
        self.reanalyzed = False
        self.language: str | None = None
        self.migrated: set[str] = set()  # files that are read again only because the readers are new
        self._is_new: dict[str, bool] = {}  # by file, since one that needs OCR is read twice
        self._skipped: dict[str, list[str]] = {}

    def count(self, name: str, is_new: bool, size: int) -> None:
        if name not in self.migrated:
            self._is_new.setdefault(name, is_new)
        self.bytes_read += size

    def skip(self, path: str, problems: Iterable[str], earlier: Iterable[str] = ()) -> None:
        """Note a file's problems, in place of its `earlier` ones. Those are not reported a second time."""
        listed, old = self._skipped.get(path, []), set(earlier)
        unreported = old.difference(listed)
        self._skipped[path] = [each for each in listed if each not in old] + [
            each for each in problems if each not in unreported
        ]

    def report(self) -> Report:
        added = sum(self._is_new.values())
        listed = sorted((relative_path(path), problems) for path, problems in self._skipped.items())
        skipped = tuple(skip_of(path, problem) for path, problems in listed for problem in problems)
        counts = (added, len(self._is_new) - added, self.removed, self.bytes_read)
        return Report(*counts, skipped, reanalyzed=self.reanalyzed, language=self.language)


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
        language=next((report.language for report in reports if report.language), None),
    )
