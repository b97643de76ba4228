"""Decode bytes, and clean text into the form that is indexed."""

import re
from functools import cache

from tfidf_cli.errors import InputError

BASE64_MARKER = "[…]".encode()

_ODD_CHARACTERS = (("\ufeff", ""), ("\xad", ""), ("\xa0", " "), ("\u2007", " "), ("\u202f", " "))
_LABEL_WINDOW = 1024  # how far the detector looks for an HTML charset label
_TERMINAL_ESCAPE = (
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]"  # colours and cursor movement
    r"|\][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # window titles and links
    r"|[ -/]*[0-~])?"
)

_UPPER = bytes(range(ord("A"), ord("Z") + 1))
_LOWER = _UPPER.lower()
_BASE64_MASK = bytes(byte in _UPPER + _LOWER + b"0123456789+/" for byte in range(256))
_SHORTEST_LINE = b"\1" * 60  # encoders wrap at 60, 64, 72 or 76 columns
_ENCODED_ZEROS = b"A" * 16
_SHORTEST_RUN = 160  # a SHA-512 hash in hex has 128 characters


def decode(data: bytes) -> str:
    """Go by a byte-order mark, then valid UTF-8, then the likeliest legacy code page. Never raises."""
    from turbohtml.detect import detect

    # Labels outlive re-saving, and source code quotes them, so the detector is shown no tags.
    unlabelled = data[:_LABEL_WINDOW].replace(b"<", b" ") + data[_LABEL_WINDOW:]
    return data.decode(detect(unlabelled).codec or "utf-8", "replace").removeprefix("\ufeff")


def read_text(path: str) -> str:
    """The text of a small file that the user named, with \\n line ends. A pipe will do."""
    try:
        with open(path, "rb") as file:
            text = decode(file.read())
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.", "Check the path and its permissions.") from error
    if "\0" in text:
        raise InputError(f"{path} is not a text file.", "Save it as UTF-8 text.")
    return clean_text(text).decode()


def clean_text(text: str) -> bytes:
    """Valid UTF-8 with \\n line ends and no byte-order mark, NUL, soft hyphen, terminal escape or long base64.

    No-break spaces become plain ones, and every word stays on its line. A carriage return ends a line only in a text
    that has no line feed.
    """
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", " ") if "\n" in text else text.replace("\r", "\n")
    if "\x1b" in text:
        text = re.sub(_TERMINAL_ESCAPE, "", text)
    for odd, plain in _ODD_CHARACTERS:
        if odd in text:  # which is many times faster than a `replace` that finds nothing
            text = text.replace(odd, plain)
    data = text.encode("utf-8", "replace").replace(b"\0", b" ")
    return data if len(data) < _SHORTEST_RUN else _without_base64(data)


def _without_base64(data: bytes) -> bytes:
    mask = bytearray(data).translate(_BASE64_MASK)  # a bytearray translates faster, copy included
    kept: list[bytes] = []
    kept_until = end = 0
    while (start := mask.find(_SHORTEST_LINE, end)) >= 0:
        run = _base64_run().match(data, start)
        assert run is not None
        end = run.end()
        if end - start >= _SHORTEST_RUN and _is_encoded(run[0]):
            kept += data[kept_until:start], BASE64_MARKER, b"\n" * run[0].count(b"\n")
            kept_until = end
    return b"".join([*kept, data[kept_until:]]) if kept else data


@cache
def _base64_run() -> re.Pattern[bytes]:
    """Long lines of the alphabet, perhaps indented or quoted, and then a last line too odd to be a word."""
    digit = rb"[A-Za-z0-9+/]"
    wrap = rb"""(?:(?:\\n)?["',\\ ]{0,3}\n[ \t"'>]{0,80}+|(?:\\r)?\\n|(?:&#1[03];)+| )"""
    last_line = rb"(?:%b{4})*+(?:%b{2}==|%b{3}=|(?<=%b{16}))(?![^\s\"'\\<)])" % (digit, digit, digit, digit)
    return re.compile(rb"%b++(?:(?:%b%b{60,}+)++(?:%b%b)?)?={0,2}" % (digit, wrap, digit, wrap, last_line))


def _is_encoded(run: bytes) -> bool:
    """Half of base64's letters are capitals, unlike a path's or identifier's, and most are past F, unlike hex."""
    upper = len(run) - len(run.translate(None, _UPPER))
    lower = len(run) - len(run.translate(None, _LOWER))
    beyond_hex = len(run) - len(run.translate(None, _UPPER[6:] + _LOWER[6:]))
    return 2 * upper > lower and (5 * beyond_hex > len(run) or _ENCODED_ZEROS in run)
