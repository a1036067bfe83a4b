"""Setting up a Lex-BERT run: its tokenizer, its untrained model and its rows."""

import copy
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn
from transformers import AutoTokenizer

from ..characters import UNSPACED
from ..corpora.examples import Example
from ..corpora.language import guess_language
from ..errors import InputError
from ..importing.stock_tagger import is_lexbert
from ..jobs.parallel import processes
from ..match_sampling import CURATED_RATE
from ..modeling_lexbert import LexBertForTokenClassification
from ..tokenization_lexbert import LexBertTokenizer
from ..tokens import Labelled
from .calibration import calibrate
from .chance import uninformative_types, without_types
from .continuing import SHAPE, Rehearsal, Start, with_old_types
from .curated_markers import teach_curated_markers
from .inputs import Inputs, add_entries
from .labelling import label, nests_of
from .objectives import OnePass, TwoPasses
from .raw_text import match_text
from .settings import Settings
from .setup import Setup

logger = logging.getLogger(__name__)

MIN_WINDOW = 64
SWAPPED_ALONE, SWAPPED_BEFORE_LABELS = 0.9, 0.5  # of raw text's names. Swaps also thin out a noisy list's common words
RAW_TEXT_THRESHOLD = 0.5


def set_up_lexbert(inputs: Inputs, settings: Settings, start: Start | None = None) -> Setup:
    """With both raw text and labels, an epoch of the first comes before those of the second."""
    train, texts, old = inputs.splits.train, [Example(text, partial=True) for text in inputs.texts], None
    if start is None:
        settings = settings.with_defaults(marking="decoding" if all(e.partial for e in train) else "fused")
        model, tokenizer = _build(inputs, settings)
    else:
        model, tokenizer = start.model, start.tokenizer
        shape = {name: getattr(model.config, name) for name in SHAPE if hasattr(model.config, name)}
        settings = replace(settings, **shape, encoder="")
        old = copy.deepcopy(model).to(processes().device)
        train, texts = with_old_types(train, old, tokenizer), with_old_types(texts, old, tokenizer)
        tokenizer.add_types(inputs.types)
    add_entries(model, tokenizer, inputs.entries)
    model.allow_nests(*nests_of(train))
    config, raw = model.config, None
    labelled = partial(label, tokenizer=tokenizer, scheme=config.scheme, depth=config.depth)
    if texts:
        has_labels = bool(train) or old is not None
        raw = match_text(
            texts, tokenizer.lexicon, config.scheme.types, settings.seed, not inputs.splits.dev, has_labels
        )
        config.threshold = config.threshold if has_labels else RAW_TEXT_THRESHOLD

    def draw(seed: int) -> Labelled:
        return labelled(raw.draw(seed, SWAPPED_BEFORE_LABELS if train else SWAPPED_ALONE) if raw else [])

    dataset, dev = labelled(train, report=True) if train else draw(0), labelled(inputs.splits.dev)
    # Training reads its texts whole. Tagging should read few positions that training seldom reached.
    usual_length = int(np.quantile(np.diff(config.cutter.template.apply(dataset.tokens).bounds), 0.99))
    window = min(config.window, max(MIN_WINDOW, usual_length)) if old is None else config.window
    is_new_fused = old is None and config.marking == "fused"
    ignored = _ignored_types(dataset, tokenizer) if is_new_fused else []
    kinds = config.lexicon_indices(ignored)
    dataset = without_types(dataset, kinds)
    untaught = set(_survey(model, dataset, dev)).difference(ignored, () if old is None else old.config.lexicon_types)
    model.lexbert.markers[kinds, 0] = 0
    # Two kinds of run see curated entries all along. A model that goes on must keep answering to them while its encoder
    # changes, and an encoder that never learned to read marker tokens cannot be steered by them afterwards.
    edits_come_last = is_new_fused or (old is None and config.has_markers and not untaught)
    settings = _with_recipe(settings, inputs, config.num_hidden_layers, goes_on=old is not None)
    # Fixed, so that the characters which training never sees keep their place among the others.
    model.get_input_embeddings().requires_grad_(False)
    _freeze(model.lexbert.encoder, settings.frozen_layers or 0)

    def prepare_for_tagging(scored: LexBertForTokenClassification) -> None:
        scored.config.window = window
        if edits_come_last:  # until then, a curated entry counts as a bulk one
            scored.lexbert.markers[config.lexicon_indices(untaught), 0] = 0
            scored.lexbert.markers[:, 1] = scored.lexbert.markers[:, 0]
        scored.lexbert.derive_bulk_markers(untaught)

    def learn_edits(best: LexBertForTokenClassification, quickly: Any) -> None:
        if edits_come_last:
            teach_curated_markers(best, dataset, settings.batch_size, quickly)
            best.lexbert.derive_bulk_markers(untaught)

    def facts(final: LexBertForTokenClassification) -> dict[str, Any]:
        recall = {"held_out_entries": raw.held_out_recall(final, tokenizer)} if raw and raw.held_out else {}
        return {"ignored_types": ignored} | ({"raw_texts": len(inputs.texts), **recall} if raw else {})

    objective = (TwoPasses if settings.effort == "high" else OnePass)(model, 0 if edits_come_last else CURATED_RATE)
    return Setup(
        objective if old is None else Rehearsal(objective, old, dataset.tokens),
        tokenizer,
        dataset,
        settings,
        encoder=model.lexbert.encoder,
        weight_decay=0.01,
        before_scoring=prepare_for_tagging,
        afterwards=learn_edits,
        calibrate=lambda best: calibrate(best, dev),
        redraw=None if train else draw,
        lead_in=without_types(draw(settings.seed), kinds) if raw and train else None,
        facts=facts,
    )


def _with_recipe(settings: Settings, inputs: Inputs, layers: int, goes_on: bool) -> Settings:
    train = inputs.splits.train
    settings = settings.with_defaults(effort="low" if goes_on or not train else "high")
    is_high = settings.effort == "high"
    rate = 1.5e-4 * min(3 / layers, 1) ** (0.55 if is_high else 0.3)  # at 12 layers, 7e-5 or 1e-4
    return settings.with_defaults(
        lr=rate / 5 if goes_on else rate,
        layers=layers,
        frozen_layers=layers // 3 if layers > 3 and not is_high else 0,
        epochs=None if train else 1,
        language=guess_language([*(example.text for example in train), *inputs.texts]),
    )


def _ignored_types(train: Labelled, tokenizer: LexBertTokenizer) -> list[str]:
    if ignored := uninformative_types(train, tokenizer):
        logger.info(
            "The bulk entries of %s fit the labels little better than chance, so the model will ignore them.",
            ", ".join(ignored),
        )
    return ignored


def _survey(model: LexBertForTokenClassification, train: Labelled, dev: Labelled) -> list[str]:
    """Count the names for safe training, and return the types whose bulk markers it cannot teach."""
    model.sampler.survey(train, dev)
    if model.sampler.hidden_share() >= 0.2 and model.config.has_markers:
        logger.info(
            "The lexicon covers the training names better than new ones. So that the model does not learn to copy it, "
            "training hides %.0f%% of its matches on rare names.",
            100 * model.sampler.hidden_share(),
        )
    return model.sampler.types_without_bulk(train)


def _build(inputs: Inputs, settings: Settings) -> tuple[LexBertForTokenClassification, LexBertTokenizer]:
    encoder, texts = settings.encoder, [*(example.text for example in inputs.splits.train), *inputs.texts]
    config = {"v2_repair": settings.v2_repair, "crf": settings.crf, "boundary_loss": settings.boundary_loss}
    if is_lexbert(encoder):
        raise InputError(f"this is a lexbert model, not an encoder. To go on from it, pass --from {encoder}.", encoder)
    try:
        by_character = _reads_by_character(
            texts, AutoTokenizer.from_pretrained(encoder, trust_remote_code=False).get_vocab()
        )
        tokenizer = LexBertTokenizer.from_encoder(encoder, inputs.types, (), str(settings.marking), by_character)
        tokenizer.add_types(sorted({entry.type for entry in inputs.entries}), entities=False)
        model = LexBertForTokenClassification.from_encoder(encoder, tokenizer, settings.layers, **config)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot build a model on the encoder {encoder}: {error}") from error
    torch.manual_seed(settings.seed)  # so that the heads start alike, however many markers were drawn before them
    for head in filter(None, (model.classifier, model.edge_classifier)):
        nn.init.normal_(head.weight, std=model.config.encoder_config.initializer_range)
    return model, tokenizer


def _freeze(encoder: nn.Module, count: int) -> None:
    """Fix the matrices of the lowest layers, and the positions below them. Biases and norms still adapt to markers."""
    stack = next(module for module in encoder.modules() if isinstance(module, nn.ModuleList))
    if not 0 <= count <= len(stack):
        raise InputError(f"--frozen-layers is {count}. Give a number from 0 to {len(stack)}.")
    learning = set(stack[count:].parameters())
    for parameter in encoder.parameters() if count else ():
        if parameter.ndim > 1 and parameter not in learning:
            parameter.requires_grad_(False)


def _reads_by_character(texts: Sequence[str], vocabulary: Mapping[str, int]) -> bool:
    """Whether the text is in an unspaced script, whose characters the encoder knows."""
    text = "".join(texts)
    unspaced = UNSPACED.findall(text)
    if len(unspaced) < 0.1 * len(text):
        return False
    if sum(character in vocabulary for character in unspaced) < len(unspaced) / 2:
        logger.warning("The encoder does not know most characters of this text. Choose an --encoder for its language.")
        return False
    return True
