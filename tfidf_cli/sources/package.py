"""Read the XML parts of a zipped office document."""

import io
import posixpath
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from tfidf_cli.document import Fields
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.layout import Passage, properties
from tfidf_cli.sources.sniff import OLE_MAGIC, ZIP_MAGIC
from tfidf_cli.sources.streams import refuse_bomb, refuse_oversized

_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")

_PARAGRAPHS = {"p", "comment", "threadedComment", "cm"}
_TEXTS = {"t", "v", "text"}
_SPACES = {"br": "\n", "cr": "\n", "tab": " ", "noBreakHyphen": "-"}


class Package:
    """A zip file that is neither encrypted nor a bomb."""

    def __init__(self, data: bytes) -> None:
        if _is_encrypted(data):
            raise UnreadableError("encrypted")
        self._data = data
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._links: dict[str, dict[str, tuple[str, str]]] = {}
        self.sizes = {entry.filename: entry.file_size for entry in self._archive.infolist()}
        refuse_bomb(sum(self.sizes.values()), len(data))
        refuse_oversized(max(self.sizes.values(), default=0))

    def read(self, name: str) -> bytes:
        """Return a part, or nothing if there is no such part."""
        if not self.sizes.get(name):
            return b""
        with self._archive.open(name) as part:
            return part.read(self.sizes[name])

    def xml(self, name: str) -> Element:
        """A part's root, or an empty element if there is no such part."""
        return ElementTree.fromstring(self.read(name) or b"<absent/>")

    def loose_xml(self, name: str) -> Element:
        """Return the root of a part that may have bare ampersands, or an empty element if it has worse."""
        try:
            return ElementTree.fromstring(re.sub(rb"&(?!#|(?:amp|lt|gt|quot|apos);)", b"&amp;", self.read(name)))
        except ElementTree.ParseError:
            return Element("absent")

    def properties(self, part: str = "docProps/core.xml") -> tuple[str, Fields | None]:
        """Return the title and the fields. OpenDocument calls its last editor the creator."""
        root = self.loose_xml(part)
        authors = root.findall(".//{*}initial-creator") or root.findall(".//{*}creator")
        return root.findtext(".//{*}title", ""), properties(authors=[author.text or "" for author in authors])

    def mended(self, names: str, mend: Callable[[bytes], bytes]) -> bytes:
        """Return the zip file with `mend` applied to the parts whose names hold the pattern `names`."""
        parts = {name: self.read(name) for name in self.sizes if re.search(names, name)}
        changed = {name: new for name, old in parts.items() if (new := mend(old)) != old}
        if not changed:
            return self._data
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as archive:
            for name in self.sizes:
                if name.endswith((".xml", ".rels")):  # pictures have no text
                    archive.writestr(name, changed.get(name) or self.read(name))
        return copy.getvalue()

    def links(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and name of each part that an Office Open XML part refers to, by id."""
        if part in self._links:
            return self._links[part]
        folder, name = posixpath.split(part)
        self._links[part] = {
            link.attrib["Id"]: (
                posixpath.basename(link.attrib["Type"]),
                posixpath.normpath(posixpath.join("/", folder, link.attrib["Target"])).lstrip("/"),
            )
            for link in self.xml(posixpath.join(folder, "_rels", f"{name}.rels"))
        }
        return self._links[part]

    def linked(self, part: str, *kinds: str) -> list[str]:
        return [name for kind, name in self.links(part).values() if kind in kinds]

    def main_part(self) -> str:
        if not (parts := self.linked("", "officeDocument")) or parts[0] not in self.sizes:
            raise UnreadableError("damaged: no main part")
        return parts[0]

    def listed_parts(self, item: str) -> list[str]:
        """The slides or sheets in the order in which the main part lists them."""
        main = self.main_part()
        links = self.links(main)
        return [
            links.get(link, ("", ""))[1]
            for entry in self.xml(main).iterfind(f"*/{{*}}{item}")
            for attribute, link in entry.items()
            if attribute.endswith("}id")
        ]

    def linked_text(self, part: str, *kinds: str) -> Iterator[Passage]:
        for name in self.linked(part, *kinds):
            yield from map(Passage, paragraphs(self.xml(name)))


def is_package(data: bytes) -> bool:
    """Whether this is a new Office format, whatever its suffix says."""
    return data.startswith(ZIP_MAGIC) or _is_encrypted(data)


def _is_encrypted(data: bytes) -> bool:
    """Office wraps an encrypted zip file in the container of its old formats."""
    return data.startswith(OLE_MAGIC) and _ENCRYPTED_STREAM in data


def paragraphs(element: Element) -> list[str]:
    """The text of Office Open XML, with each text box once though it is stored twice."""
    words: list[str] = []
    _collect([element], words)
    return [paragraph for paragraph in "".join(words).split("\0") if paragraph.strip()]


def _collect(parent: Iterable[Element], words: list[str]) -> None:
    for element in parent:
        name = element.tag.rpartition("}")[2]
        if name in _TEXTS and not len(element):
            words += element.text or "", " " if name == "v" else ""
        elif name in _SPACES:
            words.append(_SPACES[name])
        elif name in _PARAGRAPHS:
            words.append("\0")
            _collect(element, words)
            words.append("\0")
        elif len(element):
            _collect(element[0] if name == "AlternateContent" else element, words)
