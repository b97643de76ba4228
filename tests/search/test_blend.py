"""`blend` against a naive reading of docs/blend.md, and the orderings that it exists to give."""

import math
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tfidf_cli import Index
from tfidf_cli.errors import SchemeError
from tfidf_cli.ranking.blend import counts
from tfidf_cli.ranking.blend.ranker import BlendRanker
from tfidf_cli.ranking.plan import Options

STEMS = {"cat": "cat", "cats": "cat", "dog": "dog", "dogs": "dog", "owl": "owl", "yak": "yak", "the": "the"}
words = st.sampled_from(sorted(STEMS))
sections = st.tuples(
    st.lists(words, min_size=1, max_size=2), st.lists(words, min_size=1, max_size=14), st.none() | words
)
names = st.sampled_from([f"{word}/{number}.md" for word in ("cat", "owl", "x") for number in range(6)])
edits = st.dictionaries(names, st.none() | st.lists(sections, min_size=1, max_size=3), min_size=1, max_size=12)


def markdown(document):
    """Each section is one chunk: a heading, some words, and maybe a definition list that defines one."""
    return "".join(
        f"## {' '.join(heading)}\n\n{' '.join(body)}\n\n" + (f"{defined}\n: .\n\n" if defined else "")
        for heading, body, defined in document
    )


def saturated(count, length, mean_length, k1):
    return count / (count + k1 * (0.4 + 0.6 * length / mean_length))


def count_in(text, stem):
    return sum(STEMS.get(word) == stem for word in text)


def naive_blend(documents, query, per_document):
    """(id, position in the document, score) of every result, in order."""
    texts = {
        (name, position): [*heading, *body, *filter(None, [defined])]
        for name, document in documents.items()
        for position, (heading, body, defined) in enumerate(document)
    }
    # The path `cat/0.md` has four terms, and the first heading is the title.
    titles = {
        name: [name.partition("/")[0], "0.md", "0", "md", *document[0][0]] for name, document in documents.items()
    }
    total = sum(map(len, texts.values()))
    known = [word for word in query if any(count_in(text, STEMS[word]) for text in texts.values())]
    typed = [word for word in known if word != "the"] or known
    first_words = {}
    for word in typed:
        first_words.setdefault(STEMS[word], word)
    stems = list(first_words)

    def weight(stem):
        held = [count for text in texts.values() if (count := count_in(text, stem))]
        idf = math.log(1 + (len(texts) - len(held) + 0.5) / (len(held) + 0.5))
        return math.sqrt(count_in(typed, stem)) * idf * math.sqrt(min(sum(held) / len(held), 4))

    def counted(name, position, stem):
        text, (heading, _, defined) = texts[name, position], documents[name][position]
        whole = [word for (other, _), words in texts.items() if other == name for word in words]
        return (
            saturated(count_in(text, stem), len(text), total / len(texts), 1)
            + 2 * saturated(count_in(whole, stem), len(whole), total / len(documents), 3)
            + 1.5 * saturated(count_in(titles[name], stem), len(titles[name]), mean(map(len, titles.values())), 1)
            + 0.2 * bool(count_in(heading, stem))
            + 6 / (6 * len(typed)) * (defined == first_words[stem])
        )

    def worded(name, position, stem):
        text, place = texts[name, position], stems.index(stem)
        neighbours = stems[max(place - 1, 0) : place] + stems[place + 1 : place + 2]
        distances = [
            abs(here - there)
            for here, word in enumerate(text)
            for there, other in enumerate(text)
            if STEMS[word] == stem and STEMS[other] in neighbours and abs(here - there) <= 8
        ]
        return 0.2 * (first_words[stem] in text) + 0.3 / min(distances, default=math.inf)

    def score(chunk, parts):
        return sum(weight(stem) * parts(*chunk, stem) for stem in stems)

    def in_order(results):
        return sorted(results, key=lambda result: (-round(result[2], 9), *result[:2]))

    holding = [chunk for chunk, text in texts.items() if any(count_in(text, stem) for stem in stems)]
    shown, kept = Counter(), []
    for result in in_order((*chunk, score(chunk, counted)) for chunk in holding):
        shown[result[0]] += 1
        kept += [result] * (shown[result[0]] <= per_document)
    pool = [(*chunk, first + score(chunk, worded)) for *chunk, first in kept[: BlendRanker.pool]]
    return in_order(pool) + kept[BlendRanker.pool :]


@settings(phases=[Phase.generate])  # shrinking would build thousands of indexes
@given(
    st.lists(edits, min_size=1, max_size=3), st.lists(st.lists(words, min_size=1, max_size=4), min_size=3, max_size=3)
)
def test_it_equals_a_naive_blend_whatever_the_segments_and_deletions(history, queries):
    with tempfile.TemporaryDirectory() as scratch:
        root, documents = Path(scratch), {}
        index = Index.create(root / ".tfidf")
        index.add_paths(root)
        for edit in history:
            for name, document in edit.items():
                (root / name).parent.mkdir(exist_ok=True)
                (root / name).unlink(missing_ok=True)
                if document:
                    (root / name).write_text(markdown(document))
            documents = {name: document for name, document in (documents | edit).items() if document}
            index.refresh()
        rebuilt = Index.create(root / ".rebuilt")
        rebuilt.add_paths(root)
        for query, limit, per_document in zip(queries, (1, 12, 50), (1, 1, 2), strict=True):
            hits, again = (
                each.search(" ".join(query), "blend", limit, per_document=per_document) for each in (index, rebuilt)
            )
            expected = naive_blend(documents, query, per_document)[:limit]
            assert [hit.id for hit in hits] == [name for name, _, _ in expected]
            assert [hit.score for hit in hits] == pytest.approx([score for _, _, score in expected])
            assert [(hit.start_line, hit.score) for hit in hits] == [(hit.start_line, hit.score) for hit in again]
            for hit in hits:
                assert sum(part.value for term in hit.terms for part in term.parts) == pytest.approx(hit.score)


def test_pruning_keeps_the_exact_top_under_a_filter(project):
    """Each document's bound is loose, since its words lie in different chunks."""
    files = {
        f"{number % 3}/{number}.md": f"# A\n{'cat ' * (1 + number % 7)}\n# B\n{'dog ' * (1 + number % 11)}\n"
        for number in range(400)
    }
    index = project.index(files | {"1/both.md": "cat dog" + " filler" * 20})
    for filters in ({}, {"globs": "1/*"}, {"per_document": 2}):
        everything = [(hit.id, hit.score) for hit in index.search("cat dog", limit=1000, **filters)]
        assert [(hit.id, hit.score) for hit in index.search("cat dog", limit=12, **filters)] == everything[:12]


def test_long_lists_small_batches_and_ranking_again_change_nothing(project, monkeypatch):
    files = {
        f"{'cat' if number % 9 else 'dog'}/{number}.md": f"# owl\n{'cat ' * (number % 7)}\n#\n{'dog ' * (number % 11)}"
        for number in range(150)
    }
    index = project.index(files)
    expected = [(hit.chunk, hit.score) for hit in index.search("cat dog owl", limit=1000)]
    for name in ("_LONG_LIST", "_BISECTION_COST", "_POSTINGS_AT_ONCE"):
        monkeypatch.setattr(counts, name, 0)
    searcher = Index.open(index.path).searcher
    context = searcher.context("cat dog owl", None, Options())
    assert searcher.ranking(context, Options(globs=("dog/*",)))
    for limit in (10, 30, 12, 1000):
        assert [(hit.chunk, hit.score) for hit in searcher.ranking(context, Options(limit))] == expected[:limit]


def test_a_document_in_several_rows_counts_as_one(project):
    paragraph = "padding " * 150 + "\n\n"
    index = project.index({"big.txt": f"yak owl\n\n{paragraph * 9000}yak yak\n", "small.txt": "owl"})
    assert index.searcher.snapshot.row_slots > 2
    hits = index.search("yak big", per_document=5)
    assert len(hits) == 2
    for hit in hits:
        (term,) = hit.terms
        assert dict(next(part for part in term.parts if part.name == "document").inputs)["tf"] == 3
        assert term.contribution == pytest.approx(hit.score)


def test_every_factor_follows_from_its_formula_and_inputs(project):
    index = project.index({"retry.py": "def retry_job(job):\n    retry_job(job.timeout)\n", "b.md": "job job timeouts"})
    explanation = index.explain("retry.py", "retry_job timeout timeout")
    seen = set()
    for term in explanation.terms:
        for part in term.parts:
            seen.add(part.name)
            symbols = {"ln": math.log, "sqrt": math.sqrt, "tf": term.tf, "df": term.df}
            symbols |= explanation.constants | dict(part.inputs)
            for factors, own in ((part.factors, symbols), (part.query_factors, symbols | {"tf": term.query_tf})):
                for name, formula, value in factors:
                    if name in ("tf", "idf", "bursty"):
                        assert eval(formula.replace("^", "**"), dict(own)) == pytest.approx(value)
            assert math.prod(factor.value for factor in part.factors) * part.query_weight == pytest.approx(part.value)
        assert math.prod(factor.value for factor in term.parts[0].query_factors) == term.parts[0].query_weight
    assert seen == {"text", "document", "title", "heading", "defines", "near", "exact"}


@pytest.mark.parametrize(
    ("query", "winner", "loser"),
    [
        ("authenticat*", ("z.md", "authentication, and much else"), ("authentic.md", "authentic " * 9)),
        ("timeouts", ("z.md", "timeouts"), ("a.md", "timeout")),
        ("idle limit", ("z.md", "idle limit x y z"), ("a.md", "idle x y z limit")),
        ("billing", ("z/billing.md", "billing"), ("a/other.md", "billing")),
        ("how to do a backup", ("z.md", "backup notes"), ("a.md", "how to do a thing, and how to do a big backup")),
        ("open_db", ("z.c", "int open_db(void)\n{\n}\n"), ("open_db_test.c", "\topen_db();\n" * 30)),
        ("where is openDb", ("z.js", "function openDb() {}\n"), ("a.js", "  openDb();\n" * 30)),
        ("db.connect", ("z.py", "# db\ndef connect():\n    pass\n"), ("a.py", "# db\nuse connect():\n    pass\n")),
        ("open_db", ("z.md", "call open_db first"), ("a.py", "def open():\n    db = db.db\n")),
        (
            "rebase",
            ("z/rebase.txt", "rebase a branch; rebase again"),
            ("a/pull.txt", "--rebase::\n\tAfter fetching.\n"),
        ),
        ("add --all", ("z.md", "add --all"), ("a.md", "add it")),
        ("value IS NULL", ("z.md", "value is null"), ("a.md", "value or null")),
    ],
)
def test_the_better_answer_comes_first(project, query, winner, loser):
    assert [hit.id for hit in project.index([winner, loser]).search(query)] == [winner[0], loser[0]]


def test_stop_words_are_dropped_only_when_something_else_can_match(project):
    index = project.index({"a.txt": "to be or not to be", "b.txt": "hamlet"})
    assert [hit.id for hit in index.search("to be")] == ["a.txt"]
    assert [hit.id for hit in index.search("to be hamlet")] == ["b.txt"]
    assert [hit.id for hit in index.search('"to be" hamlet')] == ["a.txt"]


def test_english_stop_words_count_in_another_language(project):
    index = project.index({"a.txt": "bague en or", "b.txt": "bague en fer"}, language="french")
    assert [term.term for term in index.search("bague or")[0].terms] == ["bague", "or"]


def test_a_long_query_and_a_wide_prefix_add_up(project):
    vocabulary = [f"w{number}" for number in range(700)]
    index = project.index({f"{start}.txt": " ".join(vocabulary[start::3] * 80) for start in range(3)}, chunk=None)
    for query in (" ".join(vocabulary * 15), "w*"):
        hits = index.search(query)
        assert len(hits) == 3
        assert sum(term.contribution for term in hits[0].terms) == pytest.approx(hits[0].score)
        assert hits[0].excerpt.marks


def test_weights_are_keys_of_the_scheme(project):
    index = project.index({"billing.md": "billing"})
    assert index.search("billing").scheme == "blend"
    (hit,) = index.search("billing", "blend:title=0,exact=0")
    assert [part.name for part in hit.terms[0].parts] == ["text", "document"]
    with pytest.raises(SchemeError, match="not a value for near"):
        index.search("billing", "blend:near=-1")
