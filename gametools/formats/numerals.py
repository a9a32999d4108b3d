"""Numbers as text, with no digit lost in either direction."""

import re
from decimal import Decimal
from fractions import Fraction

import numpy as np
import orjson

from gametools.arrays import Array
from gametools.errors import InputError
from gametools.exact import Number

MAX_DIGITS = 4000
_TOO_LONG = 10**MAX_DIGITS
_DATE = re.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}")
_NUMERAL = re.compile(
    r"[-+]?(?:[0-9]++/[0-9]++|(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?0*(?P<power>[0-9]+))?)"
)


class LineError(InputError):
    """A problem on one line of a file."""

    line: int


def is_numeral(text: str) -> bool:
    """Whether `text` is spelt as a whole number, a decimal or a fraction."""
    return _NUMERAL.fullmatch(text) is not None


def is_date(text: str) -> bool:
    return bool(_DATE.match(text))


def parse_number(text: str) -> Number:
    """The exact number that `text` spells: an int or a float if one means that, else a Fraction."""
    if not (match := _NUMERAL.fullmatch(text)):
        if is_date(text):
            raise InputError(
                f"{text!r:.40} is a date. A spreadsheet makes one of a fraction such as 1/3, "
                "unless you type an apostrophe before it."
            )
        raise InputError(f"{text!r:.40} is not a number. Write one like 3, -0.25, 1e-6 or 2/3.")
    is_long = len(text) > MAX_DIGITS and max(map(len, text.lstrip("+-").split("/"))) > MAX_DIGITS
    if is_long or len(match["power"] or "") > 3:
        raise InputError(
            f"{text!r:.40} is past the limit of {MAX_DIGITS:,} digits, or 3 in the exponent."
        )
    if "/" in text:
        numerator, denominator = map(int, text.split("/"))
        if denominator == 0:
            raise InputError(f"{text!r:.40} divides by zero.")
        return Fraction(numerator, denominator)
    if text.lstrip("+-").isdigit():
        return int(text)
    near = float(text)
    if (again := repr(near)) == text or Decimal(again) == Decimal(text):
        return int(near) if near.is_integer() and abs(near) < 2**53 else near
    return Fraction(Decimal(text))


def error_on_line(line: int, problem: str) -> InputError:
    """The error for a problem on one line of a file."""
    error = LineError(f"line {line}: {problem}")
    error.line = line
    return error


def shortest_texts(numbers: Array) -> bytes:
    """Each machine number with a comma after it. An exponent has two digits, as most write it."""
    flat = np.ascontiguousarray(numbers).ravel()
    texts = orjson.dumps(flat, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1] + b","
    return re.sub(b"e-(?=.,)", b"e-0", texts) if b"e" in texts else texts


def numerals(numbers: Array) -> list[str]:
    """The exact text of each finite number, in C order."""
    if numbers.dtype in (np.float64, np.int64) and numbers.size:
        return shortest_texts(numbers).decode().replace(".0,", ",").split(",")[:-1]
    if numbers.dtype != object:
        return [text.removesuffix(".0") for text in numbers.ravel().astype(str).tolist()]
    if any(max(abs(x.numerator), x.denominator) >= _TOO_LONG for x in numbers.flat):
        raise InputError(f"A payoff is past the limit of {MAX_DIGITS:,} digits in a file.")
    return [str(number) for number in numbers.flat]
