"""Telling a damaged segment from a fault of ours, after a call has failed in a way that nothing foresaw.

Readers trust what passes its checksum, since verifying it all would cost more than a search.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

from tfidf_cli.errors import UNFORESEEN
from tfidf_cli.segment.reader import SegmentReader

if TYPE_CHECKING:
    from tfidf_cli.analysis.analyzer import Analyzer

_Item = TypeVar("_Item")
_Method = TypeVar("_Method", bound=Callable[..., Any])


def blame(segments: Iterable[SegmentReader], analyzer: "Analyzer | None" = None, chunk: int | None = None) -> None:
    """Raise DamagedIndexError if a segment is not sound. Given how it was built, its postings are verified too."""
    from tfidf_cli.segment.verifying import verify_segment

    for segment in segments:
        verify_segment(segment, analyzer, chunk)


def blames_damage(method: _Method) -> _Method:
    """Guard a method of a class whose own method `_blame` calls `blame`."""

    @wraps(method)
    def guarded(self: Any, *arguments: Any, **named: Any) -> Any:
        try:
            return method(self, *arguments, **named)
        except UNFORESEEN as error:
            if not _is_callers_fault(error):
                self._blame()
            raise

    return cast(_Method, guarded)


def blamed(items: Iterator[_Item], blame: Callable[[], object]) -> Iterator[_Item]:
    """Guard an iterator that reads the index after its method has returned."""
    try:
        yield from items
    except UNFORESEEN:
        blame()
        raise


def _is_callers_fault(error: Exception) -> bool:
    """Return whether the arguments did not fit the method, or the caller's own code, such as a generator, failed."""
    from traceback import walk_tb

    packages = [frame.f_globals.get("__name__", "").partition(".")[0] for frame, _ in walk_tb(error.__traceback__)]
    return len(packages) < 2 or not {"tfidf_cli", "msgpack", "numpy", *sys.stdlib_module_names}.issuperset(packages)
