"""Searching and explaining. Each call reads one snapshot, and any number of threads may call at once."""

import os
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, cast, overload

from tfidf_cli.api.arguments import PathLike, require_job_count
from tfidf_cli.api.base import IndexBase
from tfidf_cli.errors import InputError, UnknownDocumentError
from tfidf_cli.ranking.plan import Options
from tfidf_cli.search.hits import Results
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.store.blame import blames_damage

if TYPE_CHECKING:
    from datetime import datetime

    from tfidf_cli.api.shares import SharedSearcher
    from tfidf_cli.search.documents import Line, Target
    from tfidf_cli.search.explain import Explanation, Profile

_FEW_QUERIES = 64
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "mo": 30 * 86400, "y": 365 * 86400}
_UNITS = {
    "second": "s",
    "sec": "s",
    "minute": "m",
    "min": "m",
    "hour": "h",
    "day": "d",
    "week": "w",
    "month": "mo",
    "year": "y",
}


class Filters(TypedDict, total=False):
    """What a search takes besides its query, scheme and limit."""

    per_document: int  # chunks; 1 by default
    require_all: bool  # only documents with every word
    exclude: str | Iterable[str]  # no document with one of these words
    globs: str | Iterable[str]
    since: "str | float | datetime | None"  # a date, a time, or an age such as "2d"
    plain: bool  # no phrases, prefixes or spelling correction
    semantic: bool  # count meaning too; needs the extra of that name
    model: PathLike | None  # for `semantic`: owner/name on Hugging Face, or a folder; else TFIDF_MODEL or the default
    glob_base: str | None


def search_options(limit: int, filters: Filters) -> Options:
    if not filters:
        return Options(limit)
    values: dict[str, Any] = dict(filters)
    for name in ("exclude", "globs"):
        listed = values.get(name, ())
        values[name] = (listed,) if isinstance(listed, str) else tuple(listed)
    if values.get("since") is not None:
        values["since"] = _moment(values["since"])
    values["model"] = _model_name(values.get("model"))
    return Options(limit, **values)


def _model_name(model: PathLike | None) -> str | None:
    return os.path.abspath(model) if isinstance(model, os.PathLike) else model


def _moment(when: "str | float | datetime") -> float:
    from datetime import datetime

    if not isinstance(when, str):
        return when.timestamp() if isinstance(when, datetime) else float(when)
    text = when.strip().lower().removesuffix("ago").strip()
    if text in ("today", "yesterday"):
        midnight = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)
        return midnight.timestamp() - _SECONDS["d"] * (text == "yesterday")
    unit = text.lstrip("0123456789. ")
    try:
        if seconds := _SECONDS.get(_UNITS.get(unit.removesuffix("s"), unit)):
            return time.time() - seconds * float(text.removesuffix(unit))
        return datetime.fromisoformat(when.strip()).timestamp()
    except (ValueError, OverflowError):
        raise InputError(
            f"{when!r} is not a time.", "Give a date such as 2026-03-01, or an age such as 2d, 3h or 1w."
        ) from None


class Searching(IndexBase):
    @blames_damage
    def search(self, query: str, scheme: str | None = None, limit: int = 10, **filters: Unpack[Filters]) -> Results:
        """The best documents, each at its best chunk."""
        return self._search(query, scheme, search_options(limit, filters))

    @blames_damage
    def search_many(
        self,
        queries: Iterable[str],
        scheme: str | None = None,
        limit: int = 10,
        *,
        jobs: int | None = None,
        **filters: Unpack[Filters],
    ) -> list[Results]:
        """The results of each query in turn. A query that is empty has no hits, rather than being an error.

        A long list is shared among `jobs` processes, by default one for each core. On a cluster they share rounds.
        """
        require_job_count(jobs)
        texts = [query if query.strip() else "." for query in queries]
        searcher, options = self.searcher, search_options(limit, filters)
        if self.cluster is not None and not self._has_suspects():
            return self._shared().search_many(texts, scheme, options)
        is_shareable = type(searcher) is Searcher and not options.semantic and not self._has_suspects()
        if is_shareable and len(texts) > _FEW_QUERIES:
            from tfidf_cli.search.parallel import search_many

            return search_many(searcher, texts, scheme, options, jobs)
        return [self._search(text, scheme, options) for text in texts]

    @overload
    def explain(self, doc: PathLike, query: None = None, scheme: str | None = None, limit: int = 20) -> "Profile": ...
    @overload
    def explain(
        self, doc: PathLike, query: str, scheme: str | None = None, limit: int = 20, **filters: Unpack[Filters]
    ) -> "Explanation": ...
    @blames_damage
    def explain(
        self,
        doc: PathLike,
        query: str | None = None,
        scheme: str | None = None,
        limit: int = 20,
        **filters: Unpack[Filters],
    ) -> "Profile | Explanation":
        """With a query, the document's rank and the arithmetic of its score. Without, its `limit` heaviest terms."""
        from tfidf_cli.search.explain import explain_query, explain_weights

        searcher, target = self.locate(doc)
        # Under local statistics, the numbers are those of the shard that holds the document.
        is_local = self.stats == "local" and len(self.shards) > 1
        shares = cast("SharedSearcher", searcher).shares if is_local else None
        if query is None:
            if shares:
                shard = shares.shard_of_row(target.document)
                searcher = shares.alone[shard]
                target = target._replace(document=target.document - shares.row_bases[shard])
            return explain_weights(searcher, target, scheme, limit)
        explanation = explain_query(searcher, target, query, scheme, search_options(limit, filters))
        if not shares:
            return explanation
        hit = explanation.hit
        context = shares.by_itself(shares.shard_of(hit.chunk), hit.context.plan, hit.context.scheme)
        # The other notes set a term's df against the N of the whole.
        return explanation._replace(constants=context.ranker.constants(), notes=explanation.results.notes)

    @blames_damage
    def show(self, doc: PathLike, context: int = 0) -> "Iterator[Line]":
        """The indexed lines of `PATH`, `PATH:START-END`, or `PATH:LINE` with `context` lines either side."""
        from tfidf_cli.search.documents import chunk_at, lines

        searcher, target = self.locate(doc)
        if target.first_line is not None and target.last_line is None:
            chunk_at(searcher.snapshot, target.document, target.first_line)
            target = target._replace(
                first_line=max(target.first_line - context, 1), last_line=target.first_line + context
            )
        return lines(searcher.snapshot, target)

    @property
    def is_embedded(self) -> bool:
        """Whether `embed` was called with the model now in force, and can be again without a download."""
        names = self.shards[0].generation.directory.names()
        if not any(name.endswith(".embedded") for name in names):
            return False
        from tfidf_cli.semantic.locating import at_hand
        from tfidf_cli.semantic.model import fingerprint
        from tfidf_cli.store.vectors import marker_of

        folder = at_hand(None)
        return folder is not None and marker_of(fingerprint(folder)) in names

    @blames_damage
    def embed(self, model: PathLike | None = None, *, jobs: int | None = None) -> None:
        """Embed every chunk that has no vector yet. If it is stopped, the next call carries on from there."""
        from tfidf_cli.api.embedding import embed

        embed(self, _model_name(model), jobs)

    def drop_vectors(self) -> None:
        """Delete the vectors of every model, and stop keeping them complete."""
        from tfidf_cli.api.embedding import drop_vectors

        drop_vectors(self)

    @blames_damage
    def locate(self, doc: PathLike) -> "tuple[Searcher, Target]":
        """The current snapshot, and the document in it. The error for one that is absent says why it is."""
        from tfidf_cli.search.documents import find, split_lines_suffix

        name, searcher = os.fspath(doc), self.searcher
        target = find(searcher.snapshot, name)
        if target and self._left_out_if_changed([searcher.snapshot.document(target.document).path]):
            target = None
        if target:
            return searcher, target
        path = name if os.path.lexists(name) else split_lines_suffix(name)[0]
        if os.path.isdir(path):
            raise UnknownDocumentError(f"{path} is a folder.", "Name one document, as `tfidf search` prints it.")
        reasons = (shard.why_absent(path) for shard in self.shards if path and "\0" not in path)
        if reason := next(filter(None, reasons), None):
            advice = "`tfidf status --skipped` lists all such files." if "skipped" in reason else ""
            raise UnknownDocumentError(
                f"{path} {reason}.", advice or "Change that, or name a document that is indexed."
            )
        raise UnknownDocumentError(
            f"{name} is not in the index.",
            "Give a path or id as `tfidf search` prints it, or add it with `tfidf index PATH`.",
        )

    def _search(self, query: str, scheme: str | None, options: Options) -> Results:
        results = self.searcher.search(query, scheme, options)
        while self._has_suspects() and self._left_out_if_changed([hit.document.path for hit in results]):
            results = self.searcher.search(query, scheme, options)
        return results

    def _has_suspects(self) -> bool:
        for shard in self.shards:  # noqa: SIM110 - every search asks, and a generator costs more than the loop
            if shard.has_suspects:
                return True
        return False

    def _left_out_if_changed(self, paths: list[str | None]) -> bool:
        if not self._has_suspects():
            return False
        with self._lock:
            changed = [shard.leave_out_if_changed(path) for shard in self.shards for path in paths if path]
            self._changed()
            return any(changed)
