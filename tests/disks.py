"""Helpers for tests of the index on disk: what it holds, and folders that fail as real disks do."""

import errno
import itertools
import os
import shutil
from contextlib import suppress
from pathlib import Path

import zstandard

from tfidf_cli.store import directory


def contents(index):
    """Every live document that has text, by id."""
    snapshot = index.view.snapshot
    return {
        snapshot.id_of(document): text.decode()
        for document, is_live in enumerate(snapshot.numbering.live_documents())
        if is_live and (text := b"".join(map(snapshot.text, snapshot.chunks_of(document))))
    }


def ids(index, query, **options):
    return sorted(hit.id for hit in index.search(query, "bm25", 1000, **options))


def use_small_pieces(monkeypatch):
    """Files of a few hundred bytes are then read in several pieces, as those of many megabytes are."""
    sizes = {
        "PIECE_BYTES": 150,
        "_LINE_END_FROM": 160,
        "_SPACE_FROM": 200,
        "_ANYWHERE_FROM": 250,
        "_LONGEST_PIECE": 253,
    }
    for name, size in sizes.items():
        monkeypatch.setattr(f"tfidf_cli.sources.plain.{name}", size)


def everything_in(folder):
    """All the bytes in a folder, and all that can be decompressed from them."""
    found = []
    for path in filter(Path.is_file, Path(folder).rglob("*")):
        found.append(data := path.read_bytes())
        start = -1
        while (start := data.find(zstandard.FRAME_HEADER, start + 1)) >= 0:
            with suppress(zstandard.ZstdError):
                found.append(zstandard.ZstdDecompressor().decompressobj().decompress(data[start:]))
    return b"\n".join(found)


def flip(path, position):
    with open(path, "r+b") as file:
        file.seek(position)
        byte = file.read(1)[0]
        file.seek(position)
        file.write(bytes([byte ^ 0x10]))


STEPS = ("write", "sync_file", "sync_names", "replace", "delete")


def before_each_step(monkeypatch, action):
    """Call `action(step, *arguments)` before everything that changes an index folder."""

    def wrapped(step, original):
        def method(self, *arguments):
            action(step, *arguments)
            original(self, *arguments)

        return method

    for step in STEPS:
        monkeypatch.setattr(directory.Directory, step, wrapped(step, getattr(directory.Directory, step)))


def refuse_writes(monkeypatch, code=errno.EROFS):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    before_each_step(monkeypatch, refuse)


class PowerCuts:
    """Follows the changes to a folder, and collects what a power cut before each of them could leave behind.

    A file's content lasts only once the file is synced. Of the changes to names since the folder was last synced, any
    one may last while the others are lost, or the other way round, or all up to some point.
    """

    def __init__(self, folder):
        self.outcomes = set()
        self._folder = Path(folder)
        self._files = {path.name: [path.read_bytes()] for path in self._folder.glob("*")}  # each its lasting content
        self._lasting = dict(self._files)
        self._changes = []

    def __call__(self, step, name=None, other=None):
        self.outcomes |= self.now()
        if step == "write":
            self._change({name: [b""]})
        elif step == "replace":
            self._change({other: self._files[name], name: None})
        elif step == "delete":
            self._change({name: None})
        elif step == "sync_file":
            self._files[name][0] = (self._folder / name).read_bytes()
        else:
            self._lasting, self._changes = dict(self._files), []

    def now(self):
        changes, outcomes = self._changes, set()
        for cut in range(len(changes) + 1):
            for kept in (changes[:cut], changes[cut : cut + 1], changes[:cut] + changes[cut + 1 :]):
                files = self._lasting | dict(itertools.chain.from_iterable(change.items() for change in kept))
                outcomes.add(frozenset((name, file[0]) for name, file in files.items() if file and ".tmp" not in name))
        return outcomes

    def restore(self, outcome):
        shutil.rmtree(self._folder)
        self._folder.mkdir()
        for name, data in outcome:
            (self._folder / name).write_bytes(data)

    def _change(self, change):
        self._files |= change
        self._changes.append(change)
