"""What both architectures share in torch: padded inputs, the CRF, the losses and the tagging head."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from .spans import (
    IGNORED,
    NOWHERE,
    OUTSIDE,
    ROUGH,
    UNKNOWN,
    Bools,
    Floats,
    Ints,
    ScoredSpan,
    TagScheme,
    TokenSpans,
    bio_labels,
    bounds_of,
    is_unsure,
    outermost,
    owners,
    places,
    states_of,
)
from .tagging_decode import Decode, Posterior, legal_moves
from .tagging_read import Labelled, Matches, Tokens
from .tagging_windows import Sequences

_LEAD = 1.05  # a label is this far ahead of the others, which keeps their order in half precision

# Under partial labels, what a path pays for each unknown token that it puts in an entity, and for each token of a rough
# entity that it puts in another place. With less, more unlabelled words become entities.
UNKNOWN_COST, ROUGH_COST = 0.3, 0.5

NEW_TYPE_HANDICAP = 4.0  # a new type starts as the mean of the others, and this far behind it


@dataclass(frozen=True)
class PaddedInput:
    """The offsets of `tokens` are their positions in the input's rows."""

    tokens: Tokens
    ids: Ints  # [batch, length]
    attended: Bools
    positions: Ints  # of the tokens, in the flattened input

    @classmethod
    def read(
        cls,
        input_ids: Tensor,
        attention_mask: Tensor | None,
        matches: Tensor | None,
        columns: Mapping[str, Tensor | None],
        pad_id: int,
        special_ids: Collection[int],
    ) -> Self:
        """`columns` has the other inputs by name, with `continuation_mask` and `break_mask`. `None` means zeros."""
        ids = input_ids.cpu().numpy()
        attended = ids != pad_id if attention_mask is None else attention_mask.cpu().numpy() != 0
        is_text = attended & ~np.isin(ids, list(special_ids))
        bounds, starts = bounds_of(is_text.sum(axis=1)), np.nonzero(is_text)[1]
        table = np.zeros((len(ids), 0, 4), dtype=np.int64) if matches is None else matches.cpu().numpy()
        row, number = np.nonzero((table[..., 1] > 0) & (table[..., 1] <= np.diff(bounds)[:, None]))
        found = Matches.of(table[row, number] + bounds[row, None] * [1, 1, 0, 0])
        given = {name: 0 * starts if value is None else value.cpu().numpy()[is_text] for name, value in columns.items()}
        continues, breaks = (
            given.pop(name) * (places(np.diff(bounds)) > 0) for name in ("continuation_mask", "break_mask")
        )
        tokens = Tokens(bounds, ids[is_text], starts, starts + 1, continues != 0, breaks, found, given)
        return cls(tokens, ids, attended, np.flatnonzero(is_text))

    def positions_of(self, sequences: Sequences) -> Ints:
        """Where each slot is in the flattened input. If truncation or training changed the markers, only text is."""
        if np.array_equal(self.ids[self.attended], sequences.ids):
            return np.flatnonzero(self.attended)
        return np.append(self.positions, NOWHERE)[sequences.sources]

    def labelled(self, labels: Tensor, scheme: TagScheme, ignored_continue: bool = False) -> Labelled:
        """With `ignored_continue`, the words are those that the labels show, and not those of the tokens."""
        tokens, given = self.tokens, labels.cpu().numpy().ravel()[self.positions]
        continues = (given == IGNORED) & (places(tokens.lengths) > 0) if ignored_continue else tokens.continues
        return Labelled(tokens, scheme.gold_states(given, continues, tokens.bounds))

    def spread(self, values: Tensor, positions: Ints | None = None) -> Tensor:
        """From [tokens, size] to [batch, length, size], with zeros where there is no value."""
        positions = self.positions if positions is None else positions
        rows = np.full(self.ids.size + 1, len(values))
        rows[positions] = np.arange(len(positions))
        return pick(torch.cat([values, values.new_zeros(1, values.shape[1])]), rows[:-1].reshape(self.ids.shape))

    def spell(self, spans: Sequence[Sequence[ScoredSpan]], own: Floats, scheme: TagScheme) -> Floats:
        """Probabilities [batch, length, labels] from which the stock pipeline reads these spans, with their scores.

        Outside the spans they are the classifier's `own` [tokens, labels]. The pipeline takes the argmax, so a label
        that must win is raised until it leads.
        """
        spans = list(map(outermost, spans))  # a token has one label
        flat = [span for row in spans for span in row]
        offsets = np.array([(text, *span[:2]) for text, row in enumerate(spans) for span in row], dtype=np.int64)
        start, end = self.tokens.covering(*offsets.reshape(-1, 3).T)
        path = scheme.path(TokenSpans(start, end, scheme.indices(span.type for span in flat)), len(own))
        labels, count = scheme.label_of_state[path], len(scheme.labels)
        is_label = labels[:, None] == np.arange(count)
        score = own[is_label]
        is_clear = (path == OUTSIDE) & ((own * _LEAD >= score[:, None]).sum(axis=1) == 1)
        score[path != OUTSIDE] = np.repeat([span.score for span in flat], end - start)
        score = score.clip(_LEAD / count)[:, None]
        peaked = np.where(is_label, score, (1 - score) / (count - 1))
        probabilities = np.zeros((self.ids.size, count))
        probabilities[:, scheme.label_of_state[OUTSIDE]] = 1  # special tokens, markers and padding
        probabilities[self.positions] = np.where(is_clear[:, None], own, peaked)
        return probabilities.reshape(*self.ids.shape, count)


def pick(values: Tensor, rows: Ints) -> Tensor:
    """`values[rows]`, with a gradient that is the same from run to run."""
    picked = values.index_select(0, torch.as_tensor(rows.ravel(), device=values.device))
    return picked.view(*rows.shape, *values.shape[1:])


class CRF(nn.Module):
    """Learned scores for the moves between states. `decoding.Decoder` finds entities under them."""

    def __init__(self, states: int) -> None:
        super().__init__()
        self.transitions = nn.Parameter(torch.zeros(states, states))  # [from, to]

    def forward(self, scores: Tensor, gold: Ints, bounds: Ints, scheme: TagScheme) -> Tensor:
        """The negative log-likelihood of `gold`, summed over the texts. `scores` is [tokens, states]."""
        path, transitions = np.insert(gold, np.unique(bounds), OUTSIDE), self.transitions.float()
        of_states = pick(scores.reshape(-1, 1), np.arange(len(gold)) * scheme.size + gold)
        of_moves = pick(transitions.view(-1, 1), path[:-1] * scheme.size + path[1:])
        return log_total(scores, transitions, bounds, scheme) - of_states.sum() - of_moves.sum()


def log_total(scores: Tensor, transitions: Tensor, bounds: Ints, scheme: TagScheme, prior: Floats | int = 0) -> Tensor:
    """The log of the sum over all legal paths, with `prior` added to the scores.

    Its gradients are expected counts. The forward-backward pass of decoding gives those, in far fewer operations than
    differentiating it would take.
    """
    with np.errstate(invalid="ignore", over="ignore"):  # a run that has diverged gets a loss of NaN
        posterior = Posterior(as_array(scores) + prior, bounds, legal_moves(scheme, as_array(transitions)))
        expected = (posterior.states, posterior.expected_moves())
    total = scores.new_tensor(posterior.log_total)
    for weights, counts in zip((scores, transitions), expected, strict=True):
        total = total + (weights.new_tensor(counts) * (weights - weights.detach())).sum()
    return total


def tagging_loss(outputs: Tensor, gold: Ints, bounds: Ints, scheme: TagScheme, crf: CRF | None) -> Tensor:
    """The loss for each token that is not `IGNORED`, or 0 if there is none. The others are left out of the chain.

    `outputs` has each token's scores of the states. If they are followed by its logits of being an entity's head and
    its tail, this is equation 26 of Boundary-Enhanced NER.
    """
    text, counts = owners(np.diff(bounds)), gold != IGNORED
    is_partial = np.isin(text, text[is_unsure(gold)])
    total = outputs.new_zeros((), dtype=torch.float32)
    for loss, chosen in ((_whole_loss, counts & ~is_partial), (_partial_loss, counts & is_partial)):
        if len(kept := np.flatnonzero(chosen)) or loss is _whole_loss:
            total = total + loss(pick(outputs.float(), kept), gold[kept], np.searchsorted(kept, bounds), scheme, crf)
    return total / max(int(counts.sum()), 1)


def _whole_loss(outputs: Tensor, gold: Ints, bounds: Ints, scheme: TagScheme, crf: CRF | None) -> Tensor:
    scores, edge_scores = outputs[:, : scheme.size], outputs[:, scheme.size :]
    if crf is None:
        total = nn.functional.cross_entropy(scores, torch.as_tensor(gold, device=scores.device), reduction="sum")
    else:
        total = crf(scores, gold, bounds, scheme)
    if edge_scores.shape[1]:
        edges = edge_scores.new_tensor(np.column_stack([scheme.starts, scheme.ends])[gold])
        total = total + nn.functional.binary_cross_entropy_with_logits(edge_scores, edges, reduction="sum")
    return total


def _partial_loss(outputs: Tensor, gold: Ints, bounds: Ints, scheme: TagScheme, crf: CRF | None) -> Tensor:
    """Many paths agree with partial labels, each at its cost. This is the negative log of their total probability.

    So a context in which labelled names are common teaches the model that the other words there are names too, and a
    rough entity can grow into the longer name that it is a part of.
    """
    scores, states = outputs[:, : scheme.size], states_of(gold)
    may_move = (scheme.type_of_state[states, None] == scheme.type_of_state) & (gold <= ROUGH)[:, None]
    prior = np.select([may_move, (gold == UNKNOWN)[:, None]], [-ROUGH_COST, -UNKNOWN_COST], -np.inf)
    prior[np.arange(len(gold)), states] = 0
    moves = scores.new_zeros(scheme.size, scheme.size) if crf is None else crf.transitions.float()
    return log_total(scores, moves, bounds, scheme) - log_total(scores, moves, bounds, scheme, prior)


def as_array(values: Tensor) -> Floats:
    return values.detach().cpu().double().numpy()


class TaggerModel(PreTrainedModel):
    """A `tagging.Tagger` in torch. A subclass gives `score_tokens` and `loss`, and ends `__init__` with `finish`."""

    accepts_loss_kwargs = False
    classifier: nn.Linear
    crf: CRF | None

    def score_tokens(self, tokens: Tokens) -> Floats:
        """The scores of the states, without gradients or dropout."""
        raise NotImplementedError

    def loss(self, batch: Labelled) -> Tensor:
        raise NotImplementedError

    def decode(self, tokens: Tokens, scores: Floats) -> list[list[ScoredSpan]]:
        """Each text's entities under the lexicon's rules, from what `score_tokens` gave for `tokenizer.read(texts)`."""
        return self.decoder()(tokens, scores)

    def decoder(self) -> Decode:
        """`decode` as it is now, in a function that never touches the device."""
        decode: Decode = self.config.span_decoder(self.transitions).decode
        return decode

    @property
    def transitions(self) -> Floats | None:
        return None if self.crf is None else as_array(self.crf.transitions)

    @contextmanager
    def inferring(self) -> Iterator[None]:
        """No gradients, and no dropout if a trainer has left the model in training mode."""
        was_training = self.training
        if was_training:
            self.eval()
        try:
            with torch.inference_mode():
                yield
        finally:
            if was_training:
                self.train()

    def is_learning(self, labels: Tensor | None) -> bool:
        """Without labels or gradients a call is inference, even if a trainer has left the model in training mode."""
        return self.training and labels is not None and torch.is_grad_enabled()

    def logits(self, given: PaddedInput, scores: Tensor, spans: list[list[ScoredSpan]] | None, labels: Any) -> Tensor:
        """Log-probabilities [batch, length, labels] whose argmax spells any `spans`. Nothing of ours reads them.

        `scores` is [tokens, states]. The gradients are always those of the classifier's own probabilities.
        """
        scheme = self.config.scheme
        of_label = torch.as_tensor(scheme.label_of_state, device=scores.device)
        own = scores.new_zeros(len(scores), len(scheme.labels)).index_add(1, of_label, scores.softmax(dim=-1))
        logits = given.spread(own.clamp(min=1e-30).log())
        if spans is None:
            return logits
        spelled = logits.new_tensor(np.log(given.spell(spans, as_array(own), scheme).clip(1e-30)))
        logits = spelled + (logits - logits.detach())
        if self.training and labels is None and logits.requires_grad:
            logits.register_hook(_refuse_another_loss)
        return logits

    @classmethod
    def from_pretrained(cls, *args: Any, **kwargs: Any) -> Any:
        """As usual. With a new `id2label`, the types that stay keep what they have learned."""
        loaded = super().from_pretrained(*args, **kwargs)
        (loaded[0] if isinstance(loaded, tuple) else loaded).follow_labels()
        return loaded

    def finish(self) -> None:
        self.post_init()
        if not self.classifier.weight.is_meta:  # else the stored weights come first
            self.follow_labels()

    def adopt_types(self, tokenizer: Any) -> None:
        """Take the types that `tokenizer.add_types` added, and give the tokenizer those of the labels."""
        scheme = self.config.scheme
        known = {*scheme.types, *self._dropped_types}
        new = [name for name in tokenizer.entity_types if name not in known and scheme.types]
        tokenizer.add_types(scheme.types)
        tokenizer.add_types(self.config.lexicon_types, entities=False)
        self.set_lexicon_types(list(tokenizer.lexicon_types))
        self._relabel(scheme, [*scheme.labels, *bio_labels(new)[1:]])
        tokenizer.follow(self.config)

    def follow_labels(self) -> Self:
        """Fit the weights, the lexicon's types and the calibration to `config.id2label`."""
        old, new = self.config.weights_scheme, self.config.scheme
        self._dropped_types = set(old.types).difference(new.types)
        if old.labels != new.labels:
            self._relabel(old, new.labels)
            self.forget_calibration()
        self.set_lexicon_types(list(dict.fromkeys([*self.config.lexicon_types, *new.types])))
        return self

    def set_lexicon_types(self, types: list[str]) -> None:
        self.config.lexicon_types = types

    def forget_calibration(self) -> None:
        """For a model that has any."""

    @torch.no_grad()
    def _relabel(self, old: TagScheme, labels: list[str]) -> None:
        self.config.set_labels(labels)
        new = self.config.scheme
        if new.size == old.size and not set(old.types).intersection(new.types) - _in_place(old, new):
            return  # as in any model, labels that were only renamed keep their weights
        head = nn.Linear(self.classifier.in_features, self.config.scores_size).to(self.classifier.weight)
        self._init_weights(head)
        crf = None if self.crf is None else CRF(new.size).to(self.crf.transitions)
        if old.types and new.types:
            # Each state is a mixture of the old ones: itself, or else its place in all the old types.
            same = old.indices(new.types)[:, None]
            types = np.where(same < 0, 1 / len(old.types), same == np.arange(len(old.types)))
            mix = torch.block_diag(torch.ones(1, 1), torch.tensor(np.kron(types, np.eye(4)))).to(head.weight)
            every_chain = torch.block_diag(*[mix] * self.config.depth)
            head.weight[:] = every_chain @ self.classifier.weight
            head.bias[:] = every_chain @ self.classifier.bias
            head.bias.view(-1, new.size)[:, 1:] -= NEW_TYPE_HANDICAP * head.bias.new_tensor((same < 0).repeat(4))
            if crf is not None and self.crf is not None:
                crf.transitions[:] = mix @ self.crf.transitions @ mix.T
        self.classifier, self.crf = head, crf


def _in_place(old: TagScheme, new: TagScheme) -> set[str]:
    return {name for name, other in zip(old.types, new.types, strict=False) if name == other}


def _refuse_another_loss(_: Tensor) -> None:
    raise ValueError(
        "This model cannot be trained through its logits, which would leave out its CRF and its handling of the "
        "lexicon. Pass it `labels` and use its `loss`. In `Trainer`, leave out label_smoothing_factor and "
        "compute_loss_func."
    )
