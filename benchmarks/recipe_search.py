"""Try candidates for the recipe on dev, each as a patch of the training loop. Test data is never read.

python benchmarks/recipe_search.py CORPORA RESULTS CORPUS:SEED:NAME=VALUE,NAME=VALUE ...
"""

import json
import random
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest.mock import patch

import torch
from public_data import dictionary

import lexbert.train as loop
from lexbert.dictionaries import general_dictionary
from lexbert.safe_training import SafeDataset, Sentence
from lexbert.spans import Span

STEP, OPTIMIZER, DRAW, KEEP = loop._Run.step, loop._optimizer, SafeDataset.__getitem__, loop._Run.keep_if_best


def adversarial(size, share=1):
    def step(self, batches, mean_size):
        if self.progress.step < (1 - share) * self.steps:
            return STEP(self, batches, mean_size)
        module, seen = self.model.lexbert, []
        embed = module._embed

        def watched(*inputs):
            seen.append(embed(*inputs))
            seen[-1].retain_grad()
            return seen[-1]

        module._embed = watched
        loss = self.prepared(**self.collate(batches[0])).loss * loop.labelled_tokens(batches[0]) / mean_size
        loss.backward()
        push = size * seen[0].grad / seen[0].grad.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
        module._embed = lambda *inputs: embed(*inputs) + push
        total = STEP(self, batches, mean_size)
        del module._embed
        return total

    return patch.object(loop._Run, "step", step)


def late_adversarial(size):
    return adversarial(size, 0.3)


def r_drop(weight):
    def step(self, batches, mean_size):
        def add_divergence(_, __, output):
            first, second = output.logits.chunk(2)
            output.loss = output.loss + weight * ((first.exp() - second.exp()) * (first - second)).sum(-1).mean() / 2

        with self.model.register_forward_hook(add_divergence):
            return STEP(self, [batches[0] * 2], 2 * mean_size)

    return patch.object(loop._Run, "step", step)


def smoothing(amount):
    return patch(
        "torch.nn.functional.cross_entropy", partial(torch.nn.functional.cross_entropy, label_smoothing=amount)
    )


def averaging(share):
    def step(self, batches, mean_size):
        total, weights = STEP(self, batches, mean_size), list(self.model.parameters())
        self.mean = getattr(self, "mean", None) or [weight.detach().clone() for weight in weights]
        with torch.no_grad():
            torch._foreach_lerp_(self.mean, weights, max(1 / (share * self.steps), 4 / (self.progress.step + 4)))
        if self.progress.step + 1 == self.steps:
            for weight, mean in zip(weights, self.mean, strict=True):
                weight.data = mean
        return total

    return patch.object(loop._Run, "step", step)


def layer_decay(factor):
    def optimizer(setup):
        made, layers = OPTIMIZER(setup), setup.encoder.encoder.layer
        depth = {p: index for index, layer in enumerate(layers) for p in layer.parameters()}
        for group in made.param_groups:
            if (parameter := group["params"][0]) in set(setup.encoder.parameters()):
                group["lr"] *= factor ** (1 - (depth.get(parameter, -1) + 1) / len(layers))
        return made

    return patch.object(loop, "_optimizer", optimizer)


def masking(rate):
    def draw(self, index):
        row = DRAW(self, index)
        hidden = (torch.rand(len(row["labels"])) < rate).tolist()
        tokens = zip(row["input_ids"], hidden, row["labels"], strict=True)
        return row | {"input_ids": [103 if hide and label >= 0 else token for token, hide, label in tokens]}

    return patch.object(SafeDataset, "__getitem__", draw)


def swapping(rate):
    """Swap a name for another of its type, together with the dictionary matches inside it."""

    def draw(self, index):
        if not hasattr(self, "names"):
            self.names = defaultdict(dict)
            for other in self._sentences:
                for entity in other.entities:
                    self.names[entity.type][other.name(entity)] = other, entity
            self.names = {name: list(found.values()) for name, found in self.names.items()}
        old, friends, rng = self._sentences[index], self._false_friends[index], random.Random(torch.rand(1).item())
        parts, done = [], 0
        for entity in old.entities:
            if rng.random() < rate:
                other, name = rng.choice(self.names[entity.type])
                parts += [(old, done, entity.start), (other, name.start, name.end)]
                done = entity.end
        new, moved = Sentence((), [], [], [], []), []
        for source, start, end in [*parts, (old, done, len(old.ids))]:
            by = len(new.ids) - start
            inside = lambda spans: [s for s in spans if start <= s.start and s.end <= end]  # noqa: B023, E731
            moved += [Span(s.start + by, s.end + by, s.type) for s in inside(friends) if source is old]
            new = Sentence(
                new.ids + source.ids[start:end],
                new.labels + source.labels[start:end],
                new.continuation + source.continuation[start:end],
                new.marks + [mark.shifted(by) for mark in inside(source.marks)],
                new.entities + [Span(s.start + by, s.end + by, s.type) for s in inside(source.entities)],
            )
        self._sentences[index], self._false_friends[index] = new, moved
        row = DRAW(self, index)
        self._sentences[index], self._false_friends[index] = old, friends
        return row

    return patch.object(SafeDataset, "__getitem__", draw)


CANDIDATES = {
    f.__name__: f for f in (adversarial, late_adversarial, r_drop, smoothing, averaging, layer_decay, masking, swapping)
}


def main():
    corpora, results = map(Path, sys.argv[1:3])
    for name in sys.argv[3:]:
        corpus, seed, changes = name.split(":")
        given = {key: json.loads(value) for key, value in (pair.split("=") for pair in changes.split(",") if pair)}
        options = {"layers": 3, "max_examples": 1000, "epochs": 4, "eval_every": 99, "mixed_precision": "bf16"} | given
        if corpus == "weibo":
            files, words = "weibo/weiboNER_2nd_conll.{}", options.pop("words", 1)
            lexicon = [entry for entry in general_dictionary() if words or entry.type != "WORD"]
        else:
            files, lexicon = "ecommerce/{}.txt.bieos", dictionary(corpora, corpus)
        start = time.process_time()
        with ExitStack() as stack:
            for candidate in CANDIDATES.keys() & given.keys():
                stack.enter_context(CANDIDATES[candidate](options.pop(candidate)))
            splits = (corpora / files.format(split) for split in ("train", "dev"))
            output = stack.enter_context(tempfile.TemporaryDirectory())
            scores = loop.train(*splits, output, lexicon=lexicon, seed=int(seed), **options)["dev"]
        row = {"corpus": corpus, "changes": changes, "seed": int(seed), "seconds": round(time.process_time() - start)}
        with results.open("a") as file:
            file.write(json.dumps(row | {key: scores[key] for key in ("precision", "recall", "f1")}) + "\n")


if __name__ == "__main__":
    main()
