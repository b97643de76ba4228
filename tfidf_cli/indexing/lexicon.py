"""Applying the analyzer to bulk text: once for each distinct span and atom, and by lookup for every repeat."""

from itertools import compress

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer, key_of, keys_of, words_of
from tfidf_cli.analysis.sketch import sketch
from tfidf_cli.analysis.spans import ATOM_BYTES, MAX_WORD, SPAN_BYTES, dissect
from tfidf_cli.arrays import Ints, Mask, offsets_of, ranges
from tfidf_cli.indexing.interning import PADDING, SPACES, KeyTable, Runs, RunTable, grown
from tfidf_cli.store.words import WordsWriter

# A token is a uint32: its term's number (0 if it is left out of the index) above its sketch code (0 if it has none).
CODE_BITS = 8
# Where nearly every span is distinct, as in Chinese, remembering more of them would only cost memory.
_REMEMBERED_TOKENS = 6_000_000
_ALPHANUMERIC, _UNDERSCORE, _OTHER = 1, 2, 4
_KINDS = bytes(
    _ALPHANUMERIC if bytes([byte]).isalnum() else {"_": _UNDERSCORE, " ": 0}.get(chr(byte), _OTHER)
    for byte in range(256)
)


class _TokenLists:
    """Numbered runs of bytes, and the tokens of each."""

    def __init__(self) -> None:
        self.runs = RunTable()
        self.token_count = 0
        self._count = 1
        self._places = np.zeros(1024, np.int64)  # a run's first token, shifted up, and its number of tokens
        self._tokens = np.zeros(1024, np.uint32)

    def extend(self, tokens: Ints, starts: Ints, sizes: Ints) -> None:
        """Record the tokens of the newest runs."""
        count, token_count = self._count + len(starts), self.token_count + len(tokens)
        self._places = grown(self._places, count)
        self._tokens = grown(self._tokens, token_count)
        self._places[self._count : count] = (starts + self.token_count) << 32 | sizes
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
        starts, numbers, new_spans = self._spans.runs.number(
            bytearray(b" ").join([b"", *texts, PADDING]).translate(SPAN_BYTES)
        )
        if new_spans.data:
            self._learn_spans(new_spans)
        tokens, offsets = self._spans.expand(numbers)
        text_starts = offsets_of(np.fromiter(map(len, texts), np.intp, len(texts)) + 1)
        return tokens, offsets[starts.searchsorted(text_starts)]

    def _learn_spans(self, spans: Runs) -> None:
        """Nine in ten are one word or one plain identifier, which is its own compound. Only the rest are dissected."""
        kinds = _kinds(spans)
        is_identifier = (kinds == _ALPHANUMERIC | _UNDERSCORE) & (spans.sizes <= MAX_WORD)
        is_irregular = ~is_identifier & (kinds != _ALPHANUMERIC)
        irregular, compounds = _chosen(spans, is_irregular), _chosen(spans, is_identifier).lower().split()
        atom_lines, compound_lines = dissect([span.decode() for span in irregular.split()])
        compounds += compound_lines.split()

        # Each irregular span is blanked, and stands again as a line after all the others.
        plain = np.where(is_irregular.repeat(np.diff(spans.offsets)), SPACES, np.frombuffer(spans.data, np.uint64))
        starts, numbers, new_atoms = self._atoms.runs.number(
            bytearray().join([b" ", plain.data, atom_lines, PADDING]).translate(ATOM_BYTES)
        )
        if new_atoms.data:
            self._learn_atoms(new_atoms.data.decode().split())
        atom_tokens, offsets = self._atoms.expand(numbers)
        line_starts = np.append(8 * spans.offsets[:-1], _line_starts(atom_lines) + len(spans.data))
        atom_offsets = offsets.take(starts.searchsorted(line_starts))

        terms, firsts = self.terms.number(np.fromiter(map(key_of, compounds), np.uint64, len(compounds)))
        self.words.add_compounds(list(map(compounds.__getitem__, firsts.tolist())))
        compound_counts = np.append(is_identifier, np.diff(_line_offsets(compound_lines)))

        # Each span's compounds go after its atoms.
        tokens = np.insert(atom_tokens, atom_offsets[1:].repeat(compound_counts), terms << CODE_BITS)
        offsets = atom_offsets + offsets_of(compound_counts)
        lines = np.where(is_irregular, is_irregular.cumsum() + (len(kinds) - 1), np.arange(len(kinds)))
        self._spans.extend(tokens, offsets.take(lines), np.diff(offsets).take(lines))

    def _learn_atoms(self, atoms: list[str]) -> None:
        lines = "\n".join(words_of(atoms))
        words, firsts = lines.split(), _line_offsets(lines.encode())
        terms = self._analyzer.terms_of(words)
        indexed = np.fromiter(map(bool, terms), bool, len(terms))
        tokens = np.zeros(len(words), np.uint32)
        tokens[indexed] = self.terms.number(np.fromiter(keys_of(filter(None, terms)), np.uint64))[0] << CODE_BITS
        tokens[firsts[:-1]] |= np.frombuffer(sketch(map(words.__getitem__, firsts[:-1].tolist())), np.uint8)
        self.words.add_words(compress(words, terms))
        self._atoms.extend(tokens, firsts[:-1], np.diff(firsts))


def _kinds(spans: Runs) -> Ints:
    """For each span, a bit for each kind of byte that it has."""
    kinds = np.bitwise_or.reduceat(np.frombuffer(spans.data.translate(_KINDS), np.uint64), spans.offsets[:-1])
    for shift in (32, 16, 8):
        kinds |= kinds >> shift
    return kinds.astype(np.uint8)


def _chosen(spans: Runs, is_chosen: Mask) -> bytes:
    return np.frombuffer(spans.data, np.uint64).compress(is_chosen.repeat(np.diff(spans.offsets))).tobytes()


def _line_starts(lines: bytes) -> Ints:
    """And last the place after the end."""
    starts: Ints = (np.frombuffer(b"\n%b\n" % lines, np.uint8) == ord("\n")).nonzero()[0]
    return starts


def _line_offsets(lines: bytes) -> Ints:
    """Each line's offset among the space-separated words of all the lines."""
    inside = np.frombuffer(b" " + lines, np.uint8) > ord(" ")
    offsets: Ints = (inside[1:] > inside[:-1]).nonzero()[0].searchsorted(_line_starts(lines))
    return offsets
