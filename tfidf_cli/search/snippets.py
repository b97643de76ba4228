"""Choosing the lines of a chunk that best answer a query, and marking the matches in them."""

from array import array
from typing import TYPE_CHECKING, Any

from tfidf_cli.analysis.names import file_name, is_path
from tfidf_cli.analysis.scopes import definition_line
from tfidf_cli.analysis.tokenizer import key_of
from tfidf_cli.scoring.bm25 import idf
from tfidf_cli.search import intent
from tfidf_cli.search.wording import MAX_ATOMS, densest
from tfidf_cli.segment.schema import NAME

if TYPE_CHECKING:
    from tfidf_cli.search.search import Search

MAX_SNIPPET = 240  # characters
_MAX_LINES = 3
_LEAD = 60  # characters kept before the first match of a long line
_SURROUNDINGS = 3000  # bytes either side that say whether a passage is on the subject
_MOST_BYTES = 4 * MAX_SNIPPET


class Snippets:
    """For the hits of one search."""

    def __init__(self, search: "Search") -> None:
        self._search = search
        chunk_count = search.searcher.whole.numbering.chunk_count
        content = {term.key for term in search.weight.content_terms(search)}
        weights = [
            idf(chunk_count, term.doc_freq) * (1 if term.key in content else 0.01) for term in search.weight.terms
        ]
        self._weights: Any = memoryview(array("d", weights))
        self._definition, names = intent.definitions(search.query, content) if search.snapshot.has_roles else ("", [])
        # The names that all the query's words spell.
        self._spelt = [name.decode() for _, name, share in names if share == 1]
        self._spelt = [name for name in self._spelt if not self._definition.lower().endswith(name)]
        # The words of a name are no sentence, but a longer query may well be one.
        is_sentence = len(search.query.text.split()) > 2 or not self._definition
        self._least_links = max(min(len(search.wording.forms), MAX_ATOMS) // 2, 2) if is_sentence else MAX_ATOMS
        file = file_name(search.query.text.strip()) if search.ranker.searches_names else b""
        self._named = search.snapshot.postings(key_of(file), NAME) if is_path(file) else None

    def anchor(self, chunk: int) -> int:
        """The byte of a chunk's text at which its snippet opens.

        That is a phrase of the query, else the top of a file that it names, else the definition of a name that its
        words spell, else its words in their order, else the definition that it asks for, else where they are densest.
        """
        search = self._search
        reading = search.reading(chunk)
        text = reading.text
        if search.query.phrases and (start := search.narrowing.phrase_start(chunk)) >= 0:
            return start
        if self._named is not None and self._named.tf_at(chunk):
            return len(text) - len(text.lstrip() or text)
        has_run = len(search.wording.forms) > self._least_links <= (found := search.alignment(chunk)).link_count
        for name in self._spelt + [self._definition] * bool(self._definition and not has_run):
            if (line := definition_line(search.snapshot.outline(chunk)[1], name, text)) is not None:
                start = len(text) - len(text.split(b"\n", line)[-1])
                return next((at for at, _ in reading.matches if at >= start and b"\n" not in text[start:at]), start)
        if has_run:
            return reading.atom_starts[found.start]
        if reading.matches:
            return densest(reading, self._weights, (MAX_SNIPPET - _LEAD) * (1 if text.isascii() else 2), _SURROUNDINGS)
        return reading.atom_starts[0] if reading.forms else 0

    def marks(self, text: str) -> list[tuple[int, int]]:
        """Where the query's words start and stop in some text, in characters, in order and apart."""
        search, data = self._search, text.encode("utf-8", "replace")
        keys = {term.key for term in search.weight.terms if not term.prefix}
        keys.update(word.key for phrase in search.query.phrases for word in phrase.atoms)
        prefixes = tuple(prefix.text for prefix in search.query.prefixes)
        merged: list[list[int]] = []
        for word, _, start, stop in sorted(search.searcher.analyzer.tokens(data), key=lambda token: token[2]):
            if word.key in keys or word.second_key in keys or word.form.startswith(prefixes):
                if merged and start <= merged[-1][1]:
                    merged[-1][1] = max(stop, merged[-1][1])
                else:
                    merged.append([start, stop])
        marks, done, chars = [], 0, 0
        for start, stop in merged:
            first = chars + len(data[done:start].decode())
            done, chars = stop, first + len(data[start:stop].decode())
            marks.append((first, chars))
        return marks

    def shown_lines(self, anchor: int, text: bytes) -> list[str]:
        """The anchor's line and the next few, with their indentation. A long line is cut around the anchor."""
        line_start = text.rfind(b"\n", 0, anchor) + 1
        start = max(line_start, anchor - _MOST_BYTES)
        before = text[start:anchor].decode("utf-8", "ignore")
        lines = text[anchor : anchor + 4 * _MOST_BYTES].decode("utf-8", "ignore").split("\n", _MAX_LINES)[:_MAX_LINES]
        room = max(_LEAD, MAX_SNIPPET - len(lines[0]))
        if len(before) > room or start > line_start:
            before = before[1 - room :]
            before = "…" + (before.partition(" ")[2] or before)
        lines[0] = before + lines[0]
        while len(lines) > 1 and not lines[-1].strip():
            lines.pop()
        return [shortened(line.rstrip()) for line in lines]

    def one_line(self, lines: list[str]) -> str:
        """The lines as a snippet, with each run of white space as one space."""
        return shortened(" ".join(" ".join(lines).split()))


def shortened(text: str) -> str:
    if len(text) <= MAX_SNIPPET:
        return text
    space = text.rfind(" ", MAX_SNIPPET - _LEAD // 2, MAX_SNIPPET - 1)
    return text[: space if space > 0 else MAX_SNIPPET - 1] + "…"
