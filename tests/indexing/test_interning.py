"""The array tables agree with Python's own."""

from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tfidf_cli.arrays import ranges
from tfidf_cli.indexing.interning import PADDING, KeyTable, RunTable


@given(
    st.lists(
        st.lists(
            st.text("ab", min_size=1, max_size=3).flatmap(lambda end: st.integers(0, 70).map(lambda n: "a" * n + end))
        )
    )
)
def test_runs_get_the_same_number_exactly_when_they_are_the_same(batches):
    table, texts = RunTable(), [None]
    for runs in batches:
        _, numbers, new = table.number(b" " + " \n".join(runs).encode() + PADDING)
        texts += new.data.decode().split()
        assert new.sizes.tolist() == [len(new.data[8 * start :].split()[0]) for start in new.offsets[:-1]]
        assert [texts[number] for number in numbers] == runs
    assert len(set(texts)) == len(texts)


def test_the_same_eight_bytes_in_another_order_are_another_run():
    runs = [
        b"".join(order) for count in (2, 3, 4) for order in product([b"a" * 8, b"b" * 8, b"abababab"], repeat=count)
    ]
    assert len(set(RunTable().number(b" " + b" ".join(runs) + PADDING)[1].tolist())) == len(runs)


def test_keys_keep_their_numbers_as_the_table_grows():
    table, choose = KeyTable(), np.random.default_rng(0)
    batches = [choose.integers(1, 60_000, 5_000).astype(np.uint64) << np.uint64(40) for _ in range(30)]
    first = [table.number(keys)[0] for keys in batches]
    for keys, numbers in zip(batches, first, strict=True):
        assert (table.keys[numbers] == keys).all()
        assert (table.number(keys)[0] == numbers).all()
    assert table.size - 1 == len(set(np.concatenate(batches).tolist()))


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 4))))
def test_ranges_are_those_of_range(pairs):
    starts, sizes = np.array(pairs, np.intp).reshape(-1, 2).T
    assert ranges(starts, sizes)[0].tolist() == [each for start, size in pairs for each in range(start, start + size)]
