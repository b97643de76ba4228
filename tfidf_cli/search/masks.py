"""The loops that test a segment's rows for a filter. Each sets the byte of every row that passes."""

from tfidf_cli.buffers import Floats, Ints


def mark_paths(ids: Ints, offsets: Ints, member_sizes: Ints, path: bytes, mask: Ints) -> None:
    """The rows whose id is `path`, lies under it, or is that of one of its members."""
    wanted, size = path, len(path)
    for row in range(len(mask)):
        start, stop = offsets[row], offsets[row + 1]
        stop -= 1
        if start + size <= stop < len(ids):
            i = size
            while i and ids[start + i - 1] == wanted[i - 1]:
                i -= 1
            ends_there = stop - start in (size, size + member_sizes[row])
            if not i and (ends_there or ids[start + size] == ord("/") or wanted[size - 1] == ord("/")):
                mask[row] = 1


def path_list(ids: Ints, offsets: Ints, member_sizes: Ints) -> bytearray:
    """The ids, each after a NUL. A container is written as a folder of its members."""
    paths = bytearray(len(ids))
    view = memoryview(paths)
    for i in range(len(ids) - 1):
        view[i + 1] = ids[i] or 1
    for row in range(len(member_sizes)):
        start, stop = offsets[row], offsets[row + 1]
        if start + member_sizes[row] < stop <= len(ids):
            view[start] = 0
            if member_sizes[row]:
                view[stop - member_sizes[row]] = ord("/")
    return paths


def mark_values(texts: bytes, offsets: Ints, rows: Ints, wanted: bytes, contains: bool, mask: Ints) -> None:
    """The rows that have a value which is `wanted`, or contains it. `texts` starts at the first of the offsets."""
    base, found = offsets[0], -1
    for value in range(len(rows)):
        start, stop = offsets[value] - base, offsets[value + 1] - base
        if contains or stop - start == len(wanted):
            if found < start:  # one search serves all the values up to the next occurrence
                found = texts.find(wanted, start)
                if found < 0:
                    return
            if found + len(wanted) <= stop and rows[value] < len(mask):
                mask[rows[value]] = 1


def mark_numbers(
    texts: bytes, offsets: Ints, rows: Ints, numbers: Floats, low: float, high: float, of_dates: bool, mask: Ints
) -> None:
    """Dates are stored as numbers too, so they are told by the dash after their year."""
    for value in range(min(len(numbers), len(rows), len(offsets) - 1)):
        if low <= numbers[value] <= high and rows[value] < len(mask):
            dash = offsets[value] - offsets[0] + 4
            is_date = 0 <= dash < min(offsets[value + 1] - offsets[0], len(texts)) and texts[dash] == ord("-")
            if is_date == of_dates:
                mask[rows[value]] = 1


def mark_dates(dates: Floats, low: float, high: float, mask: Ints) -> None:
    """A date of 0 stands for none."""
    for row in range(min(len(dates), len(mask))):
        mask[row] = dates[row] != 0 and low <= dates[row] <= high


def fill_dates(own: Floats, dates: Floats) -> None:
    """Put each row's own date, if it has one, in the place of its file's."""
    for row in range(min(len(own), len(dates))):
        if own[row]:
            dates[row] = own[row]
