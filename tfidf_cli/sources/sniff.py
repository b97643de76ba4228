"""Tell what a file is from its name and its first bytes. The answer is the suffix that it should have."""

import os
import re
from functools import cache
from typing import BinaryIO

from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.streams import Budget

ZIP_MAGIC, OLE_MAGIC = b"PK\3\4", b"\xd0\xcf\x11\xe0"
PICTURE_MAGIC = (
    rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff|GIF8[79]a[^\0]{0,900}\0|II\*\0|MM\0\*|RIFF(?s:....)WEBP|BM(?s:....)\0{4}"
)
# Not every program escapes a body line that starts with "From", but a true separator has a time or precedes a header.
MBOX_SEPARATOR = (
    rb"From (?=(?:\S+(?: at \S+)?)? +\w{3},? [^\n]{0,40}\d:\d\d|-? ?\r?\n[\w-]+:|- ?\r?\n"
    rb"|(?:.{1,200}? \w{3} \w{3} +\d\d? |\S+@\S+ +[\d-]{10}[ T])\d\d:\d\d:\d\d.{0,40}\n[\w-]+:)"
)

_SIGNATURES = {
    "pdf": rb"\s{0,9}%PDF-\d",
    "zip": rb"PK\x03\x04|PK\x05\x06",
    "doc": OLE_MAGIC,
    "rtf": rb"\{\\rtf1",
    "png": PICTURE_MAGIC,
    "msf": rb"// <!-- <mdb:mork:",
    "pst": rb"!BDN(?s:....)S[MO]",
    "mbox": MBOX_SEPARATOR,
    "emlx": rb"\d{1,10} *\r?\n(?=[\w-]+:)",
    "eml": rb"(?=[A-Za-z][\w-]{0,70}:)",
    "html": rb"(?i:\s{0,99}(?:<\?xml[^>]{0,99}>\s{0,99})?<(?:!doctype html|html[\s>]))",
}
_PACKED_SUFFIXES = {"gz": "", "bz2": "", "xz": "", "tgz": ".tar", "tbz": ".tar", "tbz2": ".tar", "txz": ".tar"}
_LINE_FEED = ord("\n")
_MAIL = {"eml", "emlx", "mht", "mhtml"}
_VAGUE = {"", "bin", "dat", "tmp", "bak", "download"}
# A file with one of these suffixes is misnamed if it is text.
_BINARY = frozenset(
    """pdf doc docx docm dotx rtf xls xlsx xlsm xltx xlsb ppt pps pptx pptm ppsx potx odt ott odg ods ots odp otp epub
    msg zip tar png jpg jpeg gif tif tiff webp bmp""".split()  # noqa: SIM905
)
# These are zip files, but hold a program's parts and not a person's documents.
_PROGRAMS = {"jar", "war", "ear", "aar", "apk", "ipa", "whl", "egg", "nupkg", "vsix", "xpi", "npz", "pt", "pth"}
_MAIN_PARTS = {
    "word/document.xml": "docx",
    "xl/workbook.xml": "xlsx",
    "xl/workbook.bin": "xlsb",
    "ppt/presentation.xml": "pptx",
    "META-INF/container.xml": "epub",
    "worddocument": "doc",
    "workbook": "xls",
    "book": "xls",
    "powerpoint document": "ppt",
    "__properties_version1.0": "msg",
    "encryptedpackage": "docx",
}
_OPENDOCUMENT_KINDS = {b"text": "odt", b"spreadsheet": "ods", b"presentation": "odp", b"graphics": "odg"}


def unpacked_name(name: str) -> str:
    stem, dot, suffix = name.rpartition(".")
    ending = _PACKED_SUFFIXES.get(suffix.lower()) if dot else None
    return name if ending is None else stem + ending


def suffix_of(name: str) -> str:
    """Return the suffix in lower case, not counting that of a compressor."""
    _, dot, suffix = unpacked_name(name).rpartition(".")
    return suffix.lower() if dot and "/" not in suffix and os.sep not in suffix else ""


def true_suffix(name: str, head: bytes) -> str:
    """Return the name's own suffix, unless the content shows it to be wrong. "txt" stands for plain text."""
    suffix = suffix_of(name)
    if head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]:
        return "tar"
    if _LINE_FEED not in head:  # lines may end as on the classic Mac OS
        head = head.replace(b"\r", b"\n")
    if (match := _signature().match(head)) and (found := _confirmed(match, name, suffix, head)):
        return found
    if suffix not in _BINARY or (suffix == "pdf" and b"%PDF-" in head[:1024]):
        return suffix
    if re.match(rb"(?:\xef\xbb\xbf)?\s*<|\xff\xfe<", head):  # wikis and reporting tools export HTML as .doc and .xls
        return "html"
    is_text = head.startswith((b"\xff\xfe", b"\xfe\xff")) or not re.search(rb"[\0-\x08\x0e-\x19]", head[:8000])
    return "txt" if is_text else suffix


@cache
def _signature() -> re.Pattern[bytes]:
    kinds = b"|".join(b"(?P<%b>%b)" % (kind.encode(), pattern) for kind, pattern in _SIGNATURES.items())
    return re.compile(rb"(?:\xef\xbb\xbf|(?:\r?\n){1,3})?(?:%b)" % kinds)


def _confirmed(match: re.Match[bytes], name: str, suffix: str, head: bytes) -> str | None:
    """Return the format that a signature suggests, unless the file is a text that only starts like it."""
    kind = match.lastgroup
    if kind == "msf" or (kind == "zip" and suffix in _PROGRAMS):
        raise UnreadableError("binary")  # Thunderbird's .msf files are only an index of the mailbox beside them
    if kind == "pst":
        raise UnreadableError("unsupported: an Outlook data file; export its mail as mbox or .msg")
    if kind not in ("mbox", "emlx", "eml", "html"):
        return kind
    if suffix in ("mbox", "patch", "diff"):  # people read a patch by its line numbers
        return None
    if kind == "mbox":
        if suffix in _MAIL:
            return kind if re.search(b"\n\r?\n" + MBOX_SEPARATOR + rb".*\n[\w-]+:", head) else None
        return kind if re.match(rb".*\n[\w-]+:", head[match.end() : match.end() + 200]) else None
    # Maildir names a message by its time and host, so what looks like a suffix is none.
    is_vague = suffix in _VAGUE or suffix in _BINARY or not suffix.isalnum() or suffix.isdigit()
    is_vague = is_vague or bool(re.match(r"\d{9,}\.[^.]+\.", os.path.basename(name)))
    if kind == "html":
        return kind if is_vague else None  # templates and PHP are code
    block = _header_block().match(head, match.end(), 1 << 16)
    names = set(_mail_header().findall(b"\n" + block[0].lower())) if block and suffix not in _MAIL else set()
    was_sent = bool(names & {b"received", b"return-path", b"mime-version", b"delivered-to"})
    was_sent = was_sent or names >= {b"from", b"content-type"}
    return kind if len(names) >= (2 if is_vague else 3) and (was_sent or (is_vague and b"from" in names)) else None


@cache
def _header_block() -> re.Pattern[bytes]:
    return re.compile(rb"(?:[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+)++(?=\r?\n|\Z|.*\Z)")


@cache
def _mail_header() -> re.Pattern[bytes]:
    return re.compile(
        rb"\n(from|to|subject|date|message-id|received|return-path|delivered-to|mime-version|content-type):"
    )


def inner_suffix(file: BinaryIO, suffix: str) -> str:
    """Tell apart the formats that are zip or OLE files, by the names in them. `suffix` is that of the file's name."""
    if file.read(4) == OLE_MAGIC:
        import olefile

        with olefile.OleFileIO(file) as container:
            names = {entry.name.lower() for entry in container.root.kids}
        otherwise = ""
    else:
        import zipfile

        _refuse_crowded(file)
        with zipfile.ZipFile(file) as archive:
            names = set(archive.namelist())
            if {"mimetype", "content.xml"} <= names and archive.getinfo("mimetype").compress_size < 100:
                kind = archive.read("mimetype").strip().rpartition(b".")[2].partition(b"-")[0]
                return _OPENDOCUMENT_KINDS.get(kind, "zip")
        is_package = names & {"_rels/.rels", "content.xml", "META-INF/encryption.xml"}
        otherwise = suffix if is_package and suffix in _BINARY else "zip"
    if found := next((kind for name, kind in _MAIN_PARTS.items() if name in names), otherwise):
        return found
    raise UnreadableError("damaged: not the format that its name says" if suffix in _BINARY else "binary")


def _refuse_crowded(file: BinaryIO) -> None:
    """Check a zip file's count of members, since zipfile would first spend seconds on listing them."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - (1 << 16) - 200))
    if end := re.search(rb"(?s)PK\x06\x06.{28}(.{8}).{16}PK\x06\x07", file.read()):  # only Zip64 counts that high
        Budget(0).spend(members=int.from_bytes(end[1], "little"))
