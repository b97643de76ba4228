"""What the tokenizer knows about Unicode: the class of each character, how words fold, and their scripts."""

import unicodedata
from collections.abc import Callable
from functools import cache

# Classes of characters, as bits. The first four make up atoms.
LOWER = 1
UPPER = 2
DIGIT = 4
WIDE = 8  # a letter, mark or digit outside ASCII
UNDERSCORE = 16
DASH = 32
DOT = 64
COMMA = 128
UNSPACED = 256  # of a script that puts no spaces between words
EMOJI = 512
TRAILING = 1024  # it belongs to the character before it, and starts nothing
OTHER = 2048

# Han, kana, Hangul, Thai, Lao, Myanmar and Khmer. Korean has spaces, but glues particles to its words.
_UNSPACED = (
    "\u0e00\u0eff\u1000\u109f\u1100\u11ff\u1780\u17ff\u3005\u3007\u3040\u30ff\u31f0\u31ff"
    "\u3400\u9fff\uac00\ud7ff\uf900\ufaff\U00020000\U0003ffff"
)
_EMOJI = "\u231a\u23ff\u2600\u27bf\u2b00\u2bff\U0001f000\U0001f3fa\U0001f400\U0001faff"
# Kana's voicing marks, and the vowels and finals of decomposed Hangul, which compose with what precedes them.
_COMPOSING = "\u1160\u11ff\u3099\u309a"
_OPTIONAL_MARKS = "\u0590\u06ff\ufe00\ufe0f"
_CONNECTORS = {"_": UNDERSCORE, "-": DASH, "\u2010": DASH, ".": DOT, ",": COMMA}
_STEMMER_BLOCKS = {
    "greek": "\u0370\u03ff\u1f00\u1fff",
    "russian": "\u0400\u052f",
    "armenian": "\u0530\u058f",
    "arabic": "\u0600\u06ff",
    "hindi": "\u0900\u097f",
    "tamil": "\u0b80\u0bff",
}
# Stemmers that are not for Latin script, and which of the defaults above each stands in for.
STANDS_IN_FOR = {name: name for name in _STEMMER_BLOCKS} | {
    "nepali": "hindi",
    "persian": "arabic",
    "serbian": "russian",
    "yiddish": "other",
}
_PLAIN_LETTERS = {"ı": "i", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "æ": "ae", "œ": "oe", "ё": "е"}
# Persian is typed with either keyboard's yeh and kaf.
_SAME_CHARACTERS = {"\u2010": "-", "ی": "ي", "ک": "ك", " ": ""}


class _Translation(dict[int, str]):
    """A `str.translate` table that works out each character when it first meets it."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule

    def __missing__(self, code: int) -> str:
        self[code] = translated = self._rule(chr(code))
        return translated


def _within(char: str, ranges: str) -> bool:
    """Whether a character lies in one of the ranges, each of which is given by its first and last character."""
    return any(first <= char <= last for first, last in zip(ranges[::2], ranges[1::2], strict=True))


def _is_ignored(char: str) -> bool:
    """Soft hyphens, Hebrew and Arabic vowel points and the like don't change which word is meant."""
    category = unicodedata.category(char)
    is_optional_mark = category == "Mn" and _within(char, _OPTIONAL_MARKS)
    return (category == "Cf" and char != "\u200b") or is_optional_mark or char == "\u0640"


def class_of(code_point: int) -> int:
    """The class of a character, which is that of its compatibility form."""
    char = chr(code_point) if code_point <= 0x10FFFF else " "
    if char.isascii():
        return (
            LOWER
            if char.islower()
            else UPPER
            if char.isupper()
            else DIGIT
            if char.isdigit()
            else _CONNECTORS.get(char, OTHER)
        )
    category = unicodedata.category(char)
    if category in ("So", "Cn") and _within(char, _EMOJI):
        return EMOJI
    # NFKC would turn `™` into letters, and glue them to the word before it.
    plain = unicodedata.normalize("NFKC", char) if category[0] != "S" else " "
    if _is_ignored(char) or _within(plain[0], _COMPOSING):
        return WIDE | TRAILING
    if unicodedata.category(plain[0])[0] not in "LMN":
        return _CONNECTORS.get(plain, OTHER) & ~COMMA or OTHER
    return UNSPACED if _within(plain[0], _UNSPACED) else WIDE


def _as_indexed(char: str) -> str:
    if char.isdecimal():
        return str(unicodedata.decimal(char))
    return "" if _is_ignored(char) else _SAME_CHARACTERS.get(char, char)


def _without_accent(char: str) -> str:
    if "\u0300" <= char <= "\u036f":
        return ""
    base = unicodedata.normalize("NFD", char)[0]
    # Outside Latin and Greek a mark makes another letter, as in й or が.
    letter = base if base < "\u0400" else char
    return _PLAIN_LETTERS.get(letter, letter)


_AS_INDEXED = _Translation(_as_indexed)
_UNACCENTED = _Translation(_without_accent)


def lower(word: str) -> str:
    """The word as it is shown."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFKC", word).replace("İ", "i").lower()


def fold_case(word: str) -> str:
    """The word in NFKC and lower case, with ASCII digits and without the marks that are ignored."""
    if word.isascii():
        return word.lower()
    plain = unicodedata.normalize("NFKC", word).translate(_AS_INDEXED)
    return unicodedata.normalize("NFC", plain.replace("İ", "i").casefold())


def unaccent(word: str) -> str:
    return word if word.isascii() else word.translate(_UNACCENTED)


def fold(word: str) -> str:
    """The form in which words are compared as written: blind to case and accents, but not stemmed."""
    return unaccent(fold_case(word))


def is_unspaced(word: str) -> bool:
    return word >= "\u0e00" and _within(word[0], _UNSPACED)


def script_of(word: str) -> str:
    """Return "latin", the name of the default stemmer for the word's script, or "other"."""
    if word < "\u0370" or "\u1e00" <= word < "\u1f00":
        return "latin"
    return _script_of_letter(word[0])


@cache
def _script_of_letter(letter: str) -> str:
    return next((name for name, ranges in _STEMMER_BLOCKS.items() if _within(letter, ranges)), "other")
