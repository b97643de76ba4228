"""Numbering distinct keys and distinct runs of bytes, many at a time, with no Python object for those seen before."""

from typing import NamedTuple

import numpy as np

from tfidf_cli.arrays import Ints, ranges

_SPACE = 32
PADDING = b" " * 8
SPACES = np.uint64(int.from_bytes(PADDING))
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


class Runs(NamedTuple):
    """Runs of bytes, each followed by spaces up to a multiple of eight bytes."""

    data: bytes
    offsets: Ints  # in units of eight bytes
    sizes: Ints


class RunTable:
    """Numbers the distinct runs of bytes between spaces and line ends."""

    def __init__(self) -> None:
        self._table = KeyTable()

    def number(self, padded: bytes | bytearray) -> tuple[Ints, Ints, Runs]:
        """Each run's offset and number, and the runs whose numbers are new, in order.

        The text has a space before it and `PADDING` after it. Offsets don't count the space.
        """
        inside = np.frombuffer(padded, np.uint8) > _SPACE
        edges = (inside[1:] != inside[:-1]).nonzero()[0]
        starts = edges[0::2].copy()
        sizes = edges[1::2] - starts
        words = np.ndarray(len(padded) - 8, "<u8", padded, 1, (1,))  # the 8 bytes from each offset of the text
        numbers, firsts = self._table.number(_run_keys(words, starts, sizes))
        return starts, numbers, _copied(words, starts.take(firsts), sizes.take(firsts))


def _copied(words: Ints, starts: Ints, sizes: Ints) -> Runs:
    positions, offsets = ranges(starts, (sizes >> 3) + 1, 8)
    data, lasts, kept = words[positions], offsets[1:] - 1, _LOW_BYTES.take(sizes & 7)
    data[lasts] = data.take(lasts) & kept | SPACES & ~kept
    return Runs(data.tobytes(), offsets, sizes)


def _run_keys(words: Ints, starts: Ints, sizes: Ints) -> Ints:
    """A run of up to 8 bytes is its own key. A longer one adds to that a hash of each further 8 and their place."""
    keys: Ints = words[starts]
    keys &= _LOW_BYTES.take(sizes, mode="clip")
    longer = (sizes > 8).nonzero()[0]
    starts, sizes = starts.take(longer), sizes.take(longer)
    counts = (sizes - 1) >> 3
    # From the end backwards, so that none reaches past it. The last may overlap the first 8.
    places, offsets = ranges(np.full(len(longer), 8), counts, 8)
    mixed = words[(starts + sizes).repeat(counts) - places]
    salts = places.view(np.uint64)
    salts *= _STIR
    mixed += salts
    hashes = np.add.reduceat(_mix(mixed), offsets[:-1])
    hashes += _mix(keys.take(longer))
    hashes += sizes.view(np.uint64) * _SCATTER
    keys[longer] = hashes
    return keys


def _mix(values: Ints) -> Ints:
    for multiplier in (_SCATTER, _STIR):
        values ^= values >> _HALF
        values *= multiplier
    values ^= values >> _HALF
    return values
