from types import SimpleNamespace

from vantage3d_training.data.utterances import LinkedPhrase, Utterance
from vantage3d_training.samples.clauses import clauses_of, converses_of
from vantage3d_training.samples.unlisted import unlisted_shares


def linked(text, **rows):
    starts = {word: text.index(f" {word} ") + 1 for word in rows}
    phrases = tuple(LinkedPhrase(starts[word], starts[word] + len(word), (row,)) for word, row in rows.items())
    return Utterance(None, text, 0, phrases=phrases)


def test_a_long_description_is_cut_into_short_ones_about_its_target_and_its_landmark():
    said = linked(
        "there is a tall green vase . it is on top of the sideboard and it is cracked .", vase=0, it=0, sideboard=4
    )
    assert [(each.text, each.target) for each in clauses_of(said)] == [("tall green vase on top of the sideboard", 0)]
    assert [(each.text, each.target) for each in converses_of(said)] == [("sideboard under the tall green vase", 4)]


def test_a_word_is_unlisted_as_often_as_no_label_answers_to_it(grounder):
    scans = [SimpleNamespace(scan_id=number, names=["bed", "couch"]) for number in range(18)]
    utterances = [Utterance(scan, "the sofa by the headboard", 0) for scan in scans]
    shares = unlisted_shares(utterances, grounder.loaded.model().interpreter.linker)
    assert shares["sofa"] < 0.05 < 0.85 < shares["headboard"]
