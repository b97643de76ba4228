"""Which indexed document a judgment or a run means."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal
from unicodedata import normalize

from tfidf_cli.store.home import Home

_FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")


class Names:
    """Takes an id; a path from the current folder, the index's parent, the table or a source; or a path's end."""

    def __init__(self, ids: Iterable[str], home: Home | None, table: str | None, sources: Sequence[str] = ()) -> None:
        self._ids = set(ids)
        self._home = home
        self._table = table
        self._sources = sources

    def resolve(self, name: str) -> list[tuple[str, bool]]:
        """For each document named, its id and True, or else the name and False. A table's cell may name several."""
        if (found := self.find(name)) is not None:
            return [(found, True)]
        for separator in (r"[\n|;]", ",", r"\s") if self._table else ():
            parts = [part.strip() for part in re.split(separator, name) if part.strip()]
            if parts and parts != [name]:
                resolved = [each for part in parts for each in self.resolve(part)]
                if "|" in separator or any(known for _, known in resolved):
                    return resolved
        return [(name, False)]

    def find(self, name: str) -> str | None:
        if name in self._ids:
            return name
        if not (self._table and self._home):
            if name.isascii() and "%" not in name and not name.startswith("./"):
                return None
            from urllib.parse import unquote

            forms = (normalize(form, each) for each in (name.removeprefix("./"), unquote(name)) for form in _FORMS)
            return next((each for each in forms if each in self._ids), None)
        from tfidf_cli.search.documents import split_lines_suffix

        tidy = name.strip("\"'`").replace("\\", "/")
        for path in filter(None, (tidy, split_lines_suffix(tidy)[0])):
            for folder in ("", self._home.root, os.path.dirname(self._table), *self._sources):
                place = os.path.join(folder, os.path.expanduser(path))
                if (found := self._home.id_of(self._home.name_of(place))) in self._ids:
                    return found
            ending = normalize("NFC", "/" + path.removeprefix("./"))
            same_name = self._by_file_name.get(ending.rpartition("/")[2], [])
            matches = [each for each in same_name if normalize("NFC", "/" + each).endswith(ending)]
            if len(matches) == 1:
                return matches[0]
        return None

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for each in self._ids:
            groups.setdefault(normalize("NFC", each.rpartition("/")[2]), []).append(each)
        return groups
