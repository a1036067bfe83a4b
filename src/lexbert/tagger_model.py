"""What the taggers of both architectures share: their place in the flow, their outputs, and taking new labels."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from .arrays import Floats
from .crf import CRF, as_array
from .decoding import Decode
from .padded_input import PaddedInput
from .spans import ScoredSpan
from .tags import TagScheme, bio_labels
from .tokens import Labelled, Tokens

NEW_TYPE_HANDICAP = 4.0  # a new type starts as the mean of the others, and this far behind it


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
