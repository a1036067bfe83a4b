"""FLAT (Li, Yan, Qiu and Huang, 2020), which is Lex-BERT's baseline, on the same encoder and with the same training.

The encoder reads the bare text. One more Transformer layer then reads a flat lattice of its tokens and of all matched
words, with the paper's sizes. There are no word vectors for these dictionaries, so a word is the mean of its
characters' embeddings. It also gets its type, which the paper's FLAT lacks and Lex-BERT has.
"""

from dataclasses import replace
from itertools import product

import numpy as np
import torch
from torch import Tensor, nn

from lexbert import LexBertConfig, LexBertForTokenClassification
from lexbert.modeling_base import pick
from lexbert.modeling_encoders import quick_inference
from lexbert.spans import NOWHERE, Floats, batch_by_length, bounds_of, side_by_side
from lexbert.tagging_read import Labelled, Tokens
from lexbert.tagging_windows import CPU_PASS

HEADS, WIDTH, UNITS, DROPOUT = 8, 160, 480, 0.15


class LatticeLayer(nn.Module):
    """Equations 4 to 11: attention that knows the four distances between the heads and tails of any two spans."""

    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.value, self.output = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.distances = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.position_key = nn.Linear(WIDTH, WIDTH, bias=False)
        self.u, self.v = (nn.Parameter(torch.zeros(HEADS, 1, WIDTH // HEADS)) for _ in range(2))
        self.feed_forward = nn.Sequential(nn.Linear(WIDTH, UNITS), nn.ReLU(), nn.Linear(UNITS, WIDTH))
        self.norms, self.dropout = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(2)), nn.Dropout(DROPOUT)

    def forward(self, spans: Tensor, heads: Tensor, tails: Tensor, is_present: Tensor) -> Tensor:
        """`spans` is [batch, spans, width], and the others [batch, spans]."""
        query, key, value = (
            linear(spans).unflatten(2, (HEADS, -1)).transpose(1, 2) for linear in (self.query, self.key, self.value)
        )
        # Turning each query by the position key's matrix spares turning the encoding of each pair.
        turned = (query + self.v) @ self.position_key.weight.unflatten(0, (HEADS, -1))
        scores = (query + self.u) @ key.mT + torch.einsum("bhiw,bijw->bhij", turned, self.relations(heads, tails))
        weights = scores.masked_fill(~is_present[:, None, None], -torch.inf).softmax(dim=3)
        spans = self.norms[0](spans + self.dropout(self.output((weights @ value).transpose(1, 2).flatten(2))))
        return self.norms[1](spans + self.dropout(self.feed_forward(spans)))

    def relations(self, heads: Tensor, tails: Tensor) -> Tensor:
        """Equation 8, as [batch, i, j, width]. Each distinct distance is multiplied once, and then looked up."""
        reach = int(tails.max())
        rates = 10_000 ** -(torch.arange(0, WIDTH, 2, device=heads.device) / WIDTH)
        angles = torch.arange(-reach, reach + 1, device=heads.device)[:, None] * rates
        waves = torch.cat([angles.sin(), angles.cos()], dim=1)
        distances = (ours[:, :, None] - theirs[:, None] + reach for ours, theirs in product((heads, tails), repeat=2))
        parts = map(nn.functional.embedding, distances, (linear(waves) for linear in self.distances))
        return torch.relu(sum(parts))


class Flat(LexBertForTokenClassification):
    """Build it with the marking `v2`, under which training draws matches. No marker reaches the encoder."""

    def __init__(self, config: LexBertConfig) -> None:
        super().__init__(config)
        self.of_token, self.of_word = (nn.Linear(config.hidden_size, WIDTH) for _ in range(2))
        self.of_type, self.lattice = nn.Embedding(len(config.lexicon_types), WIDTH), LatticeLayer()
        self.classifier, self.edge_classifier = nn.Linear(WIDTH, config.scores_size), nn.Linear(WIDTH, 2)

    def loss(self, batch: Labelled) -> Tensor:
        return self.loss_of(self.outputs(self.redraw(batch)), batch)

    def score_tokens(self, tokens: Tokens) -> Floats:
        with self.inferring(), quick_inference(self.device, self.dtype, self.config.hidden_size):
            return self.outputs(tokens)[:, : self.config.scores_size].float().cpu().numpy()

    def outputs(self, tokens: Tokens) -> Tensor:
        words, count = self.config.cutter.template.marked(tokens.matches), len(tokens.ids)
        bare = replace(tokens, matches=words[:0])
        states = self.lexbert.by_token(bare, lambda *batch: self.lexbert.encode(*batch)[0])
        sums = nn.functional.pad(self.lexbert.embed(self.tensor(tokens.ids)).cumsum(dim=0), (0, 0, 1, 0))
        means = (pick(sums, words.end) - pick(sums, words.start)) / self.tensor(words.length)[:, None]
        of_words = self.of_word(nn.functional.layer_norm(means, means.shape[1:])) + self.of_type(
            self.tensor(words.type)
        )
        spans = torch.cat([self.of_token(self.dropout(states)), of_words])

        heads, tails = np.append(np.arange(count), words.start), np.append(np.arange(count), words.end - 1)
        text = tokens.text[heads]
        order, sizes = np.argsort(text, kind="stable"), np.bincount(text, minlength=len(tokens))
        results, places = [], []
        for group in batch_by_length(sizes.tolist(), *CPU_PASS):
            grid = side_by_side(bounds_of(sizes)[group], sizes[group])
            rows, is_present = order[grid], grid != NOWHERE
            edges = (self.tensor((edge[rows] - tokens.bounds[group, None]) * is_present) for edge in (heads, tails))
            results.append(self.lattice(pick(spans, rows), *edges, self.tensor(is_present))[is_present])
            places.append(rows[is_present])
        return self.classify(pick(torch.cat(results), np.argsort(np.concatenate(places))[:count]), None)

    def tensor(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, device=self.device)
