"""Decode the values of mail headers, and text that has a charset label."""

import codecs
import re
from contextlib import suppress
from functools import cache, lru_cache

from tfidf_cli.sources.text import decode

_LONGEST_VALUE = 1 << 16
_ENCODED_WORD = rb"=\?[^?\s]{1,50}\?[BbQq]\?[^?\r\n]*+\?="
# One name and address: up to a comma that is not in quotes, brackets or an encoded word.
_MAILBOX = rb'(?:%b|"(?:\\.|[^"\\])*+"|\([^()]*+\)|[^,;"=(]++|[=(]|".*)++' % _ENCODED_WORD


def decode_labelled(data: bytes, charset: str = "") -> str:
    """Read a label as the WHATWG does, so that it means its superset. A false label is as good as none."""
    codec = _codec(charset)
    if "2022" not in codec and not codec.startswith(("utf-7", "whatwg-utf-16", "utf-32", "hz")):
        with suppress(UnicodeError):  # text in a legacy code page is hardly ever valid UTF-8 by chance
            return data.decode()
    if codec and codec != "whatwg-utf-8":
        text = data.decode(codec, "replace")
        if text.count("\ufffd") * 50 <= len(text):
            return text
    return decode(data)


@lru_cache(maxsize=256)
def _codec(charset: str) -> str:
    name = charset.strip().lower().partition("*")[0]
    with suppress(LookupError, ValueError):
        name = codecs.lookup(name).name
    if name in ("utf-7", "utf-16", "utf-32", "hz", "iso2022_kr") or re.fullmatch(r"cp(?:[48]\d\d|9[345]\d)", name):
        return name  # mail has these, though the web has not
    if name in ("", "ascii", "utf-8"):
        return "whatwg-utf-8"
    import turbohtml.detect  # noqa: F401 - which registers the codecs

    for label in (name, charset.strip().replace("csiso2022", "iso-2022-"), name.replace("iso2022_", "iso-2022-")):
        with suppress(LookupError, ValueError):
            return codecs.lookup(f"whatwg-{label}").name.replace("_", "-")
    return ""


def decode_header(value: bytes, charset: str = "") -> str:
    """Return the value on one line. `charset` is for bytes outside ASCII, which the rules don't allow."""
    value = b" ".join(value[:_LONGEST_VALUE].split())
    if b"=?" not in value:
        return decode_labelled(value, charset)
    runs = re.split(rb"(%b(?: ?%b)*+)" % (_ENCODED_WORD, _ENCODED_WORD), value)
    return "".join(_decoded_words(run) if at % 2 else decode_labelled(run, charset) for at, run in enumerate(runs))


def _decoded_words(run: bytes) -> str:
    from email import errors, header

    try:
        words = header.decode_header(run.decode("latin-1"))
        return "".join(decode_labelled(word, label or "") if isinstance(word, bytes) else word for word, label in words)
    except (errors.HeaderParseError, ValueError):
        return decode(run)


def parameter(value: bytes, name: str) -> bytes:
    """Return a parameter of a header such as Content-Type, or nothing."""
    match = _parameter(name).search(value, 0, _LONGEST_VALUE)
    if not match:
        return b""
    if not match[1]:
        return match[3].strip() if match[2] is None else match[2].replace(b'\\"', b'"')
    from email.message import Message  # RFC 2231: in sections, or with a charset

    message = Message()
    message["Value"] = value[:4000].decode("latin-1")
    try:
        found = message.get_param(name, "", "Value")
    except (TypeError, ValueError):
        return b""
    label, _, text = ("", "", found) if isinstance(found, str) else found
    return decode_labelled(text.encode("latin-1", "replace"), label or "").encode(errors="replace")


@cache
def _parameter(name: str) -> re.Pattern[bytes]:
    return re.compile(rb'[;\s]%b(\*[\d*]*+)?\s*+=\s*+(?:"((?:\\.|[^"\\])*+)"|([^;\r\n]*+))' % name.encode(), re.I)


def names_and_addresses(value: bytes, charset: str = "") -> tuple[str, ...]:
    mailboxes = re.findall(_MAILBOX, value[:_LONGEST_VALUE])
    return tuple(dict.fromkeys([text for mailbox in mailboxes for text in _mailbox(mailbox[:1000], charset)]))


@lru_cache(maxsize=4096)
def _mailbox(written: bytes, charset: str) -> list[str]:
    text = decode_header(re.sub(rb'^[^"<@=(:]*:', b"", written), charset)  # without the name of a group
    if match := re.search(r"<([^<>]*)>[^<>]*$", text):
        name, address = text[: match.start()], match[1]
    else:
        address, _, name = text.removesuffix(")").partition("(")
        address = re.sub(r"^(\S+) at (\S+) ?$", r"\1@\2", address)  # as list archives disguise it
    return [text for text in (name.replace('\\"', '"').strip("\"' "), address.strip()) if text]


def iso_date(value: bytes) -> str:
    """Return a Date header in ISO 8601, or nothing if it is no date."""
    from datetime import UTC, datetime
    from email.utils import parsedate_to_datetime

    text = value[:200].decode("latin-1").strip()
    for parse in (parsedate_to_datetime, datetime.fromisoformat):
        with suppress(ValueError, OverflowError, IndexError):
            date = parse(text)
            return (date if date.tzinfo else date.replace(tzinfo=UTC)).isoformat()
    return ""
