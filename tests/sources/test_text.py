"""Decoding and cleaning keep every word on its line, and drop only what nobody reads."""

import base64
import hashlib
import random
import textwrap

import pytest

from tfidf_cli.errors import InputError
from tfidf_cli.sources.cleaning import MARKER, clean_utf8
from tfidf_cli.sources.text import as_utf8, clean_text, decode, read_text

BLOB = base64.b64encode(random.Random(1).randbytes(1000)).decode()
HASHES = [hashlib.sha512(bytes([n])).hexdigest() for n in range(5)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("café", "utf-8"),
        ("中", "utf-8"),
        ('<meta charset="koi8-r"> café', "utf-8"),
        ('<meta charset="utf-8"> Müller wohnt in Düsseldorf', "cp1252"),
        ("\x1b(B\x1b[m ~{ plain ~}", "ascii"),
        ("café", "utf-8-sig"),
        ("café", "utf-16"),
        ("It’s a “quoted” café", "cp1252"),
        ("Привет мир, это тест", "cp1251"),
        ("これは日本語のテキストです。", "cp932"),
        ("", "ascii"),
    ],
)
def test_decoding_goes_by_the_bytes(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("a\r\nb\r\n", "a\nb\n"),
        ("a\rb\r", "a\nb\n"),
        ("10%\r20%\ndone\n", "10% 20%\ndone\n"),
        ("\ufeffhy\xadphen", "hyphen"),
        ("\x1b[1;31merr\x1b[0mor\x1b(B \x1b]8;;file:///x\x1b\\link\x1b]8;;\x07 \x1b", "error link "),
        ("\x1b]never ended\nnext", "never ended\nnext"),
        ("a\0b\udc80c", "a b?c"),
    ],
)
def test_cleaning(text, cleaned):
    assert clean_text(text) == cleaned.encode()


@pytest.mark.parametrize("width", [60, 64, 76, 5000])
@pytest.mark.parametrize("wrap", ["\n", "\r\n", "\n    ", "\\n", '\\n",\n  "', "&#10;", "\n> "])
def test_base64_becomes_a_marker_and_keeps_its_lines(width, wrap):
    text = f"before\nbase64,{wrap.join(textwrap.wrap(BLOB, width))}\nafter"
    assert clean_text(text) == b"before\nbase64," + MARKER + b"\n" * (text.count("\n") - 1) + b"after"


def test_a_word_after_a_full_line_of_base64_stays():
    assert clean_text("\n".join([*textwrap.wrap(BLOB[:640], 64), "Next"])).endswith(b"\nNext")


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(HASHES),
        "\n".join(f"/data/{digest.upper()}" for digest in HASHES),
        "\n".join(["src/main/java/org/example/billing/invoices/AbstractInvoiceRendererFactory"] * 5),
        "\n".join(["AbstractSingletonProxyFactoryBeanPostProcessorRegistrationDelegateImpl"] * 5),
        "https://example.org/" + "some/Long/path/" * 30,
        f"integrity sha512-{BLOB[:86]}==\n" * 5,
        "/" * 200,
        "/".join(["USD", "EUR", "PLN", "Oslo", "NYC"] * 12),
    ],
)
def test_hashes_identifiers_and_paths_stay(text):
    assert clean_text(text) == text.encode()


def test_read_text(tmp_path):
    path = tmp_path / "stop.txt"
    path.write_bytes("für\r\nund\r\n".encode("utf-16"))
    assert read_text(str(path)) == "für\nund\n"
    path.write_bytes(b"\0\1\2")
    for unusable in (path, tmp_path, tmp_path / "absent"):
        with pytest.raises(InputError, match=unusable.name):
            read_text(str(unusable))


@pytest.mark.parametrize("space", "\xa0\u2007\u202f")
def test_no_break_spaces_give_the_chunks_and_scores_of_plain_ones(project, space):
    text = "# Kiwi notes\n\n" + "kiwi one two three four five six seven timeout\n" * 60
    index = project.index({"a/x.md": text, "b/x.md": text.replace(" ", space)})
    hits = index.search("kiwi timeout", per_document=2)
    plain, odd = (
        [(hit.line, hit.end_line, hit.heading, hit.score) for hit in hits if hit.id[0] == folder] for folder in "ab"
    )
    assert plain == odd
    assert len(plain) == 2


@pytest.mark.parametrize("damage", [b"\ncut \xe2\x80", b"\ncaf\xe9 noir\n", b" \xff on the same line"])
def test_a_stray_byte_costs_no_other_word(damage):
    assert decode("Größe überschritten, 図書館".encode() + damage).startswith("Größe überschritten, 図書館")


def test_clean_text_is_not_copied():
    data = "Größe überschritten\n".encode() * 100
    assert clean_utf8(as_utf8(data)) is data
