"""Saying why files are not in an index."""

import os
from functools import cache

from tfidf_cli.store.home import name_within, relative_path
from tfidf_cli.store.snapshot import Leaf
from tfidf_cli.sync.local import LocalIndex
from tfidf_cli.sync.report import Skip, skip_of
from tfidf_cli.sync.scan import walker_for

_HOUSEKEEPING = {".tfidf", ".git", ".hg", ".svn", ".DS_Store"}
_FOLDERS_TRIED = 200


def skipped(index: LocalIndex) -> list[Skip]:
    generation, home = index.generation, index.home
    problems = [
        (name_within(source.name, path), problem)
        for source in index.manifest.sources
        if not source.missing and source.name in generation.catalog
        for path, listed in sorted(generation.catalog[source.name].problems.items())
        for problem in listed
    ]
    if index.manifest.has_repeats:
        from tfidf_cli.store.repeats import reasons, repeats
        from tfidf_cli.sync.unsaved import without_hidden

        pairs = zip(generation.segments, index.manifest.segments, strict=True)
        leaves = [Leaf(segment, entry.deleted_rows(), home, generation.directory) for segment, entry in pairs]
        leaves = without_hidden(leaves, generation, index.left_out, rivals=False)
        found = repeats([(leaf.segment, set(leaf.deleted)) for leaf in leaves], across=True)
        problems += reasons(found, {segment.name: segment for segment in generation.segments})
    from_here = cache(lambda folder: relative_path(home.path_of(folder)))  # far fewer than the files
    paths = ((*os.path.split(name), problem) for name, problem in problems)
    return [skip_of(os.path.normpath(os.path.join(from_here(folder), name)), why) for folder, name, why in paths]


def leaves_out_hidden(index: LocalIndex) -> bool:
    """Look through the first folders of each source for hidden names, other than those that hold nobody's text."""
    for source in index.manifest.sources:
        path = index.home.path_of(source.name)
        if source.hidden or source.missing or not os.path.isdir(path):
            continue
        if index.home.found and not index.home.contains(path):  # only a refresh may look there
            return True
        for visited, (_, folders, files) in enumerate(os.walk(path)):
            hidden = {name for name in folders + files if name.startswith(".")}
            if hidden - _HOUSEKEEPING or visited > _FOLDERS_TRIED:
                return True
            folders[:] = set(folders) - hidden
    return False


def why_absent(index: LocalIndex, path: str) -> str | None:
    """Return why a file has no text in the index, to follow its name in a sentence, if it lies in a source."""
    name, manifest = index.home.name_of(path), index.manifest
    for source in sorted(manifest.sources, key=lambda source: -len(source.name)):
        prefix = name_within(source.name, "x")[:-1]
        if name != source.name and not (name.startswith(prefix) and (prefix or not os.path.isabs(name))):
            continue
        within = "" if name == source.name else name[len(prefix) :]
        known = index.generation.catalog.get(source.name)
        if source.missing:
            return "is in a source that has vanished"
        if known and within in known.files and source.records:
            return "holds records, which are named by their ids"
        if known and known.is_skipped(within):
            return f"was skipped: {skip_of('', known.problems[within][-1]).reason}"
        if known and within in known.files:
            return "has no text, or has changed and could not be indexed again"
        if within and os.path.lexists(path) and (rule := walker_for(index.home, manifest, source).why_ignored(within)):
            return f"is not indexed: {rule}" if rule.startswith("its ") else f"is {rule}"
    return None
