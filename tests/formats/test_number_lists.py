"""Numbers that are read in bulk, held to `Fraction` of their text."""

from fractions import Fraction

import numpy as np
import pytest

from gametools import InputError
from gametools.exact import as_fraction
from gametools.formats.number_lists import in_lots, parse_numbers
from gametools.formats.numerals import numerals

RNG = np.random.default_rng(0)
FLOATS = RNG.normal(size=1_500) * 10.0 ** RNG.choice([-310, -100, -8, -5, 0, 0, 0, 15, 22], 1_500)


def parsed(texts):
    return parse_numbers(in_lots(texts), lambda place: place + 1)


def with_a_digit_changed(text, place):
    digits = [k for k, char in enumerate(text.partition("e")[0]) if char.isdigit()]
    k = digits[-1 - place % min(3, len(digits))]
    return text[:k] + str(int(text[k]) % 9 + 1) + text[k + 1 :]


@pytest.mark.parametrize("spelling", ["{!r}", "{:.15g}", "{:.16g}", "{:.17g}", "{:.18E}", "{:.6f}"])
def test_no_digit_is_lost(spelling):
    texts = list(map(spelling.format, FLOATS.tolist()))
    texts += list(map(with_a_digit_changed, texts, range(len(texts))))
    texts += ["1e-400", "3e-324", "9007199254740993", "-0.0", "0.30000000000000003"]
    for given in texts, np.array(texts, "S40"), [*texts, "1/3", "+.5", "1e400"]:
        expected = [Fraction(t.decode() if isinstance(t, bytes) else t) for t in given]
        assert list(map(as_fraction, parsed(given))) == expected


def test_the_type_is_the_first_that_holds_every_number():
    again = parsed(numerals(np.tile(FLOATS, 7)))
    assert again.dtype == float and np.array_equal(again, np.tile(FLOATS, 7))
    assert parsed(["1.0", "2e3", str(2**63 - 1)]).dtype == np.int64
    assert parsed(["0.5", str(2**53 + 1)]).dtype == object


@pytest.mark.parametrize("text", ["true", "null", "[1]", '"1"', "1,2", "1 2", "1\n2", "", "nan"])
def test_what_is_no_number_is_named_by_its_line(text):
    with pytest.raises(InputError, match=r"line 9001: .* is not a number"):
        parsed([*["1"] * 9_000, text])
