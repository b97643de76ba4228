"""Where chunks end, and what each knows about its place."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tfidf_cli.analysis.chunker import MAX_TRAIL, Chunk, cut
from tfidf_cli.analysis.scopes import heading_at
from tfidf_cli.analysis.structure import MIN_BYTE_CAP
from tfidf_cli.document import Heading, Piece

pytestmark = pytest.mark.loops


def parts(text, name="", size=20, **fields):
    """Each chunk with its text, which must be whole characters."""
    data = text.encode()
    chunks = cut(Piece(data, **fields), name, size)[1]
    ends = [chunk.start for chunk in chunks[1:]] + [len(data)]
    return [(chunk, data[chunk.start : end].decode()) for chunk, end in zip(chunks, ends, strict=True)]


def texts(*args, **fields):
    return [text for _, text in parts(*args, **fields)]


def words(count):
    return " ".join(["word"] * count)


FRAGMENTS = [
    *["\n", "\n\n", " ", "\t", "word ", "語" * 90, "é", "x" * 300, "# Title\n", "Title\n=====\n", "---\n", "```\n"],
    *["== Title\n", "def f():\n", "    def g():\n", "int f(void)\n{\n", "}\n", "#define A 1\n", "/* c */\n", "a::\n"],
]


@settings(max_examples=400, deadline=None)
@given(
    st.lists(st.sampled_from(FRAGMENTS), max_size=60).map("".join),
    st.sampled_from(["", "a.md", "a.rst", "a.adoc", "a.txt", "a.c", "a.py"]),
    st.sampled_from([1, 2, 3, 8, 30, 200]),
)
def test_chunks_tile_any_text_within_their_limits(text, name, size):
    chunks = parts(text, name, size, first_line=7)
    assert "".join(body for _, body in chunks) == text
    for chunk, body in chunks:
        assert body or not text
        assert chunk.line == 7 + text.encode().count(b"\n", 0, chunk.start)
        assert len(body.encode()) <= max(12 * size, MIN_BYTE_CAP)
        assert len(body.split()) <= size + size // 4
    defined = [found for chunk, _ in chunks for found in chunk.defines.split() if b"." not in found]
    assert defined == [found for found in parts(text, name, None)[0][0].defines.split() if b"." not in found]


def test_no_size_keeps_the_piece_whole_with_its_title_and_definitions():
    piece = Piece(b"Title\n=====\n\n.. function:: go()\n\nNext\n====\n", pages=((0, 3),), first_line=2)
    title, [chunk] = cut(piece, "a.rst", None)
    assert (title, chunk._replace(scopes=b"")) == ("Title", Chunk(0, 2, 3, "", b"go"))
    assert [heading_at("", chunk.scopes, line) for line in (0, 3, 5)] == ["Title", "Title", "Next"]
    assert cut(Piece(b"# text", "Given"), "", None) == ("Given", [Chunk(0, 1, 0, "", b"")])


def test_chunks_end_before_headings_and_know_their_trail():
    text = "---\ntitle: T\n---\n\n# Sessions\n\n## Idle limits\none\n\n### Deep\ntwo\n\n## Tokens\nthree\n"
    assert [(chunk.line, chunk.heading) for chunk, _ in parts(text, "a.md")] == [
        (1, "Sessions > Idle limits"),
        (10, "Sessions > Idle limits > Deep"),
        (13, "Sessions > Tokens"),
    ]


def test_a_label_stays_with_its_heading():
    assert texts("One\n===\ntext\n\n.. _two:\n\nTwo\n===\ntext\n", "a.rst")[1].startswith(".. _two:")


def test_a_long_trail_keeps_its_innermost_headings():
    text = "".join(f"{'#' * level} {str(level) * 90}\ntext\n" for level in range(1, 7))
    trail = parts(text, "a.md")[-1][0].heading
    assert len(trail) <= MAX_TRAIL
    assert trail.endswith("6" * 90)


def test_chunks_end_at_pages_and_a_heading_carries_over_them():
    chunks = parts("Intro\none\ntwo\n", "a.pdf", headings=(Heading(0, 1, "Intro"),), pages=((0, 1), (10, 2), (10, 3)))
    assert [(chunk.page, chunk.heading, body) for chunk, body in chunks] == [
        (1, "Intro", "Intro\none\n"),
        (3, "Intro", "two\n"),
    ]


def test_a_paragraph_break_beats_a_line_end_which_beats_a_space():
    assert texts(f"{words(14)}\n\n{words(5)}\n{words(15)}")[0] == f"{words(14)}\n\n"
    assert texts(f"{words(14)}\n{words(20)}")[0] == f"{words(14)}\n"
    assert texts(words(40))[0] == f"{words(20)} "


@pytest.mark.parametrize("count", range(20, 70))
def test_no_tiny_chunk_is_left_over(count):
    assert min(len(text.split()) for text in texts(words(count))) > 5


def test_code_is_cut_before_a_definitions_comment_and_decorators():
    first = f"def first():\n    {words(12)}\n\n    {words(3)}\n\n\n"
    second = f"# Why.\n@cache\ndef second():\n    one\n\n    {words(12)}\n"
    chunks = parts(first + second, "a.py")
    assert [(chunk.heading, chunk.defines, body) for chunk, body in chunks] == [
        ("first", b"first", first),
        ("second", b"second", second),
    ]


def test_a_return_type_on_the_line_before_stays_with_its_function():
    first = f"int first(void)\n{{\n\t{words(14)};\n}}\n\n"
    assert texts(f"{first}static int\nsecond(void)\n{{\n\t{words(14)};\n}}\n", "a.c")[0] == first


def test_a_chunk_is_headed_by_the_definition_around_it_only_while_that_lasts():
    body = f"\t{words(10)};\n"
    text = f"int long_one(void)\n{{\n{body * 3}out:\n{body * 3}}}\n" + f"extern {words(10)};\n" * 6
    chunks = parts(text, "a.c")
    assert {chunk.heading for chunk, _ in chunks if chunk.line < 10} == {"long_one"}
    assert {chunk.heading for chunk, _ in chunks if chunk.line > 10} == {""}


def test_unspaced_text_is_cut_at_sentences_or_else_between_characters():
    assert all(text.endswith("。") for text in texts("これは長い文章です。" * 200))
    assert len(texts("語" * 2000)) > 9


@pytest.mark.parametrize("separator", [" ", '","'])
@pytest.mark.parametrize("size", [1, 5, 60])
def test_a_hash_is_never_cut(separator, size):
    digest = "0123456789abcdef" * 8
    assert sum(text.count(digest) for text in texts(separator.join([digest] * 50), size=size)) == 50
