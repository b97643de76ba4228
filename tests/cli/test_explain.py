"""What `explain` prints. The tables are checked as a reader would check them: from the printed numbers alone."""

import math
import re

import pytest

from tfidf_cli import Index
from tfidf_cli.search.versus import versus

QUERY = ("authentication", "timeout")


def numbers_after(word, text):
    return [list(map(float, line.split()[1:])) for line in text.splitlines() if re.fullmatch(rf"{word}[ \d.+-]+", line)]


def value_of(symbol, text):
    return [float(value) for value in re.findall(rf"(?<!\w){symbol} = (\d[\d.]*)(?:,|$|  )", text, re.MULTILINE)]


def near(value):
    return pytest.approx(value, abs=3e-4)


def test_the_smart_table_can_be_checked_on_a_calculator(notes, tfidf):
    out = tfidf("explain", "auth.md", *QUERY, "-s", "lnc.ltc").out
    (chunks,), (query_norm, norm), products = value_of("N", out), value_of("norm", out), []
    assert "log base = 10" in out
    for word in QUERY:
        ((df, typed, typed_wt, idf, query_weight, tf, tf_wt, weight, product),) = numbers_after(word, out)
        assert (typed_wt, tf_wt) == (near(1 + math.log10(typed)), near(1 + math.log10(tf)))
        assert idf == near(math.log10(chunks / df))
        assert (query_weight, weight) == (near(typed_wt * idf / query_norm), near(tf_wt / norm))
        assert product == near(query_weight * weight)
        products.append(product)
    assert numbers_after("score", out) == [[near(sum(products))]]


def test_the_bm25_table_can_be_checked_on_a_calculator(notes, tfidf):
    out = tfidf("explain", "auth.md", *QUERY, "timeout", "-s", "bm25").out
    chunks, k1, b, dl, avgdl = (value_of(symbol, out)[0] for symbol in ("N", "k1", "b", "dl", "avgdl"))
    ((df, typed, tf, idf, tf_wt, weight, product),) = numbers_after("timeout", out)
    assert idf == near(math.log(1 + (chunks - df + 0.5) / (df + 0.5)))
    assert tf_wt == near(tf / (tf + k1 * (1 - b + b * dl / avgdl)))
    assert (typed, weight, product) == (2, near(idf * tf_wt), near(2 * weight))


@pytest.mark.parametrize(
    "scheme", ["blend", "bm25", "ql", "blend:feedback=rm3", "nnn.nnn", "Lpu.atc:slope=0.3", "atb.Lpb", "tfc.nfx"]
)
def test_every_report_fits_80_columns_and_agrees_with_search(notes, tfidf, scheme):
    for arguments in ([], QUERY, [*QUERY, "--vs", "releases.md"]):
        assert max(map(len, tfidf("explain", "auth.md", *arguments, "-s", scheme).out.splitlines())) <= 80
    for hit in tfidf("search", *QUERY, "-s", scheme, "--json").json["hits"]:
        found = tfidf("explain", hit["path"], *QUERY, "-s", scheme, "--json").json
        assert (found["rank"], found["score"]) == (hit["rank"], pytest.approx(hit["score"]))
        assert sum(term["contribution"] for term in found["terms"]) == pytest.approx(hit["score"])
        for part in (part for term in found["terms"] for part in term["arithmetic"]):
            factors = [(f["value"] or 1) ** -1 if f["name"] == "normalizer" else f["value"] for f in part["factors"]]
            assert part["value"] == pytest.approx(part["query_weight"] * math.prod(factors))


@pytest.mark.parametrize("scheme", ["blend", "lnc.ltc"])
def test_a_lesser_chunk_has_the_score_and_rank_that_search_gives_it(project, tfidf, scheme):
    project.index({"a.txt": "kiwi pear kiwi\n\nkiwi pear fig\n\nkiwi plum fig\n", "b.txt": "pear plum"}, chunk=3)
    arguments = ("kiwi", "pear", "-s", scheme, "--json")
    hits = tfidf("search", *arguments, "--per-document", 3).json["hits"]
    assert len(hits) == 4
    for hit in hits:
        place = f"{hit['path']}:{hit['line']}"
        assert tfidf("explain", place, *arguments).json["score"] == pytest.approx(hit["score"])
        assert tfidf("explain", place, *arguments, "--per-document", 3).json["rank"] == hit["rank"]


def test_a_narrow_table_continues_below_rather_than_cutting_numbers(notes, tfidf, monkeypatch):
    wide = tfidf("explain", "auth.md", *QUERY, "-s", "ltc.ltc").out
    monkeypatch.setenv("COLUMNS", "50")
    narrow = tfidf("explain", "auth.md", *QUERY, "-s", "ltc.ltc").out
    assert max(map(len, narrow.splitlines())) <= 50
    assert [[number for row in numbers_after("timeout", narrow) for number in row]] == numbers_after("timeout", wide)


def test_without_a_query_it_lists_the_heaviest_terms(notes, tfidf):
    arguments = ("explain", "releases.md", "-s", "ntn.nnn", "-n", 2)
    heaviest, _ = tfidf(*arguments, "--json").json["terms"]
    assert (heaviest["term"], heaviest["weight"]) == ("timeout", pytest.approx(9 * math.log10(4 / 3)))
    assert numbers_after("timeout", tfidf(*arguments).out) == [[3, 9, 0.1249, 1.1244]]


def test_a_miss_says_why_and_a_poor_hit_has_its_rank_however_far_down(project, tfidf):
    project.index({f"{n}.txt": "kiwi pear" for n in range(30)} | {"last.txt": "kiwi and more", "fig.txt": "fig"})
    out = tfidf("explain", "last.txt", "kiwi", "pear").out
    assert "Rank 31 " in out
    assert re.search(r"lacks +pear", out)
    missed = tfidf("explain", "fig.txt", "kiwi", "--json").json
    assert (missed["rank"], missed["why_not"], missed["lacks"]) == (None, "has none of the query's words", ["kiwi"])
    assert "--glob" in tfidf("explain", "last.txt", "kiwi", "-g", "*.md", "--json").json["why_not"]


def test_an_idf_of_0_and_an_unstable_one_are_noted(project, tfidf):
    project.index({"a.txt": "kiwi fig", "b.txt": "kiwi"})
    out = " ".join(tfidf("explain", "a.txt", "kiwi", "fig", "-s", "lnc.ltc").out.split())
    assert "kiwi is in 2 of 2 chunks, so its idf is 0" in out
    assert "fig has df 1, so its idf is unstable" in out


@pytest.mark.parametrize(
    ("scheme", "other", "winner", "term", "factor", "words"),
    [
        ("ntn.bnn", "releases.md", "releases.md", "timeout", "tf", "tf is larger (9 against 1)"),
        ("lnc.ltc", "releases.md", "auth.md", "authentication", "normalizer", "normalizer is smaller"),
        ("bm25", "releases.md", "auth.md", "authentication", "tf", "from tf 2 against 1 and dl "),
        ("bm25", "retry.md", "auth.md", "authentication", None, "which the chunk of retry.md lacks"),
        ("bm25", "fruit.md", "auth.md", None, None, "Only auth.md is listed"),
        ("bnn.bnn", "releases.md", "auth.md", None, None, "They tie"),
        ("bm25", "auth.md", None, None, None, "the same chunk"),
    ],
)
def test_what_decides_between_two_documents(notes, tfidf, scheme, other, winner, term, factor, words):
    arguments = ("explain", "auth.md", *QUERY, "--vs", other, "-s", scheme)
    decision = tfidf(*arguments, "--json").json["decision"]
    assert (decision["winner"], decision["term"], decision["factor"]) == (winner, term, factor)
    assert words in decision["sentence"]
    assert decision["sentence"] in " ".join(tfidf(*arguments).out.split())


def test_under_blend_the_deciding_part_is_named(project):
    index = project.index({"kiwi.txt": "kiwi fig", "fig.txt": "kiwi fig", "c.txt": "pear"})
    compared = versus(*(index.explain(name, "kiwi", "blend") for name in ("fig.txt", "kiwi.txt")))
    assert (compared.winner.id, compared.part) == ("kiwi.txt", "name")


def test_several_indexes_show_the_statistics_of_each(project, tfidf):
    project.write({"a/1.txt": "kiwi", "a/2.txt": "pear", "b/3.txt": "kiwi fig"})
    for folder in "ab":
        Index.create(f"{folder}/.tfidf").add_paths(folder)
    arguments = ("explain", "b/3.txt", "kiwi", "--index", "a/.tfidf", "--index", "b/.tfidf")
    found = tfidf(*arguments, "--json").json
    assert [(shard["N"], shard["holds_document"]) for shard in found["shards"]] == [(2, False), (1, True)]
    assert found["global"] == {"N": 3, "df": {"kiwi": 2}}
    assert re.search(r"all shards +3 +2\n", tfidf(*arguments).out)


@pytest.mark.parametrize("option", ["--all", "--semantic", "--glob=*.py", "--per-document=2"])
def test_search_options_without_a_query_are_refused_rather_than_ignored(notes, tfidf, option):
    assert "belong to a query" in tfidf("explain", "auth.md", option, status=2).err


@pytest.mark.parametrize("scheme", ["blend", "ql", "lnc.ltc"])
def test_feedback_shows_each_added_term_with_its_weight_and_sources(project, tfidf, scheme):
    project.index({"a.txt": "kiwi lime lime pear", "b.txt": "kiwi lime", "c.txt": "pear fig plum date"})
    arguments = ("kiwi", "pear", "-s", f"{scheme}:feedback=rm3,fb_docs=2,fb_terms=2")
    (lime,) = (term for term in tfidf("explain", "a.txt", *arguments, "--json").json["terms"] if term["term"] == "lime")
    out = tfidf("explain", "a.txt", *arguments).out
    weight, numbers = re.search(r"\n\+lime +([\d.]+)  (\d(?: \d)*)\n", out.partition("Feedback took")[2]).groups()
    assert float(weight) == near(lime["feedback"])
    assert {re.search(rf"\n +{number}  (\S+)", out)[1] for number in numbers.split()} == set(lime["sources"])
    assert "+lime×2" in tfidf("search", *arguments).out


def test_a_factor_that_only_some_terms_have_stays_in_its_own_column(project, tfidf, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    project.index({"a.txt": "kiwi lime lime lime", "b.txt": "kiwi pear pear"})
    out = tfidf("explain", "a.txt", "kiwi", "-s", "blend:feedback=rm3,fb_docs=1,fb_terms=1").out.splitlines()
    titles = next(at for at, line in enumerate(out) if " idf " in line)
    ends = {word[0]: word.end() for word in re.finditer(r"\S+", out[titles])}
    idfs = [float(line[: ends["idf"]].split()[-1]) for line in out[titles + 1 : titles + 3]]
    assert idfs == [near(math.log(1 + 0.5 / 2.5)), near(math.log(2))]


def test_the_query_likelihood_table_can_be_checked_on_a_calculator(notes, tfidf):
    out = tfidf("explain", "auth.md", *QUERY, "-s", "ql:mu=10").out
    *_, tf, p, _, weight, _ = numbers_after("authentication", out)[0]
    (mu,), (dl,) = value_of("mu", out), value_of("dl", out)
    assert weight == pytest.approx(math.log(1 + tf / (mu * p)) + math.log(mu / (dl + mu)), abs=2e-3)
