"""The steps that the Lex-BERT recipes share."""

import logging
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import nn
from transformers import AutoConfig, AutoTokenizer

from ..configuration_lexbert import LexBertConfig
from ..corpora.language import guess_language
from ..errors import InputError
from ..hub.reach import reachable
from ..hub.stock_tagger import is_lexbert
from ..modeling_lexbert import LexBertForTokenClassification
from ..tagging_read import Labelled
from ..text import UNSPACED
from ..tokenization_lexbert import LexBertTokenizer
from .chance import uninformative_types, without_types
from .inputs import Inputs, types_of
from .labelling import label, nests_of
from .objectives import Objective, TwoPasses
from .raw_text import MatchedText, match_text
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


def new_tagger(inputs: Inputs, settings: Settings) -> tuple[LexBertForTokenClassification, LexBertTokenizer]:
    """An untrained tagger on the stock encoder."""
    encoder, texts = reachable(settings.encoder), _all_texts(inputs)
    config = {"v2_repair": settings.v2_repair, "crf": settings.crf, "boundary_loss": settings.boundary_loss}
    if is_lexbert(encoder):
        raise InputError(
            f"this is a lexbert model, not an encoder. To go on from it, pass --from {settings.encoder}.",
            encoder,
            code="bad_encoder",
            encoder=settings.encoder,
        )
    try:
        by_character = _reads_by_character(
            texts, AutoTokenizer.from_pretrained(encoder, trust_remote_code=False).get_vocab()
        )
        tokenizer = LexBertTokenizer.from_encoder(encoder, inputs.types, (), str(settings.marking), by_character)
        tokenizer.add_types(sorted(set(types_of(inputs.tables))), entities=False)
        model = LexBertForTokenClassification.from_encoder(encoder, tokenizer, settings.layers, **config)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot build a model on the encoder {settings.encoder}: {error}",
            code="bad_encoder",
            encoder=settings.encoder,
        ) from error
    torch.manual_seed(settings.seed)  # so that the heads start alike, however many markers were drawn before them
    for head in filter(None, (model.classifier, model.edge_classifier)):
        nn.init.normal_(head.weight, std=model.config.encoder_config.initializer_range)
    return model, tokenizer


def default_depth(settings: Settings, share: float) -> int | None:
    """That share of the encoder's layers. If it cannot be read, `new_tagger` says why."""
    encoder = reachable(settings.encoder)
    try:
        config = AutoConfig.from_pretrained(encoder, trust_remote_code=False)
        return math.ceil(share * int(config.num_hidden_layers))
    except (AttributeError, OSError, ValueError):
        return None


def label_splits(
    model: LexBertForTokenClassification, tokenizer: LexBertTokenizer, inputs: Inputs
) -> tuple[Labelled, Labelled]:
    """Train and dev as tokens with their tags. If the training entities nest, the model gets room for that."""
    model.allow_nests(*nests_of(inputs.splits.train))
    scheme, depth = model.config.scheme, model.config.depth
    train = label(inputs.splits.train, tokenizer, scheme, report=True, depth=depth)
    return train, label(inputs.splits.dev, tokenizer, scheme, depth=depth)


def choose_markers(
    model: LexBertForTokenClassification,
    tokenizer: LexBertTokenizer,
    train: Labelled,
    dev: Labelled,
    trained_types: Collection[str] | None = None,
) -> list[str]:
    """Leave without markers the types for which training cannot teach any, and return those whose list is useless.

    For a model that is trained already, give its `trained_types`, which stay as they are.
    """
    config = model.config
    ignored = _ignored_types(train, tokenizer) if trained_types is None and config.marking == "fused" else []
    unlisted = _survey(model, without_types(train, config.lexicon_indices(ignored)), dev)
    config.unmarked_types = sorted({*config.unmarked_types, *ignored, *set(unlisted).difference(trained_types or ())})
    return ignored


def tagging_window(model: LexBertForTokenClassification, train: Labelled) -> int:
    """Training reads its texts whole, but tagging should avoid the positions that few of those reached."""
    usual_length = int(np.quantile(np.diff(model.config.cutter.template.apply(train.tokens).bounds), 0.99))
    return int(min(model.config.window, max(MIN_WINDOW, usual_length)))


def complete_settings(
    settings: Settings, inputs: Inputs, model: LexBertForTokenClassification, is_trained: bool = False
) -> Settings:
    """Fill in the defaults that depend on the model's depth and on the text."""
    layers, is_high = model.config.num_hidden_layers, settings.effort == "high"
    rate = 1.5e-4 * min(3 / layers, 1) ** (0.55 if is_high else 0.3)  # at 12 layers, 7e-5 or 1e-4
    return settings.with_defaults(
        lr=rate / 5 if is_trained else rate,
        layers=layers,
        effort="low",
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


def objective_for(model: LexBertForTokenClassification, settings: Settings, train: Labelled) -> Objective:
    if settings.effort == "high":
        return TwoPasses(model, settings.batch_size * float(train.tokens.lengths.mean()))
    return Objective(model)


def _all_texts(inputs: Inputs) -> list[str]:
    return [example.text for example in (*inputs.splits.train, *inputs.texts)]


def _ignored_types(train: Labelled, tokenizer: LexBertTokenizer) -> list[str]:
    if ignored := uninformative_types(train, tokenizer):
        logger.info(
            "The bulk entries of %s fit the labels little better than chance, so the encoder will not see them.",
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
