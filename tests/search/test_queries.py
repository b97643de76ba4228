"""Any text is a query: prefixes, spelling, filters, and whatever people paste."""

import os
import pickle
import time
from contextlib import suppress

import pytest
from disks import ids
from hypothesis import given, settings
from hypothesis import strategies as st

from tfidf_cli import Index
from tfidf_cli.errors import InputError, QueryError
from tfidf_cli.query.lexicon import MAX_EXPANSION

TEXTS = {
    "auth": "authentication timeout for the café",
    "author": "the author of max_retry_count",
    "net": "net.ipv4.tcp_mem error",
    "timer": "timer tiger kiwi read-only",
    "words": "count the max, then retry; only read",
    "ru": "превышено время 数据库连接",
    "id": "sha256sum 1234567",
}
SCHEMES = ["blend", "bm25", "lnc.ltc"]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    index = Index.create(tmp_path_factory.mktemp("queries") / "index")
    index.add_records({"id": key, "text": text} for key, text in TEXTS.items())
    return index


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("auth*", "auth author"),
        ("AUTHENTICATI*", "auth"),
        ("café*", "auth"),
        ("max_re*", "author"),
        ("net.ipv4.*", "net"),
        ("error.*", "net"),
        ("превыш*", "ru"),
        ("数据库*", "ru"),
        ("数据tig*", "ru timer"),
        ("kiwi—autho*", "author timer"),
        ("key=autho*", "author"),
        ("zzz*", ""),
        ("*", ""),
        ("kiwi—.*", "timer"),
        ("**auth** *auth* auth*x", ""),
        ('"auth*"', ""),
    ],
)
def test_prefixes(index, query, expected):
    for scheme in SCHEMES:
        assert sorted(hit.id for hit in index.search(query, scheme)) == expected.split()


def test_a_prefix_with_too_many_words_is_cut_to_the_shortest_with_a_note(project):
    index = project.index({"a": " ".join(f"w{number:03}" for number in range(MAX_EXPANSION)), "b": "w0000"})
    hits = index.search("w*")
    assert [hit.id for hit in hits] == ["a"]
    assert "too many words" in hits.notes[0]
    assert ids(index, None, match="w* AND NOT w001") == ["b"]


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(
    ("query", "expected"),
    [("runni*", "running"), ("happi*", "happiness"), ("run*", "run running"), ("happi* run", "happiness run running")],
)
def test_a_prefix_matches_only_words_that_start_so(project, scheme, query, expected):
    index = project.index()
    index.add_records({"id": word, "text": word} for word in ("run", "running", "happy", "happiness"))
    hits = index.search(query, scheme)
    assert (sorted(hit.id for hit in hits), hits.total) == (expected.split(), len(expected.split()))


@pytest.mark.parametrize(
    ("typed", "right"),
    [
        ("timout", "timeout"),
        ("timeuot.", "timeout"),
        ("imeout", "timeout"),
        ("max_retyr_count", "max_retry_count"),
        ("timeoutt", "timeout"),
        ("autentication", "authentication"),
        ("tïmout", "timeout"),
        ("превышино", "превышено"),
    ],
)
def test_a_slip_is_corrected_and_reported(index, typed, right):
    hits = index.search(typed)
    assert (hits.corrections, hits.unknown_terms) == ({typed.lower().strip("."): right}, [])
    assert [hit.id for hit in hits] == ids(index, right, require_all=True) == ids(index, typed, require_all=True)


@pytest.mark.parametrize(("typed", "near"), [("Timeuot", "timeout"), ("autentcation", "authentication")])
def test_a_capitalized_word_or_one_two_edits_away_is_only_suggested(index, typed, near):
    hits = index.search(typed)
    assert (list(hits), hits.corrections, hits.suggestions) == ([], {}, {typed.lower(): near})


@pytest.mark.parametrize(
    "query",
    [
        "timers",
        "kiwy",
        "tymeoot",
        "timout_ms",
        "timoutMs",
        "TIMOUT",
        "1234568",
        "sha257sum",
        '"timout"',
        "数据库连按",
        "timout*",
    ],
)
def test_what_is_never_corrected(index, query):
    assert index.search(query).corrections == {}


@pytest.mark.parametrize(
    ("query", "unknown"),
    [
        ("kiwi timout auth*", ["timout", "auth"]),
        ("crème kïwi", ["crème"]),
        ("库数", []),
        ("Straße τείχος", ["straße", "τείχος"]),
    ],
)
def test_unknown_words_are_named_as_they_were_typed(index, query, unknown):
    assert index.search(query, plain=True).unknown_terms == unknown


@pytest.mark.parametrize(
    ("query", "filters", "expected"),
    [
        ("the count", {"require_all": True}, "author words"),
        ("the zzzz", {"require_all": True}, ""),
        ("auth* timeouts", {"require_all": True}, "auth"),
        ("max_retry_count", {"require_all": True}, "author"),
        ('"the max" retry', {"require_all": True}, "words"),
        ("the", {"exclude": ["Timeouts", "zzzz"]}, "author words"),
        ("retry", {"exclude": "max_retry_count"}, "words"),
        ("read", {"exclude": "read-only"}, "words"),
        ("read", {"exclude": '"only read"'}, "timer"),
        ("read", {"exclude": "only read"}, ""),
        ("the", {"match": "auth* AND NOT (timeout OR kiwi)"}, "author"),
        ("", {"match": '"the max" OR tiger'}, "timer words"),
        (None, {"match": "NOT the NOT время"}, "id net timer"),
        ("время", {"exclude": "连接"}, ""),
        ("the", {"globs": ["auth*", "!*r"]}, "auth"),
    ],
)
def test_filters(index, query, filters, expected):
    for scheme in SCHEMES:
        assert sorted(hit.id for hit in index.search(query, scheme, **filters)) == expected.split()


def test_all_and_not_judge_whole_documents(project):
    index = project.index({"a.md": "# One\n\nkiwi\n\n# Two\n\npear", "b.md": "kiwi"})
    assert (ids(index, "kiwi pear", require_all=True), ids(index, "kiwi", exclude="pear")) == (["a.md"], ["b.md"])


def test_since_applies_before_the_cut_and_changes_no_score(project):
    project.write({f"{age}.jsonl": f'{{"id": "{age} record", "text": "kiwi"}}' for age in ("old", "new")})
    index = project.index({"old": "kiwi kiwi kiwi", "new": "kiwi pear"})
    index.add_paths(["old.jsonl", "new.jsonl"], records=True)
    index.add_records([{"id": "undated", "text": "kiwi"}])
    for name in ("old", "old.jsonl"):
        os.utime(name, (0, time.time() - 3 * 86400))
    index.refresh()
    scores = {hit.id: hit.score for hit in index.search("kiwi", "bm25")}
    recent = {hit.id: hit.score for hit in index.search("kiwi", "bm25", 2, since="2d")}
    assert recent == {name: scores[name] for name in ("new", "new record")}
    assert len(ids(index, "kiwi", since="1w")) == 4
    with pytest.raises(InputError, match="not a time"):
        index.search("kiwi", since="soon")


def test_a_pasted_log_full_of_quotes_and_stars(index):
    log = "\n".join(f'{{"user{n}": "kiwi", "at": "author"}} type{n}* failed with code {n}' for n in range(1200))
    hits = index.search(log)
    assert {"author", "timer"} <= {hit.id for hit in hits}
    assert len(hits.notes) == 2


@pytest.mark.parametrize("query", ["", " \n", "é" * 500_001], ids=["empty", "blank", "huge"])
def test_an_empty_or_huge_query_is_refused(index, query):
    with pytest.raises(QueryError):
        index.search(query)


FRAGMENTS = [*'"“”„*( )._-+#/\\\n\0\x1b\u0301\u200b\xad\ud800—™数', "kiwi", "auth", "timout", "the", "é", "a" * 200]
PASTED = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=12).map("".join)


@settings(max_examples=8 * settings().max_examples)
@given(PASTED.filter(str.strip), PASTED, st.sampled_from(SCHEMES), st.booleans())
def test_any_text_is_a_query(index, query, excluded, scheme, require_all):
    for hit in index.search(query, scheme, require_all=require_all, exclude=excluded):
        assert hit.snippet
        assert sum(term.contribution for term in hit.terms) == pytest.approx(hit.score)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda index: index.search_many({"q1": "kiwi"}), "several queries"),
        (lambda index: index.search_many("kiwi"), "several queries"),
        (lambda index: index.search(["kiwi"]), "search_many"),
        (lambda index: index.search("kiwi", glob="*"), "no keyword 'glob'"),
        (lambda index: index.search("kiwi", limit="3"), "whole number"),
        (lambda index: index.search("kiwi", 10), "not a scheme"),
        (lambda index: index.search("kiwi", globs=[3]), "takes text"),
        (lambda index: index.search({"kiwi": -1}), "weights from 0"),
        (lambda index: index.search("kiwi", sort="size"), "score, date, path"),
    ],
)
def test_a_callers_mistake_is_a_clear_error(index, call, message):
    with pytest.raises(InputError, match=message):
        call(index)


def test_results_are_plain_data(index):
    hits = index.search("the retry", limit=None)
    copy = pickle.loads(pickle.dumps(hits))
    assert (copy.to_dict(), copy.to_records()) == (hits.to_dict(), hits.to_records())
    assert [(row["id"], row["text"]) for row in hits.to_records()] == [(hit.id, TEXTS[hit.id]) for hit in hits]
    assert len(hits) == hits.total == 2


@settings(max_examples=8 * settings().max_examples)
@given(
    st.lists(st.sampled_from([*FRAGMENTS, " AND ", " OR ", "NOT ", "(", ")", "date", "<", "=", "~", "1"])).map("".join)
)
def test_any_expression_or_condition_is_answered_or_refused(index, text):
    for name in ("match", "where"):
        with suppress(InputError):
            hits = index.search(None, limit=None, **{name: text})
            assert len(hits) == hits.total
