"""Teaching a trained model to answer to edits. Only the curated markers learn, so this costs it no accuracy."""

import numpy as np
import torch

from ..jobs.parallel import from_main
from ..modeling_lexbert import LexBertForTokenClassification
from ..spans import Floats, TagScheme
from ..tagging_read import Labelled
from .batches import draw_batches
from .noise import new_rng, with_strays
from .progress import tracked
from .run import Run

STEPS, TEXTS = 64, 16  # in each step
RATE = 0.25  # times the spread of the token embeddings, to which markers are added
SHOWN = 0.5  # the share of labelled names shown as curated
STRAYS = 0.25  # for each of those, the entries at random places, as when a short word is found across two others


def teach_curated_markers(model: LexBertForTokenClassification, dataset: Labelled, run: Run) -> None:
    """Train only the curated markers of a model whose weights are all fixed."""
    run.seed("afterwards")
    batch_size = run.settings.batch_size
    encoder, scheme, rng = model.lexbert, model.config.scheme, new_rng()
    weight = encoder.marker_embeddings.weight.requires_grad_(True)
    optimizer = torch.optim.Adam([weight], RATE * float(model.get_input_embeddings().weight.std()))
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, STEPS)
    kinds = np.array(model.config.lexicon_indices(scheme.types))
    drawn = rng.choice(len(dataset.tokens), STEPS * TEXTS, p=_chances(dataset, scheme))
    steps = draw_batches(dataset.tokens.lengths[drawn].tolist(), TEXTS, STEPS, int(rng.integers(2**62)))
    model.train()
    for texts in tracked(steps, "Learning edits", run.report):
        for first in range(0, len(texts), batch_size):
            batch = dataset.select(drawn[texts[first : first + batch_size]])
            types = kinds[batch.entities(scheme).type]
            tokens = with_strays(model.redraw(batch, SHOWN), types[rng.random(len(types)) < STRAYS * SHOWN], rng)
            with run.autocast_context():
                loss = model.loss_of(encoder.by_token(tokens, model.score_windows), batch)
            (loss * len(batch.gold)).backward()
        assert weight.grad is not None
        weight.grad.nan_to_num_(0, 0, 0).view_as(encoder.markers)[:, 0] = 0  # fp16 can overflow. Bulk markers stay
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    model.eval().requires_grad_(False)
    weight.copy_(from_main(weight.cpu()))  # two GPUs need not round alike


def _chances(dataset: Labelled, scheme: TagScheme) -> Floats:
    """The chance of drawing each text. Texts with a rare type are favoured, so that every marker is trained."""
    entities, weights = dataset.entities(scheme), np.full(len(dataset.tokens), 1e-9)
    np.maximum.at(weights, dataset.tokens.text[entities.start], 1 / np.bincount(entities.type)[entities.type])
    chances: Floats = np.sqrt(weights) / np.sqrt(weights).sum()
    return chances
