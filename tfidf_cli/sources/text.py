"""Decode bytes, and clean text into the form that is indexed."""

import codecs

from tfidf_cli.errors import InputError
from tfidf_cli.sources.cleaning import clean_utf8

HEAD_BYTES = 8000  # as in git, only a file with a NUL this near the start can be binary
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Charset labels outlive re-saving, and colour codes pass for binary, so the detector sees no tags or controls.
_MISLEADING = b"<" + bytes(range(9)) + bytes(range(14, 32))


def decode(data: bytes) -> str:
    """Return the text of UTF-8, UTF-16, UTF-32 or a legacy code page. Never raises."""
    codec = wide_codec(data)
    return (data.decode(codec, "replace") if codec else as_utf8(data).decode()).removeprefix("\ufeff")


def wide_codec(data: bytes) -> str | None:
    """Return the codec of a text that starts with `data`, if it is UTF-16 or UTF-32."""
    head = data[:HEAD_BYTES]
    if head.startswith((*_MARKS,)):
        return next(codec for mark, codec in _MARKS.items() if head.startswith(mark))
    # Text in UTF-16 has NULs, but never three in a row, as nearly every binary has.
    if b"\0" in head and b"\0\0\0" not in head and (codec := _detect(head)).startswith("utf-16"):
        return codec
    return None


def as_utf8(data: bytes) -> bytes:
    """Keep the lines that are UTF-8, and decode the others together, since one is too short to guess from."""
    if _is_utf8(data):
        return data
    lines = data.split(b"\n")
    odd = [number for number, line in enumerate(lines) if not _is_utf8(line)]
    legacy = b"\n".join([lines[number] for number in odd])
    text = legacy.decode(errors="replace")
    # Where at least as many characters are sound as are broken, this is UTF-8 that was cut or has a stray byte.
    if 2 * text.count("\ufffd") > len(text) - len(text.encode("ascii", "ignore")):
        codec = _detect(legacy.translate(None, _MISLEADING))
        text = "\n".join([lines[number].decode(codec, "replace") for number in odd])
    for number, line in zip(odd, text.encode().split(b"\n"), strict=False):
        lines[number] = line
    return b"\n".join(lines)


def _is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False


def _detect(data: bytes) -> str:
    from chardet import EncodingEra, detect

    eras = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO
    guess = detect(data, encoding_era=eras, prefer_superset=True, compat_names=False)
    return guess["encoding"] or "cp1252"


def read_text(path: str) -> str:
    """Return the text of a small file that the user named, with \\n line ends. A pipe will do."""
    try:
        with open(path, "rb") as file:
            text = decode(file.read())
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.", "Check the path and its permissions.") from error
    if "\0" in text:
        raise InputError(f"{path} is not a text file.", "Save it as UTF-8 text.")
    return clean_text(text).decode()


def clean_text(text: str) -> bytes:
    """Return the text as clean UTF-8, with a question mark for each lone surrogate."""
    return clean_utf8(text.encode("utf-8", "replace"))
