"""Clean UTF-8 into the form that is indexed. Every byte of every document passes through here."""

import re

_NUL, _RETURN, _ESCAPE = b"\0\r\x1b"  # looking for a number in bytes is the quickest search that Python has
_TERMINAL_ESCAPE = (
    rb"\x1b(?:\[[0-?]*[ -/]*[@-~]"  # colours and cursor movement
    rb"|\][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # window titles and links
    rb"|[ -/]*[0-~])?"
)
# The byte that stands for each, or 0 for none.
_ODD_CHARACTERS = {odd.encode(): 0 for odd in "\ufeff\xad"} | {odd.encode(): 32 for odd in "\xa0\u2007\u202f"}
_ODD_ENDS = [(odd[0], odd[len(odd) - 1]) for odd in _ODD_CHARACTERS]

MARKER = "[…]".encode()  # stands for base64
SHORTEST_LINE = 60  # encoders wrap at 60, 64, 72 or 76 columns
SHORTEST_RUN = 160  # a SHA-512 hash in hex has 128 characters
_UPPER = bytes(range(ord("A"), ord("Z") + 1))
_LOWER = _UPPER.lower()
IS_DIGIT = bytes([byte in _UPPER + _LOWER + b"0123456789+/" for byte in range(256)])

# Long lines of the alphabet, perhaps indented or quoted, and then a last line too odd to be a word.
_RUN = rb"D++(?:(?:WD{60,}+)++(?:W(?:D{4})*+(?:D{2}==|D{3}=|(?<=D{16}))(?![^\s\"'\\<)]))?)?={0,2}"
_RUN = _RUN.replace(b"D", rb"[A-Za-z0-9+/]")
_RUN = _RUN.replace(b"W", rb"""(?:(?:\\n)?["',\\ ]{0,3}\n[ \t"'>]{0,80}+|(?:\\r)?\\n|(?:&#1[03];)+| )""")


def clean_utf8(data: bytes) -> bytes:
    """Give UTF-8 \\n line ends, and no byte-order mark, NUL, soft hyphen, terminal escape or long base64.

    No-break spaces become plain ones, and every word stays on its line. A carriage return ends a line only in a text
    that has no line feed. Text that is clean already is not copied.
    """
    if _RETURN in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b" " if b"\n" in data else b"\n")
    if _ESCAPE in data:
        data = re.sub(_TERMINAL_ESCAPE, b"", data)
    if _NUL in data:
        data = data.replace(b"\0", b" ")
    for first, last in () if data.isascii() else _ODD_ENDS:
        if first in data and last in data:
            return without_base64(_without_odd_characters(data))
    return without_base64(data)


def _without_odd_characters(data: bytes) -> bytes:
    buffer = bytearray(len(data))
    text, source, size = buffer, data, len(data)
    at = length = 0
    while at < size:
        byte, width = source[at], 1
        if byte == 0xC2 or byte == 0xE2 or byte == 0xEF:
            plain = _ODD_CHARACTERS.get(data[at : at + (2 if byte == 0xC2 else 3)])
            if plain is not None:
                byte, width = plain, 2 if byte == 0xC2 else 3
        text[length] = byte
        length += byte != 0
        at += width
    return data if length == size else bytes(memoryview(buffer)[:length])


def without_base64(data: bytes) -> bytes:
    """Return the text with a marker for each run, and with all its line ends."""
    start = next_long_line(data, 0) if len(data) >= SHORTEST_RUN else -1
    if start < 0:
        return data
    kept: list[bytes] = []
    kept_until = 0
    while start >= 0:
        run = re.compile(_RUN).match(data, start)
        assert run is not None
        if len(run[0]) >= SHORTEST_RUN and _is_encoded(run[0]):
            kept += data[kept_until:start], MARKER, b"\n" * run[0].count(b"\n")
            kept_until = run.end()
        start = next_long_line(data, run.end())
    return b"".join([*kept, data[kept_until:]])


def next_long_line(data: bytes, start: int) -> int:
    """Return where the next SHORTEST_LINE base64 digits in a row begin, or -1.

    As in Boyer-Moore search, each window is read from its end, so most of the text is never looked at.
    """
    is_digit, source, size = IS_DIGIT, data, len(data)
    while start + SHORTEST_LINE <= size:
        at = start + SHORTEST_LINE - 1
        while is_digit[source[at]]:
            if at == start:
                return start
            at -= 1
        start = at + 1
    return -1


def _is_encoded(run: bytes) -> bool:
    """Tell base64 from paths and identifiers by its capitals, from hex by its letters past F, and from lists of codes.

    One digit in 64 is a slash, and more only where many bytes are 255, which gives several slashes in a row.
    """
    upper = len(run) - len(run.translate(None, _UPPER))
    lower = len(run) - len(run.translate(None, _LOWER))
    beyond_hex = len(run) - len(run.translate(None, _UPPER[6:] + _LOWER[6:]))
    is_list = 12 * (run.count(b"/") + run.count(b"+")) > len(run) and b"//" not in run and not _is_mixed(run)
    return 2 * upper > lower and (5 * beyond_hex > len(run) or b"A" * 16 in run) and not is_list


def _is_mixed(run: bytes) -> bool:
    """Return whether a capital follows a small letter as often as in random digits, where one in six does."""
    return 12 * len(re.findall(rb"[a-z][A-Z]", run)) > len(run)
