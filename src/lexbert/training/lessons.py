"""Correcting the head of a model from a list by labelled sentences, with the encoder still frozen.

It takes seconds where fine-tuning takes many minutes, and the model can still learn from verdicts afterwards.
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from ..corpora.examples import Example
from ..evaluation.comparison import sentence_digest
from ..lexicon_files import HISTORY_FOLDER, replacing
from ..modeling_lexbert import LexBertForTokenClassification
from ..tokenization_lexbert import LexBertTokenizer
from .labelling import label
from .progress import Reporter, tracked
from .self_training import Head, standardizer
from .short_list_steps import STATES_FILE, states_of_tokens

LESSONS_FILE = f"{HISTORY_FOLDER}/lessons.pt"
MAX_SENTENCES = 500  # more are enough for fine-tuning to do better
# These were chosen on e-commerce titles, for 8 to 300 sentences.
TRUST, WEIGHT_PENALTY, BIAS_PENALTY, STEPS = 0.5, 50.0, 0.5, 60

Lessons = dict[str, tuple[Tensor, Tensor]]  # by a sentence's digest: its tokens' states, and their gold tags


def suit(sentences: Sequence[Example], model: Path | None) -> bool:
    """Whether a new head is the way for that model to learn these sentences."""
    is_whole = not any(sentence.partial for sentence in sentences)
    return is_whole and len(sentences) < MAX_SENTENCES and model is not None and (model / STATES_FILE).exists()


def encode(
    sentences: Sequence[Example], model: LexBertForTokenClassification, tokenizer: LexBertTokenizer, report: Reporter
) -> Lessons:
    lessons, scheme = {}, model.config.scheme
    for sentence in tracked([own for own in sentences if own.text.strip()], "Reading the labels", report):
        labelled = label([sentence], tokenizer, scheme)
        states = states_of_tokens(model, labelled.tokens).cpu().half()
        if model.config.by_word:
            states, labelled = states[torch.from_numpy(~labelled.tokens.continues)], labelled.as_words(scheme)
        lessons[sentence_digest(sentence)] = states, torch.as_tensor(labelled.gold)
    return lessons


def corrected(head: Head, lessons: Lessons, all_states: Tensor) -> Head:
    """Logistic regression on the lessons, which is drawn towards a share of the head that the list gave."""
    if not lessons:
        return head
    states, gold = map(torch.cat, zip(*lessons.values(), strict=True))
    mean, scale = standardizer(all_states)
    inputs, prior = (states.float() - mean) * scale, TRUST * functional.linear(states.float(), *head)
    weight, bias = (torch.zeros_like(part, requires_grad=True) for part in head)
    optimizer = torch.optim.LBFGS([weight, bias], max_iter=STEPS, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        errors = functional.cross_entropy(prior + functional.linear(inputs, weight, bias), gold, reduction="sum")
        total = (errors + WEIGHT_PENALTY * weight.square().sum() + BIAS_PENALTY * bias.square().sum()) / len(gold)
        total.backward()
        return total

    optimizer.step(loss)
    change = weight.detach() * scale
    return Head(TRUST * head.weight + change, TRUST * head.bias + bias.detach() - change @ mean)


def load(folder: Path | None) -> Lessons:
    """Those of the model's earlier rounds."""
    file = folder and folder / LESSONS_FILE
    return torch.load(file, weights_only=True) if file and file.exists() else {}


def remember(lessons: Lessons, folder: Path) -> None:
    with replacing(folder / LESSONS_FILE) as draft:
        torch.save(lessons, draft)
