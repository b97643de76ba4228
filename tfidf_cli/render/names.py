"""Taking back a document's name in the escaped form in which it was printed."""

import re
from typing import TYPE_CHECKING

from tfidf_cli.render.text import ESCAPES

if TYPE_CHECKING:
    from tfidf_cli.index import Index


def as_indexed(index: "Index", doc: str) -> str:
    """`doc` with its escapes undone, if only that names a document: a backslash may also be part of a name."""
    from tfidf_cli.search.documents import find

    if "\\" not in doc:
        return doc
    characters = {escape: chr(code) for code, escape in ESCAPES.items()}
    unescaped = re.sub(r"\\x..|\\u....", lambda escape: characters.get(escape[0], escape[0]), doc)
    return next((name for name in (doc, unescaped) if find(index.searcher.snapshot, name)), doc)
