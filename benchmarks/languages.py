"""nDCG@10 on judged collections in many languages, with and without --language, beside that of bm25s.

Run: python benchmarks/languages.py COLLECTIONS, a folder with jsquad and the xquad sets in BEIR's layout. Exits with 1
if bm25 is behind bm25s, or blend needs the flag, by more than the tolerance.
"""

import sys
from pathlib import Path

from measuring import print_table

from tfidf_cli.evaluation.judgments import read_judgments
from tfidf_cli.evaluation.measures import measure_named
from tfidf_cli.evaluation.significance import mean
from tfidf_cli.evaluation.trial import Trial, temporary_index

# Its --language if it is in Latin script, and the nDCG@10 of bm25s 0.3.18 (k1 = 1.5; Snowball stems or bigrams).
COLLECTIONS = {
    "xquad-de": ("german", 0.936),
    "xquad-es": ("spanish", 0.960),
    "xquad-tr": ("turkish", 0.936),
    "xquad-en": (None, 0.965),
    "xquad-ar": (None, 0.932),
    "xquad-hi": (None, 0.955),
    "xquad-ru": (None, 0.953),
    "xquad-th": (None, 0.943),
    "xquad-zh": (None, 0.961),
    "jsquad": (None, 0.937),
}
TOLERANCE = 0.005


def ndcgs(folder: Path, schemes: list[str], **settings: object) -> list[float]:
    judgments, measure = read_judgments(folder), measure_named("nDCG@10")
    with temporary_index(judgments.corpus, **settings) as (index, _):
        trial = Trial(index, judgments)
        return [mean(trial.measured(scheme, [measure])[measure.name]) for scheme in schemes]


def main() -> int:
    rows, all_reached = [], True
    for name, (language, reference) in COLLECTIONS.items():
        folder = Path(sys.argv[1], name)
        (whole,), found = ndcgs(folder, ["bm25"], chunk=None), ndcgs(folder, ["bm25", "blend"])
        named = ndcgs(folder, ["bm25", "blend"], language=language) if language else []
        all_reached &= whole >= reference - TOLERANCE and (not named or found[1] >= named[1] - TOLERANCE)
        rows.append([name, *(f"{each:.3f}" for each in (reference, whole, *found, *named)), *[""] * (2 - len(named))])
    print_table(["collection", "bm25s", "bm25, whole", "bm25", "blend", "bm25 --language", "blend --language"], rows)
    return not all_reached


if __name__ == "__main__":
    sys.exit(main())
