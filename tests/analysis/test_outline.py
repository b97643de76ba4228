"""Titles and headings in each markup."""

import pytest

from tfidf_cli.analysis.outline import outline
from tfidf_cli.analysis.syntax import syntax_of
from tfidf_cli.document import Heading, Piece


def headings(text, name):
    return [(section.level, section.title) for section in outline(Piece(text.encode()), syntax_of(name)).sections]


@pytest.mark.parametrize(
    ("name", "syntax"),
    [
        ("A.MD", "markdown"),
        ("x.md.gz", "markdown"),
        ("x.rst.txt", "rst"),
        ("v1.2.txt", "text"),
        ("README", "text"),
        ("README.Debian", "text"),
        ("docs.md/data.csv", ""),
        ("", ""),
    ],
)
def test_the_name_picks_the_syntax(name, syntax):
    assert syntax_of(name) == syntax


def test_markdown_headings_lose_their_markup():
    text = "# One #\n\n## `two` and [a link](x) {#id}\n\n### C#\n\n#hashtag\n\nFour\n====\nFive\n---\n"
    assert headings(text, "a.md") == [(1, "One"), (2, "two and a link"), (3, "C#"), (1, "Four"), (2, "Five")]


def test_markdown_code_rules_and_lists_hold_no_headings():
    text = "````\n# a\n```\n# b\n````\n# Real\n\n~~~sh\n# c\n~~~\n\n    # d\n\n---\n\n- item\n---\n\n```\n# unclosed\n"
    assert headings(text, "a.md") == [(1, "Real")]


def test_inline_code_in_three_backticks_opens_no_fence():
    assert headings("```a``` b\n\n# Real\n", "a.md") == [(1, "Real")]


@pytest.mark.parametrize(
    ("piece", "title"),
    [
        (Piece(b'---\n# note\ntitle: "Front: matter"\n---\n# First\n'), "Front: matter"),
        (Piece(b"+++\ntitle = 'Hugo'\n+++\n# First\n"), "Hugo"),
        (Piece(b"---\ntitle: Front\n---\n# First\n", title="Given"), "Given"),
        (Piece(b"---\nlayout: page\n---\n## First\n"), "First"),
        (Piece(b"no heading"), ""),
    ],
)
def test_the_title_is_the_given_one_then_the_front_matters_then_the_first_heading(piece, title):
    assert outline(piece, "markdown").title == title


@pytest.mark.parametrize("name", ["a.rst", "a.txt", "README"])
def test_underline_styles_rank_by_first_appearance(name):
    text = "=======\n Title\n=======\n\nOne\n===\ntext\n\n:mod:`two`\n~~~~~~~~~~\n\n----------\n\nNext\n====\n"
    assert headings(text, name) == [(1, "Title"), (2, "One"), (3, "two"), (2, "Next")]


def test_tables_are_not_headings():
    assert headings("=====  =====\nname   value\n=====  =====\n\n+-----+\n| a   |\n+-----+\n", "a.rst") == []


@pytest.mark.parametrize("name", ["a.adoc", "a.txt"])
def test_asciidoc_listings_hold_no_headings(name):
    text = (
        "= Manual\n\n[[usage]]\n== Usage\n\n------------\n$ git status\n------------\n\n"
        "Try:\n------------\n\n$ a\n\n== not one\n------------\n\n=== Deeper\n"
    ).replace("------------\n\n$ a", "------------\n$ a")
    assert headings(text, name) == [(1, "Manual"), (2, "Usage"), (3, "Deeper")]


def test_comments_in_code_and_logs_are_not_headings():
    text = "# Comment\n\nTitle\n=====\n"
    assert headings(text, "a.py") == headings(text, "a.log") == headings(text, "") == []


def test_given_headings_count_like_marked_up_ones():
    piece = Piece(b"Intro\nwords\n# Marked\n", headings=(Heading(0, 2, " Intro\n"), Heading(99, 1, "Past the end")))
    assert [section.title for section in outline(piece, "markdown").sections] == ["Intro", "Marked"]


@pytest.mark.parametrize(
    "hidden",
    [
        "10. ```sh\n    # a\n    ```",
        "+ ~~~\n  # a\n  ~~~",
        "- item\n\n  ```\n  # a\n  ```",
        "- item\n  ```\n  never closed",
        "text\n\n    ```",
        "```\n    ```\n# a\n```",
        "<!--\n# a\n\nb\n===\n-->",
        "<!-- one line -->",
        "<pre>\n\n# a\n</pre>",
    ],
)
def test_markdown_fences_and_comments_end_where_commonmark_says(hidden):
    assert headings(f"{hidden}\n# Real\n", "a.md") == [(1, "Real")]
