"""Reads a chunk's record of where its heading changes and which of its lines define which names.

A record is a run of entries in the order of their lines. An entry is a byte for the lines since the entry before, a
byte that holds its flags and the length of the prefix that its label shares with the label before, the rest of the
label, and a line end. A definition's label is its name, followed by a space and its owner if it has one.
"""

from collections.abc import Iterator

from tfidf_cli.analysis.names import defined_name

HEADS = 0x40  # the label is the heading from this line on
DEFINES = 0x80  # this line defines the label
MAX_SHARED = 0x3F
MAX_STEP = 0xFE  # a longer step takes several entries that have no flags
RESTART = 0xFF  # in place of a step, it goes back to the chunk's first line


def heading_at(heading: str, scopes: bytes, line: int) -> str:
    """Return the heading of a chunk's line, counted from 0. `heading` and `scopes` are the chunk's own."""
    for start, flags, label in _entries(scopes):
        if flags & HEADS and start <= line:
            heading = label.partition(" ")[0] if flags & DEFINES else label
    return heading


def definition_line(scopes: bytes, name: str, text: bytes = b"") -> int | None:
    """Return the chunk's line, counted from 0, that defines a plain or qualified name in any case.

    A definition with the given owner is preferred to one with another, then one in the given case, and then one that
    the chunk's `text` doesn't show to be a mere field or declaration.
    """
    wanted = _parts(name)
    found, lines = [], dict(enumerate(text.split(b"\n")))
    for line, flags, label in _entries(scopes):
        defined = _parts(".".join(reversed(label.split(" "))))
        if flags & DEFINES and defined_name(defined[-1].encode()) == defined_name(wanted[-1].encode()):
            same_owner = len(wanted) > 1 and len(defined) > 1 and defined[-2].lower() == wanted[-2].lower()
            code = lines.get(line, b"").rstrip()
            is_bare = code.endswith(b";") or (code.endswith(b",") and b"(" not in code)
            found.append((not same_owner, defined[-1] != wanted[-1], is_bare, line))
    return min(found)[-1] if found else None


def record_headings(headings: list[tuple[int, str]]) -> bytes:
    """Return entries for each (line, heading), in order. They may be appended to a record of definitions."""
    entries, last = [bytes([RESTART, 0, 10])], 0
    for line, heading in headings:
        skips, step = divmod(line - last, MAX_STEP)
        entries += [bytes([MAX_STEP, 0, 10]) * skips, bytes([step, HEADS]), heading.encode(errors="replace"), b"\n"]
        last = line
    return b"".join(entries)


def _parts(name: str) -> list[str]:
    for separator in ("::", "->", "#", ":", "\\"):
        name = name.replace(separator, ".")
    return name.strip(".-+?!()").split(".")


def _entries(scopes: bytes) -> Iterator[tuple[int, int, str]]:
    """Yield each entry's line, flags and label. A damaged record ends early."""
    position, line, label = 0, 0, b""
    while (end := scopes.find(b"\n", position + 2)) >= 0:
        step, flags = scopes[position : position + 2]
        line = 0 if step == RESTART else line + step
        label = label[: flags & MAX_SHARED] + scopes[position + 2 : end]
        yield line, flags, label.decode(errors="replace")
        position = end + 1
