"""Learning a linear head on a frozen encoder's states, from a few known names and no other labels.

Fine-tuning would learn a short list by heart. A linear head cannot, so it also finds what resembles the list. Its
surest finds then join the labels, and it learns again. The numbers here were chosen together on the dev splits of
`benchmarks/short_lists.py`.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..modeling_encoders import has_native_bf16
from ..spans import OUTSIDE, Bools, Floats, TagScheme, TokenSpans, spell_out, winners
from ..tagging_decode import Candidates, Posterior, legal_moves
from ..tagging_read import Tokens
from ..text import key_of

ROUNDS, ROUNDS_FOR_A_LONG_LIST, LONG_LIST = 6, 2, 400  # a list is long if this many of its names are in the text
# Each round lets more of the unlisted tokens be names, up to this share, but only as far as the head nearly agrees.
FIRST_SHARE, FULL_SHARE, MOST_PUSH = 0.13, 0.22, 2.0
FINAL_PUSH, THRESHOLD, SURE = 1.0, 0.3, 0.5
NEIGHBOUR_COST = 2.0  # for two entities with nothing between them, which are more often the pieces of one

SAMPLED_NAME_TOKENS, SAMPLED_OTHER_TOKENS = 6000, 8000
STEPS, RATE, MOMENTUM, SHARPNESS = 30, 0.1, 0.8, 1.5


@dataclass(frozen=True)
class EncodedText:
    """Texts with the encoder's state of each token. For a spaced language, a token here is a whole word."""

    texts: Sequence[str]
    tokens: Tokens
    states: Tensor

    def words(self, spans: TokenSpans) -> list[str]:
        tokens = self.tokens
        columns = tokens.text[spans.start], tokens.starts[spans.start], tokens.ends[spans.end - 1]
        return [self.texts[text][start:end] for text, start, end in zip(*(c.tolist() for c in columns), strict=True)]

    def keys(self, spans: TokenSpans) -> list[str]:
        return list(map(key_of, self.words(spans)))


@dataclass(frozen=True, eq=False)
class Known(TokenSpans):
    """The dictionary's matches."""

    is_listed: Bools  # in a table. A word that was added by hand is often a suggestion, and can be a part of a name


class Head(NamedTuple):
    weight: Tensor  # [states, width]
    bias: Tensor

    def scores(self, states: Tensor) -> Floats:
        return (states @ self.weight.T + self.bias).double().numpy()


def transitions(scheme: TagScheme) -> Floats:
    return -NEIGHBOUR_COST * np.outer(scheme.ends, scheme.starts)


def rounds_for(text: EncodedText, known: TokenSpans) -> int:
    return ROUNDS if len(set(text.keys(known))) < LONG_LIST else ROUNDS_FOR_A_LONG_LIST


def self_train(text: EncodedText, scheme: TagScheme, known: Known, refused: TokenSpans, seed: int) -> Iterator[Head]:
    """Yield the head of each round. `known` are the list's matches, and `refused` those of words that are no names."""
    rng, listed_share = np.random.default_rng(seed), known.length.sum() / len(text.states)
    labels: TokenSpans = known
    sureness: Floats = np.ones(len(known))
    for share in np.interp(range(rounds_for(text, known)), [0, 2], [FIRST_SHARE, FULL_SHARE]):
        yield (head := _fit(text, scheme, labels, sureness, refused, rng))
        scores = head.scores(text.states)
        scores[:, OUTSIDE] -= min(_push_for(scores, listed_share + share * (1 - listed_share)), MOST_PUSH)
        found = find(text, scheme, scores, SURE)
        labels, sureness = _with_known(found[~np.isin(found.key, refused.key)], known)
    head = _fit(text, scheme, labels, sureness, refused, rng)
    head.bias[OUTSIDE] -= FINAL_PUSH
    yield head


def find(text: EncodedText, scheme: TagScheme, scores: Floats, threshold: float = THRESHOLD) -> Candidates:
    """The entities that these scores give, in order."""
    scores[np.ix_(text.tokens.continues, scheme.starts)] = -np.inf
    scores[np.ix_(np.roll(text.tokens.continues, -1), scheme.ends)] = -np.inf
    found = Posterior(scores, text.tokens.bounds, legal_moves(scheme, transitions(scheme))).entities(scheme, threshold)
    found = found[winners(found.start, found.end, -found.score)]
    return found[np.argsort(found.start)]


def _push_for(scores: Floats, share: float) -> float:
    """What to add to the log-odds of being in a name, for this share of the tokens to be in one."""
    sample = scores[:: len(scores) // 10_000 + 1]
    return -float(np.quantile(np.logaddexp.reduce(sample[:, 1:], axis=1) - sample[:, OUTSIDE], 1 - share))


def _with_known(found: Candidates, known: Known) -> tuple[TokenSpans, Floats]:
    """Known names take the place of what overlaps them, so that the head learns to keep a table's words whole."""
    outer, inner = known.within(found.start, found.end)
    is_part = np.isin(np.arange(len(known)), inner[found.length[outer] > known.length[inner]])
    known = known[known.is_listed | ~is_part]
    both = Candidates.joined([Candidates(known.start, known.end, known.type, np.ones(len(known))), found])
    both = both[winners(both.start, both.end, np.arange(len(both)) >= len(known))]
    return both, both.score


def _fit(
    text: EncodedText,
    scheme: TagScheme,
    names: TokenSpans,
    sureness: Floats,
    refused: TokenSpans,
    rng: np.random.Generator,
) -> Head:
    """Logistic regression. The names together weigh as much as all other tokens, which count as outside any name."""
    tokens, states = spell_out(names)
    weights = np.repeat(sureness / _frequencies(text.keys(names)), names.length)  # a common name is still one name
    kinds = states // 4
    weights /= np.sqrt(np.bincount(kinds, weights))[kinds]  # a rare type gets some help
    others = np.delete(np.arange(len(text.states)), tokens)
    others = rng.choice(others, min(len(others), SAMPLED_OTHER_TOKENS), replace=False)
    others = np.union1d(others, np.setdiff1d(spell_out(refused)[0], tokens))
    weights /= weights.sum()
    if len(tokens) > SAMPLED_NAME_TOKENS:
        drawn, counts = np.unique(rng.choice(len(tokens), SAMPLED_NAME_TOKENS, p=weights), return_counts=True)
        tokens, states, weights = tokens[drawn], states[drawn], counts / SAMPLED_NAME_TOKENS

    rows = np.concatenate([tokens, others])
    wanted = np.pad(1 + states, (0, len(rows) - len(states)), constant_values=OUTSIDE)
    weights = np.concatenate([weights, np.ones(len(others)) / max(len(others), 1)])
    return _descend(text.states, rows, wanted, weights / weights.sum(), scheme.size)


def _frequencies(keys: Sequence[str]) -> Floats:
    counts = Counter(keys)
    return np.array([counts[key] for key in keys], dtype=np.float64)


def standardizer(states: Tensor) -> tuple[Tensor, Tensor]:
    """Their mean, and the one factor that gives them a variance of 1."""
    sample = states[:: len(states) // 2000 + 1]
    return sample.mean(dim=0), (sample.var(dim=0, correction=0).mean() + 1e-12).rsqrt()


def _descend(states: Tensor, rows: np.ndarray, wanted: np.ndarray, weights: Floats, size: int) -> Head:
    """A few steps of gradient descent from zero. Stopping early is what keeps the head general."""
    mean, scale = standardizer(states)
    # The products are bound by memory, so half as many bytes take half the time.
    dtype = torch.bfloat16 if has_native_bf16(states.device) else torch.float32
    inputs, weight = states[rows].sub_(mean).mul_(scale).to(dtype), torch.tensor(weights, dtype=torch.float32)[:, None]
    targets = torch.nn.functional.one_hot(torch.from_numpy(wanted), size).float()
    matrix, bias = torch.zeros(size, states.shape[1]), ((weight * targets).sum(dim=0) + 1e-4).log()
    matrix_speed, bias_speed = torch.zeros_like(matrix), torch.zeros_like(bias)
    for _ in range(STEPS):
        errors = weight * ((inputs @ matrix.T.to(dtype) + bias).softmax(dim=1) - targets)
        matrix -= RATE * matrix_speed.mul_(MOMENTUM).add_(errors.T.to(dtype) @ inputs)
        bias -= bias_speed.mul_(MOMENTUM).add_(errors.sum(dim=0))
    # Listed names are shorter than most, so a token's place in a name gets no prior from them.
    bias[1:] = (bias[1:].view(-1, 4).logsumexp(dim=1) - np.log(4)).repeat_interleave(4)
    matrix *= scale
    return Head(SHARPNESS * matrix, SHARPNESS * (bias - matrix @ mean))
