"""Mail messages, with their attachments, and web pages saved as MHTML."""

import io
import re
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from tfidf_cli.document import Piece
from tfidf_cli.sources.formats import reader_for
from tfidf_cli.sources.layout import Passage, lay_out, passages_in
from tfidf_cli.sources.plain import plain_pieces
from tfidf_cli.sources.streams import Source, is_gzipped, unpacked_blocks

if TYPE_CHECKING:
    from email.message import Message

SUFFIXES = dict.fromkeys(("eml", "mht", "mhtml"), "message")

_SHOWN_HEADERS = ("From", "To", "Cc", "Date")


def read(source: Source) -> Iterator[Piece]:
    message = parse(source.whole())
    return lay_out(message_passages(message), str(message.get("Subject", "")))


def parse(data: bytes) -> "Message":
    from email import message_from_bytes

    message: Message = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), policy=_policy())
    return message


@cache
def _policy() -> Any:
    """Headers as decoded text. The parsers for addresses and dates are slow, and raise on some real mail."""
    from email.headerregistry import HeaderRegistry
    from email.policy import default

    factory: Any = lru_cache(maxsize=256)(HeaderRegistry(use_default_map=False))
    return default.clone(header_factory=factory)


def message_passages(message: "Message", level: int = 1) -> Iterator[Passage]:
    yield Passage(str(message.get("Subject", "")), level)
    yield Passage("\n".join(f"{name}: {message[name]}" for name in _SHOWN_HEADERS if name in message))
    yield from _content(message)


def _content(part: "Message") -> Iterator[Passage]:
    payload: Any = part.get_payload(decode=True)
    if payload is not None:
        name = part.get_filename() or ""
        yield Passage(name, level=2)
        # An attachment that can't be read leaves its name, and the rest of the mail.
        with suppress(Exception) if name else nullcontext():
            yield from passages_in(_leaf(part, name, payload))
        return
    children: Any = part.get_payload() or []
    if part.get_content_type() == "multipart/alternative":
        yield from _alternatives(children)
    else:
        for child in children:
            yield from message_passages(child, 2) if part.get_content_maintype() == "message" else _content(child)


def _alternatives(parts: "list[Message]") -> Iterator[Passage]:
    """The first form, and what the others add to it, so that words are neither counted twice nor lost."""
    seen: set[str] = set()
    for part in parts:
        passages = [(passage, set(re.findall(r"\w+", passage.text))) for passage in _content(part)]
        yield from (passage for passage, words in passages if not words <= seen)
        seen.update(*(words for _, words in passages))


def _leaf(part: "Message", name: str, data: bytes) -> Iterator[Piece]:
    kind = part.get_content_type()
    reader = reader_for(name) or reader_for(f".{part.get_content_subtype()}")  # text/html, application/pdf
    if not (reader or kind.startswith("text/") or (name and kind.startswith("application/"))):
        return iter(())
    if kind.startswith("text/") and (charset := part.get_content_charset()):
        with suppress(LookupError, ValueError):  # a false label is as good as none
            data = data.decode(charset).encode()
    blocks = unpacked_blocks(io.BytesIO(data)) if is_gzipped(name) else iter([data])
    return reader.read(Source(blocks)) if reader else plain_pieces(blocks)
