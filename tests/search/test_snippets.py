"""Which lines a snippet shows, what it marks, and that it stays bounded."""

import pytest

from tfidf_cli.search.snippets import MAX_SNIPPET

pytestmark = pytest.mark.loops

FILLER = "nothing much here\n" * 6


def top_hit(project, text, query, name="a.txt", scheme=None, **settings):
    return project.index({name: text}, **settings).search(query, scheme)[0]


def marked(hit):
    return [hit.snippet[start:stop] for start, stop in hit.marks(hit.snippet)]


@pytest.mark.parametrize("scheme", ["blend", "bm25", "lnc.ltc"])
@pytest.mark.parametrize("chunk", [200, None])
def test_it_opens_at_the_line_with_most_of_the_query(project, scheme, chunk):
    text = f"the idle is how\n{FILLER}Idle sessions time out.\nAsk why.\n{FILLER}sessions\n"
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


def test_marks_follow_folding_and_identifier_parts(project):
    text = "Straße, CAFÉ \ud800 and parseHttpHeaders"
    hit = top_hit(project, "strasse cafe header", "strasse cafe header")
    assert [text[start:stop] for start, stop in hit.marks(text)] == ["Straße", "CAFÉ", "Headers"]


def test_the_heading_and_lines_are_those_of_the_line_shown(project):
    text = "def send_file(path):\n    return path\n\n\ndef send_folder(path):\n    if path:\n        yak()\n"
    hit = top_hit(project, text, "send_folder", "a.py")
    assert (hit.heading, hit.line, hit.start_line) == ("send_folder", 5, 1)
    assert [line[:2] for line in hit.lines] == [
        (5, "def send_folder(path):"),
        (6, "    if path:"),
        (7, "        yak()"),
    ]


def test_a_pasted_message_opens_at_the_line_that_prints_it(project):
    text = f'# themes: open, could, theme\n{FILLER}fail(f"Could not open theme {{name}}. Is it installed?")\n'
    assert top_hit(project, text, 'Error: Could not open theme "dusk". Is it installed?', "a.py").line == 8
