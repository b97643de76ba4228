"""However the documents are split, ids, order and scores are those of one index."""

import pickle
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tfidf_cli import Index
from tfidf_cli.cluster.searcher import ClusterSearcher
from tfidf_cli.cluster.statistics import summed
from tfidf_cli.cluster.tasks import OpenShards, Query
from tfidf_cli.errors import InputError
from tfidf_cli.ranking.plan import Options

WORDS = ["the", "retry", "retries", "retrying", "timeout", "session", "sessions", "readFile", "file", "café", "lease"]
PARTS = ["retry", "session.readFile"]  # folders, whose names count in blend

texts = st.lists(st.sampled_from([*WORDS, "\n\n", "\n# "]), max_size=25).map(" ".join)
query_parts = [*WORDS, "retr*", "sess*", "timeuot", "sesion", "absent", '"retry timeout"', '"the session"']
queries = st.lists(st.sampled_from(query_parts), min_size=1, max_size=4).map(" ".join)
sides = st.tuples(*map(st.sampled_from, ["nlabL", "ntp", "ncub"])).map("".join)
smart = st.tuples(sides, sides).map(".".join)
pivoted = st.tuples(st.sampled_from(["ltc", "lnc", "Lnu", "apc", "ntb"]), sides).map(
    lambda s: "{}.{}:slope=0.6".format(*s)
)
filters = st.fixed_dictionaries(
    {"limit": st.sampled_from([1, 3, 50]), "per_document": st.sampled_from([1, 1, 3])},
    optional={"require_all": st.just(True), "exclude": st.just("lease"), "globs": st.just("!*1*")},
)


class InProcess:
    """A cluster without the network: the same tasks, pickled as Dask would."""

    rounds = 0

    def workers(self):
        return ["first", "second"]

    def run(self, calls, sticky=False):
        self.rounds += 1
        return [pickle.loads(pickle.dumps(call))() for call in calls]

    def searcher(self, shares):
        return ClusterSearcher(shares, self)


def outcome(index, query, scheme, **options):
    results = index.search(query, scheme, **options)
    hits = [(hit.id, hit.start_line, hit.score, hit.snippet, [(t.term, t.df) for t in hit.terms]) for hit in results]
    return hits, results.corrections, results.unknown_terms, results.notes


@settings(max_examples=settings().max_examples // 3)
@given(
    st.lists(texts, min_size=1, max_size=30),
    st.lists(texts, max_size=5),
    st.integers(2, 4),
    st.lists(st.tuples(queries, filters), min_size=2, max_size=3),
    smart,
    pivoted,
)
def test_any_split_ranks_as_one_index(files, records, count, searches, scheme, with_pivot):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        paths = [root / PARTS[number % 3 == 0] / f"{WORDS[number % 5]}{number}.md" for number in range(len(files))]
        for part in PARTS:
            (root / part).mkdir()
        for path, text in zip(paths, files, strict=True):
            path.write_text(text, encoding="utf-8")
        listed = [{"id": f"r{number}", "text": text} for number, text in enumerate(records)]
        pair = [root / "first", root / PARTS[1] / "second"]
        made = [("one", PARTS, listed, 1), ("sharded", PARTS, listed, count)]
        made += [(pair[0], PARTS[:1], listed, 1), (pair[1], PARTS[1:], [], 1)]
        indexes = []
        for name, parts, own_records, shards in made:
            indexes.append(Index.create(root / name, chunk=6, shards=shards))
            indexes[-1].add_paths([root / part for part in parts])
            indexes[-1].add_records(own_records)
        paths[0].unlink()
        for index in indexes:
            index.refresh()

        one, sharded, *_ = indexes
        overlapping = [pair[0], root / "sharded", pair[1]]
        splits = [sharded, Index.open(pair), Index.open(overlapping)]
        splits += [Index.open(each, cluster=InProcess()) for each in (root / "sharded", overlapping)]
        for query, options in searches:
            for name in ("blend", "bm25", "ltc.ltc", scheme, with_pivot):
                expected = outcome(one, query, name, **options)
                for split in splits:
                    assert outcome(split, query, name, **options) == expected


@pytest.mark.parametrize("scheme", ["blend", "bm25", "ltc.ltc:slope=0.7"])
def test_the_pool_is_that_of_the_whole_and_a_batch_takes_two_rounds(project, documents, scheme):
    one = project.index(documents, chunk=10)
    Index.create("sharded", chunk=10, shards=3).add_paths(["docs"])
    cluster, asked = InProcess(), ["retr* session", "the timeout", "", "absent", '"retry retries" token']
    batch = Index.open("sharded", cluster=cluster).search_many(asked, scheme, 35)
    assert cluster.rounds == 2
    assert len(batch[0]) > batch[0].context.ranker.pool
    for found, expected in zip(batch, one.search_many(asked, scheme, 35), strict=True):
        assert [(hit.id, hit.score) for hit in found] == [(hit.id, hit.score) for hit in expected]


@pytest.mark.parametrize("scheme", ["blend", "bm25", "lnc.ltc"])
def test_a_worker_ranks_by_the_sums_without_reading_other_shards(project, documents, scheme):
    index = project.index(documents, shards=2)
    context = index.search("retry lease", scheme).context
    sums = summed(index.searcher.counts([term.key for term in context.plan.terms]))
    shares = Index.open().searcher.shares
    shares.whole.postings = shares.whole.column = None
    assert OpenShards(shares).rank(0, [Query(context.plan, scheme, Options())], sums)[0]


def test_indexes_in_different_folders_keep_files_of_the_same_name_apart(project, ranking):
    project.write({"a/notes.md": "apple pear", "b/notes.md": "apple apple", "b/more.md": "plum"})
    for part in "ab":
        Index.create(f"{part}/.tfidf").add_paths([part])
    expected = ranking(project.index(), "apple", "ltc.ltc")
    assert [name for name, *_ in expected] == ["b/notes.md", "a/notes.md"]
    assert ranking(Index.open(["a/.tfidf", "b/.tfidf"]), "apple", "ltc.ltc") == expected
    nested = Index.open([".tfidf", "b/.tfidf"])
    assert ranking(nested, "apple", "ltc.ltc") == expected
    assert ranking(nested, "apple b notes") == ranking(Index.open(), "apple b notes")
    assert nested.status().documents == 3


def test_the_last_index_named_keeps_a_record_that_two_hold(project):
    for name, text in (("old", "apple"), ("new", "pear")):
        Index.create(name).add_records([{"id": "r", "text": text}])
    assert [hit.text for hit in Index.open(["old", "new"]).search("apple pear")] == ["pear"]
    assert [hit.text for hit in Index.open(["new", "old"]).search("apple pear")] == ["apple"]


@pytest.mark.parametrize("setting", [{"language": "french"}, {"stopwords": "english"}])
def test_different_analyzers_are_refused_by_name(project, setting):
    Index.create("first"), Index.create("second", **setting)
    with pytest.raises(InputError, match=f"first and second .* --{next(iter(setting))}"):
        Index.open(["first", "second"])


@pytest.mark.parametrize("cluster", [None, InProcess()])
@pytest.mark.parametrize("scheme", ["blend", "bm25", "ltc.ltc:slope=0.7"])
def test_local_statistics_give_each_shard_its_own_scores(project, documents, ranking, scheme, cluster):
    whole = project.index(documents, shards=3)
    query = "the signature token"
    local = Index.open(".tfidf", stats="local", cluster=cluster)
    alone = [hit for shard in whole.shards for hit in ranking(Index.open(shard.home.path), query, scheme)]
    found = ranking(local, query, scheme)
    assert found == sorted(alone, key=lambda hit: (-hit[2], hit[0]))
    assert found != ranking(whole, query, scheme)

    context = local.search(query, scheme).context
    assert (
        context.ranker.rank(context.plan, None, 5, 1)
        == sorted(local.searcher.candidates(context, Options()), key=lambda scored: -scored[0])[:5]
    )

    best = local.explain(found[0][0], query, scheme)
    (holder,) = [each for each in local.shard_counts([term.stem for term in best.terms], best.hit) if each.holds_hit]
    assert (best.rank, best.constants["N"]) == (1, holder.chunks)
    assert {term.stem: term.df for term in best.terms} == holder.doc_freqs
    assert sum(term.contribution for term in best.terms) == pytest.approx(best.score)
    assert local.explain(found[0][0], None, scheme).constants["N"] == holder.chunks


def test_both_rounds_keep_to_one_generation_while_a_writer_replaces_it(project, documents, ranking):
    writer = project.index(documents, shards=2)
    expected = ranking(writer)
    reader = Index.open(".tfidf", cluster=InProcess())
    project.write({"docs/new.md": "retry session timeout"})
    writer.add_paths(rebuild=True)
    assert ranking(reader) == expected != ranking(writer)
    writer.add_paths(shards=3)
    assert ranking(reader) == expected
