"""Numbering distinct keys and distinct runs of bytes, many at a time, with no Python object for those seen before."""

import numpy as np

from tfidf_cli.arrays import Ints, ranges

_SPACE = 32
_LONGEST_MIXED = 64  # bytes; the rare longer run is hashed by Python, so that the loop over words stays short
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_SCATTER = np.uint64(0x9E3779B97F4A7C15)
_STIR = np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)


def grown(array: Ints, size: int) -> Ints:
    """`array`, or a copy with zeros after it, that has room for `size` items."""
    if size <= len(array):
        return array
    larger = np.zeros(2 * size, array.dtype)
    larger[: len(array)] = array
    return larger


class KeyTable:
    """Numbers distinct non-zero 64-bit keys from 1 up: a hash table with linear probing."""

    def __init__(self) -> None:
        self.size = 1  # one more than the highest number; 0 marks an empty slot
        self.keys = np.zeros(1024, np.uint64)  # by number
        self._slots = np.zeros(1024, np.int32)

    def number(self, keys: Ints) -> tuple[Ints, Ints]:
        """Each key's number, and for each number that is new, in order, a position in `keys` that has it."""
        self._reserve(len(keys))
        slots = self._home(keys)
        numbers = self._slots.take(slots).astype(np.intp)
        pending = (self.keys.take(numbers) != keys).nonzero()[0]
        slots = slots[pending]
        firsts = [pending[:0]]
        while len(pending):
            wanted = keys[pending]
            winners = self._claim(slots)
            self._slots[slots[winners]] = np.arange(self.size, self.size + len(winners))
            self.keys[self.size : self.size + len(winners)] = wanted[winners]
            self.size += len(winners)
            firsts.append(pending[winners])
            numbers[pending] = found = self._slots[slots]
            taken = (self.keys.take(found) != wanted).nonzero()[0]
            pending, slots = pending[taken], (slots[taken] + 1) & (len(self._slots) - 1)
        return numbers, np.concatenate(firsts)

    def _home(self, keys: Ints) -> Ints:
        slots = keys * _SCATTER
        slots >>= np.uint64(65 - len(self._slots).bit_length())
        return slots.view(np.int64)

    def _claim(self, slots: Ints) -> Ints:
        """One position for each distinct empty slot in `slots`: all write their position, and one write survives."""
        claimants = (self._slots[slots] == 0).nonzero()[0]
        claimed = slots[claimants]
        self._slots[claimed] = claimants
        winners: Ints = claimants[self._slots[claimed] == claimants]
        return winners

    def _reserve(self, count: int) -> None:
        self.keys = grown(self.keys, self.size + count)
        if 3 * self.size + 2 * count < len(self._slots):
            return
        self._slots = np.zeros(1 << (8 * self.size + 4 * count).bit_length(), np.int32)
        numbers = np.arange(1, self.size)
        slots = self._home(self.keys[1 : self.size])
        while len(numbers):
            empty = self._slots[slots] == 0
            # Backwards, so that the earliest keys, which are the commonest, win their home slots.
            self._slots[slots[empty][::-1]] = numbers[empty][::-1]
            lost = self._slots[slots] != numbers
            numbers, slots = numbers[lost], (slots[lost] + 1) & (len(self._slots) - 1)


class RunTable:
    """Numbers the distinct runs of bytes between spaces and line ends."""

    def __init__(self) -> None:
        self._table = KeyTable()

    def number(self, text: bytes | bytearray) -> tuple[Ints, Ints, list[str]]:
        """Each run's offset and number, and the text of each run whose number is new, in order."""
        padded = b"".join([b" ", text, b" " * 8])
        data = np.frombuffer(padded, np.uint8)
        inside = data > _SPACE
        edges = (inside[1:] != inside[:-1]).nonzero()[0]
        starts = edges[0::2].copy()
        sizes = edges[1::2] - starts
        numbers, firsts = self._table.number(_run_keys(padded, starts, sizes))
        # Each with the space before it.
        new_runs = data.take(ranges(starts[firsts], sizes[firsts] + 1)[0]).tobytes().replace(b"\n", b" ")
        return starts, numbers, new_runs.decode().split(" ")[1:]


def _run_keys(padded: bytes, starts: Ints, sizes: Ints) -> Ints:
    """A run of up to 8 bytes is its own key. A longer one is hashed, 8 bytes at a time."""
    words = np.ndarray(len(padded) - 8, "<u8", padded, 1, (1,))  # the 8 bytes from each offset of the text
    keys: Ints = words[starts]
    keys &= _LOW_BYTES.take(sizes, mode="clip")
    longer = (sizes > 8).nonzero()[0]
    at, left, mixed = starts[longer], sizes[longer], keys[longer]
    for _ in range(8, _LONGEST_MIXED, 8):
        if not len(longer):
            return keys
        at += 8
        left -= 8
        mixed *= _SCATTER
        mixed ^= mixed >> _HALF
        mixed *= _STIR
        mixed ^= mixed >> _HALF
        mixed += words[at] & _LOW_BYTES.take(left, mode="clip")
        keys[longer] = mixed
        more = (left > 8).nonzero()[0]
        longer, at, left, mixed = longer[more], at[more], left[more], mixed[more]
    spans = zip(starts[longer].tolist(), sizes[longer].tolist(), strict=True)
    keys.view(np.int64)[longer] = [hash(padded[start + 1 : start + 1 + size]) for start, size in spans]
    return keys
