"""Which documents a search may list at all. Filters never change N or df."""

import os
from collections.abc import Iterable, Iterator
from weakref import WeakKeyDictionary

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer, whole_tokens
from tfidf_cli.arrays import Ints, Mask
from tfidf_cli.ranking.plan import Options, Plan
from tfidf_cli.store.home import Home, relative_path
from tfidf_cli.store.segment import FILE, LIBRARY, decode_name
from tfidf_cli.store.snapshot import Snapshot

_UNTESTED = -1
# The latest globs of a snapshot, and whether each document passes them. A session keeps its globs from query to query.
_verdicts: WeakKeyDictionary[Snapshot, tuple[object, Ints]] = WeakKeyDictionary()


def documents_with(snapshot: Snapshot, any_of: Iterable[int]) -> Mask:
    """For each document number, whether it holds one of these terms."""
    found = np.zeros(snapshot.row_slots, bool)
    for key in any_of:
        found[snapshot.chunk_documents.take(snapshot.postings(key).arrays()[0])] = True
    return found


def documents_with_all(snapshot: Snapshot, keys: Iterable[int]) -> Mask:
    found = np.ones(snapshot.row_slots, bool)
    for key in keys:
        found &= documents_with(snapshot, [key])
    return found


def failed_tests(snapshot: Snapshot, analyzer: Analyzer, plan: Plan, options: Options) -> Iterator[tuple[str, Mask]]:
    """Each test that applies: what failing it means, and which documents pass it and all before it."""
    passing = np.ones(snapshot.row_slots, bool)
    for phrase in plan.phrases:
        passing &= documents_with_all(snapshot, phrase.keys)
        yield f'lacks the phrase "{phrase.text}"', passing
    if options.require_all:
        for any_of in set(plan.words):
            passing &= documents_with(snapshot, any_of)
        yield "lacks one of the words, and --all was given", passing
    for text in options.exclude:
        spans = analyzer.spans(text.encode(errors="replace"))
        if keys := [token.key for span in spans for token in whole_tokens(span)]:
            passing &= ~documents_with_all(snapshot, keys)
            yield f"has the word {text}, which --not excludes", passing
    if options.globs or options.since is not None:
        # These tests cost time for each document, and without meaning only those with a query word can be listed.
        passing &= (
            snapshot.live_rows if options.semantic else documents_with(snapshot, [term.key for term in plan.terms])
        )
    if options.globs:
        _keep_matching(snapshot, passing, options)
        yield "is left out by --glob", passing
    if options.since is not None:
        _keep_recent(snapshot, passing, options.since)
        yield "is older than --since", passing


def allowed_chunks(snapshot: Snapshot, analyzer: Analyzer, plan: Plan, options: Options) -> Mask | None:
    """None if all are. A chunk that is allowed may still lack a phrase."""
    if not (plan.phrases or options.require_all or options.exclude or options.globs or options.since is not None):
        return None
    passing = [passing for _, passing in failed_tests(snapshot, analyzer, plan, options)]
    return passing[-1].take(snapshot.chunk_documents) if passing else None


def _keep_matching(snapshot: Snapshot, passing: Mask, options: Options) -> None:
    """A glob may be written from the index's parent folder, like an id, or from `glob_base`, like a printed path."""
    from tfidf_cli.sources.globs import glob_filter

    selects = glob_filter([glob for glob in options.globs if not glob.startswith("!")])
    passes = glob_filter(options.globs)
    base = relative_path(options.glob_base or snapshot.home.root, snapshot.home.root).replace(os.sep, "/") + "/"
    key = (options.globs, base)
    latest = _verdicts.get(snapshot)
    if latest is None or latest[0] != key:
        latest = _verdicts[snapshot] = (key, np.full(snapshot.row_slots, _UNTESTED, np.int8))
    verdicts = latest[1]

    def is_kept(name: str) -> bool:
        if not name.startswith(base):
            return passes(name)
        forms = (name, name[len(base) :])
        return any(map(passes, forms)) and not any(selects(form) and not passes(form) for form in forms)

    untested = (passing & (verdicts == _UNTESTED)).nonzero()[0]
    id_of = snapshot.ids.__getitem__ if 10 * len(untested) > snapshot.row_slots else snapshot.id_of
    verdicts[untested] = list(map(is_kept, map(id_of, untested.tolist())))
    passing &= verdicts > 0


def _keep_recent(snapshot: Snapshot, passing: Mask, since: float) -> None:
    """A record counts as modified when its file was. One with no file has no date, and never passes."""
    for base, (segment, _, home, _) in zip(snapshot.row_bases, snapshot.members, strict=True):
        own = passing[base : base + segment.row_count]
        if not own.any():
            continue
        recent = [name for name in segment.origins if name not in (FILE, LIBRARY) and _modified(home, name) >= since]
        files = segment.rows_from([FILE])
        files, names, kept = files[own[files]], segment.names.all(), np.zeros_like(own)
        kept[segment.rows_from(recent)] = True
        kept[files] = [_modified(home, decode_name(names[row])) >= since for row in files.tolist()]
        own &= kept


def _modified(home: Home, name: str) -> float:
    try:
        return os.stat(os.path.join(home.root, name)).st_mtime
    except (OSError, ValueError):
        return -np.inf
