"""Numbers and measures as people write them."""

import random

_CARDINALS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_ORDINALS = ["zeroth", "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_UNITS = (
    (1.0, ("m", " m", " metres", " meters", " metres", " meters")),
    (0.01, ("cm", " cm", " centimetres", " centimeters")),
    (0.001, ("mm", " mm", " millimetres")),
    (0.3048, ("ft", " ft", " feet", " foot")),
    (0.0254, (" inches", " inch", '"')),
)


def cardinal(number: int, rng: random.Random) -> str:
    return _CARDINALS[number] if number < len(_CARDINALS) and rng.random() < 0.5 else str(number)


def ordinal(number: int, rng: random.Random) -> str:
    if number < len(_ORDINALS) and rng.random() < 0.85:
        return _ORDINALS[number]
    return f"{number}{({1: 'st', 2: 'nd', 3: 'rd'}).get(number, 'th')}"


def measure(amount: float, relation: str, rng: random.Random) -> str:
    """To two figures. The relation's name says whether it is an area, a volume or a length."""
    if relation.startswith("area"):
        return f"{_two_figures(amount)} {rng.choice(['square metres', 'square meters', 'sq m', 'm2'])}"
    if relation.startswith("volume"):
        return rng.choice([f"{_two_figures(amount)} cubic meters", f"{_two_figures(amount * 1000)} litres"])
    size, spellings = rng.choices(_UNITS, [5, 3, 0.3, 1.5, 1])[0]
    return f"{_two_figures(amount / size)}{rng.choice(spellings)}"


def _two_figures(number: float) -> str:
    return f"{float(f'{number:.2g}'):f}".rstrip("0").rstrip(".")
