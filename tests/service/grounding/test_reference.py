from pathlib import Path

from tests.support.reference import assert_answers_as_in


def test_the_shipped_weights_give_their_reference_outputs(grounder):
    """After new weights: `python -m tests.support.reference > tests/service/grounding/reference.json`."""
    assert_answers_as_in(Path(__file__).with_name("reference.json"), grounder)
