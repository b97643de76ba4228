"""However the documents are split, ids, order and scores are those of one index."""

import pickle
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tfidf_cli import Index
from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.cluster.searcher import ClusterSearcher
from tfidf_cli.errors import InputError
from tfidf_cli.search.blend import RERANK_DEPTH
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.workers import Child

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
    {"limit": st.sampled_from([1, 3, None]), "per_document": st.sampled_from([1, 1, 3, 9])},
    optional={"sort": st.sampled_from(["date", "path"])},
).flatmap(lambda options: st.sampled_from(NARROWING).map(options.__or__))
NARROWING = [{}, {}, {}, {"require_all": True}, {"exclude": "lease"}, {"exclude": '"the retry"'}, {"globs": "!*1*"}]
NARROWING += [{"match": "retr* OR NOT file"}, {"where": "size>1"}, {"types": "md"}, {"since": "1d"}]


class InProcess:
    """A cluster without the network: the same tasks, pickled as Dask would."""

    rounds = 0

    def workers(self):
        return ["first", "second"]

    def run(self, calls, sticky=False):
        self.rounds += 1
        return [pickle.loads(pickle.dumps(call))() for call in calls]

    def searcher(self, *arguments):
        return ClusterSearcher(*arguments, self)


def outcome(results):
    hits = [(hit.id, hit.start_line, hit.score, hit.snippet, [(t.term, t.df) for t in hit.terms]) for hit in results]
    return hits, results.total, results.corrections, results.unknown_terms, results.notes


@settings(max_examples=settings().max_examples // 3, phases=[Phase.generate])  # shrinking takes minutes
@given(
    st.lists(texts, min_size=1, max_size=30),
    st.lists(texts, min_size=1, max_size=5),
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
        listed = [{"id": f"r{number}", "text": text, "size": number} for number, text in enumerate(records)]
        pair = [root / "first", root / "second"]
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
        local = Index.open(root / "sharded", stats="local")
        for query, options in searches:
            for name in (
                "blend",
                "bm25",
                "ltc.ltc",
                "ql:mu=5",
                f"{scheme}:feedback=rocchio",
                "blend:feedback=rm3",
                with_pivot,
            ):
                expected = outcome(one.search(query, name, **options))
                for split in splits:
                    assert outcome(split.search(query, name, **options)) == expected
                assert outcome(splits[-1].search_many([query], name, **options)[0]) == expected
            # Local statistics change the scores, and not what matches.
            everything = options | {"limit": None}
            for name in ("blend", "bm25"):
                found, expected = (each.search(query, name, **everything) for each in (local, one))
                assert {hit.id for hit in found} == {hit.id for hit in expected}
                assert found.total == expected.total
                assert [hit.score for hit in found] == pytest.approx(
                    [sum(term.contribution for term in hit.terms) for hit in found]
                )


@pytest.mark.parametrize("scheme", ["blend", "bm25:feedback=rm3", "ltc.ltc:slope=0.7"])
def test_the_pool_is_that_of_the_whole_and_a_batch_takes_one_round(project, documents, scheme):
    one = project.index({f"{name}{n}.md": text * n for name, text in documents.items() for n in (1, 2, 3, 4)}, chunk=10)
    Index.create("sharded", chunk=10, shards=3).add_paths(["docs"])
    cluster, asked = InProcess(), ["retr* session", "the timeout", "", "absent", '"retry retries" token', {"lease": 2}]
    index, expected = Index.open("sharded", cluster=cluster), list(map(outcome, one.search_many(asked, scheme, 150)))
    batch = index.search_many(asked * 4, scheme, 150)
    assert len(batch[0]) > RERANK_DEPTH
    assert list(map(outcome, batch[-6:])) == expected
    assert cluster.rounds == 1
    assert outcome(index.search(asked[0], scheme, 150)) == expected[0]
    assert outcome(index.search("retry", scheme, None)) == outcome(one.search("retry", scheme, None))


def test_a_word_reaches_a_worker_whole():
    ((word, *_),) = Analyzer().tokens("Cafés".encode())
    copy, names = pickle.loads(pickle.dumps(word)), [name for name in dir(word) if not name.startswith("_")]
    assert {name: getattr(copy, name) for name in names} == {name: getattr(word, name) for name in names} != {}


def test_a_long_batch_is_shared_among_processes(project, documents, monkeypatch):
    index, here = project.index(documents, chunk=10), []
    asked = ["retr* sesion", "the timeout", "", "absent", '"retry retries" token']
    expected = list(map(outcome, index.search_many(asked, exclude="queue")))
    search = Searcher.search

    def slowly(self, text, *arguments):
        """This process dawdles until a child has answered."""
        here.append(text)
        time.sleep(0.02 * (len(here) < 500 and len(asked_of_children) < 3))
        return search(self, text, *arguments)

    def counted(self, packed):
        asked_of_children.append(packed)
        return ask(self, packed)

    ask, asked_of_children = Child.ask, []
    monkeypatch.setattr(Child, "ask", counted)
    monkeypatch.setattr(Searcher, "search", slowly)
    batch = index.search_many(asked * 200, exclude="queue", jobs=2)
    assert len(here) < len(batch)
    assert list(map(outcome, pickle.loads(pickle.dumps(batch[-5:])))) == expected
    assert [[hit.id for hit in each] for each in batch] == [[hit[0] for hit in each[0]] for each in expected] * 200


def test_indexes_in_different_folders_keep_files_of_the_same_name_apart(project, ranking):
    project.write({"a/notes.md": "apple pear", "b/notes.md": "apple apple", "b/more.md": "plum"})
    for part in "ab":
        Index.create(f"{part}/.tfidf").add_paths([part])
    expected = ranking(project.index(), "apple", "ltc.ltc")
    assert [name for name, *_ in expected] == ["b/notes.md", "a/notes.md"]
    assert ranking(Index.open(["a/.tfidf", "b/.tfidf"]), "apple", "ltc.ltc") == expected
    nested = Index.open([".tfidf", "b/.tfidf"])
    assert ranking(nested, "apple", "ltc.ltc") == expected
    # Each index names its files from its own parent, so "b" is in a title for blend only where ".tfidf" has them.
    assert Index.open(["a/.tfidf", "b/.tfidf"]).search("b").total == 0 < Index.open().search("b").total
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
@pytest.mark.parametrize("scheme", ["blend", "bm25", "ql:mu=5", "ltc.ltc:slope=0.7"])
def test_local_statistics_give_each_shard_its_own_scores(project, documents, ranking, scheme, cluster):
    whole = project.index(documents, shards=3)
    query = "the signature token"
    local = Index.open(".tfidf", stats="local", cluster=cluster)
    alone = [hit for shard in whole.shards for hit in ranking(Index.open(shard.home.path), query, scheme)]
    found = ranking(local, query, scheme)
    assert found == sorted(alone, key=lambda hit: (-hit[2], hit[0]))
    assert found != ranking(whole, query, scheme)
    assert outcome(local.search_many([query], scheme)[0]) == outcome(local.search(query, scheme))

    best = local.explain(found[0][0], query, scheme)
    (holder,) = [each for each in local.shard_counts([term.stem for term in best.terms], best.hit) if each.holds_hit]
    assert (best.rank, best.constants["N"]) == (1, holder.chunks)
    assert {term.stem: term.df for term in best.terms} == holder.doc_freqs
    assert sum(term.contribution for term in best.terms) == pytest.approx(best.score)
    assert local.explain(found[0][0], None, scheme).constants["N"] == holder.chunks


def test_local_statistics_take_a_field_that_only_one_shard_has(project, documents):
    project.index(documents, shards=3).add_records({"id": "r", "text": "retry", "size": 2})
    assert [hit.id for hit in Index.open(stats="local").search("retry", where="size>1")] == ["r"]


def test_local_statistics_list_no_document_for_the_pieces_of_an_identifier_in_another_shard(project):
    for name, text in (("first", "readFile"), ("second", "file")):
        Index.create(name).add_records({"id": name, "text": text})
    assert [hit.id for hit in Index.open(["first", "second"], stats="local").search("readFile")] == ["first"]


def test_a_search_keeps_to_one_generation_while_a_writer_replaces_it(project, documents, ranking):
    writer = project.index(documents, shards=2)
    expected = ranking(writer)
    reader = Index.open(".tfidf", cluster=InProcess())
    project.write({"docs/new.md": "retry session timeout"})
    writer.add_paths(rebuild=True)
    assert ranking(reader) == expected != ranking(writer)
    writer.add_paths(shards=3)
    assert ranking(reader) == expected
