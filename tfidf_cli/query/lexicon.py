"""The words of the live documents as they were written: by prefix, and by spelling."""

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.analysis.tokenizer import is_own_term, key_of
from tfidf_cli.query.query import Prefix
from tfidf_cli.query.spelling import one_edit_away
from tfidf_cli.segment import schema
from tfidf_cli.store.snapshot import Snapshot

MAX_EXPANSION = 500  # terms for one prefix
_TWO_EDITS_FROM = 8  # letters


class Lexicon:
    """With `with_names`, the words of paths and titles count beside those of the text."""

    def __init__(self, snapshot: Snapshot, analyzer: Analyzer, with_names: bool) -> None:
        self._snapshot = snapshot
        self._analyzer = analyzer
        self._fields = (schema.BODY, schema.TITLE) if with_names else (schema.BODY,)

    def expand(self, prefix: str, most: int | None = MAX_EXPANSION) -> tuple[Prefix, list[tuple[str, str, int]], bool]:
        """The prefix, the shortest word, term and key for each of its terms, and whether there were too many terms."""
        found: dict[int, tuple[str, str, int]] = {}
        for word in sorted(sorted(self._starting_with(prefix)), key=len):
            term, key = self._term(word)
            if key not in found and self._is_live(word, key):
                if len(found) == most:
                    break
                found[key] = (word, term, key)
        else:
            word = ""
        terms = list(found.values())
        return Prefix(prefix, tuple(found), self._doubtful(prefix, terms)), terms, bool(word)

    def nearest(self, word: str) -> str | None:
        """The commonest word that is one edit away."""
        snapshot = self._snapshot
        if not is_own_term(word.encode()):
            return self._commonest(one_edit_away(word, snapshot.readers(schema.SPELLING), snapshot.spelling_filter))
        readers = [reader for field in self._fields for reader in snapshot.readers(field)]
        return self._commonest(one_edit_away(word, readers, memoryview(b"\xff")))

    def suggestion(self, word: str) -> str | None:
        """The nearest word, or for a long word one that starts alike and is two edits away."""
        if (nearest := self.nearest(word)) or len(word) < _TWO_EDITS_FROM or not word.isalpha():
            return nearest
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        words = self._starting_with(word[0])
        matches = process.extract(word, words, scorer=OSA.distance, score_cutoff=2, limit=None)
        return self._commonest({match[0] for match in matches if match[0].isalpha()})

    def _commonest(self, words: set[str]) -> str | None:
        """Forms of one stem share a df. Of those the longest is the likeliest to be a whole word."""
        if not words:
            return None
        keys = {word: self._term(word)[1] for word in words}
        ranked = sorted(words, key=lambda word: (-self._snapshot.postings(keys[word]).doc_freq, -len(word), word))
        return next((word for word in ranked if self._is_live(word, keys[word])), None)

    def _term(self, word: str) -> tuple[str, int]:
        term = self._analyzer.analyze(word)[1]
        return term, key_of(term.encode())

    def _starting_with(self, prefix: str) -> set[str]:
        """A compound starts with its first atom, so compounds are listed only for a prefix that reaches past it."""
        start, found = b"\n" + prefix.encode(), set[str]()
        if not prefix:  # it was only an accent
            return found
        number = start[1] + 256 * any(char in "_.-,+#" for char in prefix)
        for segment in self._snapshot.segments:
            words = b"\n" + segment.strings(schema.WORD_LISTS)[number]
            if len(start) == 2:
                found.update(words.decode().split())
            else:
                found.update(
                    [
                        prefix + rest[: rest.index(b"\n")].decode()
                        for rest in words.replace(start, b"\n\0").split(b"\0")[1:]
                    ]
                )
        return found

    def _doubtful(self, prefix: str, terms: list[tuple[str, str, int]]) -> frozenset[int]:
        """A stemmer may rewrite a stem's last two letters, so words that start a little differently may share it."""
        doubtful = {key for _, term, key in terms if not term.startswith(prefix)}
        short = {
            key: term
            for word, term, key in terms
            if key not in doubtful and len(term) < len(prefix) + 2 and word.isalpha()
        }
        if short and len(prefix) > 1 and self._analyzer.language:
            others = self._starting_with(prefix[: max(min(map(len, short.values())) - 2, 1)])
            rivals = [word for word in others if not word.startswith(prefix) and word.isalpha()]
            doubtful.update(short.keys() & {self._term(word)[1] for word in rivals})
        return frozenset(doubtful)

    def _is_live(self, word: str, key: int) -> bool:
        """Whether a live document has this very word, and not just another with its stem."""
        snapshot, fields = self._snapshot, self._fields
        if not any(snapshot.postings(key, field).doc_freq for field in fields):
            return False
        if is_own_term(word.encode()) or not any(snapshot.numbering.has_deletions):
            return True
        spelling = key_of(word.encode())
        holders = {segment for segment in snapshot.segments if segment.field(schema.SPELLING).find(spelling)}
        fields = (schema.BODY, schema.TITLE)  # the word lists don't tell them apart, with deletions or without
        stored = sum(reader.find(key) & 0xFFFFFFFF for field in fields for reader in snapshot.readers(field))
        if stored == sum(snapshot.postings(key, field).doc_freq for field in fields):
            return True
        for field in fields:
            for chunk in snapshot.postings(key, field).arrays()[0]:
                if snapshot.locate(chunk)[0] in holders:
                    text = (
                        snapshot.text(chunk) if field == schema.BODY else snapshot.label(snapshot.numbering.rows[chunk])
                    )
                    may_have = not text.isascii() or word.encode() in text.lower()
                    if may_have and any(token[0].form == word for token in self._analyzer.tokens(text)):
                        return True
        return False
