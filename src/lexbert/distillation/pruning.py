"""A student's first weights: the heads and units that matter most to its teacher's answers on the user's text.

A block's output is W x, where x has the values of its heads or units. Leaving some out adds an error e to that output,
which costs about eᵀ G e, where G is the second moment of the gradient there. Those that stay can stand in for those
that go, as far as they are correlated. So they are chosen one after another, by what each explains of the error that is
left, and W is then refitted by least squares.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..modeling_encoders import LAYOUTS, Block, head_size
from ..modeling_lexbert import LexBertForTokenClassification
from ..tagging_read import Tokens
from ..training.objectives import states_and_scores

DAMPING = 0.01  # of the mean variance. Where the text says little, it keeps the weights near the teacher's
ROUNDS = 48  # of choosing, at most. Feed-forward units are chosen several at a time


class _Cut(NamedTuple):
    layer: str
    block: Block
    group: int  # how many columns stay or go together
    width: int  # how many stay

    @property
    def output(self) -> str:
        return f"{self.layer}.{self.block.output}"


class _Moments:
    """Sums over tokens, at one block's output layer. A token counts as much as its gradient, so padding does not."""

    def __init__(self, linear: nn.Linear) -> None:
        self.linear, self.total = linear, 0.0
        self.first = linear.weight.new_zeros(linear.in_features, dtype=torch.float32)
        self.second = self.first.new_zeros(linear.in_features, linear.in_features)
        self.gradient = self.first.new_zeros(linear.out_features, linear.out_features)

    def add(self, values: Tensor, gradient: Tensor) -> None:
        values, gradient = (part.detach().flatten(0, -2).float() for part in (values, gradient))
        weights = gradient.norm(dim=1)
        self.total += float(weights.sum())
        self.first += weights @ values
        self.second.addmm_(values.T * weights, values)
        self.gradient.addmm_(gradient.T, gradient)

    def mean_and_covariance(self) -> tuple[Tensor, Tensor]:
        """Without a bias to take up the mean, it counts as variance."""
        total = self.total or 1.0
        mean = self.first / total * (self.linear.bias is not None)
        covariance = self.second / total - mean[:, None] * mean
        covariance.diagonal().add_(DAMPING * covariance.diagonal().mean() + 1e-6)
        return mean, covariance


def inherit(
    student: LexBertForTokenClassification, teacher: LexBertForTokenClassification, samples: Iterable[Tokens]
) -> None:
    """Give the student the weights of the teacher's first layers. `samples` are read only if it is narrower."""
    weights, cuts = teacher.state_dict(), list(_cuts(student, teacher))
    moments = [_Moments(_linear(teacher, cut.output)) for cut in cuts]
    for tokens in samples if cuts else ():
        _measure(teacher, tokens, moments)
    with torch.no_grad():
        for cut, sums in zip(cuts, moments, strict=True):
            weights |= _narrow(teacher, cut, sums)
    student.load_state_dict({name: weights[name] for name in student.state_dict()})


def choose(covariance: Tensor, weight: Tensor, metric: Tensor, group: int, width: int) -> Tensor:
    """The `width` columns of `weight` that best explain its product under `metric`, in whole groups and in order."""
    covariance, groups = covariance.clone(), len(covariance) // group
    scales, axes = torch.linalg.eigh(metric.double().cpu())
    unexplained = covariance @ (weight.T @ (axes * scales.clamp(min=0).sqrt()).to(weight))  # [columns, outputs]
    columns = torch.arange(len(covariance), device=weight.device).view(groups, group)
    is_kept, wanted = torch.zeros(groups, dtype=torch.bool, device=weight.device), width // group
    while missing := wanted - int(is_kept.sum()):
        free = columns[~is_kept]
        own, parts = covariance[free[:, :, None], free[:, None, :]], unexplained[free]
        gains = torch.linalg.solve(own, parts @ parts.mT).diagonal(dim1=1, dim2=2).sum(dim=1)
        new = free[gains.topk(min(-(-wanted // ROUNDS), missing)).indices].flatten()
        is_kept[new // group] = True
        explained = torch.linalg.solve(covariance[new][:, new], covariance[new]).T
        unexplained.addmm_(explained, unexplained[new], alpha=-1)
        covariance.addmm_(explained, covariance[new], alpha=-1)
    return columns[is_kept].flatten()


def _cuts(student: LexBertForTokenClassification, teacher: LexBertForTokenClassification) -> Iterator[_Cut]:
    config = student.config.encoder_config
    if (layout := LAYOUTS.get(config.model_type)) is None:
        return
    for number in range(config.num_hidden_layers):
        layer = f"lexbert.encoder.{layout.layers}.{number}"
        for block, group in ((layout.attention, head_size(config)), (layout.feed_forward, 1)):
            width, full = (_linear(model, f"{layer}.{block.output}").in_features for model in (student, teacher))
            if width < full:
                yield _Cut(layer, block, group, width)


def _measure(teacher: LexBertForTokenClassification, tokens: Tokens, moments: Sequence[_Moments]) -> None:
    """The gradients are towards random answers near the teacher's own, as in the Fisher information."""
    calls: list[tuple[_Moments, Tensor, Tensor]] = []
    of_layer: dict[nn.Module, _Moments] = {sums.linear: sums for sums in moments}
    with ExitStack() as hooks, torch.enable_grad():
        for linear in of_layer:
            hooks.enter_context(
                linear.register_forward_hook(lambda layer, given, out: calls.append((of_layer[layer], given[0], out)))
            )
        states, scores = states_and_scores(teacher, tokens)
        scores = scores.flatten(0, 1)
        drawn = torch.multinomial(scores.detach().softmax(dim=1), 1)[:, 0]
        loss = functional.cross_entropy(scores, drawn, reduction="sum")
        loss = loss + (states * torch.randn_like(states)).sum() / states.shape[1] ** 0.5
    gradients = torch.autograd.grad(loss, [output for _, _, output in calls])
    for (sums, values, _), gradient in zip(calls, gradients, strict=True):
        sums.add(values, gradient)


def _narrow(teacher: nn.Module, cut: _Cut, sums: _Moments) -> dict[str, Tensor]:
    """The block's new weights, by their names."""
    (mean, covariance), old = sums.mean_and_covariance(), sums.linear.weight.float()
    kept = choose(covariance, old, sums.gradient, cut.group, cut.width)
    new = torch.linalg.solve(covariance[kept][:, kept], covariance[kept] @ old.T).T
    weights = {f"{cut.output}.weight": new}
    if sums.linear.bias is not None:
        weights[f"{cut.output}.bias"] = sums.linear.bias + old @ mean - new @ mean[kept]
    for name in (f"{cut.layer}.{name}" for name in cut.block.inputs):
        for key, rows in teacher.get_submodule(name).named_parameters(name):
            weights[key] = rows.unflatten(0, (-1, len(mean)))[:, kept].flatten(0, 1)
    return weights


def _linear(model: nn.Module, name: str) -> nn.Linear:
    linear = model.get_submodule(name)
    assert isinstance(linear, nn.Linear)
    return linear
