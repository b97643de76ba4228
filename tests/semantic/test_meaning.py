"""What `semantic` does to a ranking and to its arithmetic."""

import pickle

import numpy as np
import pytest

from tfidf_cli import Index
from tfidf_cli.search import meaning
from tfidf_cli.semantic.embeddings import cosines

QUESTION = "kill a running SQL command in the database"


def ids(hits):
    return [hit.id for hit in hits]


def scored(hits):
    return [(hit.id, hit.start_line, hit.score) for hit in hits]


def test_meaning_lifts_the_answer_over_a_chunk_with_more_of_the_words(index):
    assert index.search(QUESTION)[0].id == "home/weeds.md"
    assert index.search(QUESTION, semantic=True)[0].id == "db/cancel.md"


def test_a_chunk_with_none_of_the_words_is_found_once_the_index_is_embedded(index):
    before = index.search("canine", semantic=True, plain=True)
    assert not before and "index --semantic" in before.notes[0]
    index.embed()
    results = index.search("canine", semantic=True)
    assert (results[0].id, results.unknown_terms, results.notes) == ("home/dog.md", ["canine"], [])
    assert [term.term for term in results[0].terms] == ["meaning"]
    assert results[0].snippet.startswith("The puppy")


@pytest.mark.parametrize("query", ["quarterly dividend taxation", "?!", "\ud800"])
def test_a_query_unlike_everything_matches_nothing(embedded, query):
    assert embedded.search(query, semantic=True) == []


@pytest.mark.parametrize("scheme", ["blend", "bm25", "lnc.ltc", "nnn.nnn", "npn.npn"])
@pytest.mark.parametrize("query", [QUESTION, "the", "feline milk", "pupp*"])
def test_the_parts_add_up_and_leave_the_scheme_alone(embedded, scheme, query):
    by_words = {hit.id: hit.score for hit in embedded.search(query, scheme)}
    results = embedded.search(query, scheme, semantic=True)
    assert by_words.keys() <= set(ids(results))
    assert [hit.score for hit in results] == sorted((hit.score for hit in results), reverse=True)
    for hit in results:
        *_, term = hit.breakdown
        (part,) = term.parts
        inputs = dict(part.inputs)
        assert (term.term, term.stem, term.tf, term.df) == ("meaning", "", 0, 0)
        assert term.contribution == pytest.approx(inputs["w"] * inputs["best"] * max(0, inputs["cosine"]))
        assert hit.score == pytest.approx(sum(each.contribution for each in hit.terms))
        assert hit.score - term.contribution == pytest.approx(by_words.get(hit.id, hit.score - term.contribution))


@pytest.mark.parametrize("query", [QUESTION, "canine", "feline milk"])
def test_explain_agrees_with_search(embedded, query):
    for hit in embedded.search(query, semantic=True):
        explanation = embedded.explain(hit.id, query, semantic=True)
        assert (explanation.rank, explanation.score) == (hit.rank, hit.score)
        assert explanation.terms[-1] == hit.breakdown[-1]
    assert embedded.explain("home/bread.md", "canine", semantic=True).rank is None


@pytest.mark.parametrize(
    ("query", "weight"),
    [
        ("slow_query", 0.01),
        ("planner --cost", 0.01),
        ("sendSignal", 0.01),
        ("slow_query or sendSignal", 0.01),
        ("SIG_INT signal", 0.01),
        ("CANCEL SLOW QUERY", 3),
        ("slow query", 3),
        ("a slow_query or two", 3),
    ],
)
def test_meaning_counts_for_little_when_the_query_is_an_identifier(index, query, weight):
    (part,) = index.search(query, semantic=True)[0].breakdown[-1].parts
    assert dict(part.inputs)["w"] == weight


def test_an_english_model_does_not_reorder_text_in_another_script(project, model_folder):
    index = project.index({"a.txt": "Щенок грызёт кость", "b.txt": "Котёнок пьёт молоко", "c.txt": "Un café crème"})
    index.embed()
    results = index.search("молоко", semantic=True)
    assert ids(results) == ["b.txt"] and "multilingual" in results.notes[0]
    assert index.search("café", semantic=True).notes == []


def test_phrases_and_filters_bind(embedded):
    def found(query, **filters):
        return ids(embedded.search(query, semantic=True, **filters))

    assert set(found("furry pets")) == {"home/dog.md", "home/cat.md"}
    assert found("furry pets", globs="c*.md") == ["home/cat.md"]
    assert found("furry pets", exclude="sofa") == ["home/dog.md"]
    assert found("furry pets", since="1d") == found("furry pets")
    assert found("furry pets", since="2999-01-01") == []
    assert found('furry pets "bake the loaf"') == ["home/bread.md"]
    assert found('"furry pets"') == []
    assert found("kitten milk", require_all=True) == ["home/cat.md"]


@pytest.mark.parametrize("query", ["furry pets", "furry pets milk", {"furry": 1, "pets": 2, "milk": 0.1}, "pupp* pets"])
@pytest.mark.parametrize(
    ("filters", "passing"),
    [
        ({}, ""),
        ({"within": "home/dog.md"}, "dog"),
        ({"match": "milk OR loaf"}, "cat bread"),
        ({"exclude": '"laps up"'}, "dog bread"),
        ({"where": "date<2000-01-01"}, "none"),
        ({"exclude_types": "md"}, "none"),
    ],
)
def test_filters_and_orders_keep_the_matches_and_the_total(embedded, query, filters, passing):
    everything = embedded.search(query, "bm25", None, semantic=True)
    expected = {name for name in ids(everything) if not passing or name[5:-3] in passing.split()}
    assert "home/dog.md" in ids(everything)
    for sort in ("score", "path", "date"):
        found = embedded.search(query, "bm25", None, semantic=True, sort=sort, **filters)
        assert set(ids(found)) == expected
        first = embedded.search(query, "bm25", 1, semantic=True, sort=sort, **filters)
        assert (first.total, scored(first)) == (len(expected), scored(found)[:1])
        assert sort != "path" or ids(found) == sorted(expected)


def test_results_pickle(embedded):
    results = embedded.search("canine dough", semantic=True)
    assert pickle.loads(pickle.dumps(results)).to_dict() == results.to_dict()
    assert results.total == len(results) > 1


def test_results_depend_neither_on_the_limit_nor_on_earlier_searches(project, model_folder, monkeypatch, passages):
    monkeypatch.setattr(meaning, "POOL", 3)
    things = ["apple", "truck", "violin", "glacier", "banana", "hammer", "cherry", "cloud"]
    index = project.index({f"{n}.txt": f"fresh {thing}" + " again" * n for n, thing in enumerate(things)})
    first = index.search("fresh fruit", semantic=True)
    assert len(passages) == 3
    assert [hit.breakdown[-1].contribution > 0 for hit in first] == [True] * 3 + [False] * 5
    index.search("banana cherry cloud", semantic=True)
    for limit in (1, 4, 10):
        assert scored(Index.open().search("fresh fruit", limit=limit, semantic=True)) == scored(first)[:limit]


def test_a_document_is_shown_at_the_chunk_that_means_the_most(project, model_folder):
    text = "Taxes are due in April for every firm.\n\nThe puppy barks and chews a bone.\n\nA hound howls at night.\n"
    index = project.index({"a.txt": text}, chunk=7)
    index.embed()
    assert [hit.start_line for hit in index.search("young dog", semantic=True)] == [3]
    both = index.search("young dog", semantic=True, per_document=3)
    assert [hit.start_line for hit in both] == [3, 5]
    assert index.explain("a.txt:5", "young dog", semantic=True).score == pytest.approx(both[1].score)


def test_no_document_loses_what_blend_gave_it(project, model_folder):
    index = project.index({f"{n}.txt": f"red fox {'far ' * n}\n\n" * 3 for n in range(12)}, chunk=3)
    usual = {hit.id: hit.score for hit in index.search("red fox", limit=12)}
    for hit in index.search("red fox", limit=12, semantic=True):
        assert hit.score - hit.breakdown[-1].contribution >= usual[hit.id] - 1e-9


def test_several_indexes_rank_as_one(embedded, project):
    for folder in ("db", "home"):
        Index.create(f"{folder}.index").add_paths(folder)
    both = Index.open(["db.index", "home.index"])
    both.embed()
    for query in (QUESTION, "canine"):
        assert scored(both.search(query, semantic=True)) == scored(embedded.search(query, semantic=True))
    for hit in Index.open(["db.index", "home.index"], stats="local").search(QUESTION, semantic=True):
        assert hit.score == pytest.approx(sum(term.contribution for term in hit.terms))


def test_cosines_are_those_of_the_textbook():
    rows = np.random.default_rng(0).integers(-127, 128, (20, 384)).astype(np.int8)
    units = rows / np.linalg.norm(rows.astype(float), axis=1, keepdims=True)
    assert cosines(rows, rows[0]) == pytest.approx(units @ units[0], abs=1e-12)
    assert cosines(np.zeros_like(rows), rows[0]).tolist() == [0] * 20
