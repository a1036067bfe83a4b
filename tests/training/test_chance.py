import random

import pytest
from safetensors.torch import load_file
from tiny import records

from lexbert import Entry
from lexbert.corpora.examples import Example
from lexbert.spans import Span
from lexbert.train import train
from lexbert.training.chance import MIN_WORDS, uninformative_types
from lexbert.training.labelling import label

RNG = random.Random(0)
TEXTS = ["".join(RNG.choices("青岛港天气北京好他去了", k=16)) for _ in range(400)]
GOLD = [(start := RNG.randrange(12), start + 4) for _ in TEXTS]
NAMES = [text[start:end] for text, (start, end) in zip(TEXTS, GOLD, strict=True)]
PIECES = [text[(start := RNG.randrange(13)) : start + 4] for text in TEXTS]


@pytest.mark.parametrize(
    ("words", "partial", "is_ignored"),
    [
        (PIECES, False, True),
        (NAMES, False, False),
        (NAMES + PIECES, False, False),
        ([name[1:] for name in NAMES[:200]], False, False),
        (PIECES[: MIN_WORDS - 1], False, False),
        (PIECES, True, False),
    ],
    ids=["random pieces", "names", "half and half", "the ends of names", "too few to tell", "no full labels"],
)
def test_only_a_list_that_is_shown_to_say_nothing_is_ignored(build, words, partial, is_ignored):
    model, tokenizer = build("fused", [Entry(word, "ORG") for word in words])
    examples = [Example(text, (Span(*span, "LOC"),), partial=partial) for text, span in zip(TEXTS, GOLD, strict=True)]
    assert uninformative_types(label(examples, tokenizer, model.config.scheme), tokenizer) == ["ORG"] * is_ignored


def test_a_list_of_random_words_changes_no_weight(encoder, tmp_path):
    rows = records((text, [(*span, "LOC")]) for text, span in zip(TEXTS, GOLD, strict=True))
    folders = {tmp_path / "plain": [], tmp_path / "noisy": [Entry(word, "LOC") for word in PIECES]}
    made = [train(rows, rows[:20], name, encoder=encoder(), lexicon=own, epochs=1) for name, own in folders.items()]
    assert [record["ignored_types"] for record in made] == [[], ["LOC"]]
    plain, noisy = (load_file(folder / "model.safetensors") for folder in folders)
    assert all(plain[name].equal(noisy[name]) for name in plain)
