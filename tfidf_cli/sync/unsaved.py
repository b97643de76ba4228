"""What a search sees that no commit holds: rows that are hidden, and an old index that can't be written."""

from tfidf_cli.segment.reader import SegmentReader
from tfidf_cli.store.catalog import UNSEEN
from tfidf_cli.store.commit import rows_of_files
from tfidf_cli.store.generation import Generation
from tfidf_cli.store.home import Home, name_within
from tfidf_cli.store.repeats import repeats
from tfidf_cli.store.snapshot import Leaf
from tfidf_cli.sync.fingerprints import content_of, settled_signature, stat_of
from tfidf_cli.sync.scan import Scan


def without_hidden(leaves: list[Leaf], generation: Generation, left_out: list[str], rivals: bool = True) -> list[Leaf]:
    """Hide the files that are left out, those of missing sources and, with `rivals`, records that lose to others."""
    missing = [each.name for each in generation.manifest.sources if each.missing and each.name in generation.catalog]
    names = left_out + [name_within(source, path) for source in missing for path in generation.catalog[source].files]
    segments = [leaf.segment for leaf in leaves]
    hidden = {leaf.segment.name: set(leaf.deleted) for leaf in leaves}
    for segment, rows in zip(segments, rows_of_files(segments, names), strict=True):
        hidden[segment.name].update(rows)
    if rivals and generation.manifest.has_repeats:
        for loser, _ in repeats([(segment, hidden[segment.name]) for segment in segments], across=True):
            hidden[loser.segment].add(loser.row)
    return [leaf._replace(deleted=sorted(hidden[leaf.segment.name])) for leaf in leaves]


def stale_files(home: Home, generation: Generation, found: Scan, unchanged: dict[str, int]) -> tuple[list[str], bool]:
    """Return the names of the files that are not as they were indexed, and whether any text on disk is then unseen.

    A copy of a project has new times on every file, so content decides. `unchanged` spares reading a file again.
    """
    gone = [
        (each.name, generation.catalog[each.name].files) for each in found.missing if each.name in generation.catalog
    ]
    gone += [(changes.source.name, changes.removed) for changes in found.changes]
    changed = []
    for source, known, to_read, _ in found.changes:
        positions = {path: position for position, path in enumerate(known.files)} if to_read else {}
        for path in to_read:
            name, at = name_within(source.name, path), 3 * positions.get(path, -1)
            stat = stat_of(home.path_of(name))
            is_same = stat is not None and at >= 0 and stat.st_size == known.states[at + 2]
            # A large file that has no text has no digest either.
            if is_same and (known.states[at + 1] != UNSEEN or not known.is_skipped(path)):
                signature = settled_signature(stat)
                is_same = signature == unchanged.get(name) != UNSEEN
                if is_same := is_same or content_of(home.path_of(name))[0] == known.states[at + 1] != UNSEEN:
                    unchanged[name] = signature
            if not is_same:
                changed.append(name)
    return [name_within(source, path) for source, paths in gone for path in paths] + changed, bool(changed)


def migrated_in_memory(home: Home, generation: Generation) -> list[Leaf]:
    from tfidf_cli.sync.indexer import Indexer

    built: list[SegmentReader] = []
    indexer = Indexer(
        home, generation.manifest.settings, lambda name, parts: built.append(SegmentReader(name, b"".join(parts), name))
    )
    indexer.opened = {segment.name: segment for segment in generation.segments}  # a writer may have deleted them
    selections = (
        (entry.name, sorted(set(range(segment.row_count)) - set(entry.deleted_rows())), [*entry.touched_rows().items()])
        for segment, entry in zip(generation.segments, generation.manifest.segments, strict=True)
    )
    indexer.rewrite(selections, [source.name for source in generation.manifest.sources])
    return [Leaf(segment, (), home, generation.directory) for segment in built]
