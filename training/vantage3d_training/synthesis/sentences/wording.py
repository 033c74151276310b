"""The ways in which people ask for an object."""

import random
import re

_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_REQUEST = (
    "[bring me|get me|fetch|hand me|pass me|give me|grab|pick up|find|choose|select|pick|show me|point to"
    "|point at|go to"
    "|walk over to|navigate to|head to|drive to|move to|take me to|where is|where's|which is|i want|i need"
    "|i mean|locate"
    "|look for|highlight|inspect|check|clean|wipe|take|it is|it's|i'm looking for|you are looking for|put this by"
    "|let's use|i'd like|i would like|do you see|mind grabbing|help me find|tell me where to find|approach"
    "|carry over|dust"
    "|open|close|push|lift|scan|photograph|mark|identify|wait by|stop at|meet me at|turn off|empty|tidy up|target:]"
)
_OPENING = "[please|can you|could you|could you please|hey robot,|ok,|now|robot,|would you|go and|okay so|um,|hi,]"
_CLOSING = (
    "[ please|, please|, thanks| for me| now| right now| right away|, thank you| if you can| and come back| is the one]"
)
_PURPOSE = (
    "[ so i can [sit down|read|work|rest|charge my phone|clean up]| before [dinner|lunch|we leave|the guests arrive]"
    "| and [wait there|stop|bring it here|take a photo of it|put it away|tell me what you see|report back]"
    "|, [it is dirty|it's broken|it needs cleaning|i need it|my keys are there|i am in a hurry|if you don't mind]]"
)
ORDINALS = ("[first|1st]", "[second|2nd]", "[third|3rd]", "[fourth|4th]")


def spin(template: str, rng: random.Random) -> str:
    """One reading of a template whose `[a|b]` choices may nest."""
    while "[" in template:
        template = _CHOICE.sub(lambda match: rng.choice(match[1].split("|")), template)
    return " ".join(template.split())


def request(phrase: str, rng: random.Random) -> str:
    """A noun phrase, bare or inside a command or a question."""
    if rng.random() < 0.5:
        return phrase
    opening = _OPENING if rng.random() < 0.25 else ""
    closing = rng.choice([_CLOSING, _CLOSING, _PURPOSE]) if rng.random() < 0.3 else ""
    return spin(f"{opening} {_REQUEST} ", rng) + f" {phrase}" + spin(f"x{closing}", rng)[1:]


def with_typo(text: str, rng: random.Random) -> str:
    """One letter of one word dropped, doubled, mistyped or swapped with the next."""
    words = list(re.finditer(r"[a-z]{4,}", text))
    if not words:
        return text
    word = rng.choice(words)
    at = rng.randrange(word.start() + 1, word.end() - 1)
    this, following = text[at], text[at + 1]
    slip = rng.choice(
        [following, this + this + following, following + this, following + this, rng.choice("aeiourstn") + following]
    )
    return text[:at] + slip + text[at + 2 :]
