"""Reading many numbers at once, at the speed of floats and with no digit lost.

orjson reads each as a float. That is the exact number if the text is short, or if the float is
written back the same. Only the others go through `parse_number`.
"""

import struct
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import orjson

from gametools.arrays import Array, Bools, Floats, Ints
from gametools.errors import InputError
from gametools.exact import Number
from gametools.formats.numerals import error_on_line, parse_number, shortest_texts
from gametools.games.payoff_arrays import number_array

LineOf = Callable[[int], int]  # From a number's place in the list to its line in the file.

_LOT = 2**13  # So many numbers stay in the processor's cache.
_SAFE_DIGITS = 15  # Any decimal with no more comes back from a float of normal size.
_SHORTEST_UNDERFLOW = len("1e-400")
_AS_LINES = bytes.maketrans(b"\xff\n", b"\n ")  # The first is in no UTF-8, so it can end a text.
# A number for each line, and an error for what else JSON would take, such as `true`.
_KEPT = {
    ord(old): ord(new) for old, new in zip("\nE0123456789.e+- ", ",e0123456789.e+- ", strict=True)
}
_AS_JSON = bytes(_KEPT.get(code, ord("!")) for code in range(256))


def in_lots(texts: Sequence[str] | Array) -> Iterator[bytes]:
    """Texts, or an array of their bytes, as `parse_numbers` takes them: each ends a line."""
    for start in range(0, len(texts), _LOT):
        lot = texts[start : start + _LOT]
        if not isinstance(lot, np.ndarray):
            marked = "\udcff".join([*lot, ""]).encode(errors="surrogateescape")
        elif lot.dtype == object:
            marked = b"\xff".join([*lot.tolist(), b""])
        else:  # Each is padded with at least one zero.
            padded = lot.copy().view(np.uint8)
            padded[lot.itemsize - 1 :: lot.itemsize] = 0xFF
            marked = padded.tobytes()
        yield marked.translate(_AS_LINES, b"\0")


def parse_numbers(
    lots: Iterable[bytes], line_of: LineOf, parse: Callable[[str], Number] = parse_number
) -> Array:
    """The exact numbers: integers, floats or Fractions, whichever loses no digit."""
    floats, others = _floats_and_others(lots, line_of, parse)
    if others:
        return number_array(_as_list(floats, others))
    is_whole = _are_whole(floats[:_LOT]).all() and _are_whole(floats).all()
    return floats.astype(np.int64) if is_whole else floats


def number_list(texts: Sequence[str], line_of: LineOf) -> list[Number]:
    """What `parse_number` gives for each text."""
    return _as_list(*_floats_and_others(in_lots(texts), line_of, parse_number))


def _floats_and_others(
    lots: Iterable[bytes], line_of: LineOf, parse: Callable[[str], Number]
) -> tuple[Floats, dict[int, Number]]:
    """A float for each text, and by their places the numbers that no float stands for."""
    parts, start = [np.zeros(0)], 0
    known: dict[bytes, Number] = {}
    others: dict[int, Number] = {}
    for lot in lots:
        ends, lengths = _ends_and_lengths(lot, "\n")
        floats, are_exact = _as_floats(lot, ends, lengths)
        doubtful = np.flatnonzero(~are_exact)
        spans = (own.tolist() for own in (doubtful, ends[doubtful], lengths[doubtful]))
        for place, end, length in zip(*spans, strict=True):
            if (number := known.get(text := lot[end - length : end])) is None:
                try:
                    number = known[text] = parse(text.decode().strip())
                except InputError as error:
                    raise error_on_line(line_of(start + place), str(error)) from None
            if type(number) is float or (type(number) is int and abs(number) < 2**53):
                floats[place] = number
            else:
                floats[place], others[start + place] = 0, number
        parts.append(floats + 0.0)  # No zero is negative.
        start += len(floats)
    return np.concatenate(parts), others


def _as_list(floats: Floats, others: dict[int, Number]) -> list[Number]:
    mixed, are_whole = floats.astype(object), _are_whole(floats)
    mixed[are_whole] = floats[are_whole].astype(np.int64)
    mixed[list(others)] = list(others.values())
    return list(mixed)


def _are_whole(numbers: Floats) -> Bools:
    return np.asarray((numbers == np.floor(numbers)) & (np.abs(numbers) < 2**53))


def _as_floats(texts: bytes, ends: Ints, lengths: Ints) -> tuple[Floats, Bools]:
    """The nearest floats, and which of them are sure to be exact."""
    given = texts.translate(_AS_JSON)
    try:
        listed = orjson.loads(b"[" + given[:-1] + b"]")
        floats = np.frombuffer(
            struct.pack(f"{len(ends)}d", *listed)
        ).copy()  # Twice np.array's speed.
    except (ValueError, struct.error):
        return np.zeros(len(ends)), np.zeros(len(ends), bool)
    are_exact = lengths < np.where(
        np.abs(floats) > 1e-300, _SAFE_DIGITS + 1, _SHORTEST_UNDERFLOW - 1
    )
    if len(long := np.flatnonzero(lengths > _SAFE_DIGITS)):
        again = shortest_texts(floats[long])
        new_ends, new_lengths = _ends_and_lengths(again, ",")
        fit = np.flatnonzero(new_lengths == lengths[long])
        long = long[fit]
        are_exact[long] = _are_same(given, ends[long], again, new_ends[fit], lengths[long])
    return floats, are_exact


def _are_same(first: bytes, ends: Ints, second: bytes, other_ends: Ints, lengths: Ints) -> Bools:
    """Whether pairs of texts are equal. Each has 16 to 24 bytes, so its two ends cover it."""

    def words(text: bytes, starts: Ints, count: int) -> Array:
        windows = np.ndarray(max(len(text) - 8 * count + 1, 0), f"V{8 * count}", text, strides=1)
        return windows[starts].view(np.uint64)

    heads = words(first, ends - lengths, 1) == words(second, other_ends - lengths, 1)
    tails = words(first, ends - 16, 2) == words(second, other_ends - 16, 2)
    return np.asarray(heads & tails[::2] & tails[1::2])


def _ends_and_lengths(texts: bytes, mark: str) -> tuple[Ints, Ints]:
    """Of the texts, each of which has this mark after it."""
    ends = np.flatnonzero(np.frombuffer(texts, np.uint8) == ord(mark))
    lengths = ends.copy()
    lengths[1:] -= ends[:-1] + 1
    return ends, lengths
