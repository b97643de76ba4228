"""Looking at the first documents before a build: for their language, and for whether they are records at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from tfidf_cli.errors import InputError, UnreadableError
from tfidf_cli.store.home import Home, relative_path
from tfidf_cli.store.manifest import Manifest, Source
from tfidf_cli.sync.scan import is_readable, walker_for
from tfidf_cli.sync.source_options import SourceRequest

SAMPLED_TEXTS = 100
_SAMPLE_SIZE = 1500  # of each text
_LISTED_FILES = 2000
_MOST_PARSED = 8  # of the formats that are slow to read
_LARGEST_PARSED = 5 << 20


def language_of(texts: Iterable[str]) -> str | None:
    """Return the stemmer for these texts, or None if they hold no text."""
    from tfidf_cli.analysis.languages import detect_language

    sample = [text[:_SAMPLE_SIZE] for text in islice(filter(str.strip, texts), SAMPLED_TEXTS)]
    return detect_language(sample) if sample else None


def source_texts(home: Home, manifest: Manifest) -> Iterator[str]:
    """Yield the starts of some documents, spread over the first files of the sources."""
    from tfidf_cli.sources.read import is_isolated, read_file

    sources = [source for source in manifest.sources if is_readable(home, manifest, source)]
    files = [(path, each) for each in sources for path in islice(_paths(home, manifest, each), _LISTED_FILES)]
    step, parsed = len(files) // SAMPLED_TEXTS + 1, 0
    for path, source in (file for start in range(step) for file in files[start::step]):
        with suppress(UnreadableError, OSError):
            if source.records:
                yield from islice(_record_texts(path), SAMPLED_TEXTS // len(files) + 1)
            elif not is_isolated(path) or (parsed < _MOST_PARSED and os.path.getsize(path) < _LARGEST_PARSED):
                for piece in islice(read_file(path), SAMPLED_TEXTS // len(files) + 1):
                    middle = max(len(piece.text) - _SAMPLE_SIZE, 0) // 2  # a file often starts with a licence
                    yield piece.text[middle : middle + _SAMPLE_SIZE].decode(errors="ignore")
                parsed += is_isolated(path)


def require_records(home: Home, manifest: Manifest, source: Source) -> None:
    """Raise InputError if the source has content, and every record in it is refused."""
    from tfidf_cli.sources.records import NoRecordsError

    refusal = None
    for path in _paths(home, manifest, source):
        try:
            if next(_record_texts(path), None) is not None:
                return
        except NoRecordsError as error:
            refusal = refusal or InputError(f"{relative_path(path)}: {error.cause}.", error.advice)
        except UnreadableError:
            continue
    if refusal:
        raise refusal


def require_first_records(home: Home, requests: list[SourceRequest]) -> None:
    """Do as `require_records` for the sources of an index that has yet to be made."""
    sources = tuple(
        Source(each.name, True, each.globs, bool(each.hidden), bool(each.no_ignore), bool(each.follow))
        for each in requests
    )
    for source in sources:
        require_records(home._replace(found=False), Manifest("", sources=sources), source)


def _record_texts(path: str) -> Iterator[str]:
    from tfidf_cli.sources.records import line_blocks, parse_block

    for line, block in line_blocks(path):
        yield from (record.text for _, record in parse_block(line, block) if not isinstance(record, str))


def _paths(home: Home, manifest: Manifest, source: Source) -> Iterator[str]:
    if not os.path.isdir(root := home.path_of(source.name)):
        yield root
        return
    for listing in walker_for(home, manifest, source).walk():
        yield from (os.path.join(root, listing.folder, name) for name in listing.files)
