"""This user's own record of the sources that may be read beyond an index's parent folder.

An index that was found by looking may have come with a cloned repository, so its own word is not enough.
"""

import os
from contextlib import suppress

from xxhash import xxh3_128_hexdigest

from tfidf_cli.store.home import Home
from tfidf_cli.store.manifest import Source


def _marker(home: Home, token: str, source: Source) -> str:
    from platformdirs import user_state_dir

    # The token ties it to this index. The rest keeps an edited manifest from widening what was allowed.
    target = os.path.realpath(home.path_of(source.name))
    place = source.name if home.contains(target) else target
    allowed = repr((token, place, source.globs, source.hidden, source.no_ignore, source.follow))
    return os.path.join(user_state_dir("tfidf"), "sources", xxh3_128_hexdigest(allowed.encode()))


def _reaches_outside(home: Home, source: Source) -> bool:
    return source.follow or not home.contains(home.path_of(source.name))


def grant(home: Home, token: str, source: Source) -> None:
    if _reaches_outside(home, source):
        marker = _marker(home, token, source)
        # Without a place for the record, the source is still read whenever the user names the index.
        with suppress(OSError):
            os.makedirs(os.path.dirname(marker), 0o700, exist_ok=True)
            open(marker, "wb").close()


def revoke(home: Home, token: str, source: Source) -> None:
    if _reaches_outside(home, source):
        with suppress(OSError):
            os.unlink(_marker(home, token, source))


def is_confined(home: Home, token: str, source: Source) -> bool:
    """Whether the source must be kept from reading outside the index's parent folder."""
    return home.found and _reaches_outside(home, source) and not os.path.exists(_marker(home, token, source))
