"""Numbers and measures in a sentence. A number with a unit is metres before any network sees it."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Dimension = Literal["length", "area", "volume"]

_UP_TO_TWENTY = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_IN_ORDER = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
    fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_CARDINALS = {name: number for number, name in enumerate(_UP_TO_TWENTY.split())}
_CARDINALS |= {name: 10 * tens for tens, name in enumerate(_TENS.split(), start=2)}
_ORDINALS = {name: number for number, name in enumerate(_IN_ORDER.split(), start=1)}
_PAIRS = {"both": 2, "couple": 2, "dozen": 12}
_FRACTIONS = {"half": 1 / 2, "third": 1 / 3, "quarter": 1 / 4}
_LENGTHS = {
    r"mm|millimet(?:er|re)s?|mils?": 0.001,
    r"cms?|centimet(?:er|re)s?": 0.01,
    r"dm|decimet(?:er|re)s?": 0.1,
    r"m|met(?:er|re)s?|mtrs?": 1.0,
    r"inch(?:es)?|ins?|[\"\u2033\u201d]": 0.0254,
    r"ft|feet|foot|['\u2032\u2019]": 0.3048,
    r"yds?|yards?": 0.9144,
}
_VOLUMES = {r"ml|millilit(?:er|re)s?": 1e-6, r"l|lit(?:er|re)s?": 0.001, r"gal|gallons?": 0.003785}

_DIGITS = r"\d{1,3}(?:,\d{3})+(?!\d)|\d{1,9}/[1-9]\d?|\d{0,9}[.,]\d{1,9}|\d{1,9}|[\u00bc-\u00be]"
_WORD = rf"(?:{'|'.join(_CARDINALS)}|hundred|point|couple(?:\sof)?|dozen|half|thirds?|quarters?|and(?=\s))\b"
_PART = rf"(?:{_DIGITS}|{_WORD})"
_NUMBER = rf"(?:(?:an?\s)?(?!and\s){_PART}(?:[\s-]?(?:a\s)?{_PART}){{0,5}}(?:\s(?:of\s)?an?)?|an?)"
_UNIT = rf"(?:{'|'.join([*_LENGTHS, *_VOLUMES])})"
_MEASURE = re.compile(
    rf"""(?<![\w.,/])(?:(?:between\s(?P<low>{_NUMBER})\sand\s)|(?P<start>{_DIGITS})\s?(?:-|\u2013|to|or)\s?)?
    (?P<number>{_NUMBER})(?P<gap>[\s-]{{0,2}})(?P<power>(?:square|sq\.?|cubic|cu\.?)\s?)?
    (?P<unit>{_UNIT})(?P<exponent>(?<=[a-z])\^?[23\u00b2\u00b3]\b(?![.,]\d)|\s(?:squared|cubed))?(?![^\W\d_])
    (?P<rest>\sand\sa\shalf\b|\s?(?:and\s)?(?P<inches>\d{{1,2}}|{"|".join(list(_CARDINALS)[1:12])})\s?(?:inch(?:es)?\b|in\b|["\u2033\u201d]))?""",
    re.IGNORECASE | re.VERBOSE,
)
_AFTER_INCHES = re.compile(r"\.|\s*(?:$|,|(?:tall|high|long|wide|deep|thick|across|away|from|of|off|above|up|in|or)\b)")


@dataclass(frozen=True)
class Measure:
    """Characters of a sentence that give a length, an area or a volume."""

    start: int
    end: int
    amount: float
    """In metres, or square or cubic metres. The middle of a range."""
    dimension: Dimension


def find_measures(text: str) -> Iterator[Measure]:
    for match in _MEASURE.finditer(text):
        unit = match["unit"].lower()
        written = match["number"].lower()
        is_in_digits = written[-1].isdigit()
        if unit in ("in", "ins") and not (
            is_in_digits and (not match["gap"] or _AFTER_INCHES.match(text, match.end()))
        ):
            continue  # "the 2 in the box"
        if not is_in_digits and (not match["gap"] or len(unit) == 1):
            continue  # "am", "a l"
        amount = _amount(written) + (0.5 if "half" in (match["rest"] or "").lower() else 0)
        if low := match["low"] or match["start"]:
            amount = (amount + _amount(low.lower())) / 2
        size, dimension = _unit(unit, (match["power"] or match["exponent"] or "").lower())
        inches = _amount(match["inches"].lower()) * 0.0254 if match["inches"] else 0
        yield Measure(match.start(), match.end(), amount * size + inches, dimension)


def whole_number(word: str) -> int | None:
    """What "3", "3rd", "three" and "third" all stand for."""
    if digits := re.fullmatch(r"([0-9]{1,9})(?:st|nd|rd|th)?", word):
        return int(digits[1])
    return _CARDINALS.get(word, _ORDINALS.get(word, _PAIRS.get(word)))


def _unit(unit: str, power: str) -> tuple[float, Dimension]:
    for pattern, size in _VOLUMES.items():
        if re.fullmatch(pattern, unit):
            return size, "volume"
    size = next((size for pattern, size in _LENGTHS.items() if re.fullmatch(pattern, unit)), 1.0)
    if not power:
        return size, "length"
    return (size**2, "area") if re.search("sq|[2\u00b2]", power) else (size**3, "volume")


def _amount(text: str) -> float:
    """Of "1.5", "1 1/2", "one and a half", "three quarters of a" and the like."""
    total = 0.0
    last = 0.0
    decimal = 0.0
    for token in re.findall(rf"{_DIGITS}|[a-z]+", text):
        if token in ("a", "an", "and", "of"):
            last = 0
        elif token == "point":
            decimal = 0.1
        elif token == "hundred":
            total = 100 * (total or 1)
        elif (fraction := _FRACTIONS.get(token.removesuffix("s"))) is not None:
            total += (last or 1) * fraction - last
        else:
            last = _number(token)
            total += last * (decimal or 1)
            decimal /= 10
    return total if re.search(r"[^an\s]", text) else 1


def _number(token: str) -> float:
    if token.isalpha():
        return whole_number(token) or 0
    if "/" in token:
        above, below = token.split("/")
        return int(above) / int(below)
    if len(token) == 1:
        return unicodedata.numeric(token)
    return float(token.replace(",", "" if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", token) else "."))
