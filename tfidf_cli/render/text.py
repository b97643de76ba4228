"""Showing users' text as text, and writing to the two streams."""

import os
import sys

# Control characters, and those that reorder text, become visible escapes.
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160))} | {
    code: f"\\u{code:04x}" for code in (*range(0x2028, 0x202F), *range(0x2066, 0x206A))
}
# So do the bytes of a name that is not UTF-8.
_ESCAPES = _CONTROLS | {0xDC00 + code: f"\\x{code:02x}" for code in range(128, 256)}


def visible(text: str) -> str:
    """`text` on one line, with nothing that a terminal would act on."""
    return text if text.isprintable() else text.translate(_ESCAPES)


def without_controls(path: str) -> str:
    """Like `visible`, but bytes that are not UTF-8 stay, so that the path still opens."""
    return path.translate(_CONTROLS)


def openable(path: str) -> str:
    """A relative path in a form that no program takes for an option."""
    return os.path.join(os.curdir, path) if path.startswith("-") else path


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def note(message: str) -> None:
    """A line on standard error."""
    if message:
        print(visible(message), file=sys.stderr)


def print_json(value: object) -> None:
    """One line of JSON on standard output."""
    import json

    print(json.dumps(value, allow_nan=False))
