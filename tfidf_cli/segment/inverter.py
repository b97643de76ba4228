"""Inverting one field: count each chunk's terms as it comes, then sort all the postings by term in one pass."""

from array import array
from typing import Any

from tfidf_cli.analysis.tokenizer import Tokenizer
from tfidf_cli.buffers import Ints, grown, zeros

_BUCKET_TERMS = 16  # at most, on average: two cache lines of dictionary entries


class Inverter:
    """Terms are the entries of a tokenizer. Chunks are given in ascending order, each ended by `end_chunk`."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._tfs: Ints = zeros("I", 1024)  # by term, in the current chunk
        # For each posting its term above a byte of tf, a chunk after another. The current chunk's have no tf yet.
        self._postings: Ints = zeros("I", 1024)
        self._large_tfs: dict[int, int] = {}  # by posting, where that byte is 255
        self._chunks: list[int] = []
        self._chunk_ends: list[int] = []
        self._chunk_start = self.posting_count = 0
        self._sketch: Ints = zeros("B", 1024)
        self.sketch_size = 0
        self.length = self.distinct = self.max_tf = 0  # of the chunk that was ended last

    def add_text(self, text: bytes, start: int, stop: int) -> None:
        tokenizer = self._tokenizer
        count = tokenizer.scan(text, start, stop)
        self._reserve(2 * count)
        size = self.sketch_size
        for i in range(count):
            word = tokenizer.tokens[i] >> 2
            self._sketch[size] = tokenizer.codes[word]
            size += tokenizer.tokens[i] & 3 == 0
            if tokenizer.terms[word]:
                self._count(tokenizer.terms[word])
                if tokenizer.second_terms[word]:
                    self._count(tokenizer.second_terms[word])
        self.sketch_size = size

    def add_term(self, term: int) -> None:
        self._reserve(1)
        if term:
            self._count(term)

    def end_chunk(self, chunk: int) -> None:
        length = max_tf = 0
        for i in range(self._chunk_start, self.posting_count):
            term = self._postings[i]
            tf = self._tfs[term]
            self._tfs[term] = 0
            self._postings[i] = term << 8 | min(tf, 255)
            if tf >= 255:
                self._large_tfs[i] = tf
            length += tf
            max_tf = max(max_tf, tf)
        self.length, self.distinct, self.max_tf = length, self.posting_count - self._chunk_start, max_tf
        self._chunks.append(chunk)
        self._chunk_ends.append(self.posting_count)
        self._chunk_start = self.posting_count

    def sketch(self) -> memoryview:
        """A byte for each atom of all the texts."""
        return memoryview(self._sketch)[: self.sketch_size]

    def columns(self, field: str) -> dict[str, Any]:
        """The field's term dictionary and postings, as `segment.postings` reads them. Nothing can be added after."""
        if not self.posting_count:
            return {}
        cursors = self._tfs  # first each term's df, and then where its next posting goes
        for i in range(self.posting_count):
            cursors[self._postings[i] >> 8] += 1
        entries, buckets = self._dictionary(self._sorted_terms())

        chunks, tfs, large = zeros("H", self.posting_count), zeros("B", self.posting_count), []
        start = 0
        for chunk, stop in zip(self._chunks, self._chunk_ends, strict=True):
            for i in range(start, stop):
                posting = self._postings[i]
                place = cursors[posting >> 8]
                cursors[posting >> 8] = place + 1
                chunks[place], tfs[place] = chunk, posting & 255
                if posting & 255 == 255:
                    large.append(place << 32 | self._large_tfs[i])
            start = stop
        self._postings = zeros("I", 0)  # the largest array of a build, which would otherwise add to its peak
        columns = {"terms": entries, "buckets": buckets, "chunks": chunks, "tfs": tfs}
        columns["large_tfs"] = array("Q", sorted(large))
        return {f"{field}.{name}": column for name, column in columns.items()}

    def _count(self, term: int) -> None:
        # The term is written whether or not it is new, since a branch here would be mispredicted.
        self._postings[self.posting_count] = term
        self.posting_count += self._tfs[term] == 0
        self._tfs[term] += 1

    def _reserve(self, count: int) -> None:
        if self._tokenizer.entry_count > len(self._tfs):
            self._tfs = grown(self._tfs, len(self._tokenizer.keys))
        if self.posting_count + count >= len(self._postings):
            self._postings = grown(self._postings, 4 * (self.posting_count + count))
        if self.sketch_size + count >= len(self._sketch):
            self._sketch = grown(self._sketch, 4 * (self.sketch_size + count))

    def _sorted_terms(self) -> Ints:
        """The terms that have postings, by key: a counting sort on the top bits, finished by an insertion sort."""
        keys, doc_freqs = self._tokenizer.keys, self._tfs
        entry_count, count = min(self._tokenizer.entry_count, len(doc_freqs)), 0
        for term in range(entry_count):
            count += doc_freqs[term] > 0
        shift = 56 - int(count).bit_length()
        places, terms = zeros("I", (1 << (56 - shift)) + 1), zeros("I", count)
        for term in range(entry_count):
            if doc_freqs[term]:
                places[(keys[term] >> shift) + 1] += 1
        for i in range(1, len(places)):
            places[i] += places[i - 1]
        for term in range(entry_count):
            if doc_freqs[term]:
                terms[places[keys[term] >> shift]] = term
                places[keys[term] >> shift] += 1
        for i in range(1, count):
            term, j = terms[i], i
            while j and keys[terms[j - 1]] > keys[term]:
                terms[j] = terms[j - 1]
                j -= 1
            terms[j] = term
        return terms  # type: ignore[no-any-return]

    def _dictionary(self, terms: Ints) -> tuple[Ints, Ints]:
        """The entries and buckets. Each term's df is replaced by the place of its first posting."""
        keys, cursors = self._tokenizer.keys, self._tfs
        shift = 56 - max(8, int(len(terms) // _BUCKET_TERMS).bit_length())
        entries, buckets = zeros("Q", len(terms)), zeros("I", 2 * (1 << (56 - shift)) + 2)
        place = 0
        for i in range(len(terms)):
            key, doc_freq = keys[terms[i]], cursors[terms[i]]
            entries[i] = (key - (key >> 48 << 48)) << 16 | (doc_freq - 1)
            buckets[2 * (key >> shift) + 2] += 1
            buckets[2 * (key >> shift) + 3] += doc_freq
            cursors[terms[i]] = place
            place += doc_freq
        for i in range(2, len(buckets)):
            buckets[i] += buckets[i - 2]
        return entries, buckets


def word_lists(tokenizer: Tokenizer) -> tuple[Ints, Ints]:
    """The forms of the words that have a term, sorted into the lists of `schema.WORD_LISTS`, and the lists' offsets."""
    lists = zeros("H", tokenizer.entry_count)  # for each form its list, plus 1
    offsets = zeros("I", 514)
    for word in range(1, tokenizer.entry_count):
        form = tokenizer.forms[word]
        if tokenizer.terms[word] and not lists[form]:
            start, stop = tokenizer.offsets[form], tokenizer.offsets[form + 1]
            i = start
            while i < stop and tokenizer.letters[i] not in b"_.-,+#":
                i += 1
            lists[form] = tokenizer.letters[start] + (257 if i < stop else 1)
            offsets[lists[form] + 1] += stop - start + 1
    for i in range(1, len(offsets)):
        offsets[i] += offsets[i - 1]
    text = zeros("B", offsets[513])
    for form in range(1, tokenizer.entry_count):
        if lists[form]:
            start, stop, place = tokenizer.offsets[form], tokenizer.offsets[form + 1], offsets[lists[form]]
            for i in range(stop - start):
                text[place + i] = tokenizer.letters[start + i]
            text[place + stop - start] = ord("\n")
            offsets[lists[form]] = place + stop - start + 1
    return memoryview(text), memoryview(offsets)[:513]
