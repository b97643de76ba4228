"""The sketch of a text: a byte for each atom, in order, so that a phrase can be ruled out without reading the text."""

from collections.abc import Iterable

from xxhash import xxh3_64_intdigest

# Phrases of these words have the most candidates, so each has a byte that no other word shares.
_COMMONEST = """
    the of and to a in is that for it as with be on not this are or by if at from an was will can we you i have has
    but all no so which when do there one its they then than s t should may any only must been into 0 1 2 int struct
    static return void const char else define include self def null new set
""".split()  # noqa: SIM905
_OWN_CODES = {word: code for code, word in enumerate(_COMMONEST, 1)}
_FIRST_SHARED = len(_OWN_CODES) + 1


def sketch(atoms: Iterable[str]) -> bytes:
    """The code of each folded atom. None is 0."""
    shared = 256 - _FIRST_SHARED
    return bytes([_OWN_CODES.get(atom) or _FIRST_SHARED + xxh3_64_intdigest(atom.encode()) % shared for atom in atoms])
