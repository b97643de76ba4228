"""A slow, plain scorer written from the formulas alone. It shares no scoring code with the product."""

import math
from collections import Counter
from typing import NamedTuple


class Chunk(NamedTuple):
    id: str
    position: int
    text: str
    counts: Counter


class Scored(NamedTuple):
    chunk: Chunk
    score: float


class Oracle:
    """`documents` maps each id to the texts of its chunks, and `analyze` turns a text into terms."""

    def __init__(self, documents, analyze=str.split):
        self.analyze = analyze
        chunks = [
            Chunk(name, position, text, Counter(analyze(text)))
            for name, texts in documents.items()
            for position, text in enumerate(texts)
        ]
        self.chunks = [chunk for chunk in chunks if chunk.counts]
        self.n = len(self.chunks)
        self.df = Counter(term for chunk in self.chunks for term in chunk.counts)
        self.terms_of = {name: set() for name in documents}
        for chunk in self.chunks:
            self.terms_of[chunk.id].update(chunk.counts)

    def search(self, query, scheme, limit=10, per_document=1, keep=lambda name: True):
        name, _, listed = scheme.partition(":")
        keys = dict(item.split("=") for item in listed.split(",") if item)
        asked = Counter(term for term in self.analyze(query) if term in self.df)
        if not asked:
            return []
        weights = self._query_weights(asked, query, name, keys)
        if "feedback" in keys:
            first = self._ranked(weights, name, keys, int(keys.get("fb_docs", 10)), math.inf, keep)
            weights = self._expanded(weights, first, keys)
        return self._ranked(weights, name, keys, limit, per_document, keep)

    def _ranked(self, asked, name, keys, limit, per_document, keep):
        scores = {"bm25": self._bm25, "ql": self._ql}.get(name, self._smart)(asked, name, keys)
        matching = [
            Scored(chunk, score)
            for chunk, score in zip(self.chunks, scores, strict=True)
            if keep(chunk.id) and not asked.keys().isdisjoint(chunk.counts)
        ]
        shown, results = Counter(), []
        for scored in _in_order(matching):
            shown[scored.chunk.id] += 1
            if shown[scored.chunk.id] <= per_document:
                results.append(scored)
        return results[:limit]

    def _bm25(self, asked, name, keys):
        k1, b = float(keys.get("k1", 1.2)), float(keys.get("b", 0.75))
        mean_length = sum(chunk.counts.total() for chunk in self.chunks) / self.n
        for chunk in self.chunks:
            half = k1 * (1 - b + b * chunk.counts.total() / mean_length)
            yield sum(
                times * self._bm25_idf(self.df[term]) * chunk.counts[term] / (chunk.counts[term] + half)
                for term, times in asked.items()
                if term in chunk.counts
            )

    def _bm25_idf(self, df):
        return math.log(1 + (self.n - df + 0.5) / (df + 0.5))

    def _ql(self, asked, name, keys):
        mu, totals = float(keys.get("mu", 1000)), sum((chunk.counts for chunk in self.chunks), Counter())
        for chunk in self.chunks:
            held = {
                term: tf / (mu * totals[term] / totals.total()) for term, tf in chunk.counts.items() if term in asked
            }
            smoothing = math.log(mu / (chunk.counts.total() + mu))
            yield sum(asked[term] * max(0, math.log(1 + ratio) + smoothing) for term, ratio in held.items())

    def _query_weights(self, asked, query, name, keys):
        if "." not in name:
            return dict(asked)
        weights, divisor = self._vector(asked, query, name[4:], keys)
        return {term: weight / divisor if divisor else 0.0 for term, weight in weights.items()}

    def _expanded(self, own, first, keys):
        found, share = Counter(), float(keys.get("fb_weight", 0.5))
        for chunk, score in first:
            ltc, length = self._vector(chunk.counts, chunk.text, "ltc", {})
            for term, tf in chunk.counts.items():
                found[term] += (
                    score * tf / chunk.counts.total() if keys["feedback"] == "rm3" else ltc[term] / (length or 1)
                )
        usable = [term for term in found if found[term] and (self.n <= 100 or self.df[term] <= self.n / 10)]
        best = sorted(usable, key=lambda term: (-float(f"{found[term]:.12g}"), term))[: int(keys.get("fb_terms", 10))]
        if not best:
            return own
        weights = {term: (1 - share) * weight / (sum(own.values()) or 1) for term, weight in own.items()}
        return weights | {
            term: weights.get(term, 0) + share * found[term] / sum(map(found.get, best)) for term in best if share
        }

    def _smart(self, query_weights, name, keys):
        chunk_letters = name[:3]
        vectors = [self._vector(chunk.counts, chunk.text, chunk_letters, keys) for chunk in self.chunks]
        slope = float(keys.get("slope", 0.2 if chunk_letters[2] == "u" else 1))
        pivot = float(keys.get("pivot", sum(x for _, x in vectors) / self.n))
        for weights, x in vectors:
            divisor = 1 if chunk_letters[2] == "n" else (1 - slope) * pivot + slope * x
            product = sum(weight * weights.get(term, 0) for term, weight in query_weights.items())
            yield product / divisor if divisor else 0.0

    def _vector(self, counts, text, letters, keys):
        """The weights before they are normalized, and the normalizer."""
        log = {"10": math.log10, "e": math.log, "2": math.log2}[keys.get("log", "10")]
        a, n, most, mean = float(keys.get("a", 0.5)), self.n, max(counts.values()), counts.total() / len(counts)
        tf_factor = {
            "n": lambda tf: tf,
            "l": lambda tf: 1 + log(tf),
            "a": lambda tf: a + (1 - a) * tf / most,
            "b": lambda tf: 1,
            "L": lambda tf: (1 + log(tf)) / (1 + log(mean)),
        }[letters[0]]
        idf = {
            "plain": lambda df: log(n / df),
            "smooth": lambda df: log((n + 1) / (df + 1)) + 1,
            "plus-one": lambda df: log(1 + n / df),
            "odds": lambda df: max(0, log((n - df + 0.5) / (df + 0.5))),
            "bm25": self._bm25_idf,
        }[keys.get("idf", "plain")]
        df_factor = {"n": lambda df: 1, "t": idf, "p": lambda df: max(0, log((n - df) / df)) if df < n else 0}[
            letters[1]
        ]
        weights = {term: tf_factor(tf) * df_factor(self.df[term]) for term, tf in counts.items()}
        normalizer = {
            "n": lambda: 1,
            "c": lambda: math.hypot(*weights.values()),
            "u": lambda: len(counts),
            "b": lambda: len(text.encode()) ** float(keys.get("alpha", 0.5)),
        }[letters[2]]
        return weights, normalizer()


def _in_order(results):
    """By score, then id, then position. Scores that differ only by rounding errors are equal."""
    level, keyed = None, []
    for scored in sorted(results, key=lambda scored: -scored.score):
        if level is None or not math.isclose(scored.score, level, rel_tol=1e-13):
            level = scored.score
        keyed.append(((-level, scored.chunk.id, scored.chunk.position), scored))
    return [scored for _, scored in sorted(keyed, key=lambda pair: pair[0])]
