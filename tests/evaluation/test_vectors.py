"""Neighbours, near-duplicates and the matrix, held to dense arithmetic and to search."""

import sys
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from tfidf_cli import Index, TfidfError
from tfidf_cli.errors import DamagedIndexError
from tfidf_cli.store.snapshot import Snapshot
from tfidf_cli.store.words import Words
from tfidf_cli.study import duplicates, saving, vectors


@pytest.fixture(autouse=True)
def _many_small_batches(monkeypatch):
    monkeypatch.setattr(vectors, "_BLOCK", 300)
    monkeypatch.setattr(duplicates, "_BATCH", 500)
    monkeypatch.setattr(duplicates, "_SORTED_AT_ONCE", 200)


@pytest.fixture(scope="module")
def ltc(texts):
    counts = {name: Counter(text.split()) for name, text in sorted(texts.items()) if text}
    words = sorted(set().union(*counts.values()))
    tf = np.array([[each[word] for word in words] for each in counts.values()])
    weights = (tf > 0) * (1 + np.log10(np.maximum(tf, 1))) * np.log10(len(tf) / (tf > 0).sum(axis=0))
    return list(counts), words, weights / np.linalg.norm(weights, axis=1, keepdims=True)


@pytest.mark.parametrize(("chunk", "few_terms"), [(None, 1000), (20, 1000), (20, 0)])
def test_neighbours_are_exact_at_any_chunk_size(indexes, ltc, monkeypatch, chunk, few_terms):
    monkeypatch.setattr(vectors, "_FEW_TERMS", few_terms)
    ids, words, weights = ltc
    for row in range(0, len(ids), 15):
        cosines = dict(zip(ids, weights @ weights[row], strict=True))
        expected = sorted(set(ids) - {ids[row]}, key=lambda name: (-round(cosines[name], 10), name))[:6]
        found = indexes[chunk].similar(ids[row], limit=6)
        assert [(each.id, each.score) for each in found] == [(name, pytest.approx(cosines[name])) for name in expected]
        products = dict(zip(words, weights[row] * weights[ids.index(found[0].id)], strict=True))
        assert dict(found[0].terms) == pytest.approx({term: products[term] for term, _ in found[0].terms})
        assert [value for _, value in found[0].terms] == pytest.approx(
            sorted(filter(None, products.values()))[::-1][:10]
        )


@pytest.mark.parametrize("scheme", ["lnc.ltc", "atc.Lpc", "ntc.ntc:log=e,idf=smooth"])
def test_a_neighbours_cosine_is_its_score_with_the_document_as_the_query(indexes, texts, scheme):
    name = max(texts, key=lambda name: len(texts[name]))
    hits = [hit for hit in indexes[None].search(texts[name], scheme, 9) if hit.id != name][:8]
    found = indexes[20].similar(name, scheme, 8)
    assert [(each.id, each.score) for each in found] == [(hit.id, pytest.approx(hit.score)) for hit in hits]


def test_a_chunk_is_compared_with_the_chunks_of_other_documents(project):
    pears, plums = "pear tree orchard harvest " * 5, "plum jam sugar jar " * 5
    files = {
        "a.txt": f"{pears}\n\n{plums}\n\n{plums}",
        "b.txt": f"{'other ' * 20}\n\n{plums}\n\n{plums}",
        "c.txt": pears,
    }
    index = project.index(files, chunk=20)
    assert [(each.id, each.line, round(each.score, 9)) for each in index.similar("a.txt:3")] == [("b.txt", 3, 1)]


@pytest.mark.parametrize("threshold", [0.3, 0.6, 0.9, 1])
def test_no_near_duplicate_is_missed(indexes, ltc, threshold):
    ids, _, weights = ltc
    cosines = weights @ weights.T
    pairs = [(a, b) for a, b in combinations(range(len(ids)), 2) if cosines[a, b] >= threshold - 1e-9]
    pairs.sort(key=lambda pair: -round(cosines[pair], 10))
    found = indexes[20].near_duplicates(threshold)
    assert [(pair.first.id, pair.second.id) for pair in found] == [(ids[a], ids[b]) for a, b in pairs]
    assert [pair.score for pair in found] == pytest.approx([cosines[pair] for pair in pairs])
    assert indexes[20].near_duplicates(threshold, limit=1).total == len(pairs) >= 10


def test_too_many_pairs_are_refused(indexes, monkeypatch):
    monkeypatch.setattr(duplicates, "MAX_STEPS", 1000)
    with pytest.raises(TfidfError, match="Raise --threshold"):
        indexes[None].near_duplicates(0.1)


def test_the_matrix_holds_the_textbook_weights(indexes, ltc):
    weights, vocabulary, ids = indexes[None].matrix("ltc")
    assert (ids, vocabulary) == ltc[:2]
    assert weights.toarray() == pytest.approx(ltc[2])


@pytest.mark.parametrize("letters", ["Lnu", "apb", "ntc", "bm25"])
def test_a_column_of_the_matrix_is_a_search_for_its_term(indexes, letters):
    weights, vocabulary, ids = indexes[20].matrix(letters)
    column = weights[:, [vocabulary.index("w30")]].toarray().ravel()
    hits = indexes[20].search("w30", f"{letters}.bnn".replace("bm25.bnn", "bm25"), 1000, per_document=1000)
    rows = sorted(column.nonzero()[0], key=lambda row: -round(column[row], 10))
    assert [(ids[row], pytest.approx(column[row])) for row in rows] == [(hit.id, hit.score) for hit in hits]


def test_only_the_matrix_needs_scipy(indexes, monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy.sparse", None)
    assert indexes[None].near_duplicates()
    with pytest.raises(TfidfError, match=r"\[matrix\]"):
        indexes[None].matrix()


@pytest.mark.parametrize("texts_", [[], [""], ["alone"], ["same", "same"]])
def test_a_corpus_with_nothing_to_weigh(tmp_path, texts_):
    index = Index.create(tmp_path / ".tfidf")
    index.add_records({"id": number, "text": text} for number, text in enumerate(texts_))
    assert index.near_duplicates() == []
    assert index.matrix().weights.nnz == 0
    assert [term.word for term in index.terms().terms] == list(filter(None, texts_[:1]))
    assert not texts_ or index.similar("0") == []


def test_what_is_saved_follows_the_index(project, monkeypatch):
    monkeypatch.setattr(saving, "_WORTH_SAVING", 0)
    index = project.index({"a": "kiwi pear", "b": "kiwi plum", "c": "fig"})
    assert [Index.open(index.path).status().terms for _ in range(2)] == [4, 4]
    assert len(list(Path(index.path).glob("*.cache"))) == 1
    Path("b").unlink()
    index.refresh()
    assert index.status().terms == 3


def test_terms_that_the_text_or_the_word_lists_lack_are_damage(project, monkeypatch):
    index = project.index({"a": "kiwi pear", "b": "kiwi plum"})
    monkeypatch.setattr(Snapshot, "text", lambda *_: b"something else")
    monkeypatch.setattr(Words, "all", lambda _: ["kiwi"])
    for call in (index.terms, index.matrix):
        with pytest.raises(DamagedIndexError, match="check --repair"):
            call()
    assert index.similar("a") == []
