"""Mail messages with their attachments, and web pages saved as MHTML."""

import re
from collections.abc import Iterator
from itertools import chain

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.formats import pieces_as, readers, source_pieces
from tfidf_cli.sources.headers import decode_header, iso_date, names_and_addresses, parameter
from tfidf_cli.sources.layout import Passage, lay_out, one_line
from tfidf_cli.sources.mime import Part, parse
from tfidf_cli.sources.problems import is_only_counted
from tfidf_cli.sources.sniff import suffix_of
from tfidf_cli.sources.streams import Options, Source
from tfidf_cli.sources.text import decode, wide_codec

SUFFIXES = dict.fromkeys(("eml", "emlx", "mht", "mhtml"), "message")
IN_PROCESS = True  # only an attachment whose reader needs the child process is sent there

_MAX_DEPTH = 8  # of messages that are attached to one another as files
_SHOWN = {b"from": "From", b"to": "To", b"cc": "Cc", b"bcc": "Bcc", b"date": "Date"}
_OPAQUE = {"pkcs7-mime": "encrypted or sealed with S/MIME", "ms-tnef": "partly read: winmail.dat: unknown format"}
_SEPARATORS = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256)).lower()


def read(source: Source) -> Iterator[Piece]:
    data = source.whole()
    if 0 in data[:4] and wide_codec(data):
        data = decode(data).encode()
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    if length := re.match(rb"(\d{1,10}) *\r?\n(?=[\w-]+:)", data):  # Apple Mail adds that, and a property list
        trailer = data.rfind(b"<?xml", length.end() + int(length[1]) // 2)
        data = data[length.end() : trailer if trailer > 0 and b"<plist" in data[trailer : trailer + 300] else None]
    message = parse(data)
    if not message.headers and b"\0" in data[:8000]:
        raise UnreadableError("binary")
    is_page = source.name.lower().endswith((".mht", ".mhtml", ".doc", ".xls"))
    return message_pieces(message, source.options, "html" if is_page else "mail")


def message_pieces(message: Part, options: Options, format: str = "mail") -> Iterator[Piece]:
    if options.depth >= _MAX_DEPTH:
        raise UnreadableError(f"too large: nested over {_MAX_DEPTH} deep")
    fields = {
        name.decode(): values
        for name in (b"from", b"to", b"cc")
        if name in message.headers and (values := names_and_addresses(message.headers[name], _charset(message)))
    }
    if date := iso_date(message.headers.get(b"date", b"")):
        fields["date"] = (date,)
    head = _head(message, 1)
    pieces = lay_out(chain(head, _content(message, options._replace(depth=options.depth + 1))), head[0].text, fields)
    for first in pieces:
        yield first._replace(format=format)
        yield from pieces


def _charset(message: Part) -> str:
    """Return the charset of the body, which is the best guess for headers that are not ASCII."""
    if b"".join(message.headers.values()).isascii():
        return ""
    while message.children:
        message = message.children[0]
    charset = parameter(message.headers.get(b"content-type", b""), "charset").decode("latin-1")
    return "" if charset.lower().startswith("utf") else charset


def _head(message: Part, level: int) -> list[Passage]:
    headers, charset = message.headers, _charset(message)
    lines = [f"{label}: {decode_header(headers[name], charset)}" for name, label in _SHOWN.items() if name in headers]
    return [Passage(decode_header(headers.get(b"subject", b""), charset), level), Passage("\n".join(lines))]


def _content(part: Part, options: Options) -> Iterator[Passage]:
    if part.name:
        yield Passage(part.name, level=2)
    if part.kind == "multipart/encrypted":
        yield Passage(problem="encrypted")
    elif not part.children:
        yield from _leaf(part, options)
    elif part.kind == "multipart/alternative":
        yield from _alternatives(part.children, options)
    else:
        if part.kind == "message/rfc822":
            yield from _head(part.children[0], 2)
        for child in part.children:
            yield from _content(child, options)


def _alternatives(parts: tuple[Part, ...], options: Options) -> Iterator[Passage]:
    """Yield the first form, and what the others add to it, so that words are neither counted twice nor lost."""
    seen: set[bytes] = set()
    for part in parts:
        added: set[bytes] = set()
        for passage in _content(part, options):
            words = _words(passage.text)
            if not seen or passage.level or passage.problem:
                yield passage
            elif not seen.issuperset(words):
                paragraphs = passage.text.split("\n\n")
                yield Passage("\n\n".join([text for text in paragraphs if not seen.issuperset(_words(text))]))
            if part is not parts[-1]:
                added.update(words)
        seen |= added


def _leaf(part: Part, options: Options) -> Iterator[Passage]:
    content, subtype = part.content, part.kind.partition("/")[2].removeprefix("x-")
    if isinstance(content, str) and not part.name and subtype not in readers():
        yield Passage(content)
    elif subtype in _OPAQUE:
        yield Passage(problem=_OPAQUE[subtype])
    elif content and not subtype.endswith("-signature"):
        name = part.name if suffix_of(part.name) or subtype not in readers() else f"{part.name}.{subtype}"
        data = content.encode(errors="replace").replace(b"\0", b" ") if isinstance(content, str) else content
        source, member = Source(iter([data]), name, options, len(data)), ""
        try:
            for piece in pieces_as("html", source) if name == ".html" else source_pieces(source):
                if piece.member != member:
                    yield Passage(member := piece.member, level=3)
                yield Passage(_compact(piece.text), problem=_problem(member or part.name, piece.problem))
        except UnreadableError as error:
            yield Passage(problem=_problem(part.name or part.kind, error.cause))


def _problem(attachment: str, reason: str) -> str:
    if not reason or is_only_counted(reason):
        return ""
    return one_line(f"partly read: {attachment}: {reason.removeprefix('partly read: ')}")


def _words(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_SEPARATORS).split()


def _compact(text: bytes) -> str:
    """Drop the runs of blank lines that keep a page's words on the lines of its source."""
    return re.sub(rb"\n\n\n+", b"\n\n", b"\n".join(map(bytes.rstrip, text.split(b"\n")))).decode()
