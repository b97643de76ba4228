"""Telling the user, on standard error, how a change to the index is going and what it did."""

import sys
import time
from typing import TYPE_CHECKING, Never, Self

from tfidf_cli import build
from tfidf_cli.render.text import note
from tfidf_cli.sync.report import Observer, Report

if TYPE_CHECKING:
    from tqdm import tqdm

_QUIET_SECONDS = 0.3
_QUIET_BYTES = 8 << 20
_SLOW_SECONDS = 5.0


class Reporter(Observer):
    """Shows a bar on a terminal, if the work is large or has lasted long enough to be noticed."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._advice = None if build.COMPILED else build.ADVICE
        self._bar: tqdm[Never] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def waiting(self) -> None:
        note("Waiting for another tfidf that is writing to the index.")

    def progress(self, done: int, total: int | None) -> None:
        if self._bar is not None and (self._bar.total != total or done < self._bar.n):
            self._close()
        if self._advice and ((total or 0) > 2 * _QUIET_BYTES or time.monotonic() - self._started > _SLOW_SECONDS):
            self._close()
            note(self._advice)
            self._advice = None
        is_long = (total or 0) > _QUIET_BYTES or time.monotonic() - self._started > _QUIET_SECONDS
        if self._bar is None and done != total and is_long and sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(desc="Indexing", total=total, initial=done, unit="B", unit_scale=True, leave=False)
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
            if done == total:
                self._close()

    def _close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


def changes_in(report: Report) -> str:
    counts = {
        "added": report.added,
        "changed": report.changed,
        "removed": report.removed,
        "skipped": len(report.skipped),
    }
    return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)


def omissions(report: Report) -> list[str]:
    """Return a sentence for each reason why results may lack some files."""
    stale = f"{report.not_saved} Results are from the last commit, without files that have changed since."
    return [stale] * bool(report.not_saved) + [
        f"The source {path} is gone or was not added by you, and is left out. See `tfidf remove` and `tfidf index`."
        for path in report.missing
    ]


def note_missing(report: Report) -> None:
    for sentence in omissions(report):
        note(sentence)


def note_language(report: Report) -> None:
    if report.language:
        note(f"Words are stemmed as {report.language.title()}, going by the first documents. --language changes that.")


def note_refresh(report: Report) -> None:
    note_language(report)
    if report.reanalyzed:
        note("The index was analyzed again for this version of tfidf.")
    if changes := changes_in(report):
        note(f"Index updated: {changes}.")
    note_missing(report)
