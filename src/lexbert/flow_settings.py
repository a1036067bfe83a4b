"""What a configuration's values mean to the flow. `LexBertConfig` describes them, and an export shares this logic."""

from collections.abc import Iterable
from typing import Any, get_args

from .arrays import Floats
from .decoding import Decoder, check_calibration
from .markers import Template
from .markings import Marking, V2Repair
from .positions import first_position
from .tags import TagScheme, labels_in_order, scheme_of
from .windows import Cutter

FORMAT_VERSION = 1
DECODING_BONUSES = (8.25, 2.0)  # curated and bulk, where they are all the evidence that there is


class Flow:
    """For both architectures."""

    id2label: dict[Any, str]
    lexicon_types: list[str] | tuple[str, ...]
    format_version: int
    depth: int = 1

    def check_format(self) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(f"This checkpoint has format {self.format_version}. Upgrade lexbert to read it.")

    @property
    def scheme(self) -> TagScheme:
        return scheme_of(labels_in_order(self.id2label))

    @property
    def scores_size(self) -> int:
        return self.depth * self.scheme.size

    def lexicon_indices(self, types: Iterable[str]) -> list[int]:
        """The numbers by which matches and markers know these types."""
        return list(map(self.lexicon_types.index, types))

    def span_decoder(self, transitions: Floats | None) -> Decoder:
        return Decoder(self.scheme, self.lexicon_types, transitions)


class LexBertFlow(Flow):
    encoder_config: Any
    marking: str
    curated_bonus: float | None
    bulk_bonus: float | None
    by_word: bool
    nests: dict[str, list[str]] | None
    temperature: float | int
    threshold: float | None
    window: int
    crf: bool
    marker_token_ids: list[int] | tuple[int, ...]
    cls_token_id: int
    sep_token_id: int
    pad_token_id: int
    blank_token_id: int | None

    def settle(self) -> None:
        """Refuse impossible values, and fill in those that follow from others."""
        for name, choices in (("marking", get_args(Marking)), ("v2_repair", get_args(V2Repair))):
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} is {getattr(self, name)!r}. Use one of: {', '.join(choices)}.")
        check_calibration(self.temperature, self.threshold)
        if self.curated_bonus is None:
            self.curated_bonus = DECODING_BONUSES[0] if self.marking == "decoding" else 2.5 if self.crf else 4.5
        if self.bulk_bonus is None:
            self.bulk_bonus = DECODING_BONUSES[1] if self.marking == "decoding" else 0.0
        # With the first position and two separators, V2 needs three positions besides the text's.
        positions = self.encoder_config.max_position_embeddings - first_position(self.encoder_config)
        self.window = min(self.window, positions - 3)

    @property
    def cutter(self) -> Cutter:
        template = Template(self.marking, self.cls_token_id, self.sep_token_id, self.marker_token_ids)
        first = first_position(self.encoder_config)
        width = getattr(self.encoder_config, "hidden_size", None) or self.encoder_config.dim  # as DistilBERT stores it
        return Cutter(template, self.pad_token_id, len(self.lexicon_types), self.window, first, width)

    def span_decoder(self, transitions: Floats | None) -> Decoder:
        bonuses = (0.0, 0.0) if self.marking == "none" else (self.curated_bonus or 0.0, self.bulk_bonus or 0.0)
        settings = (self.blank_token_id, *bonuses, self.temperature, self.threshold, self.by_word, self.nests)
        return Decoder(self.scheme, self.lexicon_types, transitions, *settings)
