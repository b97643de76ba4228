"""Telling a damaged segment from a fault of ours, after a call has failed in a way that nothing foresaw.

Readers trust what passes its checksum, since verifying it all would cost more than a search.
"""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, Protocol, TypeVar, cast

from tfidf_cli.errors import UNFORESEEN
from tfidf_cli.store.segment import Segment

_Method = TypeVar("_Method", bound=Callable[..., Any])


class _Reader(Protocol):
    def _segments(self) -> Iterable[Segment]: ...


def blame(segments: Iterable[Segment]) -> None:
    """Raise DamagedIndexError if one of them is not sound."""
    from tfidf_cli.store.soundness import verify_segment

    for segment in segments:
        verify_segment(segment)


def blames_damage(method: _Method) -> _Method:
    @wraps(method)
    def guarded(self: _Reader, *arguments: Any, **named: Any) -> Any:
        try:
            return method(self, *arguments, **named)
        except UNFORESEEN:
            blame(self._segments())
            raise

    return cast(_Method, guarded)
