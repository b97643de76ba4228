"""The versions of the code that decides what an index holds. When one changes, the index is brought up to it."""

from tfidf_cli.analysis import analyzer
from tfidf_cli.store.manifest import Manifest

# Raise it when a reader's output changes, so that indexes read their files again.
READERS_VERSION = 1


def analysis_versions() -> tuple[str, ...]:
    return (f"analyzer {analyzer.ANALYZER_VERSION}", f"stemmer {analyzer.STEMMER_VERSION}")


def is_outdated(manifest: Manifest) -> bool:
    return (manifest.analysis, manifest.readers) != (analysis_versions(), READERS_VERSION)
