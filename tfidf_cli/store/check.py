"""Verifying every file of an index, by its checksums and against itself."""

from typing import NamedTuple

from tfidf_cli.errors import DamagedIndexError, IndexVersionError, damaged
from tfidf_cli.segment.columns import FORMAT_VERSION, ColumnFile
from tfidf_cli.segment.verifying import verify_segment
from tfidf_cli.store.catalog import read_catalog
from tfidf_cli.store.directory import MANIFEST, MANIFEST_COPY, Directory
from tfidf_cli.store.generation import open_segment
from tfidf_cli.store.manifest import Manifest, analysis_versions, read_manifest


class Checked(NamedTuple):
    files: int
    problems: list[str]
    lost: list[str]  # what a repair could not bring back
    repaired: bool = False


def check(directory: Directory) -> Checked:
    """Readers take no lock, so a file that a writer has just replaced is no fault."""
    while True:
        manifest, faults = manifest_or_copy(directory)
        problems = list((faults | faults_in(directory, manifest)).values())
        if not problems or manifest_or_copy(directory)[0].commit == manifest.commit:
            return Checked(file_count(manifest), problems, [])


def file_count(manifest: Manifest) -> int:
    return 2 + len(manifest.files())


def manifest_or_copy(directory: Directory) -> tuple[Manifest, dict[str, str]]:
    """The manifest, or its copy if it is damaged, and what is wrong with either."""
    sound, faults = [], {}
    for name in (MANIFEST, MANIFEST_COPY):
        try:
            # A writer that is stopped just after its first commit leaves no copy.
            if name == MANIFEST or name in directory.names():
                sound.append(read_manifest(directory, name))
        except DamagedIndexError as error:
            faults[name] = error.cause
        except IndexVersionError:
            if name == MANIFEST:
                raise
            faults[name] = damaged(directory.path_of(name), "has another format version").cause
    if not sound:
        raise DamagedIndexError(
            f"{directory.path_of(MANIFEST)} and its copy are damaged, and they alone list the sources and deletions.",
            f"Delete {directory.path} and run `tfidf index PATH` again.",
        )
    return sound[0], faults


def faults_in(directory: Directory, manifest: Manifest) -> dict[str, str]:
    """What is wrong with each file that is not sound."""
    faults, settings = {}, manifest.settings
    analyzer = settings.analyzer() if manifest.analysis == analysis_versions() else None
    for name in sorted(manifest.files()):
        try:
            if name == manifest.catalog:
                file = ColumnFile(directory.map(name), "catalog", directory.path_of(name))
                file.verify_all()
                read_catalog(file)
            else:
                segment = open_segment(directory, name)
                verify_segment(segment, analyzer if segment.file.version == FORMAT_VERSION else None, settings.chunk)
        except FileNotFoundError:
            faults[name] = damaged(directory.path_of(name), "is missing").cause
        except (DamagedIndexError, IndexVersionError) as error:
            faults[name] = error.cause
    return faults
