"""Which lines a snippet shows, what it marks, and that it stays bounded."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.analysis.occurrences import Words
from tfidf_cli.search.snippets import MAX_SNIPPET, marks_in

FILLER = "nothing much here\n" * 6


def top_hit(project, text, query, name="a.txt", scheme=None, **settings):
    return project.index({name: text}, **settings).search(query, scheme)[0]


def marked(hit):
    return [hit.snippet[start:stop] for start, stop in hit.excerpt.marks]


@pytest.mark.parametrize("scheme", ["blend", "bm25", "lnc.ltc"])
@pytest.mark.parametrize("chunk", [200, None])
def test_it_opens_at_the_line_with_most_of_the_query(project, scheme, chunk):
    text = f"how is the idle\n{FILLER}Idle sessions time out.\nAsk why.\n{FILLER}sessions\n"
    hit = top_hit(project, text, "how is the idle session", scheme=scheme, chunk=chunk)
    assert (hit.line, hit.snippet) == (8, "Idle sessions time out. Ask why. nothing much here")
    assert marked(hit) == ["Idle", "sessions"]


def test_a_phrase_wins_over_its_loose_words_even_across_a_line_end(project):
    hit = top_hit(project, f"fox quick brown\n{FILLER}then the\nquick fox ran\n", '"the quick fox" brown')
    assert (hit.line, marked(hit)) == (8, ["the", "quick", "fox"])


def test_a_phrase_is_found_far_into_a_whole_document(project):
    hit = top_hit(project, "be to not or\n" * 2000 + "or not to be\n", '"not to be"', chunk=None)
    assert hit.line == 2001


@pytest.mark.parametrize("query", ["open_db", "where is open_db defined", "store.open_db"])
def test_an_identifier_opens_at_its_definition(project, query):
    text = "/* open_db: open the db, as defined by the store */\nint open_db(void);\n\nint open_db(void)\n{\n}\n"
    assert top_hit(project, text, query, "a.c").line == 4


def test_a_definition_in_the_case_that_was_typed_is_preferred(project):
    assert top_hit(project, "def session():\n    pass\n\nclass Session:\n    pass\n", "Session", "a.py").line == 4


@pytest.mark.parametrize(
    ("padding", "needle", "query"),
    [
        ("lorem ipsum ", "needle ", "needle"),
        ("a,", "needle,", "needle"),
        ("x_", "needle_", "needle"),
        ("     ", "needle", "needle"),
        ("слово ", "иголка ", "иголки"),
        ("天気が良い。", "検索", "検索"),
        ("天気が良い。", "全文検索", '"全文検索"'),
    ],
)
def test_a_long_line_is_cut_around_the_match(project, padding, needle, query):
    hit = top_hit(project, f"first\n{padding * 3000}{needle}{padding * 3000}", query, chunk=None)
    assert len(hit.snippet) <= MAX_SNIPPET
    assert (hit.line, marked(hit)) == (2, [needle.strip(" ,_")])


def test_marks_follow_folding_and_identifier_parts():
    analyzer = Analyzer()
    text = "Straße, CAFÉ \ud800 and parseHttpHeaders"
    keys = {token.key for token in analyzer.tokens("strasse cafe header")}
    assert [text[start:stop] for start, stop in marks_in(text, analyzer, keys)] == ["Straße", "CAFÉ", "Headers"]


STEMS_REWRITTEN = ["dying", "die", "skies", "sky", "happy", "Happiness", "hoping", "possibility", "possible"]
PIECES = [*STEMS_REWRITTEN, "getUser", "ＡＢ", "café", "a.b", "c++", "x_y", "東京", "Häuser"]


@given(
    st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", "\n", "_", ".", "-", "(", "—"])), max_size=12),
    st.sampled_from(["english", "german", None]),
)
def test_the_shortcut_finds_what_analyzing_everything_would(pieces, language):
    analyzer, text = Analyzer(language), "".join(piece + separator for piece, separator in pieces)
    every = [token.term for token in analyzer.tokens(text)]
    for term in {*every, "absent"}:
        assert len(Words(text.encode(), analyzer).occurrences({term}).which) == every.count(term)
    # Many terms at once have their probes cut short.
    many = {*every, *(f"filler{number}" for number in range(100))}
    assert len(Words(text.encode(), analyzer).occurrences(many).which) == len(every)
