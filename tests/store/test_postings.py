"""The term dictionary gives back what was put in, however the keys crowd its buckets."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfidf_cli.arrays import joined, offsets_of
from tfidf_cli.store import columns
from tfidf_cli.store.postings import Inverted, Postings, posting_columns

# A few top bytes, so that keys share buckets, and some differ in nothing else.
KEYS = st.builds(
    lambda top, rest: top << 56 | rest * 0x9E3779B97F4A7C15 % 2**56, st.sampled_from([0, 1, 255]), st.integers(1, 12)
)
SIZES = st.sampled_from([1, 2, 254, 255, 256, 700])


def stored(keys, doc_freqs, counts):
    chunks = joined([np.arange(size) for size in doc_freqs], np.uint16)
    inverted = Inverted(np.array(keys, np.uint64), offsets_of(doc_freqs), chunks, counts)
    data = b"".join(columns.encode("segment", {}, posting_columns("body", inverted)))
    return inverted, Postings(columns.ColumnFile(data, "segment", "x"), "body")


@given(st.dictionaries(KEYS, st.tuples(SIZES, SIZES)), KEYS)
def test_every_term_is_read_as_written_and_no_other(terms, other):
    keys = sorted(terms)
    counts = joined([np.full(*terms[key]) for key in keys], np.uint32)
    inverted, postings = stored(keys, [terms[key][0] for key in keys], counts)
    for key, (doc_freq, count) in terms.items():
        assert [each.tolist() for each in postings.read(key)] == [list(range(doc_freq)), [count] * doc_freq]
    assert (postings.read(other) is None) == (other not in terms)
    assert all(map(np.array_equal, postings.whole(), inverted))


@pytest.mark.parametrize("size", [16_383, 16_384, 70_000])
def test_a_dictionary_with_more_buckets_than_top_bytes(size):
    chance = np.random.default_rng(size)
    keys = sorted(chance.integers(0, 2**64, size, np.uint64).tolist())
    doc_freqs = chance.choice([1, 3, 300], size, p=[0.9, 0.08, 0.02]).tolist()
    inverted, postings = stored(keys, doc_freqs, np.ones(sum(doc_freqs), np.uint32))
    assert [len(postings.read(key)[0]) for key in keys[::7]] == doc_freqs[::7]
    assert all(map(np.array_equal, postings.whole(), inverted))
