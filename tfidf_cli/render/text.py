"""Showing users' text as text, and writing to the two streams."""

import codecs
import io
import os
import sys

# Control characters, and those that reorder text, become visible escapes.
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160))} | {
    code: f"\\u{code:04x}" for code in (*range(0x2028, 0x202F), *range(0x2066, 0x206A))
}
# So do the bytes of a name that is not UTF-8.
ESCAPES = _CONTROLS | {0xDC00 + code: f"\\x{code:02x}" for code in range(128, 256)}
_IN_ASCII = {"─": "-", "×": "x", "…": "~", "·": "-"}  # one cell each, so that columns stay aligned


def visible(text: str) -> str:
    """`text` on one line, with nothing that a terminal would act on."""
    return text if text.isprintable() else text.translate(ESCAPES)


def visible_line(text: str) -> str:
    """Like `visible`, but tabs stay."""
    return "\t".join(map(visible, text.split("\t")))


def without_controls(path: str) -> str:
    """Like `visible`, but bytes that are not UTF-8 stay, so that the path still opens."""
    return path if path.isprintable() else path.translate(_CONTROLS)


def openable(path: str) -> str:
    """A relative path in a form that no program takes for an option."""
    return os.path.join(os.curdir, path) if path.startswith("-") else path


def counted(count: int, noun: str, is_over: bool = False) -> str:
    return f"{'over ' * is_over}{count:,} {noun}{'s' * (count != 1)}"


def note(message: str) -> None:
    """A line on standard error."""
    if message:
        print(visible(message), file=sys.stderr)


def compact_json(value: object) -> str:
    """Strict parsers refuse a lone surrogate, so the bytes of a name that is not UTF-8 are spelt as on the screen."""
    import json
    import re

    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return re.sub(r"[\ud800-\udfff]", lambda lone: "\\" + ESCAPES.get(ord(lone[0]), f"\\u{ord(lone[0]):x}"), text)


def print_json(value: object) -> None:
    """One line of JSON on standard output, in ASCII."""
    import json

    text = json.dumps(value, allow_nan=False)
    print(json.dumps(json.loads(compact_json(value))) if "\\ud" in text else text)


def tolerate_any_encoding() -> None:
    """Have both streams write a stand-in or an escape for a character that their encoding lacks.

    What is written to a stream that was closed before we started is dropped.
    """
    sys.stdout, sys.stderr = (stream or open(os.devnull, "w") for stream in (sys.stdout, sys.stderr))  # noqa: SIM115
    codecs.register_error("tfidf", _stand_in)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="tfidf")


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end].translate(str.maketrans(_IN_ASCII))
    return lacking.encode("ascii", "backslashreplace").decode(), error.end
