"""The one tokenizer, which documents, queries and snippets all go through.

An atom is a run of letters and digits, or one character of a script without spaces. Atoms are what a phrase is matched
against. A compound joins atoms, as in `wait_for`, `os.path`, `Wi-Fi` or `1,275`. A part lies within an atom, as `http`
does in `parseHttpHeader` and `mg` in `250mg`.
"""

from collections.abc import Callable

from tfidf_cli.analysis.characters import (
    COMMA,
    DASH,
    DIGIT,
    DOT,
    EMOJI,
    LOWER,
    OTHER,
    TRAILING,
    UNDERSCORE,
    UNSPACED,
    UPPER,
    WIDE,
    class_of,
)
from tfidf_cli.buffers import Ints, grown, zeros

# The kinds of token, in the low two bits of `Tokenizer.tokens`.
KINDS = ("atom", "part", "compound", "emoji")
_ATOM = 0
_PART = 1
_COMPOUND = 2
_EMOJI = 3

_MAX_WORD = 128  # characters; a SHA-512 hash just fits
_MAX_UNIT = 6  # letters after a number
_MAX_ENTRIES = 1 << 24

_MASK = 0xFFFFFFFFFFFFFFFF
_FNV_BASIS = 0xCBF29CE484222325
_FNV_PRIME = 0x100000001B3
_MIXER = 0x9E3779B97F4A7C15

_CLASSES = [class_of(byte) if byte < 128 else 0 for byte in range(256)]
_LOWERED = list(bytes(range(256)).lower())
_ALNUM = LOWER | UPPER | DIGIT

# Phrases of these words have the most candidates, so they are the first entries, whose numbers are their sketch codes.
_COMMONEST = b"""
    the of and to a in is that for it as with be on not this are or by if at from an was will can we you i have has
    but all no so which when do there one its s t should 0 1 int struct static return void const defin self def
""".split()
_FIRST_SHARED = len(_COMMONEST) + 1


def _key(digest: int) -> int:
    digest = ((digest ^ (digest >> 32)) * _MIXER) & _MASK
    return (digest ^ (digest >> 29)) >> 8


def _digest(text: bytes, start: int, stop: int) -> int:
    """FNV-1a of some bytes, with ASCII capitals lowered."""
    digest = _FNV_BASIS
    for i in range(start, stop):
        digest = ((digest ^ _LOWERED[text[i]]) * _FNV_PRIME) & _MASK
    return digest


def key_of(term: bytes) -> int:
    """The 56-bit number by which an index knows a term."""
    return key_between(term, 0, len(term))


def key_between(text: bytes, start: int, stop: int) -> int:
    return _key(_digest(text, start, stop))


def is_own_term(word: bytes) -> bool:
    """Whether a word is an identifier or a number, which is indexed as it is written."""
    return _is_own_term(word, 0, len(word))


def _is_own_term(text: bytes, start: int, stop: int) -> bool:
    classes = 0
    for i in range(start, stop):
        classes |= _CLASSES[text[i]] or WIDE
    if classes & WIDE or stop - start > _MAX_WORD:
        return False
    if classes & UNDERSCORE:
        return True
    # A dot after the first letter may be an acronym's.
    return not classes & (DASH | COMMA) and bool(classes & DIGIT or (classes & DOT and text[start + 1] != ord(".")))


class Tokenizer:
    """Cuts texts into tokens, and numbers each distinct string that it meets. Not for use by several threads at once.

    A numbered string is an entry, and entry 0 stands for nothing. `analyze` is asked once about each word that is not
    its own term, or with `analyzes_all` about every word. It returns the word's folded form, its term, and a second
    term if it has one, with "" for a term that is left out.
    """

    def __init__(self, analyze: Callable[[str], tuple[str, str, str]], analyzes_all: bool) -> None:
        self._analyze = analyze
        self._analyzes_all = analyzes_all
        self._text = b""
        self._stop = self._width = self._fetched = 0
        self._wide_classes: Ints = zeros("H", 1 << 16)  # filled as characters are met

        # For each token of the last text: its entry and kind, and where it starts and stops.
        self.token_count = 0
        self.tokens: Ints = zeros("I", 1024)
        self.starts: Ints = zeros("I", 1024)
        self.stops: Ints = zeros("I", 1024)
        self._token_keys: Ints = zeros("Q", 1024)

        # For each entry: its key and where its letters start. If it was met as a word, also the entries of its folded
        # form and its two terms, and the byte that stands for its stem in a sketch.
        self.entry_count = 1
        self.keys: Ints = zeros("Q", 1024)
        self.offsets: Ints = zeros("I", 1025)
        self.forms: Ints = zeros("I", 1024)
        self.terms: Ints = zeros("I", 1024)
        self.second_terms: Ints = zeros("I", 1024)
        self.codes: Ints = zeros("B", 1024)
        self.letters: Ints = zeros("B", 8192)
        self._slots: Ints = zeros("I", 2048)  # open addressing; an entry below 8 bits of its key
        self.analyzed_forms: list[int] = []

        self.codes[0] = _FIRST_SHARED
        for word in _COMMONEST:
            self.entry_of(word)

    def scan(self, text: bytes, start: int, stop: int) -> int:
        """Fill the token arrays from some UTF-8, and return the number of tokens. A compound follows its atoms."""
        if not 0 <= start <= stop <= len(text):
            raise IndexError("The range lies outside the text.")
        self._text, self._stop, self.token_count = text, stop, 0
        i = start
        previous = previous_stop = -1  # the last character of an unspaced script
        while i < stop:
            kind = self._class_at(i)
            if kind & (_ALNUM | WIDE | UNDERSCORE) and not kind & TRAILING:
                i = self._chain(i)
            elif kind & (UNSPACED | EMOJI):
                end = i + self._width
                while kind == UNSPACED and self._class_at(end) & TRAILING:
                    end += self._width
                self._emit_slice(i, end, _ATOM if kind == UNSPACED else _EMOJI)
                if kind == UNSPACED:
                    if previous_stop == i:
                        self._emit_slice(previous, end, _COMPOUND)
                    previous, previous_stop = i, end
                i = end
            else:
                i += self._width
        self._look_up_tokens()
        return self.token_count

    def entry_of(self, text: bytes) -> int:
        """The entry of a string, which is not taken for a word."""
        return self._entry(text, 0, len(text), key_of(text))

    def text_of(self, entry: int) -> str:
        return bytes(self.letters[self.offsets[entry] : self.offsets[entry + 1]]).decode("utf-8", "replace")

    def _class_at(self, i: int) -> int:
        """The class of the character at `i`. Its size is left in `_width`."""
        self._width = 1
        if i >= self._stop:
            return OTHER
        return _CLASSES[self._text[i]] or self._wide_class_at(i)

    def _wide_class_at(self, i: int) -> int:
        lead = self._text[i]
        width = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
        if lead < 0xC0 or i + width > self._stop:
            return OTHER
        code_point = lead & (0x7F >> width)
        for j in range(i + 1, i + width):
            code_point = code_point << 6 | self._text[j] & 0x3F
        if code_point < 0x80:  # an overlong form, in which `_atom` would find no letter and so never move on
            return OTHER
        self._width = width
        if code_point >> 16:
            return class_of(code_point)
        if not self._wide_classes[code_point]:
            self._wide_classes[code_point] = class_of(code_point)
        return self._wide_classes[code_point]

    def _chain(self, start: int) -> int:
        """Read names that are joined by dots and dashes, such as `net.ipv4.tcp_mem`, and return where they stop."""
        i = link = start  # a link lies between dots
        has_dash = False
        while True:
            i = self._name(i)
            joiner = self._class_at(i)
            following = i + self._width
            if not (joiner & (DASH | DOT) and self._class_at(following) & (_ALNUM | WIDE | UNDERSCORE)):
                joiner = 0
            if joiner == DASH:
                has_dash = True
            else:
                if has_dash:
                    self._emit_slice(link, i, _COMPOUND)
                if not joiner:
                    break
                link, has_dash = following, False
            i = following
        if link > start:
            self._emit_slice(start, i, _COMPOUND)
        return self._after_chain(start, i) if i < self._stop else i

    def _after_chain(self, start: int, i: int) -> int:
        """Read what belongs to the chain that stops at `i`: the signs of `C++` and `C#`, or groups of thousands."""
        text, sign = self._text, self._text[i]
        if sign == ord(","):
            end = i
            while i - start <= 3 and self._is_group(end):
                end += 4
            if end > i and self._are_digits(start, i) and not (start and self._is_group(start - 1)):
                self._emit_slice(start, end, _COMPOUND)
        elif sign == ord("T") and self._is_time_mark(i):
            return i + 1
        elif i - start == 1 and _CLASSES[text[start]] & (LOWER | UPPER) and (sign == ord("#") or sign == ord("+")):  # noqa: PLR1714, RUF100
            end = i + 1 if sign == ord("#") else i + 2
            if end <= self._stop and text[end - 1] == sign and not self._class_at(end) & (LOWER | UPPER | UNDERSCORE):
                self._emit_slice(start, end, _COMPOUND)
        return i

    def _name(self, start: int) -> int:
        """Read atoms that are joined by underscores, and return where they stop."""
        i, first_token, has_underscore = start, self.token_count, False
        while True:
            kind = self._class_at(i)
            if kind == UNDERSCORE:
                has_underscore = True
                i += self._width
            elif kind & (_ALNUM | WIDE):
                i = self._atom(i)
                if self._class_at(i) != UNDERSCORE:
                    break
            else:
                break
        # In `\nwalrus` the word may be `walrus`, and in `C:\temp` it is `temp`, so both readings count.
        if start and self._text[start - 1] == ord("\\") and i - start > 2 and self._text[start] in b"nrt":
            if self.stops[first_token] > start + 1:
                self._emit_slice(start + 1, self.stops[first_token], _PART)
            if has_underscore:
                self._emit_slice(start + 1, i, _COMPOUND)
        if has_underscore and self.token_count > first_token:
            self._emit_slice(start, i, _COMPOUND)
        return i

    def _atom(self, start: int) -> int:
        """Read one atom with its parts, and return where it stops."""
        text, stop = self._text, self._stop
        i, digest, classes = start, _FNV_BASIS, 0
        while i < stop:
            kind = _CLASSES[text[i]]
            if kind & _ALNUM:
                digest = ((digest ^ _LOWERED[text[i]]) * _FNV_PRIME) & _MASK
                i += 1
            elif kind or not self._wide_class_at(i) & WIDE:
                break
            else:
                kind = WIDE
                i += self._width
            classes |= kind
        first = _CLASSES[text[start]]
        if first == DIGIT and classes & UPPER and self._is_time_mark(start + 2):
            self._emit_slice(start, start + 2, _ATOM)
            return start + 2
        self._emit(start, i, _key(_digest(text, start, i) if classes & WIDE else digest), _ATOM)
        if first == DIGIT:
            if classes != DIGIT:
                self._number_and_unit(start, i)
        elif classes & LOWER and classes & UPPER:
            self._humps(start, i)
        return i

    def _number_and_unit(self, start: int, stop: int) -> None:
        text, unit = self._text, start
        while _CLASSES[text[unit]] == DIGIT:
            unit += 1
        if stop - unit > _MAX_UNIT or (text[start] == ord("0") and _LOWERED[text[unit]] == ord("x")):
            return
        for i in range(unit, stop):
            if _CLASSES[text[i]] == DIGIT:
                return
        self._emit_slice(start, unit, _PART)
        self._emit_slice(unit, stop, _PART)

    def _humps(self, start: int, stop: int) -> None:
        """The parts of `parseHTTPHeader`, and the `PDF` in `PDFs`."""
        text, hump, capitals = self._text, start, int(_CLASSES[self._text[start]] == UPPER)
        if stop - start > _MAX_WORD:
            return
        for i in range(start + 1, stop):
            if _CLASSES[text[i]] == UPPER:
                capitals += 1
                before = _CLASSES[text[i - 1]]
                opens_word = i + 2 < stop and _CLASSES[text[i + 1]] & _CLASSES[text[i + 2]] == LOWER
                if before & (LOWER | DIGIT) or (before == UPPER and opens_word):
                    self._emit_slice(hump, i, _PART)
                    hump = i
        if hump > start:
            self._emit_slice(hump, stop, _PART)
        elif capitals == stop - start - 1 > 1 and text[stop - 1] == ord("s"):
            self._emit_slice(start, stop - 1, _PART)

    def _are_digits(self, start: int, stop: int) -> bool:
        i = start
        while i < stop and self._class_at(i) == DIGIT:
            i += 1
        return i == stop

    def _is_group(self, i: int) -> bool:
        """Whether a digit, a comma at `i` and exactly three digits stand here."""
        is_comma = i > 0 and self._class_at(i) == COMMA and self._class_at(i - 1) == DIGIT
        return is_comma and self._are_digits(i + 1, i + 4) and self._class_at(i + 4) != DIGIT

    def _is_time_mark(self, i: int) -> bool:
        """Whether the `T` of a timestamp such as 2025-06-16T08:30 is at `i`."""
        is_placed = 3 <= i < self._stop and self._text[i] == ord("T") and self._text[i - 3] == ord("-")
        return is_placed and self._are_digits(i - 2, i) and self._are_digits(i + 1, i + 3)

    def _emit_slice(self, start: int, stop: int, kind: int) -> None:
        self._emit(start, stop, key_between(self._text, start, stop), kind)

    def _emit(self, start: int, stop: int, key: int, kind: int) -> None:
        count = self.token_count
        if count == len(self.tokens):
            self._grow_tokens(4 * count)
        self.tokens[count], self.starts[count], self.stops[count], self._token_keys[count] = kind, start, stop, key
        self.token_count = count + 1

    def _grow_tokens(self, capacity: int) -> None:
        self.tokens, self._token_keys = grown(self.tokens, capacity), grown(self._token_keys, capacity)
        self.starts, self.stops = grown(self.starts, capacity), grown(self.stops, capacity)

    def _look_up_tokens(self) -> None:
        """Give each token its entry. This is a pass of its own, so that the processor can wait for many at once."""
        mask, fetched, kept = len(self._slots) - 1, 0, 0
        for i in range(self.token_count):
            held = self._slots[self._token_keys[i] & mask] & 0xFFFFFF
            fetched += self.keys[held] + self.terms[held]
        self._fetched = fetched  # or the compiler would leave that loop out
        for i in range(self.token_count):
            start, stop, kind = self.starts[i], self.stops[i], self.tokens[i]
            entry = self._entry(self._text, start, stop, self._token_keys[i]) if stop - start <= 4 * _MAX_WORD else 0
            if not self.terms[entry] and not self.forms[entry] and entry:
                self._learn(entry, start, stop)
            self.tokens[kept], self.starts[kept], self.stops[kept] = entry << 2 | kind, start, stop
            # The stemmer takes the s off `APIs` by itself, and then the part `API` would count twice.
            kept += (
                kind != _PART
                or self.terms[entry] != self.terms[self.tokens[kept - 1] >> 2]
                or start != self.starts[kept - 1]
            )
        self.token_count = kept

    def _learn(self, entry: int, start: int, stop: int) -> None:
        """Work out the form, terms and sketch code of a word that is met for the first time."""
        form = term = entry
        second_term = 0
        if self._analyzes_all or not _is_own_term(self._text, start, stop):
            word = self._text[start:stop].decode("utf-8", "replace")
            form_text, term_text, second_text = self._analyze(word)
            form = self.entry_of(form_text.encode()) or entry
            term, second_term = self.entry_of(term_text.encode()), self.entry_of(second_text.encode())
            if term:
                self.analyzed_forms.append(form)
        stem = second_term or term or form
        self.codes[entry] = stem if stem < _FIRST_SHARED else _FIRST_SHARED + self.keys[stem] % (256 - _FIRST_SHARED)
        self.forms[entry] = form
        self.terms[entry], self.second_terms[entry] = term, second_term

    def _entry(self, text: bytes, start: int, stop: int, key: int) -> int:
        mask, tag = len(self._slots) - 1, key >> 48
        slot = key & mask
        while held := self._slots[slot]:
            if held >> 24 == tag and self.keys[held & 0xFFFFFF] == key:
                return held & 0xFFFFFF
            slot = (slot + 1) & mask
        return self._add_entry(text, start, stop, key, slot) if stop > start else 0

    def _add_entry(self, text: bytes, start: int, stop: int, key: int, slot: int) -> int:
        entry = self.entry_count
        offset = self.offsets[entry]
        if offset + stop - start > len(self.letters):
            self.letters = grown(self.letters, 4 * (offset + stop - start))
        for i in range(stop - start):
            self.letters[offset + i] = _LOWERED[text[start + i]]
        self.keys[entry], self.offsets[entry + 1] = key, offset + stop - start
        self._slots[slot] = (key >> 48) << 24 | entry
        self.entry_count = entry + 1
        if self.entry_count == len(self.keys):
            self._grow(4 * self.entry_count)
        return entry

    def _grow(self, capacity: int) -> None:
        if capacity > _MAX_ENTRIES:
            raise MemoryError("There are too many distinct words in one text.")
        self.keys, self.offsets = grown(self.keys, capacity), grown(self.offsets, capacity + 1)
        self.forms, self.codes = grown(self.forms, capacity), grown(self.codes, capacity)
        self.terms, self.second_terms = grown(self.terms, capacity), grown(self.second_terms, capacity)
        self._slots = zeros("I", 2 * capacity)
        for entry in range(1, self.entry_count):
            slot = self.keys[entry] & (2 * capacity - 1)
            while self._slots[slot]:
                slot = (slot + 1) & (2 * capacity - 1)
            self._slots[slot] = (self.keys[entry] >> 48) << 24 | entry
