"""The configuration of Boundary-Enhanced NER."""

from typing import TYPE_CHECKING, Any, ClassVar

from .configuration_lexbert import TaggerConfig
from .spans import Floats
from .tagging_decode import Bonuses, Decoder, check_calibration

# Named for the same reason as in `configuration_lexbert`: so that an interrupted download can be repeated.
if TYPE_CHECKING:
    from .checkpoint_code import SavesCode  # noqa: F401
    from .cues import Cue  # noqa: F401
    from .lexicon import Lexicon  # noqa: F401
    from .lexicon_entries import Entry  # noqa: F401
    from .lexicon_files import LexiconFiles  # noqa: F401
    from .lexicon_matching import Match  # noqa: F401
    from .lexicon_tables import Table  # noqa: F401
    from .linker import Linker  # noqa: F401
    from .pipeline_lexbert import LexBertPipeline  # noqa: F401
    from .tagging import tag  # noqa: F401
    from .tagging_entities import Entity  # noqa: F401
    from .tagging_read import Tokens  # noqa: F401
    from .tagging_windows import Cutter  # noqa: F401
    from .text import Word  # noqa: F401


class BoundaryConfig(TaggerConfig):
    """The defaults are the authors' settings.

    `graph_attention` and `boundary_loss` select the rows of the paper's Table 1. Without the boundary task there are no
    head and tail GRUs. The bonuses, `temperature` and `threshold` are as in `LexBertConfig`. Training sets all
    four. Their defaults are for the checkpoints that lack them, where only forced and blocked entries count.
    """

    model_type = "lexbert-boundary"
    auto_classes: ClassVar[dict[str, str]] = {
        "AutoConfig": "configuration_boundary.BoundaryConfig",
        "AutoModel": "modeling_boundary.BoundaryModel",
        "AutoModelForTokenClassification": "modeling_boundary.BoundaryForTokenClassification",
    }

    vocab_size: int = 8  # characters
    word_vocab_size: int = 2
    pos_vocab_size: int = 2
    vector_size: int = 300
    character_hidden_size: int = 100  # in each direction
    pos_size: int = 40
    hidden_size: int = 300
    num_hidden_layers: int = 6
    num_attention_heads: int = 5
    graph_attention: bool = True
    num_graph_layers: int = 2
    num_graph_heads: int = 3
    boundary_loss: bool = True
    dropout: float = 0.5  # of the token representations and of the CRF's input
    layer_dropout: float = 0.1  # inside the star and graph layers
    word_dropout: float = 0.05  # words shown as unknown, so that the unknown word's row is trained
    curated_bonus: float | int = 0.0
    bulk_bonus: float | int = 0.0
    temperature: float | int = 1.0
    threshold: float | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        if self.hidden_size % (2 * self.num_attention_heads):
            raise ValueError(f"The hidden size must be a multiple of {2 * self.num_attention_heads}.")
        check_calibration(self.temperature, self.threshold)

    def span_decoder(self, transitions: Floats | None) -> Decoder:
        has_bonuses = self.curated_bonus or self.bulk_bonus
        bonuses = Bonuses(self.curated_bonus, self.bulk_bonus, self.lexicon_types) if has_bonuses else None
        settings = (None, bonuses, self.temperature, self.threshold)
        return Decoder(self.scheme, self.lexicon_types, transitions, *settings, by_word=True)
