"""Finding a state by what a reader types. `report/static/search.js` follows the same rules."""

import re
import unicodedata
from collections.abc import Iterable

_THOUSANDS = re.compile(r"(?<=[0-9])[, ](?=[0-9]{3}(?![0-9]))")
_NUMBER = re.compile(r"#?([0-9]{1,18})")
# The kinds of match, best first.
SAME, SAME_NUMBER, NUMBERED, SAME_LETTERS, WHOLE_WORDS, PART, APART = range(7)
# Capitals and marks that Unicode does not take apart, with what a plain keyboard has for them.
PLAIN_LETTERS = {
    **{"Ł": "L", "Ø": "O", "Đ": "D", "Ð": "D", "Ħ": "H", "Æ": "AE", "Œ": "OE", "Þ": "TH"},
    **dict.fromkeys("\u2018\u2019\u02bc", "'"),
    **dict.fromkeys("\u201c\u201d", '"'),
    **dict.fromkeys("\u2010\u2013\u2014\u2212", "-"),
}
_TO_PLAIN = str.maketrans(PLAIN_LETTERS)


def folded(text: str) -> str:
    """The text in capitals, with no accents, and with one space between words."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = "".join(letter for letter in letters if unicodedata.category(letter) != "Mn")
        text = text.upper().translate(_TO_PLAIN)
    return " ".join(text.upper().split())


def number_in(wanted: str) -> int | None:
    """The number that the whole text stands for, as in "4320", "4,320" or "#4320"."""
    found = _NUMBER.fullmatch(_THOUSANDS.sub("", folded(wanted)))
    return int(found[1]) if found else None


def matches(names: Iterable[str], wanted: str) -> list[tuple[int, int]]:
    """The kind of match and the place of each name that matches, best first."""
    number, text = number_in(wanted), folded(wanted)
    bare = _THOUSANDS.sub("", text)

    def kind(place: int, name: str) -> int | None:
        if name == wanted:
            return SAME
        plain = folded(name)
        if number is not None and _THOUSANDS.sub("", plain) == bare:
            return SAME_NUMBER
        if place == number:
            return NUMBERED
        found = _kind_of_part(plain, text) or _kind_of_part(_THOUSANDS.sub("", plain), bare)
        is_apart = number is None and all(word in plain for word in text.split())
        return found or (APART if is_apart else None)

    kinds = ((kind(place, name), place) for place, name in enumerate(names))
    return sorted((found, place) for found, place in kinds if found is not None)


def _kind_of_part(name: str, part: str) -> int | None:
    if part not in name:
        return None
    if part == name:
        return SAME_LETTERS
    return WHOLE_WORDS if re.search(rf"(?<![^\W_]){re.escape(part)}(?![^\W_])", name) else PART
