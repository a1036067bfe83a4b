"""Teaching a trained model to answer to edits. Only the curated markers learn, so this costs it no accuracy."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from tqdm.auto import tqdm

from ..jobs.parallel import process_index
from ..modeling_lexbert import LexBertForTokenClassification
from ..tokens import Labelled
from .batches import draw_batches
from .noise import with_strays

STEPS, BATCH_SIZE = 64, 16
RATE = 0.25  # times the spread of the token embeddings, to which markers are added
SHOWN = 0.5  # the share of labelled names shown as curated
STRAYS = 0.25  # for each of those, the entries at random places, as when a short word is found across two others


def teach_curated_markers(
    model: LexBertForTokenClassification, dataset: Labelled, quickly: Callable[[], AbstractContextManager[Any]]
) -> None:
    """`model` has no gradients. Each curated marker starts as its type's bulk one. A forward pass runs in `quickly`."""
    encoder, rng = model.lexbert, np.random.default_rng(int(torch.randint(2**62, ())))
    bulk, curated = encoder.markers.unbind(dim=1)
    curated.copy_(bulk)
    weight = encoder.marker_embeddings.weight.requires_grad_(True)
    optimizer = torch.optim.Adam([weight], RATE * float(model.get_input_embeddings().weight.std()))
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, STEPS)
    batches = draw_batches(dataset.tokens.lengths.tolist(), BATCH_SIZE, STEPS, int(rng.integers(2**62)))
    model.train()
    for batch in map(dataset.select, tqdm(batches, "Learning edits", unit="step", disable=process_index() > 0)):
        strays = rng.poisson(STRAYS * SHOWN * len(batch.entities(model.config.scheme)))
        tokens = with_strays(model.redraw(batch, SHOWN), strays, model.config, rng)
        with quickly():
            loss = model.loss_of(encoder.by_token(tokens, model.score_windows), batch)
        [slope] = torch.autograd.grad(loss * len(batch.gold), weight)
        slope.view_as(encoder.markers)[:, 0] = 0
        weight.grad = slope.nan_to_num(0, 0, 0)  # fp16 can overflow
        optimizer.step()
        schedule.step()
    model.eval().requires_grad_(False).zero_grad()
