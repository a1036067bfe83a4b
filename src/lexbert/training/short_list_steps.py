"""The steps of the recipes that learn a head on a frozen encoder, from raw text and a list."""

import json
import logging
import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..corpora.examples import Example
from ..dictionaries.curation import Suggestion, excerpt, longest_matches_of, suggest
from ..dictionaries.verdicts import SUGGESTIONS_FILE
from ..errors import InputError
from ..evaluation.scoring import ratio
from ..lexicon import Lexicon
from ..lexicon_entries import TableEntry
from ..lexicon_files import HISTORY_FOLDER, replacing
from ..lexicon_matching import Match
from ..modeling_encoders import quick_inference
from ..modeling_lexbert import LexBertForTokenClassification
from ..spans import TagScheme, TokenSpans, batch_by_total, ranges, winners
from ..tagging_read import Tokens
from ..tokenization_lexbert import LexBertTokenizer
from .objectives import states_and_scores
from .progress import Progress, tracked
from .raw_text import match_text
from .run import Run
from .self_training import THRESHOLD, EncodedText, Head, Known, find, rounds_for, self_train, transitions

logger = logging.getLogger(__name__)

STATES_FILE = f"{HISTORY_FOLDER}/states.pt"  # with the user's texts, so it is never uploaded
DEPTH = 2 / 3  # the share of the encoder's layers to keep. Its last ones are shaped by its own pretraining task
MAX_TOKENS, TOKENS_AT_ONCE, WINDOW = 150_000, 8192, 256
BULK_BONUS = 6.0  # the list is all that the head knows, so its words outweigh the head's doubts
HELD_OUT_SHARE, LEAST_RECALL = 0.2, 0.1
STORED_SUGGESTIONS = 2000


def prepare(model: LexBertForTokenClassification, tokenizer: LexBertTokenizer) -> None:
    config = model.config
    config.by_word, config.window = not tokenizer.by_character, min(config.window, WINDOW)
    config.bulk_bonus = BULK_BONUS
    tokenizer.follow(config)


def choose_texts(
    texts: Sequence[Example], model: LexBertForTokenClassification, tokenizer: LexBertTokenizer, seed: int
) -> list[str]:
    """Pieces of the texts, up to `MAX_TOKENS`. Of a larger file, about half are pieces that have a listed name."""
    pieces = list(match_text(texts, tokenizer.lexicon, model.config.scheme.types, seed, False, False).examples)
    random.Random(seed).shuffle(pieces)
    sizes = np.array([len(piece.text) if tokenizer.by_character else len(piece.text) / 4 for piece in pieces])
    has_name = np.array([bool(piece.entities) for piece in pieces])
    order = np.argsort(np.where(has_name, (sizes * has_name).cumsum(), (sizes * ~has_name).cumsum()), kind="stable")
    return [pieces[index].text for index in order[sizes[order].cumsum() <= MAX_TOKENS] if pieces[index].text.strip()]


def encode(
    run: Run, model: LexBertForTokenClassification, tokenizer: LexBertTokenizer, texts: list[str]
) -> EncodedText:
    """The one pass of the encoder."""
    tokens = _read(tokenizer, texts)
    states = torch.empty(len(tokens.ids), model.config.hidden_size, dtype=torch.float16)
    model.to(run.accelerator.device)
    for group in tracked(list(batch_by_total(tokens.lengths, TOKENS_AT_ONCE)), "Reading the text", run.report):
        found = states_of_tokens(model, tokens.select(group))
        states[ranges(tokens.bounds[group], tokens.bounds[group + 1])] = found.to(states)
    return _encoded(model, texts, tokens, states[np.flatnonzero(~tokens.continues)] if model.config.by_word else states)


def states_of_tokens(model: LexBertForTokenClassification, tokens: Tokens) -> torch.Tensor:
    with model.inferring(), quick_inference(model.device, model.dtype, model.config.hidden_size):
        return states_and_scores(model, tokens)[0]


def load_encoded(
    folder: Path, model: LexBertForTokenClassification, tokenizer: LexBertTokenizer
) -> tuple[str, EncodedText] | None:
    """What `remember` kept: the digest of the whole raw text, and the part of it that was encoded."""
    if not (folder / STATES_FILE).exists():
        return None
    stored = torch.load(folder / STATES_FILE, weights_only=True, mmap=True)
    texts = json.loads(stored["texts"])
    return stored["digest"], _encoded(model, texts, _read(tokenizer, texts), stored["states"])


def _read(tokenizer: LexBertTokenizer, texts: Sequence[str]) -> Tokens:
    """With no dictionary, so that the tokens stay the same through edits."""
    return tokenizer.read(texts, Lexicon().scan)


def _encoded(
    model: LexBertForTokenClassification, texts: Sequence[str], tokens: Tokens, states: torch.Tensor
) -> EncodedText:
    return EncodedText(texts, tokens.as_words() if model.config.by_word else tokens, states.float())


def matches_in(text: EncodedText, lexicon: Lexicon, scheme: TagScheme) -> tuple[Known, TokenSpans]:
    """The longest matches of the names, and all the matches of blocked words."""
    known = _as_spans(text, longest_matches_of(lexicon, text.texts), scheme)
    refused = _as_spans(text, lexicon.occurrences(text.texts).matches(lambda entry: entry.is_block), scheme)
    return known[winners(known.start, known.end)], refused


def _as_spans(text: EncodedText, matches: Iterable[Sequence[Match]], scheme: TagScheme) -> Known:
    found = [(number, match) for number, own in enumerate(matches) for match in own]
    offsets = np.array([(number, start, end) for number, (start, end, _) in found], dtype=np.int64).reshape(-1, 3)
    is_listed = np.array([isinstance(match.entry, TableEntry) for _, match in found], dtype=bool)
    spans = Known(*text.tokens.covering(*offsets.T), scheme.indices(match.entry.type for _, match in found), is_listed)
    return spans[(spans.length > 0) & (spans.type >= 0)]


def learn_head(
    run: Run, text: EncodedText, scheme: TagScheme, known: Known, refused: TokenSpans, stage: str = "Learning"
) -> Head:
    if not len(known):
        raise InputError(
            "No word of the dictionary is in the text. Add some that are, and train again.",
            code="too_few_names",
            found=0,
            needed=1,
        )
    total = rounds_for(text, known) + 1
    for done, head in enumerate(self_train(text, scheme, known, refused, run.settings.seed), 1):  # noqa: B007
        run.report(Progress(stage, done, total))
    return head


@torch.no_grad()
def set_head(model: LexBertForTokenClassification, head: Head) -> None:
    model.classifier.load_state_dict({"weight": head.weight, "bias": head.bias})
    if model.crf is not None:
        model.crf.transitions.copy_(torch.from_numpy(transitions(model.config.scheme)))
    model.config.temperature, model.config.threshold = 1.0, THRESHOLD


def check_on_held_out(
    run: Run, text: EncodedText, scheme: TagScheme, known: Known, refused: TokenSpans
) -> dict[str, Any]:
    """Learn once more without some of the names, and see how many of their mentions come back."""
    keys = text.keys(known)
    names = sorted(set(keys))
    held = set(random.Random(run.settings.seed).sample(names, int(HELD_OUT_SHARE * len(names))))
    is_held = np.array([key in held for key in keys])
    head = learn_head(run, text, scheme, known[~is_held], refused, "Checking")
    is_found = np.isin(known[is_held].key, find(text, scheme, head.scores(text.states)).key)
    recall = ratio(int(is_found.sum()), len(is_found))
    if recall < LEAST_RECALL:
        logger.warning(
            "The model has learned next to nothing beyond your list: of %d listed names that were hidden from it, it "
            "found %.0f%% of the mentions. Its other finds are likely wrong. Add names that occur in the text, or "
            "give more text. Or judge its suggestions: lexbert lexicon suggest MODEL --output names.xlsx",
            len(held),
            100 * recall,
        )
    return {"entries": len(held), "mentions": len(is_found), "recall": recall}


def new_names(text: EncodedText, scheme: TagScheme, head: Head, lexicon: Lexicon) -> list[Suggestion]:
    """What the head finds in the text and the lexicon lacks, the likeliest first."""
    found, tokens = find(text, scheme, head.scores(text.states)), text.tokens
    columns = tokens.text[found.start], tokens.starts[found.start], tokens.ends[found.end - 1], found.type, found.score
    entities = (
        {
            "word": own[start:end],
            "entity_group": scheme.types[kind],
            "score": score,
            "example": excerpt(own, start, end),
        }
        for number, start, end, kind, score in zip(*(column.tolist() for column in columns), strict=True)
        for own in [text.texts[number]]
    )
    return suggest(lexicon, entities, min_score=0)


def remember(digest: str, text: EncodedText, suggestions: Sequence[Suggestion], folder: Path) -> None:
    """Keep what it takes to suggest names and to learn again, with no further pass of the encoder."""
    with replacing(folder / STATES_FILE) as draft:
        torch.save({"digest": digest, "texts": json.dumps(text.texts), "states": text.states.half()}, draft)
    with replacing(folder / SUGGESTIONS_FILE) as draft:
        draft.write_text(json.dumps([digest, suggestions[:STORED_SUGGESTIONS]]), "ascii")
