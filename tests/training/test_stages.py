"""The reader, the linker and the decider, trained from nothing on a folder with no research data."""

import json
import random

import pytest

from vantage3d import Grounder
from vantage3d.errors import InvalidInput
from vantage3d.inference.store import ModelStore
from vantage3d.language.tokens import split_sentence
from vantage3d_training.samples.tags import Tagger
from vantage3d_training.synthesis.requests.phrasebook import read_phrasebook
from vantage3d_training.synthesis.requests.trees import Composer, RequestMix, Vocabulary
from vantage3d_training.synthesis.requests.wording import Style, Writer


def test_each_generated_request_has_one_target_and_no_trace_of_its_template():
    rng = random.Random(0)
    book = read_phrasebook()
    composer = Composer(book, RequestMix(), Vocabulary(rng))
    written = [Writer(book, Style(), rng, composer.aside).write(composer.request()) for _ in range(1500)]
    for sentence in filter(None, written):
        assert not any(mark in "{}" or (mark >= "\ue000" and mark <= "\uf8ff") for mark in sentence.text), sentence.text
        targets = [each for each in sentence.phrases if each.mention and each.mention.role == "target"]
        assert len(targets) == sentence.is_request, sentence.text
        assert Tagger(book).generated(sentence, split_sentence(sentence.text)).target.any() == sentence.is_request
    assert sum(map(bool, written)) > 1400


def test_the_set_aside_wording_is_not_trained_on():
    training, set_aside = read_phrasebook(), read_phrasebook("set_aside")
    for section in "any", "carry", "before", "correct":
        assert len(set(set_aside.frames[section]) - set(training.frames[section])) > 20


def test_the_three_stages_train_export_and_answer(rooms, encoder, offline, tmp_path):
    own = ("--data", rooms, "--runs", tmp_path / "runs")
    small = ("--set", f"encoder={encoder}", "--set", "layers=1", "--set", "feed_forward=32")
    quick = ("--set", "schedule.rate=0.01", "--set", "schedule.other_rates=[]", "--set", "samples.sources.generated=0")
    quick += ("--set", "narrowing.feed_forward=24", "--set", "narrowing.schedule.steps=20")
    offline("train", "reader", *own, "--steps", 200, *small, *quick)
    offline("train", "linker", *own, "--steps", 10, "--set", "batch_size=64")
    with pytest.raises(InvalidInput, match="train decider"):
        offline("export", "--runs", tmp_path / "runs", "--to", tmp_path / "store")
    offline("train", "decider", *own, "--steps", 150, "--set", "scenes=12")
    offline("export", "--runs", tmp_path / "runs", "--to", tmp_path / "store")
    store = ModelStore(tmp_path / "store")
    size = store.member(store.member(store.entry("vppnet"), "decider"), "reader").manifest.config["network"]["size"]
    assert (size["layers"], size["feed_forward"]) == (1, 24)
    objects = json.loads((rooms / "objects/train.jsonl").read_text().splitlines()[0])["objects"]
    with Grounder(model_store=store.root) as grounder:
        answers = [grounder.ground(objects, f"the {label}") for label in ("bed", "desk", "couch", "lamp")]
    assert [answer.label for answer in answers] == ["bed", "desk", "couch", "lamp"]
    assert [answer.mentions[-1].text for answer in answers] == ["bed", "desk", "couch", "lamp"]
