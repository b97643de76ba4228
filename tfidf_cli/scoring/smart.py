"""A SMART scheme bound to a snapshot: each chunk's normalizer, and the weights that follow from it."""

import math
from collections.abc import Sequence
from math import fsum
from typing import TYPE_CHECKING, Any

from tfidf_cli.buffers import Floats, Ints, zeros
from tfidf_cli.scoring.explanation import Factor, Inputs
from tfidf_cli.scoring.letters import PIVOTED_FORMULA, Weighting, pivoted, reciprocal
from tfidf_cli.scoring.similarity import Scorer, Similarity
from tfidf_cli.segment import schema
from tfidf_cli.segment.postings import FieldReader
from tfidf_cli.store.cache import cached

if TYPE_CHECKING:
    from tfidf_cli.store.snapshot import Snapshot

_WORTH_SAVING = 4000  # chunks in the collection
_UNIQUE_SLOPE = 0.2


class ChunkWeights(Scorer):
    """A term's tf factor in a chunk, divided by the chunk's normalizer once `normalize` has been called."""

    def __init__(self, weighting: Weighting, snapshot: "Snapshot") -> None:
        self.weighting = weighting
        self._snapshot = snapshot
        self._lengths: Ints = snapshot.numbering.lengths
        self._distinct: Ints = snapshot.column(schema.CHUNK_DISTINCT)
        self._max_tfs: Ints = snapshot.column(schema.CHUNK_MAX_TF)
        # A logarithm costs more than the rest of a weight, so those of the small counts are kept.
        self._numerators: Floats = zeros("d", 0 if weighting.letters[0] == "a" else 256)
        self._scales: Floats = zeros("d", len(self._lengths))
        self.normalizers: Floats = zeros("d", len(self._lengths))  # before pivoting
        self.pivot, self.slope = 0.0, 1.0
        self._prepare()

    def score(self, tf: float, chunk: int) -> float:
        if tf < len(self._numerators):
            count = int(tf)
            return self._numerators[count] * self._scales[chunk]
        return self.weighting.tf_numerator(tf, max(self._max_tfs[chunk], 1)) * self._scales[chunk]

    def explain(self, tf: int, chunk: int) -> tuple[tuple[Factor, ...], Inputs]:
        weighting, x = self.weighting, memoryview(self.normalizers)[chunk]
        max_tf, mean_tf, formula = memoryview(self._max_tfs)[chunk], self._mean_tf(chunk), weighting.normalizer_formula
        symbols = {"max tf": max_tf, "mean tf": mean_tf, "size in bytes": len(self._snapshot.text(chunk))}
        inputs = [(name, value) for name, value in symbols.items() if name in weighting.tf_formula + formula]
        if self.slope != 1:
            formula = f"{PIVOTED_FORMULA}, where x is {formula}"
            inputs.append(("x", x))
        tf_factor = Factor("tf", weighting.tf_formula, weighting.tf_factor(tf, max_tf, mean_tf) if tf else 0.0)
        return (tf_factor, Factor("normalizer", formula, pivoted(x, self.pivot, self.slope))), tuple(inputs)

    def measure(self, whole: "Snapshot") -> None:
        """Work out every chunk's normalizer, by the df in `whole`."""
        snapshot, letter = self._snapshot, self.weighting.letters[2]
        for position, segment in enumerate(snapshot.segments):
            base, count = snapshot.numbering.chunk_bases[position], segment.chunk_count
            euclidean = _saved_lengths(self, snapshot, position, whole) if letter == "c" else zeros("d", count)
            offsets = segment.strings(schema.CHUNK_TEXT).offsets if letter == "b" else zeros("I", count + 1)
            for i in range(count):
                size = offsets[i + 1] - offsets[i]
                self.normalizers[base + i] = self.weighting.normalizer(euclidean[i], self._distinct[base + i], size)

    def mean_normalizer(self) -> float:
        """Over the live chunks. The sum is exact, so their order can't matter."""
        live, rows, counted = self._snapshot.numbering.live, self._snapshot.numbering.rows, []
        for chunk in range(len(self._lengths)):
            if self._lengths[chunk] and live[rows[chunk]]:
                counted.append(self.normalizers[chunk])
        return fsum(counted) / max(len(counted), 1)

    def normalize(self, pivot: float, slope: float) -> None:
        self.pivot, self.slope = pivot, slope
        for chunk in range(len(self._lengths)):
            self._scales[chunk] *= reciprocal(pivoted(self.normalizers[chunk], pivot, slope))

    def euclidean_lengths(self, reader: FieldReader, base: int, whole: "Snapshot") -> Floats:
        """Of one segment's chunks. Squares are added in the order of the keys, which is the same in any segment."""
        keys, starts = reader.dictionary()
        has_df = self.weighting.letters[1] != "n"
        doc_freqs = whole.vocabulary.doc_freqs_of(keys) if has_df else zeros("I", len(keys))
        squares, chunk_count = zeros("d", reader.chunk_count), max(whole.numbering.chunk_count, 1)
        rarest = self.weighting.df_factor(chunk_count, 1)  # most terms are in one chunk
        for term in range(len(keys)):
            df_factor = self.weighting.df_factor(chunk_count, doc_freqs[term]) if doc_freqs[term] > 1 else rarest
            for place in range(starts[term], starts[term + 1]):
                weight = df_factor * self.score(reader.tf(place), base + reader.chunks[place])
                squares[reader.chunks[place]] += weight * weight
        for term in range(len(squares)):
            squares[term] = math.sqrt(squares[term])
        return memoryview(squares)

    def _prepare(self) -> None:
        for i in range(1, len(self._numerators)):
            self._numerators[i] = self.weighting.tf_numerator(i, 1)
        for i in range(len(self._lengths)):
            self._scales[i] = 1 / self.weighting.tf_divisor(self._mean_tf(i))

    def _mean_tf(self, chunk: int) -> float:
        return max(1.0 * self._lengths[chunk] / max(self._distinct[chunk], 1), 1.0)


def _saved_lengths(weights: ChunkWeights, snapshot: "Snapshot", position: int, whole: "Snapshot") -> Floats:
    leaf, base = snapshot.leaves[position], snapshot.numbering.chunk_bases[position]

    def compute() -> Floats:
        return weights.euclidean_lengths(leaf.segment.field(schema.BODY), base, whole)

    if whole.numbering.chunk_slots < _WORTH_SAVING:
        return compute()
    # With a df factor, a length depends on the df of every term in the chunk, and so on the whole collection.
    contents = whole.contents if weights.weighting.letters[1] != "n" else None
    return cached(leaf.directory, (leaf.segment.name, weights.weighting, contents), leaf.segment.chunk_count, compute)


class Model(Similarity):
    """`sides` is the scheme's name, such as `lnc.ltc`. A `pivot` of None stands for the mean normalizer."""

    def __init__(
        self,
        snapshot: "Snapshot",
        whole: "Snapshot",
        sides: str,
        slope: float | None = None,
        pivot: float | None = None,
        **shared: Any,
    ) -> None:
        self.document, self.query = (Weighting(letters, **shared) for letters in sides.split("."))
        self._chunk_count = whole.numbering.chunk_count
        letter = self.document.letters[2]
        slope = 1.0 if letter == "n" else slope if slope is not None else _UNIQUE_SLOPE if letter == "u" else 1.0
        self.weights = overall = ChunkWeights(self.document, snapshot)
        self.weights.measure(whole)
        if pivot is None and slope != 1 and whole is not snapshot:
            overall = ChunkWeights(self.document, whole)
            overall.measure(whole)
        self.weights.normalize(pivot or (overall.mean_normalizer() if slope != 1 else 0.0), slope)

    def query_weights(self, tfs: Sequence[int], doc_freqs: Sequence[int], size: int) -> list[float]:
        tf_factors, df_factors, normalizer = self.query.vector(tfs, doc_freqs, self._chunk_count, size)
        return [tf * df * reciprocal(normalizer) for tf, df in zip(tf_factors, df_factors, strict=True)]

    def query_factors(self, tfs: Sequence[int], doc_freqs: Sequence[int], size: int) -> list[tuple[Factor, ...]]:
        side = self.query
        tf_factors, df_factors, normalizer = side.vector(tfs, doc_freqs, self._chunk_count, size)
        divisor = Factor("normalizer", side.normalizer_formula, normalizer)
        return [
            (Factor("tf", side.tf_formula, tf), Factor("idf", side.df_formula, df), divisor)
            for tf, df in zip(tf_factors, df_factors, strict=True)
        ]

    def df_factor(self, doc_freq: int) -> float:
        return self.document.df_factor(self._chunk_count, doc_freq)

    def df_formula(self) -> str:
        return self.document.df_formula

    def scorer(self, occurrences: int) -> Scorer:
        return self.weights

    def constants(self) -> dict[str, float | str]:
        side, letters = self.document, self.document.letters + self.query.letters
        constants: dict[str, float | str] = {"N": self._chunk_count, "log base": side.log}
        if "a" in letters[0::3]:
            constants["a"] = side.a
        if "b" in letters[2::3]:
            constants["alpha"] = side.alpha
        if self.weights.slope != 1:
            constants |= {"slope": self.weights.slope, "pivot": self.weights.pivot}
        return constants
