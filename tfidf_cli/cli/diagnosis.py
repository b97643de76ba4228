"""Telling a damaged index from a fault of ours, after a command has failed in a way that nothing foresaw."""

from tfidf_cli.errors import DamagedIndexError
from tfidf_cli.index import Index
from tfidf_cli.store.home import find_index


def raise_if_damaged(named: list[str]) -> None:
    """Readers trust what passes its checksum, but an index that came with a repository can pass and be nonsense.

    Verifying it all before each search would cost more than the search, so it is done only once something has failed.
    """
    for path in named or filter(None, [find_index()]):
        if problems := Index.check(path, found=not named).problems:
            raise DamagedIndexError(problems[0], "Run `tfidf check --repair`.")
