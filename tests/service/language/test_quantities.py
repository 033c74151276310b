import random

import pytest

from vantage3d.language.quantities import find_measures


@pytest.mark.parametrize(
    ("text", "amount", "dimension"),
    [
        ("about 80cm tall", 0.8, "length"),
        ("1,5 m", 1.5, "length"),
        ("1,200 mm", 1.2, "length"),
        ("half a metre", 0.5, "length"),
        ("a metre and a half", 1.5, "length"),
        ("two and a half feet", 0.762, "length"),
        ("twenty-five inches", 0.635, "length"),
        ("5' 6\"", 1.6764, "length"),
        ("between 2 and 3 meters", 2.5, "length"),
        ("3 square metres", 3, "area"),
        ("0.5 m\u00b3", 0.5, "volume"),
        ("the 2 litre one", 0.002, "volume"),
    ],
)
def test_a_measure_is_read_in_metres(text, amount, dimension):
    (measure,) = find_measures(text)
    assert (measure.amount, measure.dimension) == (pytest.approx(amount), dimension)


@pytest.mark.parametrize("text", ["the 2 in the box", "I am here", "bin 7", "a mug", "3 mugs", "the one in front"])
def test_other_numbers_are_no_measure(text):
    assert list(find_measures(text)) == []


def test_any_jumble_of_numbers_and_units_gives_spans_in_order():
    rng = random.Random(0)
    listed = """1 0 1/2 3/4 .5 , - a an and half point hundred two to between m cm ft in ' " sq \xbd \u0663
        \u017f"""
    parts = listed.split()
    for _ in range(2000):
        text = "".join(rng.choice(parts) + rng.choice(["", " ", " "]) for _ in range(rng.randrange(9)))
        ends = [0]
        for measure in find_measures(text):
            assert ends[-1] <= measure.start < measure.end, text
            assert 0 <= measure.amount < float("inf"), text
            ends.append(measure.end)
