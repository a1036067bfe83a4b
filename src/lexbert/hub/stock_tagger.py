"""A stock tagger as a `LexBertForTokenClassification` that gives the same scores."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from huggingface_hub import ModelCard
from transformers import AutoConfig, AutoModelForTokenClassification, PreTrainedConfig
from transformers.utils.logging import disable_progress_bar

from ..configuration_lexbert import LexBertConfig
from ..corpora.schemes import standard_tag
from ..errors import InputError
from ..modeling_encoders import check_encoder
from ..modeling_lexbert import LexBertForTokenClassification
from ..spans import Floats, TagScheme
from ..tokenization_lexbert import LexBertTokenizer
from .reach import reachable

WINDOW = 128  # taggers are trained on sentences, and are less accurate at the positions that those seldom reach
TEMPERATURE, THRESHOLD = 2.0, 0.5  # until a dev file calibrates it. A fine-tuned tagger is too sure of itself
NEIGHBOUR_COST = 4.0  # in a spaced language, two entities side by side are mostly one that was tagged word by word
_RULED_OUT = 30.0


def from_stock(source: str | os.PathLike[str]) -> tuple[LexBertForTokenClassification, LexBertTokenizer]:
    """`source` is a folder or a Hub id, with any `@REVISION`. None of its own code is run."""
    disable_progress_bar()
    name, hub = _located(source)
    if is_lexbert(source):
        raise InputError(
            "this is a lexbert model already. Use it as it is, or go on with `lexbert train --from`.", source
        )
    try:
        stock = _load(name, hub)
        labels = _standard_labels(stock.config.id2label)
        scheme = TagScheme(list(labels))
        tokenizer = LexBertTokenizer.from_encoder(name, scheme.types, marking="decoding", by_character=False, **hub)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot import this model. {' '.join(str(error).split())}", source) from error

    encoder_config = stock.config
    encoder_config.name_or_path, encoder_config.architectures = "", None
    encoder_config.id2label, encoder_config.label2id = PreTrainedConfig().id2label, PreTrainedConfig().label2id
    settings: dict[str, Any] = {
        "by_word": True,
        "window": WINDOW,
        "boundary_loss": False,
        "encoder_head": hasattr(stock, "head"),
    }
    settings |= {"temperature": TEMPERATURE, "threshold": THRESHOLD}
    model = LexBertForTokenClassification(LexBertConfig.for_tokenizer(encoder_config, tokenizer, **settings))
    model.lexbert.encoder.load_state_dict(stock.base_model.state_dict())
    if model.head is not None:
        model.head.load_state_dict(stock.head.state_dict())
    # Each of our states is scored by the label that the source has for it.
    rows = [labels[scheme.labels[label]] for label in scheme.label_of_state]
    model.classifier.load_state_dict({name: value[rows] for name, value in stock.classifier.state_dict().items()})
    assert model.crf is not None
    model.crf.transitions.data = torch.from_numpy(_transitions(scheme, labels, tokenizer.is_spaced)).float()
    tokenizer.follow(model.config)
    return model.eval(), tokenizer


def _transitions(scheme: TagScheme, labels: Collection[str], is_spaced: bool) -> Floats:
    """What it costs for one entity to follow another at once. With no label for a beginning, two of a type are one."""
    unmarked = scheme.indices(name for name in scheme.types if not {f"B-{name}", f"S-{name}"} & set(labels))
    same = (scheme.type_of_state[:, None] == scheme.type_of_state) & np.isin(scheme.type_of_state, unmarked)
    costs: Floats = -np.where(same, _RULED_OUT, NEIGHBOUR_COST * is_spaced) * (scheme.ends[:, None] & scheme.starts)
    return costs


def is_lexbert(source: str | os.PathLike[str]) -> bool:
    """False also for what cannot be read, which is for its loader to report."""
    name, hub = _located(source)
    with suppress(OSError, ValueError):
        return str(PreTrainedConfig.get_config_dict(name, **hub)[0].get("model_type")).startswith("lexbert")
    return False


def credit(source: str | os.PathLike[str]) -> dict[str, str]:
    """What the card says about the source. Of a folder it gives only the name, since the card may be published."""
    name, revision = _split_revision(source)
    facts = {"source": os.path.basename(os.path.abspath(name)) if os.path.isdir(name) else name}
    facts |= {"revision": revision} if revision else {}
    location = reachable(name, revision)
    with suppress(OSError, ValueError):  # it need not have a card
        path = os.path.join(location, "README.md") if os.path.isdir(location) else location
        card = ModelCard.load(path, ignore_metadata_errors=True)
        facts |= {"license": card.data.license} if isinstance(card.data.license, str) else {}
    return facts


def _split_revision(source: str | os.PathLike[str]) -> tuple[str, str | None]:
    name, _, revision = (os.fspath(source), "", "") if os.path.exists(source) else os.fspath(source).partition("@")
    return name, revision or None


def _located(source: str | os.PathLike[str]) -> tuple[str, dict[str, Any]]:
    """The name and the options with which transformers loads it."""
    name, revision = _split_revision(source)
    return reachable(name, revision), {"revision": revision} if revision else {}


def _load(name: str, hub: Mapping[str, str]) -> Any:
    stated, _ = PreTrainedConfig.get_config_dict(name, **hub)
    if "AutoModelForTokenClassification" in stated.get("auto_map", ()) or "AutoConfig" in stated.get("auto_map", ()):
        raise ValueError("It needs code of its own, which lexbert never runs.")
    config = AutoConfig.from_pretrained(name, trust_remote_code=False, **hub)
    check_encoder(config)
    options = {"trust_remote_code": False, "dtype": torch.float32, "output_loading_info": True, **hub}
    stock, report = AutoModelForTokenClassification.from_pretrained(name, **options)
    if report["missing_keys"]:
        raise ValueError("It has no trained tagging head. To train one, pass it to `lexbert train` as --encoder.")
    if extra := sorted(key for key in report["unexpected_keys"] if "pooler" not in key and not key.startswith("cls.")):
        raise ValueError(
            f"It has layers that a stock tagger lacks, such as {extra[0]}, and would be wrong without them."
        )
    return stock


def _standard_labels(id2label: Mapping[int, str]) -> dict[str, int]:
    """The index of each label, in BIOES. One with no prefix is a type or, beside prefixes, a filler such as `[PAD]`."""
    tags = {index: standard_tag(label) for index, label in id2label.items()}
    if "O" not in tags.values() or len(tags) < 2:
        raise ValueError(f"Its labels ({', '.join(list(id2label.values())[:6])}) are not tags such as O and B-PER.")
    has_prefixes = any(tag not in (None, "O") for tag in tags.values())
    return {tag or f"I-{id2label[index]}": index for index, tag in sorted(tags.items()) if tag or not has_prefixes}
