"""Which texts a person should review first. `benchmarks/reviews.py` compares this order with others."""

from collections.abc import Sequence

from ..tagging_entities import Entity


def doubt(entities: Sequence[Entity]) -> float:
    """How many of a text's entities are expected to be wrong. The highest comes first."""
    return sum(1 - entity["score"] for entity in entities)
