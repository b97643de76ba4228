"""Entering a scan's findings in the catalog, which leaves a list of the files that are due to be read."""

from typing import NamedTuple

import numpy as np

from tfidf_cli.indexing.fingerprints import settled_signature, stat_of
from tfidf_cli.indexing.scan import Changes
from tfidf_cli.store.catalog import FileState, SourceCatalog
from tfidf_cli.store.home import Home, name_within


class DueFile(NamedTuple):
    catalog: SourceCatalog  # of its source, which may be edited in place
    position: int  # in the catalog
    within: str  # its path in the source
    name: str
    path: str  # absolute
    signature: int  # taken before it is read
    size: int
    known: FileState  # as it was last read

    @property
    def is_new(self) -> bool:
        return not any(self.known)

    def settle(self, state: FileState) -> None:
        self.catalog.states[self.position] = state


def enter(home: Home, changes: Changes) -> tuple[SourceCatalog, list[DueFile]]:
    """A new catalog without the removed files. New ones are entered as unseen, so a resumed build still reads them."""
    known, removed, wanted = changes.catalog, set(changes.removed), set(changes.to_read)
    files, states = known.files, known.states
    if removed:
        kept = [position for position, within in enumerate(files) if within not in removed]
        files, states = [files[position] for position in kept], states[kept]
    positions = {within: position for position, within in enumerate(files) if within in wanted}
    added = [within for within in changes.to_read if within not in positions]
    positions.update((within, position) for position, within in enumerate(added, len(files)))
    catalog = known._replace(
        files=files + added,
        states=np.concatenate([states, np.zeros((len(added), 3), np.int64)]),
        problems=dict(known.problems),
        tails={within: tail for within, tail in known.tails.items() if within not in removed},
    )
    due = []
    for within in changes.to_read:
        name, position = name_within(changes.source.name, within), positions[within]
        stat = stat_of(path := home.path_of(name))
        state = FileState(*catalog.states[position].tolist())
        due.append(
            DueFile(catalog, position, within, name, path, settled_signature(stat), stat.st_size if stat else 0, state)
        )
    return catalog, due
