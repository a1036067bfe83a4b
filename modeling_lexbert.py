"""Lex-BERT (Zhu and Cheung, 2021): dictionary matches as inputs to an unmodified encoder."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel
from transformers import initialization as init
from transformers.modeling_outputs import BaseModelOutput, TokenClassifierOutput
from transformers.models.modernbert.modeling_modernbert import ModernBertPredictionHead
from transformers.utils import can_return_tuple

from .checkpoint_code import SavesCode
from .configuration_lexbert import LexBertConfig
from .modeling_base import CRF, NEW_TYPE_HANDICAP, PaddedInput, TaggerModel, pick, tagging_loss
from .modeling_encoders import check_encoder, encoder_mask, keep_heads, keep_layers, quick_inference
from .modeling_sampling import MatchSampler
from .spans import NOWHERE, OUTSIDE, Floats, Ints
from .tagging_decode import Nests
from .tagging_read import Labelled, Matches, Tokens
from .tagging_windows import APPENDED, CPU_PASS, LARGE_PASS, PADDING, TEXT, Windows
from .tokenization_lexbert import LexBertTokenizer, character_stand_ins

Rows = Sequence[Mapping[str, Any]]

# Embedding rows for each of a type's two markers: V1 opens and closes, and fused has the four places in a word.
_ROWS_PER_MARKER = {"none": 0, "decoding": 0, "v1": 2, "v2": 1, "fused": 4}


def covered_by(anchors: Tensor) -> Tensor:
    """[batch, i, j]: whether token i is in the word of marker j. `anchors` is [batch, length, 2]."""
    token = torch.arange(anchors.shape[1], device=anchors.device)[:, None]
    return (anchors[:, None, :, 0] <= token) & (token < anchors[:, None, :, 1])


def v2_visibility(segments: Tensor, anchors: Tensor, repair: str) -> Tensor:
    """[batch, i, j]: whether token i attends to token j.

    Figure 2: text sees text, and markers see everything. The last separator sees the markers, so it counts as one.
    """
    visible = (segments == TEXT)[:, None, :] | (segments == APPENDED)[:, :, None] & (segments != PADDING)[:, None, :]
    return visible | covered_by(anchors) if repair == "word" else visible


class LexBertPreTrainedModel(SavesCode, PreTrainedModel):
    config_class = LexBertConfig
    base_model_prefix = "lexbert"
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    accepts_loss_kwargs = False

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear | nn.Embedding):
            init.normal_(module.weight, std=self.config.encoder_config.initializer_range)
        if isinstance(module, nn.Linear) and module.bias is not None:
            init.zeros_(module.bias)
        if isinstance(module, CRF):
            init.zeros_(module.transitions)


class LexBertModel(LexBertPreTrainedModel):
    """The encoder and the markers' embedding rows. It returns one state for each input token, for any length."""

    _auto_class = "AutoModel"

    def __init__(self, config: LexBertConfig) -> None:
        super().__init__(config)
        self.encoder = AutoModel.from_config(config.encoder_config)
        self.encoder.pooler = None
        if config.kept_heads is not None:
            keep_heads(self.encoder, config.kept_heads)
        # Markers have a table of their own, so that they can learn fast while the token embeddings stay fixed.
        rows = 2 * _ROWS_PER_MARKER[config.marking] * len(config.lexicon_types)
        self.marker_embeddings = nn.Embedding(rows, self.get_input_embeddings().embedding_dim)
        self.post_init()

    @torch.no_grad()
    def set_lexicon_types(self, types: list[str]) -> None:
        """The types that stay keep their markers, and new ones start with markers of zero."""
        config, known = self.config, list(self.config.lexicon_types)
        if types == known:
            return
        size, old = 2 * _ROWS_PER_MARKER[config.marking], self.marker_embeddings.weight
        blocks = {name: old[size * index : size * (index + 1)] for index, name in enumerate(known)}
        new = torch.cat([blocks.get(name, old.new_zeros(size, old.shape[1])) for name in types])
        self.marker_embeddings = nn.Embedding.from_pretrained(new, freeze=False)
        if ids := list(config.marker_token_ids):  # the tokenizer gives a new type the next four ids
            config.marker_token_ids = ids + list(range(max(ids) + 1, max(ids) + 1 + 4 * len(types) - len(ids)))
        config.lexicon_types = types

    def get_input_embeddings(self) -> Any:
        return self.encoder.get_input_embeddings()

    def set_input_embeddings(self, embeddings: nn.Embedding) -> None:
        self.encoder.set_input_embeddings(embeddings)

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        matches: Tensor | None = None,
        continuation_mask: Tensor | None = None,
        break_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
    ) -> BaseModelOutput:
        given = read_input(
            self.config, input_ids, attention_mask, matches, continuation_mask, break_mask, inputs_embeds
        )
        passes = Passes(
            self, given, given.tokens, token_type_ids, inputs_embeds, output_hidden_states, output_attentions
        )
        return BaseModelOutput(passes.by_position([output[0] for output in passes.outputs]), **passes.extras())

    def cut(self, tokens: Tokens) -> tuple[Windows, Iterable[list[Tensor]]]:
        """The windows, and each of their batches as the arguments of `encode`."""
        limits = CPU_PASS if self.device.type == "cpu" and not torch.is_grad_enabled() else LARGE_PASS
        windows, device = self.config.cutter.cut(tokens, limits), self.device
        return windows, ([torch.from_numpy(array).to(device) for array in batch] for batch in windows.batches)

    def by_token(self, tokens: Tokens, run: Callable[..., Tensor]) -> Tensor:
        """Call `run` on each `windows.Batch` of the tokens, and gather its results as [tokens, size]."""
        windows, batches = self.cut(tokens)
        return pick(torch.cat([run(*batch).flatten(0, 1) for batch in batches]), windows.of_tokens)

    def encode(
        self,
        input_ids: Tensor,
        position_ids: Tensor,
        segments: Tensor,
        anchors: Tensor,
        features: Tensor,
        inputs_embeds: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        **outputs: bool,
    ) -> Any:
        """The encoder's output for a `windows.Batch`."""
        embeddings = self._with_markers(
            self.embed(input_ids) if inputs_embeds is None else inputs_embeds, input_ids, features
        )
        if self.config.marking == "v2":
            visible = v2_visibility(segments, anchors, self.config.v2_repair)
        else:
            visible = (segments != PADDING)[:, None, :]
        mask = encoder_mask(self.config.encoder_config, visible, position_ids, embeddings.dtype)
        token_type_ids = torch.zeros_like(input_ids) if token_type_ids is None else token_type_ids
        return self.encoder(
            inputs_embeds=embeddings,
            attention_mask=mask,
            position_ids=position_ids,
            **({"token_type_ids": token_type_ids} if self.config.encoder_config.model_type != "modernbert" else {}),
            **outputs,
        )

    def embed(self, input_ids: Tensor) -> Tensor:
        """The stock embeddings. Markers' ids are past their end."""
        if self.config.marking in ("v1", "v2"):
            input_ids = input_ids.masked_fill(self._marker_flags(input_ids).any(dim=-1), self.config.pad_token_id)
        embeddings: Tensor = self.get_input_embeddings()(input_ids)
        return embeddings

    def _with_markers(self, embeddings: Tensor, input_ids: Tensor, features: Tensor) -> Tensor:
        if not self.config.has_markers:
            # The table is empty, which ONNX cannot multiply by. But distributed training wants every weight used.
            return embeddings + self.marker_embeddings.weight.sum() if self.training else embeddings
        if self.config.marking != "fused":
            features = self._marker_flags(input_ids)
            embeddings = embeddings.masked_fill(features.any(dim=-1, keepdim=True), 0)
        markers: Tensor = features.to(embeddings.dtype) @ self.marker_embeddings.weight
        return embeddings + markers

    def _marker_flags(self, input_ids: Tensor) -> Tensor:
        token_ids = self.config.marker_token_ids[:: 1 if self.config.marking == "v1" else 2]  # V2 only opens
        return input_ids[..., None] == torch.tensor(token_ids, device=input_ids.device)


class LexBertForTokenClassification(LexBertPreTrainedModel, TaggerModel):
    """Lex-BERT with a tagging head.

    `logits` are log-probabilities of the labels. Except in a training step, their argmax spells what `decode` finds.
    """

    _auto_class = "AutoModelForTokenClassification"

    def __init__(self, config: LexBertConfig) -> None:
        super().__init__(config)
        self.lexbert = LexBertModel(config)
        self.head = ModernBertPredictionHead(config.encoder_config) if config.encoder_head else None
        self.dropout = nn.Dropout(config.classifier_dropout)
        self.classifier = nn.Linear(config.hidden_size, config.depth * config.weights_scheme.size)
        self.edge_classifier = nn.Linear(config.hidden_size, 2) if config.boundary_loss else None
        self.crf = CRF(config.weights_scheme.size) if config.crf else None
        self.finish()

    @classmethod
    def from_encoder(
        cls, encoder: str | os.PathLike[str], tokenizer: LexBertTokenizer, layers: int | None = None, **config: Any
    ) -> Self:
        """Make an untrained tagger on a stock encoder.

        Args:
            encoder: The encoder's Hub id or folder.
            tokenizer: From `LexBertTokenizer.from_encoder`. It gives the types and the marking.
            layers: Keep only the encoder's first layers. By default, all.
            config: Further fields of `LexBertConfig`.
        """
        encoder_config = AutoConfig.from_pretrained(encoder, trust_remote_code=False)
        check_encoder(encoder_config, tokenizer.marking)
        if layers is not None:
            if not 0 < layers <= encoder_config.num_hidden_layers:
                raise ValueError(
                    f"{encoder} has {encoder_config.num_hidden_layers} layers, so it cannot keep {layers}."
                )
            keep_layers(encoder_config, layers)
        stock, report = AutoModel.from_pretrained(
            encoder, config=encoder_config, dtype=torch.float32, output_loading_info=True
        )
        if missing := sorted(name for name in report["missing_keys"] if not name.startswith("pooler")):
            raise ValueError(f"{encoder} lacks the weights of its own architecture, such as {missing[0]}.")
        stock.pooler = None
        if tokenizer.by_character:
            _add_lookalike_embeddings(stock, AutoTokenizer.from_pretrained(encoder).get_vocab(), tokenizer)
        stock.config.name_or_path = ""  # may be a local path, which checkpoints must not keep
        model = cls(LexBertConfig.for_tokenizer(stock.config, tokenizer, **config))
        model.lexbert.encoder.load_state_dict(stock.state_dict())
        return model

    def adopt_types(self, tokenizer: LexBertTokenizer) -> None:
        super().adopt_types(tokenizer)
        self.config.marker_token_ids = list(tokenizer.marker_token_ids)
        self.sampler = MatchSampler(self.config.scheme, self.config.lexicon_types)

    def set_lexicon_types(self, types: list[str]) -> None:
        self.lexbert.set_lexicon_types(types)
        self.sampler = MatchSampler(self.config.scheme, types)

    @torch.no_grad()
    def allow_nests(self, depth: int, nests: Nests) -> None:
        """Let more entities nest. A new nesting level starts as a copy of the outermost, set to find almost nothing."""
        config, size = self.config, self.config.scheme.size
        known, added = config.nests or {}, max(depth - config.depth, 0)
        merged = {name: sorted({*known.get(name, ()), *nests.get(name, ())}) for name in {**known, **nests}}
        config.nests = merged or None
        if added:
            state = {
                name: torch.cat([rows, *[rows[:size]] * added]) for name, rows in self.classifier.state_dict().items()
            }
            state["bias"][config.scores_size + OUTSIDE :: size] += NEW_TYPE_HANDICAP
            config.depth = depth
            self.classifier = nn.Linear(config.hidden_size, config.scores_size).to(self.classifier.weight)
            self.classifier.load_state_dict(state)

    def forget_calibration(self) -> None:
        self.config.temperature, self.config.threshold = 1.0, None

    def safe_dataset(self, train: Rows, dev: Rows | None = None) -> Rows:
        """Count the names in tokenized, labelled rows before training and not during it, and return `train`.

        With `dev`, training knows how many new names the lexicon covers, and need not be cautious.
        """
        self.sampler = MatchSampler(self.config.scheme, self.config.lexicon_types)
        self.sampler.survey(*(labelled_rows(self.config, rows) for rows in (train, dev) if rows))
        return train

    def score_windows(
        self, input_ids: Tensor, position_ids: Tensor, segments: Tensor, anchors: Tensor, features: Tensor
    ) -> Tensor:
        """For a `windows.Batch`, the scores of each chain and then of any edges. This can be compiled and exported."""
        return self.classify(self.lexbert.encode(input_ids, position_ids, segments, anchors, features)[0], anchors)

    def classify(self, states: Tensor, anchors: Tensor) -> Tensor:
        if self.config.marking == "v2" and self.config.v2_repair == "paper":
            states = states + covered_by(anchors).to(states.dtype) @ states
        states = self.dropout(states if self.head is None else self.head(states))
        heads = [head for head in (self.classifier, self.edge_classifier) if head is not None]
        # In bf16, a score of 10 would be rounded by up to 0.03.
        is_mixed = torch.is_autocast_enabled(states.device.type)
        with torch.autocast(states.device.type, enabled=False) if is_mixed else nullcontext():
            return torch.cat([head(states.to(self.dtype)) for head in heads], dim=-1)

    def score_tokens(self, tokens: Tokens) -> Floats:
        with self.inferring(), quick_inference(self.device, self.dtype, self.config.hidden_size):
            outputs = self.lexbert.by_token(tokens, self.score_windows)
        return outputs[:, : self.config.scores_size].float().cpu().numpy()

    def loss(self, batch: Labelled) -> Tensor:
        """The mean loss, with the matches drawn anew."""
        return self.loss_of(self.lexbert.by_token(self.redraw(batch), self.score_windows), batch)

    def loss_of(self, outputs: Tensor, batch: Labelled) -> Tensor:
        if self.config.by_word:
            outputs, batch = pick(outputs, np.flatnonzero(~batch.tokens.continues)), batch.as_words(self.config.scheme)
        scheme, size, bounds = self.config.scheme, self.config.scores_size, batch.tokens.bounds
        outer, *inner = outputs[:, :size].split(scheme.size, dim=1)
        chains = zip([torch.cat([outer, outputs[:, size:]], dim=1), *inner], batch.chains, strict=False)
        return torch.stack([tagging_loss(chain, gold, bounds, scheme, self.crf) for chain, gold in chains]).sum()

    def redraw(self, batch: Labelled) -> Tokens:
        seed = int(torch.randint(2**62, ()))  # under every marking, so that one seed gives them all the same dropout
        has_markers = self.config.has_markers and self.config.scheme.types
        return self.sampler.draw(batch, seed) if has_markers else batch.tokens

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        matches: Tensor | None = None,
        continuation_mask: Tensor | None = None,
        labels: Tensor | None = None,
        break_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
    ) -> TokenClassifierOutput:
        """All inputs are [batch, length], but `matches`: [batch, matches, 4]. Only text tokens' labels count."""
        scheme, is_learning = self.config.scheme, self.is_learning(labels)
        given = read_input(
            self.config, input_ids, attention_mask, matches, continuation_mask, break_mask, inputs_embeds
        )
        batch = None if labels is None else given.labelled(labels, scheme)
        tokens = self.redraw(batch) if batch is not None and is_learning else given.tokens
        passes = Passes(
            self.lexbert, given, tokens, token_type_ids, inputs_embeds, output_hidden_states, output_attentions
        )
        outputs = passes.by_token(list(map(self.classify, (o[0] for o in passes.outputs), passes.anchors))).float()
        scores = outputs[:, : self.config.scores_size]
        spans = None if is_learning or not scheme.types else self.decode(tokens, scores.detach().cpu().numpy())
        loss = None if batch is None else self.loss_of(outputs, batch)
        return TokenClassifierOutput(
            loss, self.logits(given, scores[:, : scheme.size], spans, labels), **passes.extras()
        )


@torch.no_grad()
def _add_lookalike_embeddings(
    encoder: PreTrainedModel, stock_vocabulary: dict[str, int], tokenizer: LexBertTokenizer
) -> None:
    stand_ins = character_stand_ins(stock_vocabulary)
    ids = tokenizer.convert_tokens_to_ids(list(stand_ins))
    weight = encoder.resize_token_embeddings(max(ids) + 1, mean_resizing=False).weight
    for token_id, sources in zip(ids, stand_ins.values(), strict=True):
        weight[token_id] = weight[sources or [tokenizer.unk_token_id]].mean(dim=0)


def read_input(
    config: LexBertConfig,
    input_ids: Tensor | None,
    attention_mask: Tensor | None,
    matches: Tensor | None,
    continuation_mask: Tensor | None,
    break_mask: Tensor | None = None,
    inputs_embeds: Tensor | None = None,
) -> PaddedInput:
    if input_ids is None:
        if inputs_embeds is None or config.marker_token_ids:
            raise ValueError("Pass `input_ids`. V1 and V2 need them beside `inputs_embeds` too, to find their markers.")
        attention_mask = torch.ones(inputs_embeds.shape[:2]) if attention_mask is None else attention_mask
        count = (attention_mask != 0).cumsum(dim=1)
        is_special = (count == 1) | (count == count[:, -1:])
        input_ids = torch.where(count == 1, config.cls_token_id, config.sep_token_id).where(
            is_special, config.pad_token_id
        )
    special = (config.cls_token_id, config.sep_token_id, *config.marker_token_ids)
    columns = {"continuation_mask": continuation_mask, "break_mask": break_mask}
    given = PaddedInput.read(input_ids, attention_mask, matches, columns, config.pad_token_id, special)
    if matches is None and config.marking != "none":
        advice = "Pass the model all that the tokenizer returns."
        warnings.warn(f"Without `matches` the lexicon is off. {advice}", stacklevel=1)
        if np.isin(given.ids, config.marker_token_ids).any():
            raise ValueError(f"The input has markers but no `matches`. {advice}")
    return given


def labelled_rows(config: LexBertConfig, rows: Sequence[Mapping[str, Any]]) -> Labelled:
    """From tokenized rows with labels. They are read as one long row, so that none needs padding."""
    listed = list(rows)
    ids, continues, labels = (
        torch.cat([torch.as_tensor(row[name]) for row in listed])[None]
        for name in ("input_ids", "continuation_mask", "labels")
    )
    given = read_input(config, ids, None, torch.zeros(1, 0, 4, dtype=torch.int64), continues)
    bounds = np.searchsorted(given.positions, np.cumsum([0, *(len(row["input_ids"]) for row in listed)]))
    table = np.concatenate(
        [np.add(row["matches"], [first, first, 0, 0]) for row, first in zip(listed, bounds, strict=False)]
    )
    tokens = replace(given.tokens, bounds=bounds, matches=Matches.of(table[table[:, 0] < table[:, 1]]))
    return replace(given, tokens=tokens).labelled(labels, config.scheme)


class Passes:
    """The encoder's passes over the windows of `tokens`, and their results in the shape of the `given` input."""

    def __init__(
        self,
        model: Any,
        given: PaddedInput,
        tokens: Tokens,
        token_type_ids: Tensor | None,
        inputs_embeds: Tensor | None,
        hidden_states: bool | None,
        attentions: bool | None,
    ) -> None:
        self._given, (self._windows, batches) = given, model.cut(tokens)
        self._positions = given.positions_of(self._windows.sequences)
        wanted = {
            "output_hidden_states": model.config.output_hidden_states if hidden_states is None else hidden_states,
            "output_attentions": model.config.output_attentions if attentions is None else attentions,
        }
        self.outputs, self.anchors = [], []
        for batch, slots in zip(batches, self._windows.slots, strict=True):
            types = None if token_type_ids is None else self._take(token_type_ids, slots, torch.zeros_like(batch[0]))
            embeds = None if inputs_embeds is None else self._take(inputs_embeds, slots, model.embed(batch[0]))
            self.outputs.append(model.encode(*batch, embeds, types, **wanted))
            self.anchors.append(batch[3])

    def by_token(self, results: Sequence[Tensor]) -> Tensor:
        return pick(torch.cat([result.flatten(0, 1) for result in results]), self._windows.of_tokens)

    def by_position(self, results: Sequence[Tensor]) -> Tensor:
        by_slot = pick(torch.cat([result.flatten(0, 1) for result in results]), self._windows.of_slots)
        return self._given.spread(by_slot, self._positions)

    def extras(self) -> dict[str, tuple[Tensor, ...]]:
        """The hidden states and the attentions of each layer, if they were asked for."""
        return {
            name: tuple(map(gather, zip(*(output[name] for output in self.outputs), strict=True)))
            for name, gather in (("hidden_states", self.by_position), ("attentions", self._attentions))
            if self.outputs[0].get(name)
        }

    def _locate(self, slots: Ints) -> Ints:
        return np.where(slots == NOWHERE, NOWHERE, self._positions[slots])

    def _take(self, values: Tensor, slots: Ints, otherwise: Tensor) -> Tensor:
        positions = self._locate(slots)
        is_given = torch.as_tensor(positions != NOWHERE, device=values.device)
        taken = pick(values.flatten(0, 1), positions.clip(0))
        return torch.where(is_given.view(*slots.shape, *[1] * (values.ndim - 2)), taken, otherwise)

    def _attentions(self, results: Sequence[Tensor]) -> Tensor:
        """[batch, heads, length, length]. A token attends only within the window that gave it its state."""
        (rows, length), done = self._given.ids.shape, 0
        output = results[0].new_zeros(rows, results[0].shape[1], length, length)
        for weights, slots in zip(results, self._windows.slots, strict=True):
            positions = self._locate(slots)
            is_own = self._windows.of_slots[slots] == done + np.arange(slots.size).reshape(slots.shape)
            window, i, j = np.nonzero((is_own & (positions >= 0))[:, :, None] & (positions >= 0)[:, None, :])
            row, query = np.divmod(positions[window, i], length)
            output[row, :, query, positions[window, j] % length] = weights[window, :, i, j]
            done += slots.size
        return output
