"""Phrases are found wherever a naive matcher finds them: across lines, chunks and the pieces of a large file."""

import random
import re

import pytest
from disks import ids, use_small_pieces

pytestmark = pytest.mark.loops

WORDS = ["the", "of", "Kiwi", "kiwis", "pear", "café", "x1", "東"]
GAPS = [" ", " ", " ", "\n", "\n\n", ", ", "_", ". ", "\n\n" + "* " * 90 + "\n\n"]


def atoms(text):
    return " " + " ".join(re.findall(r"[a-z0-9]+|東", text.lower().replace("é", "e"))) + " "


@pytest.mark.parametrize(("chunk", "stopwords"), [(2, None), (8, None), (8, ["the"]), (None, None)])
def test_against_a_naive_matcher(project, monkeypatch, chunk, stopwords):
    use_small_pieces(monkeypatch)
    monkeypatch.setattr("tfidf_cli.sync.writer.merge_groups", lambda *_: [])
    chance = random.Random(chunk)

    def text():
        return "".join(chance.choice(WORDS) + chance.choice(GAPS) for _ in range(chance.choice([1, 3, 40])))

    files = {f"{number}.txt": text() for number in range(12)}
    index = project.index(files, chunk=chunk, stopwords=stopwords)
    for _ in range(2):  # each file's new end lands in another segment than its start
        files = {name: old + text() for name, old in files.items()}
        project.write(files)
        index.refresh()

    def phrase():
        words = atoms(chance.choice(list(files.values()))).split()
        start = chance.randrange(len(words))
        words = words[start : start + chance.choice([1, 2, 3, 4, 6, 25])]
        return " ".join(words[:: chance.choice([1, 1, 1, -1])])

    for _ in range(50):
        phrases = {phrase() for _ in range(chance.choice([1, 1, 2]))}
        holders = [{name for name, whole in files.items() if f" {each} " in atoms(whole)} for each in phrases]
        if (len(phrases) > 1 and not all(holders)) or (
            stopwords and any(set(each.split()) == {"the"} for each in phrases)
        ):
            continue
        query, expected = " ".join(f'"{each}"' for each in phrases), set.intersection(*holders)
        assert ids(index, query) == sorted(expected), query
        first = [hit.id for hit in index.search(query, chance.choice(["blend", "lnc.ltc"]), 1)]
        assert len(first) == bool(expected)
        assert expected.issuperset(first)


def test_the_hit_is_the_chunk_with_the_phrase(project):
    index = project.index({"a.md": "# One\n\npear pear and kiwi kiwi\n\n# Two\n\nfirst a\nkiwi\npear came"})
    assert [(hit.heading, hit.line) for hit in index.search("“kiwi pear”", per_document=5)] == [("Two", 8)]


def test_a_phrase_does_not_run_from_one_document_into_the_next(project):
    assert ids(project.index({"a": "pear and kiwi", "b": "pear and kiwi"}), '"kiwi pear"') == []


def test_a_rare_phrase_of_common_words_is_found_far_down_the_ranking(project):
    index = project.index()
    texts = ["pear pear kiwi kiwi"] * 400 + ["kiwi pear " + "filler " * 50]
    index.add_records({"id": number, "text": text} for number, text in enumerate(texts))
    assert [hit.id for hit in index.search('"kiwi pear"', limit=1)] == ["400"]


def test_a_phrase_that_occurs_nowhere(project):
    index = project.index({"a": "login failed for user"})
    assert ids(index, '"user login"') == []
    hits = index.search('failed "user login"')
    assert ([hit.id for hit in hits], hits.notes) == (
        ["a"],
        ['The phrase "user login" occurs nowhere, so it was ranked as plain words.'],
    )
    assert ids(index, '"user login"', plain=True) == ["a"]


@pytest.mark.parametrize("chunk", [3, None])
def test_a_phrase_passes_over_the_target_of_a_link(project, chunk):
    text = "Please read [the guide](https://example.com/setup) before you\nstart the server today.\n"
    index = project.index({"a.md": text, "b.md": "start you before"}, chunk=chunk)
    for phrase in ("the guide before you start the server", "you start", "example.com/setup"):
        assert ids(index, f'"{phrase}"') == ["a.md"]


def test_quotes_are_text_when_five_words_stand_outside_them(project):
    index = project.index({"a": "could not open theme from folder", "b": "dusk"})
    assert ids(index, 'open theme "dusk"') == ["b"]
    hits = index.search('could not open theme "dusk" from folder')
    assert ([hit.id for hit in hits], "quotes were taken as text" in hits.notes[0]) == (["a", "b"], True)
