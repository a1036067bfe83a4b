"""The steps that the Lex-BERT recipes share."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import nn
from transformers import AutoTokenizer

from ..configuration_lexbert import LexBertConfig
from ..corpora.language import guess_language
from ..errors import InputError
from ..hub.reach import reachable
from ..hub.stock_tagger import is_lexbert
from ..modeling_lexbert import LexBertForTokenClassification
from ..modeling_sampling import CURATED_RATE
from ..tagging_read import Labelled
from ..text import UNSPACED
from ..tokenization_lexbert import LexBertTokenizer
from .chance import uninformative_types, without_types
from .curated_markers import teach_curated_markers
from .inputs import Inputs
from .labelling import label, nests_of
from .objectives import OnePass, TwoPasses
from .raw_text import MatchedText, match_text
from .run import Run
from .settings import Settings

logger = logging.getLogger(__name__)

MIN_WINDOW = 64
# The share of raw text's names that are swapped for other entries. That also thins out a noisy list's common words.
SWAPPED_ALONE, SWAPPED_BEFORE_LABELS = 0.9, 0.5


@dataclass(frozen=True)
class RawText:
    """Raw text with the labels that the dictionary gives it."""

    matched: MatchedText
    tokenizer: LexBertTokenizer
    config: LexBertConfig
    swapped_share: float
    size: int

    @classmethod
    def match(
        cls,
        model: LexBertForTokenClassification,
        tokenizer: LexBertTokenizer,
        inputs: Inputs,
        seed: int,
        has_labels: bool,
    ) -> Self:
        """`has_labels` says whether the model also learns, or has learned, from labelled sentences."""
        types, splits = model.config.scheme.types, inputs.splits
        matched = match_text(inputs.texts, tokenizer.lexicon, types, seed, not splits.dev, has_labels)
        swapped_share = SWAPPED_BEFORE_LABELS if splits.train else SWAPPED_ALONE
        return cls(matched, tokenizer, model.config, swapped_share, len(inputs.texts))

    def draw(self, seed: int) -> Labelled:
        """The texts of one epoch."""
        examples = self.matched.draw(seed, self.swapped_share)
        return label(examples, self.tokenizer, self.config.scheme, depth=self.config.depth)

    def facts(self, model: LexBertForTokenClassification) -> dict[str, Any]:
        """For the run's record."""
        if not self.matched.held_out:
            return {"raw_texts": self.size}
        return {"raw_texts": self.size, "held_out_entries": self.matched.held_out_recall(model, self.tokenizer)}


@dataclass(frozen=True)
class MarkerPlan:
    """Which markers the main stage of training cannot teach, and what stands in for them in tagging."""

    ignored: list[str]  # the types whose bulk entries say nothing about the labels
    ignored_indices: list[int]
    untrained_bulk: list[str]  # the types whose bulk entries are never shown on an entity
    curated_come_last: bool  # the curated markers learn in a stage of their own, after the main one
    window: int  # training reads its texts whole, but tagging should avoid the positions that those seldom reached

    def without_ignored(self, dataset: Labelled) -> Labelled:
        return without_types(dataset, self.ignored_indices)

    def prepare_for_tagging(self, model: LexBertForTokenClassification) -> None:
        model.config.window = self.window
        if self.curated_come_last:  # until then, a curated entry counts as a bulk one
            model.lexbert.markers[model.config.lexicon_indices(self.untrained_bulk), 0] = 0
            model.lexbert.markers[:, 1] = model.lexbert.markers[:, 0]
        model.lexbert.derive_bulk_markers(self.untrained_bulk)


def new_tagger(inputs: Inputs, settings: Settings) -> tuple[LexBertForTokenClassification, LexBertTokenizer]:
    """An untrained tagger on the stock encoder."""
    encoder, texts = reachable(settings.encoder), _all_texts(inputs)
    config = {"v2_repair": settings.v2_repair, "crf": settings.crf, "boundary_loss": settings.boundary_loss}
    if is_lexbert(encoder):
        raise InputError(
            f"this is a lexbert model, not an encoder. To go on from it, pass --from {settings.encoder}.", encoder
        )
    try:
        by_character = _reads_by_character(
            texts, AutoTokenizer.from_pretrained(encoder, trust_remote_code=False).get_vocab()
        )
        tokenizer = LexBertTokenizer.from_encoder(encoder, inputs.types, (), str(settings.marking), by_character)
        tokenizer.add_types(sorted({entry.type for entry in inputs.entries}), entities=False)
        model = LexBertForTokenClassification.from_encoder(encoder, tokenizer, settings.layers, **config)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot build a model on the encoder {settings.encoder}: {error}") from error
    torch.manual_seed(settings.seed)  # so that the heads start alike, however many markers were drawn before them
    for head in filter(None, (model.classifier, model.edge_classifier)):
        nn.init.normal_(head.weight, std=model.config.encoder_config.initializer_range)
    return model, tokenizer


def label_splits(
    model: LexBertForTokenClassification, tokenizer: LexBertTokenizer, inputs: Inputs
) -> tuple[Labelled, Labelled]:
    """Train and dev as tokens with their tags. If the training entities nest, the model gets room for that."""
    model.allow_nests(*nests_of(inputs.splits.train))
    scheme, depth = model.config.scheme, model.config.depth
    train = label(inputs.splits.train, tokenizer, scheme, report=True, depth=depth)
    return train, label(inputs.splits.dev, tokenizer, scheme, depth=depth)


def plan_markers(
    model: LexBertForTokenClassification,
    tokenizer: LexBertTokenizer,
    train: Labelled,
    dev: Labelled,
    trained_types: Collection[str] | None = None,
) -> MarkerPlan:
    """Compare the dictionary with the labels. For a model that is trained already, give its `trained_types`."""
    config, is_new = model.config, trained_types is None
    ignored = _ignored_types(train, tokenizer) if is_new and config.marking == "fused" else []
    indices = config.lexicon_indices(ignored)
    model.lexbert.markers[indices, 0] = 0
    untrained = set(_survey(model, without_types(train, indices), dev)).difference(ignored, trained_types or ())
    # Two kinds of run see curated entries all along. A trained model must keep answering to them while its encoder
    # changes, and an encoder that never learned to read V1's or V2's marker tokens cannot be steered by them later.
    curated_come_last = is_new and (config.marking == "fused" or (config.has_markers and not untrained))
    usual_length = int(np.quantile(np.diff(config.cutter.template.apply(train.tokens).bounds), 0.99))
    window = min(config.window, max(MIN_WINDOW, usual_length)) if is_new else config.window
    return MarkerPlan(ignored, indices, sorted(untrained), curated_come_last, window)


def complete_settings(
    settings: Settings, inputs: Inputs, model: LexBertForTokenClassification, is_trained: bool = False
) -> Settings:
    """Fill in the defaults that depend on the model's depth and on the text."""
    layers, is_high = model.config.num_hidden_layers, settings.effort == "high"
    rate = 1.5e-4 * min(3 / layers, 1) ** (0.55 if is_high else 0.3)  # at 12 layers, 7e-5 or 1e-4
    return settings.with_defaults(
        lr=rate / 5 if is_trained else rate,
        layers=layers,
        frozen_layers=layers // 3 if layers > 3 and not is_high else 0,
        language=guess_language(_all_texts(inputs)),
    )


def freeze_lower_layers(model: LexBertForTokenClassification, settings: Settings) -> None:
    """Fix the matrices of the lowest layers, and the positions below them. Biases and norms still adapt to markers.

    Token embeddings are always fixed, so that characters which training never sees keep their place among the others.
    """
    encoder, count = model.lexbert.encoder, settings.frozen_layers or 0
    model.get_input_embeddings().requires_grad_(False)
    stack = next(module for module in encoder.modules() if isinstance(module, nn.ModuleList))
    if not 0 <= count <= len(stack):
        raise InputError(f"--frozen-layers is {count}. Give a number from 0 to {len(stack)}.")
    learning = set(stack[count:].parameters())
    for parameter in encoder.parameters() if count else ():
        if parameter.ndim > 1 and parameter not in learning:
            parameter.requires_grad_(False)


def objective_for(model: LexBertForTokenClassification, settings: Settings, plan: MarkerPlan) -> OnePass:
    return (TwoPasses if settings.effort == "high" else OnePass)(model, 0 if plan.curated_come_last else CURATED_RATE)


def learn_edits(run: Run, model: LexBertForTokenClassification, plan: MarkerPlan, train: Labelled) -> None:
    """Teach the curated markers, unless the main stage has."""
    if plan.curated_come_last:
        teach_curated_markers(model, train, run)
        model.lexbert.derive_bulk_markers(plan.untrained_bulk)


def _all_texts(inputs: Inputs) -> list[str]:
    return [example.text for example in (*inputs.splits.train, *inputs.texts)]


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
