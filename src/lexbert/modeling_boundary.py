"""Boundary-Enhanced NER (Chen and Kong, 2021), with its equation numbers: a light tagger over parsed words.

Each layer takes time and memory linear in the number of words.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from transformers import PreTrainedModel
from transformers import initialization as init
from transformers.modeling_outputs import BaseModelOutput, TokenClassifierOutput
from transformers.utils import can_return_tuple

from .checkpoint_code import SavesCode
from .configuration_boundary import BoundaryConfig
from .modeling_base import CRF, PaddedInput, TaggerModel, pick, tagging_loss
from .spans import NOWHERE, OUTSIDE, Floats, Ints, ScoredSpan, SpansT, owners, ranges, side_by_side
from .tagging_decode import Decode, Decoder
from .tagging_read import Labelled, Tokens
from .tokenization_boundary import FIRST_TEXT_ID, NO_WORD, UNKNOWN, WORD_INPUTS, BoundaryTokenizer

if TYPE_CHECKING:  # named so that an interrupted download can be repeated, as in `configuration_lexbert`
    from .tokenization_lexbert import LexBertTokenizer  # noqa: F401

MAX_WORD_CHARACTERS = 32  # the character GRU reads no more of a word, so that one long link does not pad a whole batch


class Words(NamedTuple):
    """The words of a batch of characters, as ranges of those. White space is in no word."""

    characters: Tokens
    start: Ints
    end: Ints

    @classmethod
    def of(cls, tokens: Tokens) -> Self:
        inside = tokens.columns["pos_ids"] != NO_WORD
        joined = np.append(np.roll(inside, 1) & tokens.continues, False)  # [i]: i is in the word of i - 1
        return cls(tokens, np.flatnonzero(inside & ~joined[:-1]), np.flatnonzero(inside & ~joined[1:]) + 1)

    @property
    def bounds(self) -> Ints:
        return np.searchsorted(self.start, self.characters.bounds)

    def as_tokens(self) -> Tokens:
        given = self.characters
        ids, starts, ends = (
            given.columns["word_input_ids"][self.start],
            given.starts[self.start],
            given.ends[self.end - 1],
        )
        return Tokens(
            self.bounds,
            ids,
            starts,
            ends,
            np.zeros(len(ids), dtype=bool),
            given.breaks[self.start],
            self.whole(given.matches),
        )

    def whole(self, spans: SpansT) -> SpansT:
        """Those spans of characters that are whole words, as spans of words."""
        spans = spans[np.isin(spans.start, self.start) & np.isin(spans.end, self.end)]
        return replace(
            spans, start=np.searchsorted(self.start, spans.start), end=np.searchsorted(self.end, spans.end) + 1
        )

    def by_character(self, values: Tensor, otherwise: Tensor) -> Tensor:
        rows = np.full(len(self.characters.ids), len(values))
        rows[ranges(self.start, self.end)] = owners(self.end - self.start)
        return pick(torch.cat([values, otherwise[None]]), rows)


def read_input(
    input_ids: Tensor, attention_mask: Tensor | None, matches: Tensor | None, *others: Tensor | None
) -> PaddedInput:
    columns = dict(zip(BoundaryTokenizer.token_input_names, others, strict=True))
    return PaddedInput.read(input_ids, attention_mask, matches, columns, 0, range(FIRST_TEXT_ID))


class BoundaryPreTrainedModel(SavesCode, PreTrainedModel):
    config_class = BoundaryConfig
    base_model_prefix = "boundary"
    accepts_loss_kwargs = False

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        for name, parameter in module.named_parameters(recurse=False):
            if isinstance(module, CRF) or name.startswith("bias"):
                init.zeros_(parameter)
            elif isinstance(module, nn.Embedding):
                init.normal_(parameter)
            elif parameter.ndim == 1:  # a layer norm's gain, or the mix
                init.ones_(parameter)
            else:
                init.xavier_uniform_(parameter)


class BoundaryModel(BoundaryPreTrainedModel):
    """The encoder. Each character gets the state of its word."""

    _auto_class = "AutoModel"

    def __init__(self, config: BoundaryConfig) -> None:
        super().__init__(config)
        size = config.hidden_size
        self.word_embeddings = nn.Embedding(config.word_vocab_size, config.vector_size)
        self.character_embeddings = nn.Embedding(config.vocab_size, config.vector_size)
        self.pos_embeddings = nn.Embedding(config.pos_vocab_size, config.pos_size)
        self.character_gru = nn.GRU(config.vector_size, config.character_hidden_size, bidirectional=True)
        token_size = config.vector_size + 2 * config.character_hidden_size + config.pos_size
        self.dropout, self.layer_dropout = nn.Dropout(config.dropout), nn.Dropout(config.layer_dropout)
        self.project = nn.Sequential(nn.Linear(token_size, size), nn.LayerNorm(size))
        self.star = StarTransformer(size, config.num_hidden_layers, config.num_attention_heads, config.layer_dropout)
        graph_layers = config.num_graph_layers if config.graph_attention else 0
        self.graph = nn.ModuleList(GraphAttention(size, config.num_graph_heads) for _ in range(graph_layers))
        if config.boundary_loss:
            self.head_gru = nn.GRU(token_size, size // 2, bidirectional=True)
            self.tail_gru = nn.GRU(token_size, size // 2, bidirectional=True)
            self.mix = nn.Parameter(torch.ones(3))
        self.post_init()

    def get_input_embeddings(self) -> nn.Embedding:
        return self.character_embeddings

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        continuation_mask: Tensor,
        word_input_ids: Tensor,
        pos_ids: Tensor,
        head_offsets: Tensor,
        attention_mask: Tensor | None = None,
        matches: Tensor | None = None,
        break_mask: Tensor | None = None,
    ) -> BaseModelOutput:
        given = read_input(
            input_ids, attention_mask, matches, continuation_mask, break_mask, word_input_ids, pos_ids, head_offsets
        )
        words = Words.of(given.tokens)
        states = self.encode(words)[0]
        return BaseModelOutput(given.spread(words.by_character(states, states.new_zeros(states.shape[1]))))

    def encode(self, words: Words) -> list[Tensor]:
        """The words' states [words, hidden], and then any of the head GRU and of the tail GRU."""
        grid = side_by_side(words.bounds[:-1], np.diff(words.bounds))
        return [pick(states.flatten(0, 1), np.flatnonzero(grid != NOWHERE)) for states in self._encode(words, grid)]

    def _encode(self, words: Words, grid: Ints) -> list[Tensor]:
        """`grid` [batch, words] has the index of each word, and the results are [batch, words, hidden]."""
        starts = np.append(words.start, NOWHERE)[grid]
        word_ids, pos_ids, head_offsets = (
            torch.as_tensor(np.append(words.characters.columns[name], 0)[starts], device=self.device)
            for name in WORD_INPUTS
        )
        mask = torch.as_tensor(grid != NOWHERE, device=self.device)
        tokens = self._embed(word_ids, pick(self._spell(words), grid % (len(words.start) + 1)), pos_ids)

        states = self.star(self.project(self.dropout(tokens)), mask)
        own = torch.arange(mask.shape[1], device=mask.device).expand_as(mask)
        heads = own + head_offsets
        # Truncation can leave a word without its head.
        edges = tree_edges(torch.where(mask & (heads >= 0) & (heads < mask.sum(dim=1, keepdim=True)), heads, own))
        for layer in self.graph:
            # The paper has no residual here. Without one, a word's own state is just one neighbour among the others.
            states = states + self.layer_dropout(layer(states.flatten(0, 1), edges).view_as(states))
        if not self.config.boundary_loss:
            return [states]
        head = run_gru(self.head_gru, self.dropout(tokens), mask.sum(dim=1))  # (23)
        tail = run_gru(self.tail_gru, self.dropout(tokens), mask.sum(dim=1))  # (24)
        return [self.mix[0] * head + self.mix[1] * tail + self.mix[2] * states, head, tail]  # (25)

    def _spell(self, words: Words) -> Tensor:
        """What the character GRU makes of each word, and then of one for padding."""
        lengths = np.append(words.end - words.start, 1).clip(max=MAX_WORD_CHARACTERS)
        ids = np.append(words.characters.ids, 0)[side_by_side(np.append(words.start, NOWHERE), lengths)]
        spellings, which = np.unique(np.column_stack([lengths, ids]), axis=0, return_inverse=True)  # words repeat
        return pick(self.read_characters(spellings[:, 1:], spellings[:, 0]), which.ravel())

    def read_characters(self, ids: Ints, lengths: Ints) -> Tensor:
        """The character GRU's last states, for words whose padded `ids` are [words, characters]."""
        characters = torch.as_tensor(ids, device=self.device)
        packed = nn.utils.rnn.pack_padded_sequence(characters, lengths.tolist(), batch_first=True, enforce_sorted=False)
        _, last = self.character_gru(packed._replace(data=self.character_embeddings(packed.data)))  # (1, 2)
        return torch.cat([*last], dim=-1)  # (3, 5)

    def _embed(self, word_ids: Tensor, spelling: Tensor, pos_ids: Tensor) -> Tensor:
        if self.training:
            dropped = torch.rand(word_ids.shape, device=word_ids.device) < self.config.word_dropout
            word_ids = word_ids.masked_fill(dropped, UNKNOWN)
        return torch.cat([self.word_embeddings(word_ids), spelling, self.pos_embeddings(pos_ids)], dim=-1)  # (4, 6)


class BoundaryForTokenClassification(BoundaryPreTrainedModel, TaggerModel):
    """The encoder with a CRF. Entities are whole words, but labels and logits are by character, as for Lex-BERT."""

    _auto_class = "AutoModelForTokenClassification"

    def __init__(self, config: BoundaryConfig) -> None:
        super().__init__(config)
        self.boundary = BoundaryModel(config)
        self.dropout = nn.Dropout(config.dropout)
        self.classifier = nn.Linear(config.hidden_size, config.weights_scheme.size)
        self.crf = CRF(config.weights_scheme.size)
        self.edge_classifiers = nn.ModuleList(nn.Linear(config.hidden_size, 1) for _ in range(2 * config.boundary_loss))
        self.finish()

    def score_words(self, words: Words) -> Tensor:
        """For each word, the scores of the states, and then of any edges."""
        states, *edge_states = self.boundary.encode(words)
        edges = (classify(part) for classify, part in zip(self.edge_classifiers, edge_states, strict=True))
        return torch.cat([self.classifier(self.dropout(states)), *edges], dim=-1).float()

    def score_tokens(self, tokens: Tokens) -> Floats:
        """Each character has the scores of its word."""
        with self.inferring():
            words = Words.of(tokens)
            return self._by_character(words, self.score_words(words)).cpu().numpy()

    def _by_character(self, words: Words, outputs: Tensor) -> Tensor:
        size = self.config.scheme.size
        return words.by_character(outputs[:, :size], outputs.new_tensor(np.arange(size) == OUTSIDE).log())

    def decoder(self) -> Decode:
        of_words: Decoder = self.config.span_decoder(self.transitions)

        def decode(tokens: Tokens, scores: Floats) -> list[list[ScoredSpan]]:
            words = Words.of(tokens)
            return of_words.decode(words.as_tokens(), scores[words.start], words.end - words.start)

        return decode

    def forget_calibration(self) -> None:
        self.config.temperature, self.config.threshold = 1.0, None

    def loss(self, batch: Labelled) -> Tensor:
        words = Words.of(batch.tokens)
        return self._loss(self.score_words(words), words, batch.gold)

    def _loss(self, outputs: Tensor, words: Words, gold: Ints) -> Tensor:
        """An entity that cuts across a word can never be found, so it is trained as no entity."""
        scheme = self.config.scheme
        states = scheme.path(words.whole(scheme.spans(gold)), len(words.start))
        states = np.where(gold[words.start] < 0, gold[words.start], states)  # ignored or unknown
        return tagging_loss(outputs, states, words.bounds, scheme, self.crf)  # (26)

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        continuation_mask: Tensor,
        word_input_ids: Tensor,
        pos_ids: Tensor,
        head_offsets: Tensor,
        attention_mask: Tensor | None = None,
        matches: Tensor | None = None,
        labels: Tensor | None = None,
        break_mask: Tensor | None = None,
    ) -> TokenClassifierOutput:
        if not (scheme := self.config.scheme).types:
            raise ValueError(
                "This model needs labels that are tags, such as O, B-PER and I-PER. Pass them as id2label."
            )
        given = read_input(
            input_ids, attention_mask, matches, continuation_mask, break_mask, word_input_ids, pos_ids, head_offsets
        )
        words = Words.of(given.tokens)
        outputs = self.score_words(words)
        scores, loss = self._by_character(words, outputs), None
        spans = None if self.is_learning(labels) else self.decode(given.tokens, scores.detach().cpu().numpy())
        if labels is not None:
            # Recipes label only the first token of the user's words, which need not be the parser's.
            loss = self._loss(outputs, words, given.labelled(labels, scheme, ignored_continue=True).gold)
        return TokenClassifierOutput(loss, self.logits(given, scores, spans, labels))


class Attention(nn.Module):
    """Multi-head attention (7–10) of each query over keys of its own."""

    def __init__(self, size: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key_value, self.output = (
            nn.Linear(size, size),
            nn.Linear(size, 2 * size),
            nn.Linear(size, size),
        )

    def forward(self, query: Tensor, keys_values: Tensor, visible: Tensor) -> Tensor:
        """`query` is [..., size], `keys_values` [..., keys, 2 * size] from `self.key_value`, `visible` [..., keys]."""
        query = self.query(query).unflatten(-1, (self.heads, -1))  # [..., heads, width]
        keys, values = keys_values.unflatten(-1, (2, self.heads, -1)).unbind(-3)  # [..., keys, heads, width]
        scores = (query.unsqueeze(-3) * keys).sum(dim=-1) / query.shape[-1] ** 0.5  # (7)
        weights = scores.masked_fill(~visible[..., None], -torch.inf).softmax(dim=-2)
        output: Tensor = self.output((weights[..., None] * values).sum(dim=-3).flatten(-2))  # (9)
        return output


class StarLayer(nn.Module):
    """One round of the Star-Transformer. The layer norms are those of the original (Guo et al., 2019)."""

    def __init__(self, size: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.satellite_attention, self.relay_attention = Attention(size, heads), Attention(size, heads)
        self.gate, self.transform = nn.Linear(size, size), nn.Linear(size, size)
        self.satellite_norm, self.relay_norm = nn.LayerNorm(size), nn.LayerNorm(size)
        self.dropout = nn.Dropout(dropout)

    def update_satellites(self, states: Tensor, relay: Tensor, embeddings: Tensor, mask: Tensor) -> Tensor:
        """`states` and `embeddings` are [batch, words, size], `relay` is [batch, size], and `mask` [batch, words]."""
        project = self.satellite_attention.key_value
        ring, present = nn.functional.pad(project(states), (0, 0, 1, 1)), nn.functional.pad(mask, (1, 1))
        own, always = ring[:, 1:-1], torch.ones_like(mask)
        context = [ring[:, :-2], own, ring[:, 2:], project(embeddings), project(relay)[:, None].expand_as(own)]  # (11)
        visible = [present[:, :-2], always, present[:, 2:], always, always]
        attended = self.satellite_attention(states, torch.stack(context, dim=2), torch.stack(visible, dim=2))  # (12)
        gate = self.gate(states).sigmoid()  # (14)
        highway = (1 - gate) * states + gate * self.transform(states)  # (15, 16)
        updated: Tensor = self.satellite_norm(highway + self.dropout(attended))  # (17)
        return updated

    def update_relay(self, states: Tensor, relay: Tensor, mask: Tensor) -> Tensor:
        context = self.relay_attention.key_value(torch.cat([relay[:, None], states], dim=1))
        attended = self.relay_attention(relay, context, nn.functional.pad(mask, (1, 0), value=True))  # (13)
        updated: Tensor = self.relay_norm(attended)
        return updated


class StarTransformer(nn.Module):
    def __init__(self, size: int, layers: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(StarLayer(size, heads, dropout) for _ in range(layers))
        # Nothing reads the relay after the last round, and distributed training refuses unused parameters.
        del self.layers[-1].relay_attention, self.layers[-1].relay_norm

    def forward(self, embeddings: Tensor, mask: Tensor) -> Tensor:
        states = embeddings
        relay = (embeddings * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True).clamp(min=1)
        for layer in self.layers:
            assert isinstance(layer, StarLayer)
            states = layer.update_satellites(states, relay, embeddings, mask)
            if layer is not self.layers[-1]:
                relay = layer.update_relay(states, relay, mask)
        return states


class GraphAttention(nn.Module):
    """Multi-head graph attention (18–22), over a list of edges."""

    def __init__(self, size: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Linear(size, heads * size, bias=False)  # W of each head
        self.score = nn.Linear(size, 2 * heads, bias=False)  # for each head, the halves of a that meet W·h_i and W·h_j

    def forward(self, states: Tensor, edges: Tensor) -> Tensor:
        """`states` is [nodes, size]. `edges` [2, edges] has each node i over each of its neighbours j."""
        node, neighbour = edges
        projected = self.project(states).unflatten(-1, (self.heads, -1))  # [nodes, heads, size]
        as_node, as_neighbour = (projected[:, None] * self.score.weight.unflatten(0, (2, -1))).sum(dim=-1).unbind(1)
        scores = nn.functional.leaky_relu(as_node[node] + as_neighbour[neighbour], 0.2).float()  # (18): [edges, heads]
        by_node = node[:, None].expand_as(scores)
        zeros = scores.new_zeros(len(states), self.heads)
        weights = (scores - zeros.scatter_reduce(0, by_node, scores.detach(), "amax", include_self=False)[node]).exp()
        weights = weights / zeros.index_add(0, node, weights).index_select(0, node)  # (19–21)
        messages = (weights[..., None] * projected.index_select(0, neighbour)).mean(dim=1).to(states.dtype)
        return nn.functional.elu(torch.zeros_like(states).index_add(0, node, messages))  # (22)


def tree_edges(heads: Tensor) -> Tensor:
    """Join each word to itself, its head and its dependents. `heads` [batch, words] is a word's own index at a root.

    Nodes are numbered through the whole batch.
    """
    nodes = torch.arange(heads.numel(), device=heads.device).view_as(heads)
    heads = heads + nodes[:, :1]
    dependent = heads != nodes
    up = torch.stack([nodes[dependent], heads[dependent]])
    return torch.cat([nodes.flatten().expand(2, -1), up, up.flip(0)], dim=1)


def run_gru(gru: nn.GRU, inputs: Tensor, lengths: Tensor) -> Tensor:
    """The states [batch, length, hidden] of a GRU that never reads padding, in either direction."""
    states, _ = gru(pack_padded_sequence(inputs, lengths.clamp(min=1).cpu(), batch_first=True, enforce_sorted=False))
    return pad_packed_sequence(states, batch_first=True, total_length=inputs.shape[1])[0]
