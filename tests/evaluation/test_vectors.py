"""Neighbours, near-duplicates and the matrix, held to dense arithmetic and to search."""

import pickle
import random
import subprocess
import sys
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from tfidf_cli import Index, TfidfError
from tfidf_cli.errors import DamagedIndexError, InputError
from tfidf_cli.store.snapshot import Snapshot
from tfidf_cli.study import duplicates

pytestmark = pytest.mark.loops


@pytest.fixture(scope="module")
def ltc(texts):
    counts = {name: Counter(text.split()) for name, text in sorted(texts.items()) if text}
    words = sorted(set().union(*counts.values()))
    tf = np.array([[each[word] for word in words] for each in counts.values()])
    weights = (tf > 0) * (1 + np.log10(np.maximum(tf, 1))) * np.log10(len(tf) / (tf > 0).sum(axis=0))
    return list(counts), words, weights / np.linalg.norm(weights, axis=1, keepdims=True)


@pytest.mark.parametrize("chunk", [None, 20])
def test_neighbours_are_exact_at_any_chunk_size(indexes, ltc, chunk):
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


@pytest.mark.parametrize("letters", ["Lnu", "apb", "ntc", "bm25", "ql"])
def test_a_column_of_the_matrix_is_a_search_for_its_term(indexes, letters):
    weights, vocabulary, ids = indexes[20].matrix(letters)
    column = weights[:, [vocabulary.index("w30")]].toarray().ravel()
    hits = indexes[20].search("w30", f"{letters}.bnn" if len(letters) == 3 else letters, 1000, per_document=1000)
    rows = sorted(column.nonzero()[0], key=lambda row: -round(column[row], 10))
    assert [(ids[row], pytest.approx(column[row])) for row in rows] == [
        (hit.id, hit.score) for hit in hits if hit.score
    ]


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


@pytest.mark.parametrize("scheme", ["ltc", "Lnu", "apb", "ntc:slope=0.5", "bm25", "ql:mu=20"])
def test_a_new_text_is_weighted_as_the_chunk_with_that_text_is(indexes, texts, scheme):
    matrix = indexes[None].matrix(scheme)
    assert matrix.transform(texts[name] for name in matrix.ids).toarray() == pytest.approx(matrix.weights.toarray())


def test_the_matrix_names_the_documents_without_a_row_and_leaves_out_unknown_terms(project):
    matrix = project.index({"a": "Cafés running", "b": "running kiwi", "c": "?!", "d": "fig"}).matrix("nnc")
    assert (matrix.ids, matrix.without_row) == (["a", "b", "d"], ["c"])
    assert matrix.vocabulary == ["cafe", "café", "fig", "kiwi", "run"]
    assert matrix.transform(["kiwis zebra", "", "zebra"]).toarray().tolist() == [[0, 0, 0, 1, 0], [0] * 5, [0] * 5]
    copy = pickle.loads(pickle.dumps(matrix))
    assert (copy.ids, copy.without_row, copy.weights.nnz) == (matrix.ids, ["c"], 6)
    for call in (lambda: matrix.transform("kiwi"), lambda: copy.transform(["kiwi"])):
        with pytest.raises(InputError):
            call()


@pytest.mark.parametrize("scheme", ["ltc", "bm25", "ql:mu=20"])
def test_a_profile_has_the_highest_weights_of_the_documents_rows(indexes, texts, scheme):
    weights, vocabulary, ids = indexes[20].matrix(scheme)
    for name in (max(ids, key=lambda name: len(texts[name])), min(ids, key=lambda name: len(texts[name]))):
        highest = dict(zip(vocabulary, weights.toarray()[np.array(ids) == name].max(axis=0), strict=True))
        profile = indexes[20].explain(name, None, scheme.replace("ltc", "ltc.ltc"), 5)
        found = {term.score.term: term.weight for term in profile.terms}
        assert found == pytest.approx({term: highest[term] for term in found})
        assert list(found.values()) == pytest.approx(sorted(highest.values(), reverse=True)[: len(found)])
        assert (profile.chunks, profile.distinct_terms) == (ids.count(name), len(set(texts[name].split())))


def test_a_profile_needs_no_numpy(project):
    project.index({"a": "kiwi pear"})
    code = "import sys, tfidf_cli; print(len(tfidf_cli.Index.open().explain('a').terms), 'numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "2 False\n"


def test_the_top_terms_are_those_of_the_formula_when_few_are_weighed(tmp_path):
    chooser, words = random.Random(3), [f"w{number}" for number in range(9000)]
    counts = [Counter(chooser.choices(chooser.choices(words, range(9000), k=60), k=90)) for _ in range(200)]
    index = Index.create(tmp_path / ".tfidf", chunk=None)
    index.add_records({"id": number, "text": " ".join(each.elements())} for number, each in enumerate(counts))
    words = sorted(set().union(*counts))
    tf = np.array([[each[word] for word in words] for each in counts])
    df = (tf > 0).sum(axis=0)
    weights = (tf > 0) * (1 + np.log10(np.maximum(tf, 1))) * np.log10(200 / df)
    sums = (weights / np.linalg.norm(weights, axis=1, keepdims=True)).sum(axis=0)
    scores = dict(zip(words, sums * np.log(-200 * np.expm1(-tf.sum(axis=0) / 200) / df), strict=True))
    found = index.terms(limit=30)
    assert [term.df for term in found.terms] == sorted(df, reverse=True)[:30]
    assert [scores[term.word] for term in found.distinctive] == pytest.approx(sorted(scores.values())[::-1][:30])


def test_a_document_in_several_pieces_is_one_vector_and_what_is_saved_follows_the_index(project):
    index = project.index({"long": "kiwi kiwi Pears pears pear\n" * 220_000, "b": "kiwi pear", "c": "fig", "d": "x"})
    for _ in range(2):
        (near,) = Index.open().similar("long", "nnc")
        assert (near.id, near.score) == ("b", pytest.approx(5 / 26**0.5))
        assert [term for term, _ in near.terms] == ["pears", "kiwi"]
    assert len(list(Path(index.path).glob("*.cache"))) == 1
    project.write({"b": "kiwi"})
    index.refresh()
    assert index.similar("long", "nnc")[0].score == pytest.approx(2 / 13**0.5)


def test_terms_that_the_text_lacks_are_damage(project, monkeypatch):
    index = project.index({"a": "kiwi pear", "b": "kiwi plum", "c": "fig"})
    monkeypatch.setattr(Snapshot, "text", lambda *_: b"something else")
    for call in (index.terms, lambda: index.explain("a"), lambda: index.similar("a")):
        with pytest.raises(DamagedIndexError, match="check --repair"):
            call()


def test_any_schemes_can_be_compared(indexes):
    schemes = ["bm25", "ql", "bm25:feedback=rm3", "lnc.ltc:feedback=rocchio"]
    for scheme, ranking in zip(schemes, indexes[20].compare("w30 w41", schemes), strict=True):
        assert [each.hit.id for each in ranking.placed] == [hit.id for hit in indexes[20].search("w30 w41", scheme)]
        first = [hit.id for hit in indexes[20].search("w30 w41", "bm25", None)]
        for hit, first_rank in ranking.placed:
            assert first_rank == (first.index(hit.id) + 1 if hit.id in first else None)
