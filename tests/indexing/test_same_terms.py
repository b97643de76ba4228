"""Indexing, which analyzes in bulk, gives the terms that a query's analyzer gives, for any text."""

import tempfile
from collections import Counter

from hypothesis import example, given
from hypothesis import strategies as st

from tfidf_cli import Index
from tfidf_cli.analysis.sketch import sketch

FRAGMENTS = [
    *" \n_.-+#aAzZ09éİßǅΣж東京のไม่कि\u0301\u00ad\u200b\ufeff™½ﬁ．＿ｱ\u3000\x85\u2028",
    "parseHTTPHeader",
    "the",
    "C++",
]
LONG = st.builds(str.__mul__, st.sampled_from(["a", "aB", "é", "a_", "a.", "東"]), st.integers(3, 140))
TEXTS = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5) | LONG, max_size=25).map("".join)


@given(st.lists(TEXTS, min_size=8), st.sampled_from(["english", "turkish", None]), st.sampled_from([None, "english"]))
@example(
    [" ".join(f"a{chr(code)}b" for code in range(start, start + 256)) for start in range(0, 0x3400, 256)], None, None
)
def test_bulk_and_single_analysis_agree(texts, language, stopwords):
    with tempfile.TemporaryDirectory() as folder:
        index = Index.create(folder, chunk=None, language=language, stopwords=stopwords)
        index.add_records({"id": number, "text": text} for number, text in enumerate(texts))
        snapshot, analyzer = index.searcher.snapshot, index.searcher.analyzer
        for chunk in range(len(texts)):
            spans = analyzer.spans(snapshot.text(chunk))
            expected = Counter(token.key for span in spans for token in span.tokens)
            assert {key: snapshot.postings(key).count_at(chunk) for key in expected} == expected
            assert snapshot.value("chunk.length", chunk) == expected.total()
            segment, number = snapshot.locate(chunk)
            assert segment.sketches[number] == sketch(tuple(atom for span in spans for atom in span.atoms))
