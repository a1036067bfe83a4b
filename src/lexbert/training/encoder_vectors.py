"""Static word vectors distilled from an encoder, which reads each word by itself."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import constants
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers import AutoConfig, AutoModel, AutoTokenizer

from ..corpora.language import guess_language
from ..dictionaries import jieba_rows
from ..errors import InputError
from ..hub.reach import reachable
from ..jobs.parallel import processes
from ..lexicon_files import replacing
from ..modeling_encoders import check_encoder, has_native_bf16, keep_layers
from ..text import fold
from ..tokenization_lexbert import character_stand_ins
from .progress import Reporter, tracked
from .vectors import Vectors

logger = logging.getLogger(__name__)

CHINESE_WORDS = 60_000  # the commonest of jieba's
SIZE = 256
AVERAGED_LAYERS = 3  # the last of the encoder's lower half. The upper half tells no more of a word's type
MAX_TOKENS = 12
BATCH_SIZE = 256

Pieces = tuple[int, ...]


def names_encoder(source: str) -> bool:
    """Whether this is an encoder's folder or could be its Hub id, rather than a file or a spaCy pipeline."""
    path = Path(source)
    if path.exists():
        return (path / "config.json").is_file()
    return not (source.isidentifier() or path.suffix[1:].isalpha() or path.is_absolute())


def distill_vectors(name: str, counts: Counter[str], report: Reporter) -> Vectors:
    """Vectors for general words, and for the characters and repeated words of a training text with these `counts`.

    A rare word that occurs once gets none, so that training meets unknown words about as often as tagging will.
    """
    encoder, tokenizer = _load(name)
    general = _pieces(tokenizer, _general_words(tokenizer, guess_language(counts) == "zh"))
    wanted = [*sorted(set("".join(counts))), *(word for word, count in counts.items() if count > 1)]
    own = _pieces(tokenizer, [word for word in wanted if word not in general])
    distinct = list(dict.fromkeys(general.values()))
    fitted = _general_vectors(encoder, distinct, report)
    rows = {pieces: row for row, pieces in enumerate(dict.fromkeys([*distinct, *own.values()]))}
    more = (_read(encoder, list(rows)[len(distinct) :], report) - fitted["mean"]) @ fitted["axes"]
    table = torch.cat([fitted["table"].float(), more])
    return Vectors({word: rows[pieces] for word, pieces in (general | own).items()}, table.numpy())


def _load(name: str) -> tuple[Any, Any]:
    """The encoder's lower half, and its tokenizer."""
    device, name = processes().device, reachable(name)
    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        check_encoder(config)
        tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True, trust_remote_code=False)
        keep_layers(config, max(config.num_hidden_layers // 2, 1))
        dtype = torch.bfloat16 if has_native_bf16(device) else torch.float32
        encoder = AutoModel.from_pretrained(name, config=config, dtype=dtype)
    except (OSError, ValueError) as error:
        raise InputError(f"this is no file, and no encoder to take vectors from: {error}", name) from error
    encoder.pooler = None
    return encoder.to(device).eval(), tokenizer


def _general_words(tokenizer: Any, is_chinese: bool) -> list[str]:
    """The encoder's own words and characters. A Chinese encoder has only characters, so jieba adds words."""
    vocabulary = tokenizer.get_vocab()
    own = tokenizer.batch_decode([[index] for index in sorted(vocabulary.values())], skip_special_tokens=True)
    words = [word for word in map(str.strip, own) if len(word) == 1 or word.isalpha()]
    words += character_stand_ins(vocabulary)
    if is_chinese:
        longer = sorted((row for row in jieba_rows() if len(row[0]) > 1), key=lambda row: -int(row[1]))
        words += (word for word, _, _ in longer[:CHINESE_WORDS])
    return words


def _pieces(tokenizer: Any, words: Sequence[str]) -> dict[str, Pieces]:
    """The ids of each word that the encoder can read, if need be in lower case and the usual width."""
    found: dict[str, Pieces] = {}
    for spell in (str, fold):
        if left := [word for word in words if word not in found]:
            rows = tokenizer(list(map(spell, left)), truncation=True, max_length=MAX_TOKENS)["input_ids"]
            unknown = tokenizer.unk_token_id
            found |= {w: tuple(ids) for w, ids in zip(left, rows, strict=True) if len(ids) > 2 and unknown not in ids}
    return found


def _general_vectors(encoder: Any, words: Sequence[Pieces], report: Reporter) -> dict[str, Tensor]:
    """The words' `table`, and the `mean` and principal `axes` that reduced their states. Later runs reuse these."""
    digest = hashlib.sha256(repr((SIZE, AVERAGED_LAYERS, words)).encode())
    for weights in encoder.parameters():
        digest.update(weights.detach().cpu().contiguous().view(torch.uint8).numpy())
    path = Path(constants.HF_ASSETS_CACHE, "lexbert", f"vectors-{digest.hexdigest()[:24]}.safetensors")
    with suppress(OSError, SafetensorError):
        return load_file(path)
    logger.info("The encoder reads %s words, once. Later runs take their vectors from %s.", f"{len(words):,}", path)
    states = _read(encoder, words, report)
    states -= (mean := states.mean(dim=0))
    axes = torch.linalg.eigh(states.T @ states).eigenvectors.flip(1)[:, :SIZE].contiguous()
    fitted = {"table": (states @ axes).half(), "mean": mean, "axes": axes}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            save_file(fitted, draft)
    except (OSError, SafetensorError) as error:
        logger.warning("The vectors cannot be kept for later runs: %s", error)
    return fitted


@torch.no_grad()
def _read(encoder: Any, words: Sequence[Pieces], report: Reporter) -> Tensor:
    """The mean state [words, hidden] of each word's pieces. Words of one length share a batch, which needs no mask."""
    by_length = defaultdict(list)
    for row, pieces in enumerate(words):
        by_length[len(pieces)].append(row)
    batches = [rows[at : at + BATCH_SIZE] for rows in by_length.values() for at in range(0, len(rows), BATCH_SIZE)]
    states = torch.zeros(len(words), encoder.config.hidden_size)
    for rows in tracked(batches, "Word vectors", report):
        ids = torch.tensor([words[row] for row in rows], device=encoder.device)
        layers = encoder(ids, output_hidden_states=True).hidden_states[1:][-AVERAGED_LAYERS:]
        states[rows] = torch.stack(layers)[:, :, 1:-1].float().mean(dim=(0, 2)).cpu()
    return states
