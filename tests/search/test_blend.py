"""`blend` against a naive reading of its description in docs/scoring.md, and the orderings that it exists to give."""

import math
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path
from statistics import mean

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tfidf_cli import Index
from tfidf_cli.errors import SchemeError
from tfidf_cli.query.options import Options
from tfidf_cli.search.blend import RERANK_DEPTH
from tfidf_cli.segment.schema import CHUNK_SKETCH

pytestmark = pytest.mark.loops

STEMS = {"cat": "cat", "cats": "cat", "dog": "dog", "dogs": "dog", "owl": "owl", "yak": "yak", "the": "the"}
words = st.sampled_from(sorted(STEMS))
sections = st.tuples(
    st.lists(words, min_size=1, max_size=2), st.lists(words, min_size=1, max_size=10), st.none() | words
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
    held_in = {stem: [count for text in texts.values() if (count := count_in(text, stem))] for stem in STEMS.values()}
    named_in = {stem: sum(bool(count_in(title, stem)) for title in titles.values()) for stem in STEMS.values()}
    known = [word for word in query if held_in[STEMS[word]] or named_in[STEMS[word]]]
    typed = [word for word in known if word != "the"] or known
    stems = list(dict.fromkeys(STEMS[word] for word in typed))

    def weight(stem):
        held = held_in[stem]
        df = len(held) or named_in[stem]
        idf = math.log(1 + (len(texts) - df + 0.5) / (df + 0.5))
        return math.sqrt(count_in(typed, stem)) * idf * (math.sqrt(min(sum(held) / df, 4)) if held else 1)

    def counted(name, position, stem):
        text, (heading, _, defined) = texts[name, position], documents[name][position]
        whole = [word for (other, _), words in texts.items() if other == name for word in words]
        return (
            saturated(count_in(text, stem), len(text), total / len(texts), 1)
            + 2 * saturated(count_in(whole, stem), len(whole), total / len(documents), 3)
            + 1.5 * saturated(count_in(titles[name], stem), len(titles[name]), mean(map(len, titles.values())), 1)
            + 0.2 * bool(count_in(heading, stem))
            + 6 / (6 * len(typed)) * (defined in typed and STEMS[defined] == stem)
        )

    def worded(name, position, stem):
        """A query is shorter than a passage, and these chunks are no longer than one."""
        text, asked = [STEMS[word] for word in texts[name, position]], [STEMS[word] for word in query]
        links = {at for at in range(1, len(asked)) if tuple(asked[at - 1 : at + 1]) in pairwise(text)}
        runs = sum(at + 1 in links for at in links) / max(len(asked) - 2, 2)
        is_linked = any(stem in asked[at - 1 : at + 1] for at in links)
        is_near = any(
            first in stems
            and second in stems
            and stem in (first, second)
            and (first != second or asked.count(stem) > 1)
            for at, first in enumerate(text)
            for second in text[at + 1 : at + 5]
        )
        is_typed = any(STEMS[word] == stem and word in texts[name, position] for word in query)
        return 4 * runs**2 * is_linked + 0.2 * is_near * (1 + is_linked) + 1.2 / len(query) * is_typed

    def score(chunk, parts):
        return sum(weight(stem) * parts(*chunk, stem) for stem in stems)

    def matches(name, position):
        return any(count_in(texts[name, position] + titles[name] * (position == 0), stem) for stem in stems)

    assert len(texts) <= RERANK_DEPTH
    results = [(*chunk, score(chunk, counted) + score(chunk, worded)) for chunk in texts if matches(*chunk)]
    shown, kept = Counter(), []
    for result in sorted(results, key=lambda result: (-round(result[2], 9), *result[:2])):
        shown[result[0]] += 1
        kept += [result] * (shown[result[0]] <= per_document)
    return kept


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
            assert hits.total == len({name for name, _, _ in naive_blend(documents, query, 1)})


@settings(max_examples=settings().max_examples // 8, phases=[Phase.generate])
@given(st.randoms(use_true_random=True), st.lists(st.lists(words, min_size=1, max_size=6), min_size=4, max_size=4))
def test_every_bound_is_at_least_the_exact_score_part_by_part(chance, queries):
    def some(most):
        return chance.choices(sorted(STEMS) + [f"w{number}" for number in range(9)], k=chance.randint(1, most))

    with tempfile.TemporaryDirectory() as scratch:
        for number in range(30):
            sections = [(some(2), some(40), chance.choice([*some(1), None])) for _ in range(chance.choice([1, 9, 150]))]
            Path(scratch, f"{some(1)[0]}{chance.choice(['', f'-{number}'])}.md").write_text(markdown(sections))
        index = Index.create(Path(scratch, ".tfidf"))
        index.add_paths(scratch)
        for query in queries:
            search = index.searcher.bind(" ".join(query), "blend", Options())
            chunks = chance.sample(range(search.snapshot.numbering.chunk_slots), 12) + list(search.pool)[:12]
            for chunk in chunks:
                for clause, _, _ in search.weight.clauses:
                    assert (
                        clause.weight_at(chunk) <= clause.bound_at(chunk)
                        and clause.weight_at(chunk) <= clause.upper_bound
                    )
                held = sum(
                    1 << at
                    for at, word in enumerate(query)
                    if STEMS[word] in index.searcher.analyzer.terms(search.text(chunk).decode())
                )
                estimates = (
                    search.wording.best_case(held),
                    search.wording.estimate(search.snapshot.string(CHUNK_SKETCH, chunk), held),
                )
                exact = search.weight.bonus(search.alignment(chunk), chunk)
                assert all(exact <= search.weight.bonus(each, chunk) for each in estimates)
            everything = [(hit.chunk, hit.score) for hit in index.search(" ".join(query), limit=None, per_document=3)]
            assert [
                (hit.chunk, hit.score) for hit in index.search(" ".join(query), limit=7, per_document=3)
            ] == everything[:7]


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


def test_a_document_in_several_rows_counts_as_one(project):
    paragraph = "padding " * 150 + "\n\n"
    index = project.index({"big.txt": f"yak owl\n\n{paragraph * 9000}yak yak\n", "small.txt": "owl"})
    assert index.searcher.snapshot.numbering.row_slots > 2
    hits = index.search("yak", per_document=5)
    assert len(hits) == 2
    for hit in hits:
        (term,) = hit.terms
        assert dict(next(part for part in term.parts if part.name == "document").inputs)["tf"] == 3
        assert term.contribution == pytest.approx(hit.score)


def test_every_factor_follows_from_its_formula_and_inputs(project):
    index = project.index({"retry.py": "def retry_job(job):\n    retry_job(job.timeout)\n", "b.md": "job job timeouts"})
    explanation = index.explain("retry.py", "retry_job job timeout timeout")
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
        assert math.prod(factor.value for factor in term.parts[0].query_factors) == pytest.approx(
            term.parts[0].query_weight
        )
    assert seen == {"text", "document", "title", "heading", "defines", "near", "exact", "order", "message"}


@pytest.mark.parametrize(
    ("query", "winner", "loser"),
    [
        ("animation", ("z.md", "the animation plays when it has loaded"), ("a.md", "an animal, and another animal")),
        ("notes.md", ("z/notes.md", "yak"), ("a.md", "see notes.md and notes.md")),
        ("z/notes", ("z/notes.md", "yak"), ("a/notes.md", "z notes")),
        ("passport photo", ("z/passport-photo.jpg", b"\xff\xd8\xff\xe0\0"), ("a.md", "a photo")),
        ("coupon has expired", ("z.py", "fail('coupon has expired')"), ("tests/a.py", "see('coupon has expired')")),
        ("test coupon", ("z/test_z.py", "coupon"), ("a.py", "coupon")),
        ("coupon expired", ("z.md", "coupon expired today"), ("CHANGELOG.md", "coupon expired")),
        ("class Cart", ("z.py", "class Cart:\n    pass\n"), ("a.py", "cart = Cart()\n" * 9 + "class Order: pass\n")),
        (
            "Cart.total",
            ("z.py", "class Cart:\n  def total(x): 1\n"),
            ("a.py", "def total(cart):\n  Cart.total(cart)\n"),
        ),
        ("empty cart fails", ("z_test.go", "func TestEmpty_CartFails() {}\n"), ("a.go", "// fails if cart is empty\n")),
        ("timeouts", ("z.md", "timeouts"), ("a.md", "timeout")),
        ("idle limit", ("z.md", "idle limit x y z"), ("a.md", "idle x y z limit")),
        ("billing", ("z/billing.md", "billing"), ("a/other.md", "billing")),
        ("how to do a backup", ("z.md", "backup notes"), ("a.md", "how to do a thing, and how to do a big backup")),
        ("open_db", ("z.c", "int open_db(void)\n{\n}\n"), ("open_db_test.c", "\topen_db();\n" * 30)),
        ("where is openDb", ("z.js", "function openDb() {}\n"), ("a.js", "  openDb();\n" * 30)),
        ("db.connect", ("z.py", "# db\ndef connect():\n    pass\n"), ("a.py", "# db\nuse connect():\n    pass\n")),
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


def test_files_with_only_the_pieces_of_a_known_identifier_are_not_listed(project):
    index = project.index({"a.py": "MAX_CONTENT_LENGTH = 5", "b.css": "max-width: 5; content: none"})
    hits = index.search("MAX_CONTENT_LENGTH")
    assert ([hit.id for hit in hits], hits.total) == (["a.py"], 1)
    assert len(index.search("MAX_CONTENT_HEIGHT")) == 2


def test_words_in_their_order_bring_in_a_result_from_far_down(project):
    files = {f"{number}.txt": "settings settings allow allow" for number in range(60)}
    index = project.index(files | {"z.txt": "we have to allow these settings to be changed by " + "people " * 30})
    assert index.search("to allow these settings to be", limit=1)[0].id == "z.txt"


def test_stop_words_are_dropped_only_when_something_else_can_match(project):
    index = project.index({"a.txt": "to be or not to be", "b.txt": "hamlet"})
    assert [hit.id for hit in index.search("to be")] == ["a.txt"]
    assert [hit.id for hit in index.search("to be hamlet")] == ["b.txt"]
    assert [hit.id for hit in index.search('"to be" hamlet')] == ["a.txt"]


def test_a_long_query_and_a_wide_prefix_add_up(project):
    vocabulary = [f"w{number}" for number in range(700)]
    index = project.index({f"{start}.txt": " ".join(vocabulary[start::3] * 80) for start in range(3)}, chunk=None)
    for query in (" ".join(vocabulary * 15), "w*"):
        hits = index.search(query)
        assert len(hits) == 3
        assert sum(term.contribution for term in hits[0].terms) == pytest.approx(hits[0].score)
        assert hits[0].marks(hits[0].snippet)


def test_weights_are_keys_of_the_scheme(project):
    index = project.index({"billing.md": "billing"})
    assert index.search("billing").scheme == "blend"
    (hit,) = index.search("billing", "blend:title=0,exact=0,name=0")
    assert [part.name for part in hit.terms[0].parts] == ["text", "document"]
    with pytest.raises(SchemeError, match="not a value for near"):
        index.search("billing", "blend:near=-1")
