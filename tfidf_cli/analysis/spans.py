"""The structure of text: spans, and the atoms and compounds that each span holds.

A span is a run of the bytes in `SPAN_BYTES`, such as `asyncio.wait_for.` Its atoms are its runs of letters and digits
(`asyncio`, `wait`, `for`), and its compounds are the identifiers that join them (`asyncio.wait_for`, `wait_for`).
In a script without spaces each character is an atom, and each pair of neighbours a compound.
"""

import operator
import re

from tfidf_cli.analysis import scripts

MAX_WORD = 128  # characters; a SHA-512 hash just fits
CONNECTORS = "_.-+#"
lacks_connectors = frozenset(CONNECTORS).isdisjoint
_LOOSE_ENDS = ".-"

# A `bytes.translate` table that turns every byte outside a span into a space.
SPAN_BYTES = bytes(byte if byte > 127 or chr(byte).isalnum() or chr(byte) in CONNECTORS else 32 for byte in range(256))
ATOM_BYTES = bytes.maketrans(CONNECTORS.encode(), b" " * len(CONNECTORS))
_CHAIN = re.compile(r"[A-Za-z](?:\+\+|#)(?![A-Za-z_])|[^ .+#-]+(?:[.-][^ .+#-]+)*")


def spans_of(text: bytes) -> list[bytes]:
    return text.translate(SPAN_BYTES).split()


def atoms_of(text: bytes) -> bytes:
    """The atoms alone, in order, with white space between them."""
    spaced = text.translate(SPAN_BYTES)
    if not spaced.isascii():
        spans = spaced.decode().split(" ")
        spaced = " ".join([span if span.isascii() else _dissect_unicode(span)[0] for span in spans]).encode()
    return spaced.translate(ATOM_BYTES)


def dissect(spans: list[str]) -> tuple[bytes, bytes]:
    """The atoms of the spans and their compounds, each as a line for every span, with spaces between the words."""
    atoms, compounds = spans.copy(), []
    for position, span in enumerate(spans):
        if span.isascii():
            core = span.strip(_LOOSE_ENDS)
            found = "" if core.isalnum() else _compounds(core)
        else:
            atoms[position], found = _dissect_unicode(span)
        compounds.append(found)
    return "\n".join(atoms).encode().translate(ATOM_BYTES), "\n".join(compounds).encode().lower()


def _compounds(text: str) -> str:
    """Each chain such as `net.ipv4.tcp_mem`, then those of its links that are compounds themselves."""
    found = []
    for chain in _CHAIN.findall(text):
        if "." in chain or "-" in chain or chain[-1] in "+#":
            found.append(chain)
            if "_" not in chain and not ("." in chain and "-" in chain):
                continue
        for link in chain.split("."):
            if "-" in link and link != chain:
                found.append(link)
            if "_" in link:
                found += [name for name in link.split("-") if "_" in name]
    return " ".join([compound for compound in found if len(compound) <= MAX_WORD and compound.strip(CONNECTORS)])


def _dissect_unicode(span: str) -> tuple[str, str]:
    atoms: list[str] = []
    compounds: list[str] = []
    for position, run in enumerate(scripts.unspaced_runs().split(scripts.normalize(span))):
        if position % 2:
            atoms += run
            compounds += map(operator.add, run, run[1:])
        elif run:
            atoms.append(run)
            if not run.isalnum():
                compounds += scripts.fold(_compounds(run)).split()
    return " ".join(atoms), " ".join(compounds)
