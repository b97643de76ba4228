"""Other libraries, given the same tokens, give the same scores where their formula is ours."""

import numpy as np
import pytest

from tfidf_cli import Index

QUERY = "signing secret rotation after a webhook timeout timeout"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, request):
    """The tokens of the sample documents and of the query, and a function that gives our score for each document."""
    texts = [path.read_text("utf-8") for path in sorted((request.config.rootpath / "sample_corpus").rglob("*.md"))]
    index = Index.create(tmp_path_factory.mktemp("peers") / "index", chunk=None)
    index.add_records({"id": number, "text": text} for number, text in enumerate(texts))

    def scores(scheme):
        found = {int(hit.id): hit.score for hit in index.search(QUERY, scheme, len(texts), plain=True)}
        assert len(found) > 10
        return pytest.approx([found.get(number, 0) for number in range(len(texts))], rel=1e-5)

    *documents, query = map(index.searcher.analyzer.terms, [*texts, QUERY])
    return documents, query, scores


@pytest.mark.parametrize(
    ("options", "scheme"),
    [
        ({}, "ntc.ntc:log=e,idf=smooth"),
        ({"sublinear_tf": True}, "ltc.ltc:log=e,idf=smooth"),
        ({"binary": True, "use_idf": False, "norm": None}, "bnn.bnn"),
    ],
)
def test_scikit_learn(corpus, options, scheme):
    documents, query, scores = corpus
    vectorizer = pytest.importorskip("sklearn.feature_extraction.text").TfidfVectorizer(analyzer=list, **options)
    matrix = vectorizer.fit_transform(documents)
    assert (matrix @ vectorizer.transform([query]).T).toarray().ravel().tolist() == scores(scheme)


@pytest.mark.filterwarnings("ignore:divide by zero:RuntimeWarning:gensim.models.tfidfmodel")
@pytest.mark.parametrize("letters", ["nfc", "lfc", "afn", "bfc", "Lnn", "npc"])
def test_gensim(corpus, letters):
    documents, query, scores = corpus
    gensim = pytest.importorskip("gensim")
    words = gensim.corpora.Dictionary(documents)
    model = gensim.models.TfidfModel(dictionary=words, smartirs=letters)
    *vectors, asked = (
        gensim.matutils.sparse2full(model[words.doc2bow(each)], len(words)) for each in [*documents, query]
    )
    ours = letters.replace("f", "t")
    assert (np.array(vectors) @ asked).tolist() == scores(f"{ours}.{ours}:log=2")


@pytest.mark.parametrize(("k1", "b"), [(1.2, 0.75), (0.9, 0.4)])
def test_bm25s(corpus, k1, b):
    documents, query, scores = corpus
    retriever = pytest.importorskip("bm25s").BM25(k1=k1, b=b, method="lucene")
    retriever.index(documents, show_progress=False)
    assert retriever.get_scores(query).tolist() == scores(f"bm25:k1={k1},b={b}")
