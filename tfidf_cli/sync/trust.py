"""This user's own record of the sources that may be read beyond an index's parent folder.

An index that was found by looking may have come with a cloned repository, so its own word is not enough.
"""

import os
from contextlib import suppress

from xxhash import xxh3_128_hexdigest

from tfidf_cli.store.directory import make_folders
from tfidf_cli.store.home import Home
from tfidf_cli.store.manifest import Source


def _marker(home: Home, token: str, source: Source) -> str:
    from platformdirs import user_state_dir

    # The token ties it to this index. The rest keeps an edited manifest from widening what was allowed.
    target = os.path.realpath(home.path_of(source.name))
    place = source.name if home.contains(target) else target
    allowed = repr((token, place, source.globs, source.hidden, source.no_ignore, source.follow))
    return os.path.join(user_state_dir("tfidf"), "sources", xxh3_128_hexdigest(allowed.encode()))


def _revocation(home: Home, marker: str) -> str:
    """Copies of a project share their markers, so a source is taken back only for the copy at this place."""
    return f"{marker}-not-{xxh3_128_hexdigest(os.fsencode(os.path.realpath(home.root)))}"


def _record(path: str) -> None:
    # Without a place for the record, the source is still read whenever the user names the index.
    with suppress(OSError):
        make_folders(os.path.dirname(path))
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))


def _reaches_outside(home: Home, source: Source) -> bool:
    return source.follow or not home.contains(home.path_of(source.name))


def grant(home: Home, token: str, source: Source) -> None:
    if _reaches_outside(home, source):
        marker = _marker(home, token, source)
        _record(marker)
        with suppress(OSError):
            os.unlink(_revocation(home, marker))


def revoke(home: Home, token: str, source: Source) -> None:
    if _reaches_outside(home, source):
        _record(_revocation(home, _marker(home, token, source)))


def is_confined(home: Home, token: str, source: Source) -> bool:
    """Whether the source must be kept from reading outside the index's parent folder."""
    if not (home.found and _reaches_outside(home, source)):
        return False
    marker = _marker(home, token, source)
    return not os.path.exists(marker) or os.path.exists(_revocation(home, marker))
