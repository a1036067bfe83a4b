"""The student's depth and widths, from the share of the teacher's weights that it is to have."""

import copy
import logging
from dataclasses import dataclass
from typing import Self

from ..configuration_lexbert import LexBertConfig
from ..errors import InputError
from ..modeling_encoders import LAYOUTS, head_size, keep_layers

logger = logging.getLogger(__name__)

DEFAULT_SIZE = 1 / 6
DEFAULT_SIZE_BY_DEPTH = 1 / 3  # for an encoder that can only lose layers
# A deep model loses layers as well as width: very thin layers learn less, and a layer of any width takes some time.
DEPTH_EXPONENT, MIN_DEPTH = 0.4, 4
HEADS_FAVOUR = 1.4  # attention keeps this many times its layer's share
UNITS_STEP = 64  # matrix kernels are quickest on multiples of this


@dataclass(frozen=True)
class Shape:
    """`heads` and feed-forward `units` are those of each layer."""

    layers: int
    heads: int
    units: int

    @classmethod
    def of(cls, config: LexBertConfig) -> Self:
        encoder = config.encoder_config
        units = LAYOUTS[encoder.model_type].units if encoder.model_type in LAYOUTS else "intermediate_size"
        return cls(encoder.num_hidden_layers, config.kept_heads or encoder.num_attention_heads, getattr(encoder, units))

    def weights(self, config: LexBertConfig) -> int:
        """How many the layers' matrices have, divided by the size of the states."""
        encoder = config.encoder_config
        matrices = 3 if encoder.model_type == "modernbert" else 2  # its units are gated
        return self.layers * (4 * head_size(encoder) * self.heads + matrices * self.units)

    def share_of(self, config: LexBertConfig) -> float:
        return self.weights(config) / self.of(config).weights(config)

    def applied_to(self, teacher: LexBertConfig) -> LexBertConfig:
        config, full = copy.deepcopy(teacher), self.of(teacher)
        keep_layers(config.encoder_config, self.layers)
        if self.heads < full.heads:
            config.kept_heads = self.heads
        if self.units < full.units:
            setattr(config.encoder_config, LAYOUTS[config.encoder_config.model_type].units, self.units)
        return config


def student_shape(teacher: LexBertConfig, size: float | None, layers: int | None) -> Shape:
    """With only `layers`, they keep their width."""
    full, kind = Shape.of(teacher), teacher.encoder_config.model_type
    if size is not None and not 0 < size < 1:
        raise InputError(f"--size is {size}. Give a share of the model between 0 and 1, such as 0.25.")
    if layers is not None and layers > full.layers - (size is None):
        raise InputError(f"This model has {full.layers} layers, and its student must have fewer. Lower --layers.")
    if layers is not None and size is None:
        return Shape(layers, full.heads, full.units)
    if kind in LAYOUTS:
        shape = _narrowed(teacher, size or DEFAULT_SIZE, layers)
    elif layers is None:
        shape = Shape(max(round(full.layers * (size or DEFAULT_SIZE_BY_DEPTH)), 1), full.heads, full.units)
        logger.info("A %s encoder cannot be narrowed, so the student has fewer layers instead.", kind)
    else:
        raise InputError(f"A {kind} encoder cannot be narrowed. Give --size or --layers, but not both.")
    if shape == full:
        raise InputError("The student would be as large as this model. Lower --size, or export the model as it is.")
    return shape


def _narrowed(teacher: LexBertConfig, size: float, layers: int | None) -> Shape:
    full = Shape.of(teacher)
    layers = layers or max(round(full.layers * size**DEPTH_EXPONENT), min(full.layers, MIN_DEPTH))
    share = size * full.layers / layers
    heads = min(max(round(HEADS_FAVOUR * share * full.heads), 1), full.heads)
    units = (size - Shape(layers, heads, 0).share_of(teacher)) / Shape(layers, 0, 1).share_of(teacher)
    units = max(units, share * full.units / 2)  # where one head alone takes most of the share
    step = UNITS_STEP if units > 4 * UNITS_STEP else 1
    return Shape(layers, heads, min(max(round(units / step), 1) * step, full.units))
