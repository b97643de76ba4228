"""The manifest, which names everything in one generation of an index, and the commit that replaces it."""

import os
import re
from collections.abc import Sequence
from types import UnionType
from typing import Any, NamedTuple

from tfidf_cli.analysis import analyzer
from tfidf_cli.errors import DamagedIndexError, NoIndexError, damaged
from tfidf_cli.segment import columns
from tfidf_cli.store.directory import MANIFEST, MANIFEST_COPY, Directory, is_disposable, new_name

RESUME = "resume"  # the manifest of a build in progress, which only the next writer reads
READERS_VERSION = 2  # raise it when a reader's output changes, so that indexes read their files again
AUTO = "auto"  # the language of an index that will take it from its first documents
DEFAULT_CHUNK = 200
MAX_SHARDS = 1024
ERASE_WITHIN_SECONDS = 3600  # for the old text of an edited file, which is often edited again soon
_NOT_YOURS = "Only its owner can read an index. If it is yours, take its files back with `sudo chown -R`."


class Settings(NamedTuple):
    """What decides the chunks and terms of the whole index."""

    chunk: int | None = DEFAULT_CHUNK
    language: str | None = "english"
    stopwords: tuple[str, ...] = ()

    @property
    def stemmer(self) -> str | None:
        return "english" if self.language == AUTO else self.language

    def analyzer(self) -> analyzer.Analyzer:
        return analyzer.Analyzer(self.stemmer, self.stopwords)

    def with_stop_words(self, texts: Sequence[str]) -> "Settings":
        """Return these settings with the words of some texts, in the form that the analyzer compares, left out."""
        tokens = analyzer.Analyzer(self.stemmer).tokens(" ".join(texts).encode(errors="replace"))
        return self._replace(stopwords=tuple(sorted({word.form for word, *_ in tokens})))


class Source(NamedTuple):
    """A folder or file that the index follows."""

    name: str  # "." is the index's parent folder; otherwise written like a document's name
    records: bool = False
    globs: tuple[str, ...] = ()
    hidden: bool = False
    no_ignore: bool = False
    follow: bool = False
    device: int = 0  # tells an emptied folder from the mount point of an unplugged drive
    missing: bool = False
    ocr: bool = False


class SegmentEntry(NamedTuple):
    name: str
    deleted: bytes = b""  # the deleted rows, as ascending uint16
    records: int = 0  # the rows that came through the library, which can't be read again from any file
    touched: bytes = b""  # modification times that changed while the content did not: as doubles, then their rows

    def deleted_rows(self) -> Sequence[int]:
        return memoryview(self.deleted).cast("H")

    def touched_rows(self) -> dict[int, float]:
        data, cut = memoryview(self.touched), len(self.touched) // 10 * 8
        return dict(zip(data[cut:].cast("H"), data[:cut].cast("d"), strict=True))


class Manifest(NamedTuple):
    token: str  # random, and kept for the life of the index
    commit: str = ""  # random, and new with each generation
    generation: int = 0
    settings: Settings = Settings()
    analysis: tuple[str, ...] = ()  # the versions of the analyzer and the stemmer
    readers: int = 0  # the version of the file readers
    scheme: str | None = None  # the default, if one was saved
    sources: tuple[Source, ...] = ()
    segments: tuple[SegmentEntry, ...] = ()
    catalog: str | None = None
    shards: int = 1  # above 1, the documents are in that many folders inside this one, which follow its sources
    has_repeats: bool = False  # whether records of different origins share an id, so that readers must hide some
    erase_at: int = 0  # when the deleted text that the segments still hold must go, in seconds since 1970

    def plan(self) -> object:
        """Return what the user asked for: the settings and the sources."""
        return self.settings, {source._replace(missing=False) for source in self.sources}

    def files(self) -> set[str]:
        return {entry.name for entry in self.segments} | ({self.catalog} if self.catalog else set())


def read_manifest(directory: Directory, name: str = MANIFEST) -> Manifest:
    path = directory.path_of(name)
    try:
        file = columns.ColumnFile(directory.read(name), "manifest", path)
        file.verify_all()
        meta = file.meta
    except (FileNotFoundError, NotADirectoryError, DamagedIndexError) as error:
        # Without our copy beside it, a file of this name may be the user's own, and is nothing to be repaired.
        if name == RESUME or not os.path.lexists(directory.path_of(MANIFEST_COPY)):
            raise NoIndexError(
                f"There is no index in {directory.path}.", "Run `tfidf index PATH` to make one."
            ) from error
        if isinstance(error, DamagedIndexError):
            raise
        if name in directory.names():  # the index has been created since
            return read_manifest(directory, name)
        raise damaged(path, "is missing") from error
    except OSError as error:
        raise NoIndexError(f"Can't read {path}: {error.strerror}.", _NOT_YOURS) from error
    try:
        manifest = Manifest(**meta)._replace(
            settings=Settings(**meta["settings"]),
            sources=tuple(Source(**source) for source in meta["sources"]),
            segments=tuple(SegmentEntry(**entry) for entry in meta["segments"]),
        )
        valid = _is_valid(manifest)
    except (TypeError, KeyError, ValueError):
        valid = False
    if not valid:
        raise damaged(path, "is not a valid manifest")
    if file.version == 1:  # its stop words kept their accents, and its `blend` had the key `prefix`
        scheme = manifest.scheme and re.sub(r"(?<=[:,])prefix=[^,]*,?", "", manifest.scheme).rstrip(":,")
        return manifest._replace(settings=manifest.settings.with_stop_words(manifest.settings.stopwords), scheme=scheme)
    return manifest


def _is_valid(manifest: Manifest) -> bool:
    """Checksums don't vouch for a manifest that came with a repository. May raise ValueError for False."""
    if not _fits(manifest, Manifest):
        return False
    names = {source.name.encode(errors="surrogateescape") for source in manifest.sources}
    return (
        0 <= manifest.generation < 1 << 62
        and 0 < manifest.shards <= MAX_SHARDS
        and (manifest.settings.chunk is None or 0 < manifest.settings.chunk < 1 << 31)
        and all(len(entry.deleted) % 2 == len(entry.touched) % 10 == 0 for entry in manifest.segments)
        and len(names) == len(manifest.sources)
        and len(manifest.files()) == len(manifest.segments) + (manifest.catalog is not None)
        and all(map(is_disposable, manifest.files()))
    )


def _fits(value: Any, kind: Any) -> bool:
    """Whether a value has the type that its field is annotated with, and holds no NUL in any text."""
    if type(value) is kind and not isinstance(value, tuple):
        return kind is not str or "\0" not in value
    if isinstance(kind, UnionType):
        return any(_fits(value, each) for each in kind.__args__)
    if type(value) is kind:
        return all(map(_fits, value, kind.__annotations__.values()))
    is_sequence = type(value) is getattr(kind, "__origin__", None)
    return is_sequence and all(_fits(each, kind.__args__[0]) for each in value)


def _as_map(manifest: Manifest) -> dict[str, Any]:
    return manifest._asdict() | {
        "settings": manifest.settings._asdict(),
        "sources": [source._asdict() for source in manifest.sources],
        "segments": [entry._asdict() for entry in manifest.segments],
    }


def publish(directory: Directory, manifest: Manifest, new_files: set[str], name: str = MANIFEST) -> None:
    """Put `manifest` in force, or leave the previous one. The caller holds the writer lock."""
    pending = {target: new_name("tmp") for target in ([name, MANIFEST_COPY] if name == MANIFEST else [name])}
    content = columns.encode("manifest", _as_map(manifest), {})
    for file in pending.values():
        directory.write(file, content)
    for file in [*new_files, *pending.values()]:
        directory.sync_file(file)
    # Otherwise a power cut could keep the manifest and lose a file that it lists.
    directory.sync_names()
    directory.replace(pending.pop(name), name)
    # Otherwise a commit that we reported as done could roll back, to files that we are about to delete.
    directory.sync_names()
    for target, file in pending.items():
        directory.replace(file, target)


def analysis_versions() -> tuple[str, ...]:
    return (f"analyzer {analyzer.ANALYZER_VERSION}", f"stemmer {analyzer.STEMMER_VERSION}")


def new_token() -> str:
    return os.urandom(16).hex()
