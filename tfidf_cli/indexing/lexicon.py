"""Applying the analyzer to bulk text: once for each distinct span and atom, and by lookup for every repeat."""

from itertools import compress

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer, key_of, keys_of, words_of
from tfidf_cli.analysis.sketch import sketch
from tfidf_cli.analysis.spans import SPAN_BYTES, dissect
from tfidf_cli.arrays import Ints, offsets_of, ranges
from tfidf_cli.indexing.interning import KeyTable, RunTable, grown
from tfidf_cli.store.words import WordsWriter

# A token is a uint32: its term's number (0 if it is left out of the index) above its sketch code (0 if it has none).
CODE_BITS = 8
# Where nearly every span is distinct, as in Chinese, remembering more of them would only cost memory.
_REMEMBERED_TOKENS = 6_000_000


class _TokenLists:
    """Numbered runs of bytes, and the tokens of each."""

    def __init__(self) -> None:
        self.runs = RunTable()
        self.token_count = 0
        self._count = 1
        self._places = np.zeros(1024, np.int64)  # a run's first token, shifted up, and its number of tokens
        self._tokens = np.zeros(1024, np.uint32)

    def extend(self, tokens: Ints, offsets: Ints) -> None:
        """Record the tokens of the newest runs."""
        count, token_count = self._count + len(offsets) - 1, self.token_count + len(tokens)
        self._places = grown(self._places, count)
        self._tokens = grown(self._tokens, token_count)
        self._places[self._count : count] = (offsets[:-1] + self.token_count) << 32 | np.diff(offsets)
        self._tokens[self.token_count : token_count] = tokens
        self._count, self.token_count = count, token_count

    def expand(self, numbers: Ints) -> tuple[Ints, Ints]:
        """The tokens of these runs, joined, and each run's offset among them."""
        places = self._places.take(numbers)
        positions, offsets = ranges(places >> 32, places & 0xFFFFFFFF)
        return self._tokens.take(positions), offsets


class Lexicon:
    """The terms and words met so far."""

    def __init__(self, analyzer: Analyzer) -> None:
        self.terms = KeyTable()
        self.words = WordsWriter()
        self._analyzer = analyzer
        self._spans = _TokenLists()
        self._atoms = _TokenLists()

    def tokenize(self, texts: list[bytes]) -> tuple[Ints, Ints]:
        """The tokens of the texts, joined, and each text's offset among them."""
        if self._spans.token_count > _REMEMBERED_TOKENS:
            self._spans = _TokenLists()
        starts, numbers, new_spans = self._spans.runs.number(bytearray(b" ").join(texts).translate(SPAN_BYTES))
        if new_spans:
            self._learn_spans(new_spans)
        tokens, offsets = self._spans.expand(numbers)
        text_starts = offsets_of(np.fromiter(map(len, texts), np.intp, len(texts)) + 1)
        return tokens, offsets[starts.searchsorted(text_starts)]

    def _learn_spans(self, spans: list[str]) -> None:
        atom_lines, compound_lines = dissect(spans)
        starts, numbers, new_atoms = self._atoms.runs.number(atom_lines)
        if new_atoms:
            self._learn_atoms(new_atoms)
        atom_tokens, offsets = self._atoms.expand(numbers)
        atom_offsets = offsets[_line_offsets(atom_lines, starts)]

        compounds, compound_offsets = compound_lines.split(), _line_offsets(compound_lines)
        terms, firsts = self.terms.number(np.fromiter(map(key_of, compounds), np.uint64, len(compounds)))
        self.words.add_compounds(map(compounds.__getitem__, firsts.tolist()))

        # Each span's compounds go after its atoms.
        tokens = np.insert(atom_tokens, atom_offsets[1:].repeat(np.diff(compound_offsets)), terms << CODE_BITS)
        self._spans.extend(tokens, atom_offsets + compound_offsets)

    def _learn_atoms(self, atoms: list[str]) -> None:
        lines = "\n".join(words_of(atoms))
        words, firsts = lines.split(), _line_offsets(lines.encode())
        terms = self._analyzer.terms_of(words)
        indexed = np.fromiter(map(bool, terms), bool, len(terms))
        tokens = np.zeros(len(words), np.uint32)
        tokens[indexed] = self.terms.number(np.fromiter(keys_of(filter(None, terms)), np.uint64))[0] << CODE_BITS
        tokens[firsts[:-1]] |= np.frombuffer(sketch(map(words.__getitem__, firsts[:-1].tolist())), np.uint8)
        self.words.add_words(compress(words, terms))
        self._atoms.extend(tokens, firsts)


def _line_offsets(lines: bytes, starts: Ints | None = None) -> Ints:
    """Each line's offset among the space-separated words of all the lines, which start at `starts`."""
    data = np.frombuffer(b"\n%b\n" % lines, np.uint8)
    if starts is None:
        starts = ((data[1:] > ord(" ")) > (data[:-1] > ord(" "))).nonzero()[0]
    offsets: Ints = starts.searchsorted((data == ord("\n")).nonzero()[0])
    return offsets
