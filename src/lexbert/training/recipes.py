"""The ways to train a model. Each recipe is one function, which lists its steps in order."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..corpora.language import guess_language
from ..dictionaries.verdicts import digest_of_texts
from ..errors import InputError
from ..modeling_lexbert import LexBertForTokenClassification
from ..tokenization_lexbert import LexBertTokenizer
from . import boundary_steps as boundary
from . import lessons
from . import short_list_steps as short_list
from .calibration import calibrate
from .continuing import Rehearsal, Start, with_old_answers, with_old_types
from .inputs import Inputs, add_tables
from .labelling import label
from .lexbert_steps import (
    RawText,
    choose_markers,
    complete_settings,
    default_depth,
    freeze_lower_layers,
    label_splits,
    new_tagger,
    objective_for,
    tagging_window,
)
from .loop import Epochs
from .objectives import Objective
from .run import Run, Trained
from .self_training import EncodedText
from .settings import default_effort

RAW_TEXT_THRESHOLD = 0.5  # until a dev file calibrates it


def from_labels(run: Run, inputs: Inputs) -> Trained:
    """Lex-BERT on a stock encoder, from labelled sentences. Any raw text gives one more epoch before the others."""
    is_partial = all(example.partial for example in inputs.splits.train)
    settings = run.settings.with_defaults(marking="decoding" if is_partial else "fused")
    model, tokenizer = new_tagger(inputs, settings)
    settings = settings.with_defaults(effort=default_effort(model.config.num_hidden_layers))
    add_tables(model, tokenizer, inputs.tables)
    train, dev = label_splits(model, tokenizer, inputs)
    raw = RawText.match(model, tokenizer, inputs, settings.seed, has_labels=True) if inputs.texts else None
    ignored = choose_markers(model, tokenizer, train, dev)
    settings = complete_settings(settings, inputs, model)
    freeze_lower_layers(model, settings)

    epochs = Epochs(train, lead_in=raw.draw(settings.seed) if raw else None)
    model = run.fit(objective_for(model, settings, train), tokenizer, epochs, settings, tagging_window(model, train))
    calibrate(model, dev)
    return Trained(model, {"ignored_types": ignored} | (raw.facts(model) if raw else {}))


def from_a_list(run: Run, inputs: Inputs) -> Trained:
    """A head on a frozen encoder, from raw text and a list of names of any length."""
    settings = replace(run.settings, marking="decoding", boundary_loss=False)
    settings = settings.with_defaults(layers=default_depth(settings, short_list.DEPTH))
    model, tokenizer = new_tagger(inputs, settings)
    add_tables(model, tokenizer, inputs.tables)
    short_list.prepare(model, tokenizer)
    texts = short_list.choose_texts(inputs.texts, model, tokenizer, settings.seed)
    run.begin(tokenizer, settings.with_defaults(language=guess_language(texts)))
    text = short_list.encode(run, model, tokenizer, texts)
    digest = digest_of_texts(example.text for example in inputs.texts)
    return _learn_head(run, inputs, model, tokenizer, (digest, text), {}, checks=not inputs.splits.dev)


def from_corrections(run: Run, inputs: Inputs, start: Start, forget: bool) -> Trained:
    """A new head for a model of `from_a_list`, from its lexicon as it is now and any labelled sentences."""
    model, tokenizer, settings = start.model, start.tokenizer, replace(run.settings, **start.shape, encoder="")
    sentences = with_old_types(inputs.splits.train, model, tokenizer)
    tokenizer.add_types(inputs.types)
    add_tables(model, tokenizer, inputs.tables)
    digest = digest_of_texts(example.text for example in inputs.texts)
    encoded = start.folder and short_list.load_encoded(start.folder, model, tokenizer)
    run.begin(tokenizer, settings.with_defaults(layers=model.config.num_hidden_layers, language=start.language))
    if inputs.texts and not (encoded and encoded[0] == digest):
        texts = short_list.choose_texts(inputs.texts, model, tokenizer, settings.seed)
        encoded = digest, short_list.encode(run, model, tokenizer, texts)
    if not encoded:
        raise InputError(
            "This copy of the model lacks the text that it learned from. Give that as --text.", code="nothing_to_learn"
        )
    taught = ({} if forget else lessons.load(start.folder)) | lessons.encode(sentences, model, tokenizer, run.report)
    trained = _learn_head(run, inputs, model, tokenizer, encoded, taught, checks=False)
    start.take_later_edits()
    return trained


def _learn_head(
    run: Run,
    inputs: Inputs,
    model: LexBertForTokenClassification,
    tokenizer: LexBertTokenizer,
    encoded: tuple[str, EncodedText],
    taught: lessons.Lessons,
    checks: bool,
) -> Trained:
    (digest, text), scheme = encoded, model.config.scheme
    known, refused = short_list.matches_in(text, tokenizer.lexicon, scheme)
    head = lessons.corrected(short_list.learn_head(run, text, scheme, known, refused), taught, text.states)
    short_list.set_head(model, head)
    if inputs.splits.dev:
        calibrate(model, label(inputs.splits.dev, tokenizer, scheme))
    names = short_list.new_names(text, scheme, head, tokenizer.lexicon)
    facts: dict[str, Any] = {"raw_texts": len(inputs.texts or text.texts), "new_names": len(names)}
    if checks:
        facts["held_out_entries"] = short_list.check_on_held_out(run, text, scheme, known, refused)

    def keep(folder: Path) -> None:
        short_list.remember(digest, text, names, folder)
        lessons.remember(taught, folder)

    return Trained(model, facts, keep)


def fine_tuned_on_raw_text(run: Run, inputs: Inputs) -> Trained:
    """Lex-BERT on a stock encoder, from raw text that the dictionary labels, for those who ask for fine-tuning."""
    settings = run.settings.with_defaults(marking="decoding", epochs=1)
    model, tokenizer = new_tagger(inputs, settings)
    model.config.threshold = RAW_TEXT_THRESHOLD
    add_tables(model, tokenizer, inputs.tables)
    _, dev = label_splits(model, tokenizer, inputs)
    raw = RawText.match(model, tokenizer, inputs, settings.seed, has_labels=False)
    sample = raw.draw(seed=0)
    ignored = choose_markers(model, tokenizer, sample, dev)
    settings = complete_settings(settings, inputs, model)
    freeze_lower_layers(model, settings)

    epochs = Epochs(sample, redraw=raw.draw)
    model = run.fit(objective_for(model, settings, sample), tokenizer, epochs, settings, tagging_window(model, sample))
    calibrate(model, dev)
    return Trained(model, {"ignored_types": ignored} | raw.facts(model))


def from_a_model(run: Run, inputs: Inputs, start: Start) -> Trained:
    """Lex-BERT that continues from a trained model, on labelled sentences, raw text or both."""
    model, tokenizer, old = start.model, start.tokenizer, start.frozen_copy()
    settings = replace(run.settings, **start.shape, encoder="")
    settings = settings.with_defaults(epochs=None if inputs.splits.train else 1)
    inputs = with_old_answers(inputs, old, tokenizer)
    tokenizer.add_types(inputs.types)
    add_tables(model, tokenizer, inputs.tables)
    train, dev = label_splits(model, tokenizer, inputs)
    raw = RawText.match(model, tokenizer, inputs, settings.seed, has_labels=True) if inputs.texts else None
    if raw and not inputs.splits.train:
        epochs = Epochs(raw.draw(seed=0), redraw=raw.draw)
    else:
        epochs = Epochs(train, lead_in=raw.draw(settings.seed) if raw else None)
    ignored = choose_markers(model, tokenizer, epochs.dataset, dev, trained_types=old.config.lexicon_types)
    settings = complete_settings(settings, inputs, model, is_trained=True)
    freeze_lower_layers(model, settings)

    objective = Rehearsal(objective_for(model, settings, epochs.dataset), old, epochs.dataset.tokens)
    model = run.fit(objective, tokenizer, epochs, settings)
    calibrate(model, dev)
    start.take_later_edits()
    return Trained(model, {"ignored_types": ignored} | (raw.facts(model) if raw else {}))


def boundary_from_labels(run: Run, inputs: Inputs) -> Trained:
    """Boundary-Enhanced NER, from labelled sentences."""
    settings, splits, parser = boundary.parse_splits(inputs.splits, boundary.complete_settings(run.settings))
    vectors = boundary.word_vectors(splits.train, settings, run.report)
    tokenizer = boundary.new_tokenizer(splits.train, inputs.tables, vectors, parser)
    model = boundary.new_tagger(tokenizer, vectors, settings)
    train = label(splits.train, tokenizer, model.config.scheme, report=True)

    model = run.fit(Objective(model), tokenizer, Epochs(train), settings)
    calibrate(model, boundary.as_words(label(splits.dev, tokenizer, model.config.scheme)))
    return Trained(model, {})
