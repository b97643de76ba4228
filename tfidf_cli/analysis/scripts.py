"""What the analyzer knows about Unicode: which characters make words, how they fold, and their scripts."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

# Han, kana, Hangul, Thai, Lao, Myanmar and Khmer. Korean has spaces, but glues particles to its words.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff"
    "\u3400-\u9fff\uac00-\ud7ff\uf900-\ufaff\U00020000-\U0003ffff"
)
_STEMMER_BLOCKS = (
    (0x0370, 0x03FF, "greek"),
    (0x0400, 0x052F, "russian"),
    (0x0530, 0x058F, "armenian"),
    (0x0600, 0x06FF, "arabic"),
    (0x0900, 0x097F, "hindi"),
    (0x0B80, 0x0BFF, "tamil"),
)
# Stemmers that are not for Latin script, and which of the defaults above each stands in for.
STANDS_IN_FOR = {name: name for _, _, name in _STEMMER_BLOCKS} | {
    "nepali": "hindi",
    "persian": "arabic",
    "serbian": "russian",
    "yiddish": "other",
}
_PLAIN_LETTERS = {"ı": "i", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "æ": "ae", "œ": "oe", "ё": "е"}


class _Translation(dict[int, str]):
    """A `str.translate` table that works out each character when it first meets it."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule

    def __missing__(self, code: int) -> str:
        self[code] = translated = self._rule(chr(code))
        return translated


def _in_word(char: str) -> str:
    """What a character counts as: itself, nothing (a soft hyphen, a Hebrew point), or a space."""
    if char in "_.-+#":
        return char
    if char in "\u2010\u2011":
        return "-"
    category = unicodedata.category(char)
    is_optional_mark = category == "Mn" and ("\u0590" <= char <= "\u06ff" or (char >= "\ufe00" and char <= "\ufe0f"))
    if (category == "Cf" and char != "\u200b") or is_optional_mark or char == "\u0640":
        return ""
    if category == "Nd":
        return str(unicodedata.digit(char))
    return char if category[0] in "LMN" else " "


def _symbol_as_space(char: str) -> str:
    """NFKC would glue `™` to the word before it as letters."""
    return " " if unicodedata.category(char) in ("So", "Sk") and char < "\u2e80" else char


def _without_accent(char: str) -> str:
    if "\u0300" <= char <= "\u036f":
        return ""
    base = unicodedata.normalize("NFD", char)[0]
    # Outside Latin and Greek a mark makes another letter, as in й or が.
    letter = base if base < "\u0400" else char
    return _PLAIN_LETTERS.get(letter, letter)


_SYMBOLS = _Translation(_symbol_as_space)
_WORD_CHARACTERS = _Translation(_in_word)
_UNACCENTED = _Translation(_without_accent)


def normalize(text: str) -> str:
    """`text` in NFKC, with a space for each character that can't be part of a word."""
    return unicodedata.normalize("NFKC", text.translate(_SYMBOLS)).translate(_WORD_CHARACTERS)


def fold_case(word: str) -> str:
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFC", word.replace("İ", "i").casefold())


def unaccent(word: str) -> str:
    return word if word.isascii() else word.translate(_UNACCENTED)


def fold(word: str) -> str:
    """The form in which words are compared as written: blind to case and accents, but not stemmed."""
    return unaccent(fold_case(word))


@cache
def unspaced_runs() -> re.Pattern[str]:
    return re.compile(f"([{_UNSPACED}]+)")


def is_unspaced(word: str) -> bool:
    return word >= "\u0e00" and unspaced_runs().match(word) is not None


def script_of(word: str) -> str:
    """ "latin", the name of the default stemmer for the word's script, or "other"."""
    code = ord(word[0])
    if code < 0x0370 or 0x1E00 <= code <= 0x1EFF:
        return "latin"
    return next((name for first, last, name in _STEMMER_BLOCKS if first <= code <= last), "other")
