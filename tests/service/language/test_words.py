import random

import pytest

from vantage3d.errors import InvalidInput
from vantage3d.language.expansion import expand
from vantage3d.language.views import depends_on_view, mirrored, opposite, sets_own_view
from vantage3d.language.words import MAX_WORDS, check_utterance, plain_name, shortened_names, split_words


@pytest.mark.parametrize("label", ["coffee_table", "coffeeTable", "Coffee Table 2", "COFFEE-TABLE", " coffee  table\n"])
def test_a_label_reads_as_its_words(label):
    assert plain_name(label) == "coffee table"


@pytest.mark.parametrize(
    ("text", "in_the_mirror"),
    [
        ("the left chair", "the right chair"),
        ("the rightmost lamp", "the leftmost lamp"),
        ("the box on the right next to the bed", "the box on the left next to the bed"),
        ("the box right next to the bed", "the box right next to the bed"),
        ("the left-over box", "the left-over box"),
        ("the door that was left open", "the door that was left open"),
        ("the bright, upright lamp", "the bright, upright lamp"),
    ],
)
def test_a_mirror_swaps_sides_and_nothing_else(text, in_the_mirror):
    assert mirrored(text) == in_the_mirror


def test_a_side_flips_only_together_with_its_view():
    turned = "with your back to the window, the chair on the right"
    assert opposite("facing the window, the chair on the left") == turned
    assert opposite(turned) == "facing the window, the chair on the left"
    for text in ("the left chair", "the chair facing the window on the left", "facing the door, the chair in front"):
        assert opposite(text) is None


def test_four_texts_begin_with_the_utterance_and_keep_its_side():
    text = "The left chair closest to the couch"
    texts = expand(text)
    assert texts[0] == text
    assert len(set(texts)) > 2
    assert all("left chair" in each for each in texts)


@pytest.mark.parametrize(
    ("text", "sets", "depends"),
    [
        ("facing the window, the chair on the left", True, True),
        ("the chair on the left when you look at the window", True, True),
        ("the chair facing the window", False, False),
        ("the chair on my left", False, True),
        ("the cup nearest to me", False, True),
        ("bring me the cup right by the sink", False, False),
    ],
)
@pytest.mark.parametrize("space", [" ", "  ", "\u00a0", "\r\n"])
def test_what_a_sentence_says_of_its_speaker(text, sets, depends, space):
    typed = text.replace(" ", space)
    assert (sets_own_view(typed), depends_on_view(typed)) == (sets, depends)
    assert expand(typed) == (typed, *expand(text)[1:])


@pytest.mark.parametrize(
    ("text", "code"),
    [("", "utterance_empty"), (" ... ?", "utterance_empty"), ("a " * (MAX_WORDS + 1), "utterance_too_long")],
)
def test_a_sentence_that_cannot_be_read_whole_is_refused(text, code):
    with pytest.raises(InvalidInput) as refusal:
        check_utterance(text)
    assert refusal.value.code == code


def test_any_text_expands_into_four_with_as_many_words_of_its_own():
    rng = random.Random(0)
    pieces = ["left", "right", "facing", "with your back to", ",", ".", "big", "COUCH"]
    pieces += ["İ", "\u017fofa", "\\1", "(", "[", "椅子", "\x00", "\n"]
    for _ in range(300):
        text = " ".join(rng.choices(pieces, k=rng.randint(1, 9)))
        texts = expand(text)
        assert len(texts) == 4
        assert {split_words(each).count("椅子") for each in texts} == {split_words(text).count("椅子")}


@pytest.mark.parametrize(
    ("names", "utterance", "shortened"),
    [
        ({"coffee table", "end table", "bed"}, "The table by the bed", {"coffee table": "table", "end table": "table"}),
        ({"coffee table", "table"}, "the table", {}),
        ({"coffee table"}, "the kitchen table", {}),
        ({"coffee table"}, "the table for coffee", {}),
        ({"trash can", "tv stand"}, "stand where you can see a chair that can roll", {}),
    ],
)
def test_a_name_is_shortened_only_where_nothing_else_is_meant(names, utterance, shortened):
    assert shortened_names(names, split_words(utterance)) == shortened
