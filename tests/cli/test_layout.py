"""Wrapping styled text."""

from hypothesis import given
from hypothesis import strategies as st

from tfidf_cli.render.styled import plain, span, width_of, wrapped


@given(st.lists(st.tuples(st.text("ab 猫\u0301", max_size=30), st.sampled_from(["", "bold"]))), st.integers(2, 30))
def test_wrapping_keeps_every_character_and_its_style_within_the_width(pieces, width):
    lines = wrapped([span(*piece) for piece in pieces], width)
    assert all(width_of(line) <= width for line in lines)
    kept = [(char, each.style) for line in lines for each in line for char in each.text if char != " "]
    assert kept == [(char, style) for text, style in pieces for char in text if char != " "]


def test_only_a_word_that_fits_no_line_is_broken():
    assert list(map(plain, wrapped([span("one two three")], 9))) == ["one two", "three"]
    assert list(map(plain, wrapped([span("a " + "猫" * 8)], 12))) == ["a 猫猫猫猫猫", "猫猫猫"]
