from collections import Counter

import pytest
from transformers import DataCollatorForTokenClassification, Trainer, TrainingArguments

from lexbert import Entry
from lexbert.corpora.examples import Example
from lexbert.lexicon_entries import Strength
from lexbert.modeling_sampling import LEXICON_DROPOUT
from lexbert.spans import Span
from lexbert.training.labelling import label

BULK = Strength.BULK.code
TRAIN_NAMES, DEV_NAMES = [f"{n}港" for n in range(100, 300)], [f"{n}港" for n in range(300, 400)]


def examples(names):
    return [Example(f"去{name}了", (Span(1, 1 + len(name), "LOC"),)) for name in names]


@pytest.fixture
def dataset(build):
    def dataset(words, train, dev=None, survey=True):
        model, tokenizer = build("fused", [Entry(word, "LOC") for word in words])
        train, dev = (split and label(split, tokenizer, model.config.scheme) for split in (train, dev))
        if survey:
            model.sampler.survey(train, dev)
        return model.sampler, train

    return dataset


def shares(drawn):
    """For each (start, strength), how often a drawn text has such a match."""
    counts = Counter(pair for t in drawn for pair in zip(t.starts[t.matches.start], t.matches.strength, strict=True))
    return Counter({key: count / sum(map(len, drawn)) for key, count in counts.items()})


def shown(dataset, epochs=5):
    sampler, train = dataset
    return shares([sampler.draw(train, seed) for seed in range(epochs)])


def rows(tokenizer, names):
    """As the usual recipe makes them."""
    encoded = [tokenizer(["去", name, "了"], is_split_into_words=True) for name in names]
    return [dict(row, labels=[-100 if word is None else word % 2 for word in row.word_ids()]) for row in encoded]


@pytest.mark.parametrize(
    ("words", "has_dev", "coverage"),
    [
        (TRAIN_NAMES, True, 0),
        (TRAIN_NAMES, False, 0),
        (TRAIN_NAMES + DEV_NAMES, True, 0),
        (TRAIN_NAMES[::2], True, 0),
        (TRAIN_NAMES + DEV_NAMES[::4], True, 0.25),
        (TRAIN_NAMES[::2] + DEV_NAMES[::2], True, 0.5),
        (TRAIN_NAMES[::2], False, 0.25),
    ],
    ids=["labels", "labels, no dev", "dev's labels too", "half the labels", "mixed", "independent", "unknown"],
)
def test_rare_names_are_covered_as_well_as_new_ones(dataset, words, has_dev, coverage):
    rates = shown(dataset(words, examples(TRAIN_NAMES), examples(DEV_NAMES) if has_dev else None))
    assert rates[1, BULK] == pytest.approx(coverage * (1 - LEXICON_DROPOUT), rel=0.2)


def test_a_name_stays_visible_if_another_sentence_has_it_but_not_if_a_duplicate_does(dataset):
    others = [Example(f"回{name}", (Span(1, 5, "LOC"),)) for name in TRAIN_NAMES]
    assert shown(dataset(TRAIN_NAMES, examples(TRAIN_NAMES) + others))[1, BULK] > 0.5
    assert shown(dataset(TRAIN_NAMES, examples(TRAIN_NAMES) * 2))[1, BULK] == 0


def test_a_bulk_marker_that_is_always_hidden_counts_as_untaught(dataset):
    for words, untaught in ((TRAIN_NAMES, ["LOC"]), (TRAIN_NAMES[:50], [])):
        sampler, train = dataset(words, examples(TRAIN_NAMES))
        assert sampler.types_without_bulk(train) == untaught


@pytest.mark.parametrize(("words", "coverage"), [(TRAIN_NAMES, 0), (TRAIN_NAMES[::2], 0.25)])
def test_running_counts_stand_in_for_the_corpus(dataset, words, coverage):
    sampler, train = dataset(words, examples(TRAIN_NAMES), survey=False)
    rates = shares([sampler.draw(train.select(range(n % 200, n % 200 + 8)), n) for n in range(0, 1000, 8)])
    assert rates[1, BULK] == pytest.approx(coverage * (1 - LEXICON_DROPOUT), rel=0.2)


@pytest.mark.parametrize("surveyed", [False, True])
def test_the_stock_trainer_never_shows_a_dictionary_made_from_the_labels(build, tmp_path, surveyed):
    model, tokenizer = build("fused", [Entry(word, "LOC") for word in TRAIN_NAMES])
    train, initial = rows(tokenizer, TRAIN_NAMES[:64]), model.lexbert.marker_embeddings.weight.clone()
    train = model.safe_dataset(train, rows(tokenizer, DEV_NAMES)) if surveyed else train
    arguments = TrainingArguments(tmp_path, num_train_epochs=2, save_strategy="no", disable_tqdm=True)
    Trainer(model, arguments, DataCollatorForTokenClassification(tokenizer), train).train()
    assert model.lexbert.marker_embeddings.weight.equal(initial)


def test_the_stock_trainer_s_loss_has_one_scale_under_accumulation(build, tmp_path):
    losses = []
    for steps in (1, 4):
        model, tokenizer = build("v2", [Entry(word, "LOC") for word in TRAIN_NAMES[:8]])
        train = rows(tokenizer, TRAIN_NAMES[:16])
        arguments = TrainingArguments(
            tmp_path, per_device_train_batch_size=16 // steps, gradient_accumulation_steps=steps, max_steps=1
        )
        trainer = Trainer(model, arguments, DataCollatorForTokenClassification(tokenizer), train)
        losses.append(trainer.train().training_loss)
    assert losses[0] == pytest.approx(losses[1], rel=0.15)
