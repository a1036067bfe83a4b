"""How much sooner the student tags than its teacher, on the machine at hand."""

import time
from collections.abc import Sequence

from ..corpora.examples import Example
from ..modeling_lexbert import LexBertForTokenClassification
from ..tagging import Reader, Tagger, tag

CPU_CHARACTERS, GPU_CHARACTERS = 2_000, 100_000
ROUNDS = 3


def speedup(
    student: tuple[Tagger, Reader], teacher: tuple[LexBertForTokenClassification, Reader], examples: Sequence[Example]
) -> float:
    """They take turns on the first texts, and each one's quickest round counts."""
    sample, left = [], CPU_CHARACTERS if teacher[0].device.type == "cpu" else GPU_CHARACTERS
    for text in dict.fromkeys(example.text for example in examples):
        sample.append(text[:left])
        if (left := left - len(text)) <= 0:
            break

    def seconds(pair: tuple[Tagger, Reader]) -> float:
        start = time.perf_counter()
        tag(*pair, sample)
        return time.perf_counter() - start

    before, after = map(min, zip(*[(seconds(teacher), seconds(student)) for _ in range(ROUNDS)], strict=True))
    return float(before / after)
