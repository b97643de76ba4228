"""Ids, order and scores are those of the naive scorer, whatever the corpus, scheme, filters and segments."""

import itertools
import random
import tempfile
from fnmatch import fnmatch
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import Oracle

from tfidf_cli import Index
from tfidf_cli.analysis.chunker import cut
from tfidf_cli.document import Piece

pytestmark = pytest.mark.loops

SIDES = ["".join(letters) for letters in itertools.product("nlabL", "ntp", "ncub")]
WORDS = [f"w{number}" for number in range(300)] + ["ж", "東"]


def with_keys(names, **keys):
    chosen = st.fixed_dictionaries({}, optional={key: st.sampled_from(values) for key, values in keys.items()})
    return st.builds(
        lambda name, values: f"{name}:{','.join(f'{key}={value}' for key, value in values.items())}".rstrip(":"),
        names,
        chosen,
    )


BM25 = with_keys(st.just("bm25"), k1=[0, 0.4, 2, 100], b=[0, 0.3, 1])
QL = with_keys(st.just("ql"), mu=[1, 50])
SMART = with_keys(
    st.builds("{}.{}".format, st.sampled_from(SIDES), st.sampled_from(SIDES)),
    log=["e", "2"],
    a=[0, 0.4, 1],
    slope=[0, 0.25, 0.6, 1],
    pivot=[0.5, 10],
    alpha=[0, 0.3, 1],
    idf=["smooth", "plus-one", "odds", "bm25"],
)
PLAIN = st.one_of(st.just("bm25"), BM25, QL, st.sampled_from(["lnc.ltc", "ltc.ltc", "Lnu.ltu"]), SMART)
FEEDBACK = st.builds(
    "{}:feedback={}{}".format,
    st.sampled_from(["bm25", "ql", "lnc.ltc"]),
    st.sampled_from(["rm3", "rocchio"]),
    st.sampled_from(["", ",fb_docs=2,fb_terms=3", ",fb_weight=0.9", ",fb_weight=0"]),
)
SCHEMES = st.one_of(PLAIN, PLAIN, FEEDBACK)


def skewed_text(chance, words):
    """Words by Zipf's law, in paragraphs. Now and then one is repeated more often than a byte can count."""
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    paragraphs = [
        " ".join(chance.choices(words, weights, k=int(chance.lognormvariate(2, 1)) % 90))
        for _ in range(chance.choice([1, 1, 1, 2, 6]))
    ]
    if chance.random() < 0.02:
        paragraphs.append(f"{chance.choice(words[:20])} " * chance.choice([255, 256, 700]))
    return "\n\n".join(paragraphs)


def chunk_texts(text, size):
    data = text.encode()
    starts = [chunk.start for chunk in cut(Piece(data), "", size)[1]]
    return [data[start:stop].decode() for start, stop in zip(starts, [*starts[1:], None], strict=True)]


def build(folder, batches, size=None, deleted=()):
    """An index with a segment for each batch, which still has the places of dead records, and its oracle."""
    index, texts = Index.create(Path(folder) / ".tfidf", chunk=size, language=None), {}
    with mock.patch("tfidf_cli.sync.writer.merge_groups", return_value=[]):
        for batch in batches:
            index.add_records([{"id": name, "text": text} for name, text in batch.items()])
            texts |= batch
        if len(deleted) % 2:  # which builds their segments again
            index.delete_records(deleted)
        else:  # which leaves their old text in place, as deleted rows
            index.add_records([{"id": name, "text": ""} for name in deleted])
    return index, Oracle({name: chunk_texts(text, size) for name, text in texts.items() if name not in deleted})


def assert_agrees(index, oracle, query, scheme, limit=10, per_document=1, every=False, exclude=(), glob=None):
    def keep(name):
        terms = oracle.terms_of[name]
        has_words = terms.issuperset(query.split()) or not every
        return has_words and terms.isdisjoint(exclude) and fnmatch(name, glob or "*")

    filters = {"per_document": per_document, "require_all": every, "exclude": exclude, "globs": glob or ()}
    hits = index.search(query, scheme, limit, plain=True, **filters)
    expected = oracle.search(query, scheme, limit, per_document, keep)
    assert [(hit.id, hit.text) for hit in hits] == [(chunk.id, chunk.text) for chunk, _ in expected]
    assert [hit.score for hit in hits] == pytest.approx([score for _, score in expected], rel=1e-9, abs=1e-12)
    assert hits.total == len(oracle.search(query, scheme, 10**9, 1, keep))
    for hit in hits[:2]:
        assert sum(term.contribution for term in hit.terms) == pytest.approx(hit.score, rel=1e-9, abs=1e-12)


def check_random_corpus(chance, count, words, size, segments, schemes):
    names = [f"d{number}" for number in range(count)]
    texts = [skewed_text(chance, words) for _ in range(count)]
    batches = [
        {name: chance.choice(texts) for name in chance.sample(names, chance.randint(count // segments, count))}
        for _ in range(segments)
    ]
    deleted = chance.sample(names, chance.choice([0, count // 10, count // 2]))
    with tempfile.TemporaryDirectory() as folder:
        index, oracle = build(folder, batches, size, deleted)
        for scheme in schemes:
            asked = [
                chance.choice(words[: chance.choice([3, 20, 400])]) for _ in range(chance.choice([1, 2, 3, 5, 30]))
            ]
            assert_agrees(
                index,
                oracle,
                " ".join(asked + ["absent"] * (chance.random() < 0.1)),
                scheme,
                limit=chance.choice([1, 2, 3, 10, 10, 1000]),
                per_document=chance.choice([1, 1, 2, 50]),
                every=chance.random() < 0.15,
                exclude=chance.sample(words[:20], chance.random() < 0.2),
                glob=chance.choice([None, None, None, "d1*", "*[0-4]"]),
            )


SEEDS = st.integers(0, 2**32).map(random.Random)


@given(SEEDS, st.integers(1, 8), st.sampled_from([None, 5]), st.integers(1, 3), st.lists(SCHEMES, min_size=8))
def test_tiny_corpora_full_of_ties_and_zero_weights(chance, count, size, segments, schemes):
    check_random_corpus(chance, count, WORDS[-4:], size, segments, schemes)


@settings(max_examples=settings().max_examples // 3)
@given(SEEDS, st.integers(300, 600), st.sampled_from([None, 20]), st.integers(1, 4), st.lists(SCHEMES, min_size=20))
def test_skewed_corpora_in_which_most_chunks_are_pruned(chance, count, size, segments, schemes):
    check_random_corpus(chance, count, WORDS, size, segments, schemes)


@settings(max_examples=settings().max_examples // 10)
@given(SEEDS, st.lists(SCHEMES, min_size=8, max_size=8))
def test_documents_that_lie_across_windows(chance, schemes):
    check_random_corpus(chance, 400, WORDS, 4, 2, schemes)


def test_all_3600_combinations(tmp_path):
    texts = ["a a a b c", "a b b d ж", "a e e e e f", "a c g", "a h h c", "a", " ", "a i j k l m"]
    index, oracle = build(tmp_path, [{f"d{number}": text for number, text in enumerate(texts)}])
    query = "a b b c e ж absent"
    schemes = [f"{chunk}.{asked}" for chunk in SIDES for asked in SIDES]
    assert len(schemes) == 3600
    for scheme in schemes:
        hits, expected = index.search(query, scheme, plain=True), oracle.search(query, scheme)
        assert [hit.id for hit in hits] == [chunk.id for chunk, _ in expected], scheme
        assert all(abs(hit.score - score) < 1e-9 for hit, (_, score) in zip(hits, expected, strict=True)), scheme


@pytest.mark.parametrize("scheme", ["bm25", "nnn.nnn", "anc.ltc", "Lnu.ltu"])
def test_counts_that_need_more_than_two_bytes(tmp_path, scheme):
    texts = {f"d{count}": "x " * count + "y" for count in (1, 254, 255, 256, 257, 65_535, 65_536, 70_000)}
    assert_agrees(*build(tmp_path, [texts | {"other": "y z"}]), "x z", scheme)


def test_thousands_of_ties_are_listed_by_id(tmp_path):
    names = [f"d{number}" for number in range(2500)]
    index, oracle = build(tmp_path, [dict.fromkeys(names[start::2], "x y") for start in (1, 0)])
    assert_agrees(index, oracle, "x", "bm25")
    assert_agrees(index, oracle, "x y", "ltc.ltc")


@pytest.mark.parametrize("scheme", ["bm25", "ql:mu=5"])
def test_weighted_words_multiply_their_contributions(tmp_path, scheme):
    index, _ = build(tmp_path, [{"a": "x y y", "b": "x z z z z", "c": "w w w w w w"}])
    x, y = ({hit.id: hit.score for hit in index.search(word, scheme)} for word in "xy")
    weighted = {hit.id: hit.score for hit in index.search({"x": 3, "y": 0.5}, scheme)}
    assert weighted == pytest.approx({name: 3 * x[name] + 0.5 * y.get(name, 0) for name in x})
