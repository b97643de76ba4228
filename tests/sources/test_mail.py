"""Mail is read wherever and however it is stored, and each message of a mailbox is a document."""

import base64
import gzip
import struct
from email.message import EmailMessage

import compressed_rtf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import PICTURE, lines, pdf, read, words, zipped

from tfidf_cli.sources import mime
from tfidf_cli.sources.read import member_bytes, read_file

MESSAGE = "From: a@example.org\nSubject: hi\nMIME-Version: 1.0\nContent-Transfer-Encoding: base64\n\nc2VjcmV0\n"
SEPARATOR = "From a@example.org Mon Jun  1 10:00:00 2009\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.eml"


def encoded(text, codec="utf-8"):
    return base64.b64encode(text.encode(codec)).decode()


@pytest.mark.parametrize(
    ("name", "content", "member"),
    [
        ("1700000000.M1P2.mail.example:2,S", MESSAGE, ""),
        ("1700000000.M1P2.host", "From: a@example.org\nSubject: hi\n\nsecret", ""),
        ("saved.txt", MESSAGE, ""),
        ("saved.txt", MESSAGE.replace("MIME-Version: 1.0", "Content-Type: text/plain"), ""),
        ("a.eml", SEPARATOR + MESSAGE, ""),
        ("a.eml", MESSAGE.encode("utf-16"), ""),
        ("a.eml", MESSAGE.replace("\n", "\r"), ""),
        ("7.emlx", f'{len(MESSAGE)}   \n{MESSAGE}<?xml version="1.0"?>\n<plist><key>flags</key></plist>', ""),
        ("Inbox", f"From - Mon Jun  1 10:00:00 2009\n{MESSAGE}".replace("\n", "\r\n"), "1"),
        ("Inbox", (SEPARATOR + MESSAGE).replace("\n", "\r"), "1"),
        ("Inbox", f"From \r\n{MESSAGE}", "1"),
        ("May.txt.gz", gzip.compress(f"From a at example.org  Mon Jun  1 10:00:00 2009\n{MESSAGE}".encode()), "1"),
    ],
)
def test_every_way_of_storing_gives_the_same_message(tmp_path, name, content, member):
    (piece,) = read(tmp_path / name, content)
    assert (words(piece), piece.format, piece.member) == ("hi From: a@example.org secret", "mail", member)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("fix.patch", SEPARATOR + MESSAGE),
        ("a.yaml", "from: here\nto: there\ndate: today\n"),
        ("control", "Package: a\nDate: today\n"),
        ("notes", "From Monday we meet at 10:00\nin the hall.\n"),
        ("202503031200 call.md", "From: Ada\nDate: today\nTags: roof\n\nnotes\n"),
        ("en.msg", "::msgcat::mcset en yes\n"),
    ],
)
def test_text_that_only_starts_like_mail_stays_as_it_is(tmp_path, name, content):
    assert [(piece.text, piece.format) for piece in read(tmp_path / name, content)] == [(content.encode(), "")]


def test_fields_are_decoded(path):
    (piece,) = read(
        path,
        "Subject: =?utf-8?q?Gr=C3?=\n =?utf-8?q?=BC=C3=9Fe?= für dich\n"
        "From: =?latin1?q?N=FA=F1ez,_Ana?= <ana@example.org>\n"
        'To: "Ek, Bo" <bo@example.org>,\n team: cy@example.org;\nCC: di at example.org (Di)\n'
        "Date: Mon, 3 Mar 2025 10:00:00 +0100\n\nbody",
    )
    assert piece.fields == {
        "title": ("Grüße für dich",),
        "from": ("Núñez, Ana", "ana@example.org"),
        "to": ("Ek, Bo", "bo@example.org", "cy@example.org"),
        "cc": ("Di", "di@example.org"),
        "date": ("2025-03-03T10:00:00+01:00",),
    }


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("iso-8859-1", "cp1252", "cœur €"),
        ("us-ascii", "cp1252", "déjà vu, cœur"),
        ("gb2312", "gbk", "朱镕基"),
        ("ks_c_5601-1987", "cp949", "똠방각하"),
        ("Shift_JIS", "cp932", "①髙"),
        ("ISO-2022-JP", "iso2022_jp_ext", "日本ｶﾅ"),
        ("iso-8859-9", "cp1254", "“ığ”"),
        ("windows-874", "cp874", "ไทย"),
        ("iso-8859-8-i", "iso8859_8", "שלום"),
        ("utf-7", "utf-7", "Grüße"),
        ("utf-16", "utf-16", "Grüße"),
        ("iso-8859-1", "utf-8", "Grüße"),
        ("utf-8", "cp1252", "Le café est très bon"),
        ("x-nonsense", "utf-8", "café"),
    ],
)
def test_a_label_means_its_superset_and_a_false_one_nothing(path, label, codec, text):
    head = f"Subject: =?{label}?b?{encoded(text, codec)}?=\nContent-Type: text/plain; charset={label}\n\n"
    assert words(*read(path, head.encode() + text.encode(codec))) == f"{text} {text}"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Content-Type: multipart/mixed; boundary=A\n\n--B\n" + MESSAGE[32:][18:] + "--B--\n", "secret"),
        ("Content-Type: multipart/mixed\n\nno parts", "no parts"),
        ("Content-Type: multipart/mixed; boundary=A\n\nfirst\n--A\n\none\n--AB\n--A--\nlast", "first one --AB last"),
        ("Content-Type: multipart/mixed; boundary=A\n\n--A\nContent-Type: text/plain\n\ncut sho", "cut sho"),
        ("Content-Transfer-Encoding: BASE64 \n\nb25lIA==\ndHdv\n-- \nlist footer", "one two -- list footer"),
        ("Content-Transfer-Encoding: base64\n\nb25lI", "one"),
        ("Content-Transfer-Encoding: x-uuencode\n\nbegin 644 a\n#;VYE\n`\nend\n", "one"),
        ("Subject: s\nbroken line\nContent-Transfer-Encoding: base64\n\nb25l", "s broken line one"),
        ("Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n" + encoded("Subject: s\n\nb"), "s b"),
        ("Content-Type: message/delivery-status\n\nStatus: 5.1.1\n\nAction: failed", "Status: 5.1.1 Action: failed"),
        ("Content-Type: text/plain; format=flowed; delsp=yes\n\nun \nbroken", "unbroken"),
        ("Content-Transfer-Encoding: quoted-printable\n\nun= \r\nbroken", "unbroken"),
        ("Content-Type: application/x\nContent-Transfer-Encoding: base64\n\n=b25lI", "one"),
        ("Subject: s\n\nbefore\0after", "s before after"),
        ("Content-Type: text/html\n\n<p>before\0after", "before after"),
        ("Subject: мир\nContent-Type: text/plain; charset=koi8-r\n\nда".encode("koi8-r"), "мир да"),
    ],
)
def test_a_message_that_breaks_the_rules_loses_nothing(path, content, expected):
    assert words(*read(path, content)).replace(" Content-Transfer-Encoding: base64", "") == expected


def test_the_body_is_given_once_with_every_readable_attachment(path):
    message, forwarded = EmailMessage(), EmailMessage()
    forwarded["Subject"] = "Earlier"
    forwarded.set_content("мир", charset="koi8-r")
    message.set_content("the body")
    message.add_alternative("<p>the <b>body</b></p>\n\n<p>extra</p>", subtype="html")
    files = {"résumé": pdf(lines("invoice")), "b.pdf": pdf(PICTURE), "c.zip": zipped({"d.txt": "deep"}), "e": b"\0"}
    for name, data in files.items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    message.add_attachment(forwarded)
    (piece,) = read(path, bytes(message))
    assert words(piece) == "the body extra résumé invoice b.pdf c.zip d.txt deep e Earlier мир"
    assert piece.problem == "partly read: b.pdf: no text layer"


@settings(max_examples=40, deadline=None)
@given(st.lists(st.binary(max_size=200), min_size=1, max_size=3), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_the_standard_library_writes_what_we_read(contents, line_end, quoted):
    message = EmailMessage()
    for number, content in enumerate(contents):
        cte = "quoted-printable" if quoted else "base64"
        message.add_attachment(content, "application", "x", filename=f"{number} größe " * 9 + "x", cte=cte)
    parts = mime.parse(message.as_bytes(policy=message.policy.clone(linesep=line_end))).children
    assert [(part.name, part.content) for part in parts] == [
        (f"{number} größe " * 9 + "x", content) for number, content in enumerate(contents)
    ]


def test_each_message_is_a_document_from_which_reading_can_resume(tmp_path, monkeypatch):
    monkeypatch.setattr("subprocess.Popen", None)
    box = tmp_path / "a.mbox"
    body = "From here on, no new message.\nFrom \nthere\n" + "filler " * 2000
    messages = [f"{SEPARATOR}Subject: number{n}\n\n{body}\n\n" for n in range(1, 201)]
    messages[5] = messages[5].replace("Subject", "X-Mozilla-Status: 0009\nSubject")  # deleted in Thunderbird
    pieces = read(box, "".join(messages))
    expected = [(str(n), f"number{n}", 1) for n in range(1, 201) if n != 6]
    assert [(piece.member, piece.title, piece.first_line) for piece in pieces] == expected
    assert list(read_file(str(box), pieces[150].resume_at, first_member=152)) == pieces[150:]
    assert member_bytes(str(box), "3") == ("3.eml", messages[2].encode())


def compound_file(tree):
    """Return an OLE file of nested dicts of streams. Each stream is padded with NULs to the size of eight sectors."""
    end, entries, sectors = 0xFFFFFFFE, [], []

    def add(name, content, sibling):
        child, start, size = 0xFFFFFFFF, end, 0
        number = len(entries)
        entries.append(b"")
        if isinstance(content, dict):
            for item in content.items():
                child = add(*item, child)
        else:
            start, size = len(sectors), 4096
            sectors.extend([*range(start + 1, start + 8), end])
            streams.append(content.ljust(size, b"\0"))
        kind = 2 if size else 1 if number else 5
        fixed = struct.pack("<HBBIII36xIQ", 2 * len(name) + 2, kind, 1, 0xFFFFFFFF, sibling, child, start, size)
        entries[number] = name.encode("utf-16-le").ljust(64, b"\0") + fixed
        return number

    streams = []
    add("Root Entry", tree, 0xFFFFFFFF)
    first, count = len(sectors), (len(entries) + 3) // 4
    sectors += [*range(first + 1, first + count), end]
    table = struct.pack(f"<{len(sectors)}I", *sectors).ljust(1024, b"\xff")
    header = struct.pack("<16xHHHHH10xII4xIIIII", 62, 3, 0xFFFE, 9, 6, 2, first, 4096, end, 0, end, 0)
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + header + struct.pack("<II", len(sectors), len(sectors) + 1)
    return header.ljust(512, b"\xff") + b"".join(streams) + b"".join(entries).ljust(512 * count, b"\0") + table


def test_outlook_messages_have_fields_attachments_and_forwards(tmp_path):
    def texts(**values):
        return {f"__substg1.0_{key[1:]}001F": text.encode("utf-16-le") for key, text in values.items()}

    def table(start, key, value):
        return {"__properties_version1.0": bytes(start) + struct.pack("<2xH4xQ", key, value)}

    forwarded = {
        **table(24, 0x3FFD, 1251),
        "__substg1.0_0037001E": "Привет".encode("cp1251"),
        "__substg1.0_10090102": compressed_rtf.compress(rb"{\rtf1\ansi rich}"),
    }
    message = {
        **table(32, 0x0039, 133_000_000_000_000_000),
        **texts(x0037="Plan", x1000="body", x0C1A="Ana", x0C1F="/O=EXCHANGE", x5D01="ana@example.org"),
        "__recip_version1.0_#00000000": table(8, 0x0C15, 2) | texts(x3001="Bo", x3003="bo@example.org"),
        "__attach_version1.0_#00000000": {**texts(x3707="a.pdf"), "__substg1.0_37010102": pdf(lines("invoice"))},
        "__attach_version1.0_#00000001": {"__substg1.0_3701000D": forwarded},
    }
    (piece,) = read(tmp_path / "unnamed", compound_file(message))
    assert words(piece).endswith("body a.pdf invoice Привет rich")
    assert (piece.format, piece.fields) == (
        "mail",
        {
            "title": ("Plan",),
            "from": ("Ana", "ana@example.org"),
            "cc": ("Bo", "bo@example.org"),
            "date": ("2022-06-18T04:26:40+00:00",),
        },
    )


@pytest.mark.parametrize(
    "separator",
    [
        'From "a b"@example.org Mon Jun  1 10:00:00 2009',
        "From Ada King at example.org  Mon Jun  1 10:00:00 2009",
        "From a@example.org 2009-06-01 10:00:00",
    ],
)
def test_a_separator_may_have_any_sender_or_an_iso_date(tmp_path, separator):
    body = "From 2009-06-01 10:00:00 to 2009-06-02 10:00:00\nPlace: here"
    found = read(tmp_path / "Inbox", f"{separator}\nSubject: hi\n\n{body}\n\n" * 2)
    assert [(piece.member, words(piece)) for piece in found] == [(n, " ".join(["hi", *body.split()])) for n in "12"]


def test_blind_copies_are_found(path):
    assert words(*read(path, "Subject: hi\nBcc: Imogen\n\nbody")) == "hi Bcc: Imogen body"
