"""The model's settings, as stored in `config.json`."""

from copy import copy
from typing import TYPE_CHECKING, Any, ClassVar, Self

from transformers import AutoConfig, PreTrainedConfig, configuration_utils
from transformers.utils.versions import require_version

from .checkpoint_code import SavesCode
from .pipeline_lexbert import LexBertPipeline
from .spans import TagScheme, bio_labels, scheme_of
from .tagging import FORMAT_VERSION, LexBertTaggingSettings, TaggingSettings

# transformers follows the imports of a module only when it first downloads it, but always checks those of this file.
# With every module that it needs named here, a download that was interrupted can be repeated.
if TYPE_CHECKING:
    from .cues import Cue  # noqa: F401
    from .lexicon import Lexicon  # noqa: F401
    from .lexicon_entries import Entry  # noqa: F401
    from .lexicon_files import LexiconFiles  # noqa: F401
    from .lexicon_matching import Match  # noqa: F401
    from .lexicon_tables import Table  # noqa: F401
    from .linker import Linker  # noqa: F401
    from .tagging_decode import Decoder  # noqa: F401
    from .tagging_entities import Entity  # noqa: F401
    from .tagging_read import Tokens  # noqa: F401
    from .tagging_windows import Cutter  # noqa: F401
    from .text import Word  # noqa: F401

MIN_TRANSFORMERS = "5.20"
require_version(f"transformers>={MIN_TRANSFORMERS}", "Upgrade it with: pip install --upgrade transformers")


class TaggerConfig(SavesCode, TaggingSettings, PreTrainedConfig):
    """A tagger's labels, its code, and the version of its format.

    Args:
        lexicon_types: The tokenizer's types, which the `matches` input refers to by index.
        boundary_loss: Also train to predict each entity's head and tail.
    """

    _auto_class = "AutoConfig"
    auto_classes: ClassVar[dict[str, str]] = {}

    lexicon_types: list[str] | tuple[str, ...] = ()
    boundary_loss: bool = True
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        self.check_format()
        self.auto_map = dict(self.auto_classes)
        # Importing the class here is also what makes `save_pretrained` copy its file. With a second key, for
        # "token-classification", `pipeline(model=folder)` could not tell its task.
        pipeline = {"impl": f"pipeline_lexbert.{LexBertPipeline.__name__}", "pt": ["AutoModelForTokenClassification"]}
        self.custom_pipelines = {"ner": pipeline}
        # The labels that the weights are for. `from_pretrained` applies a caller's `id2label` only after this.
        self._weights_labels = tuple(self.scheme.labels)

    @property
    def weights_scheme(self) -> TagScheme:
        return scheme_of(self._weights_labels)

    def set_labels(self, labels: list[str]) -> None:
        """Say that the weights are now for these labels."""
        self.id2label, self.label2id = dict(enumerate(labels)), {label: n for n, label in enumerate(labels)}
        self._weights_labels = tuple(labels)

    def _remove_keys_not_serialized(self, values: dict[str, Any]) -> None:
        values.pop("_weights_labels", None)
        super()._remove_keys_not_serialized(values)


class LexBertConfig(LexBertTaggingSettings, TaggerConfig):
    """A stock encoder, and how dictionary matches reach it.

    Args:
        encoder_config: The configuration of the encoder.
        kept_heads: How many attention heads each layer has left, if distilling removed some.
        marking: How bulk entries reach the encoder. `"v1"` puts marker tokens around each match, and `"v2"` appends one
            for each. `"fused"` adds a vector to the embedding of each matched token. With `"decoding"` they count only
            in decoding, as stronger entries always do. With `"none"`, only forced and blocked entries count.
        unmarked_types: The types whose markers training could not teach. Their bulk entries count in decoding.
        v2_repair: How V2's markers reach the labels, which under the paper's mask they cannot. With `"word"`, a word's
            tokens attend to its marker. With `"paper"`, the mask stays as printed, and the marker's final state is
            added to those of its word before the classifier.
        curated_bonus: Raises the log-odds of a word that a person added. `tagging_decode.Bonuses` has the whole sum. By
            default 2.5, or more for a model whose scores are more peaked.
        bulk_bonus: The same for the words of a table.
        by_word: Only the first piece of a word is scored, as stock taggers are trained.
        encoder_head: The encoder's states pass through ModernBERT's prediction head.
        depth: How many entities a token can be in. The classifier scores a chain of states for each.
        nests: For each type, the types that can lie inside it.
        temperature: Above 1, it makes the model less sure. Training fits it on dev.
        threshold: Find the entities whose probability is above this. Training fits it on dev. With `None`, find those
            of the single best path.
        window: The most tokens of text that the encoder reads at once. Longer texts are read in overlapping windows.
        crf: Learn scores for the moves between tags, and train on the likelihood of whole paths.
        marker_token_ids: The tokenizer's marker tokens, as `tagging_windows.Template` orders them.
        blank_token_id: The token for white space, if the tokenizer reads by character.
    """

    model_type = "lexbert"
    sub_configs_defaults: ClassVar = {"encoder_config": configuration_utils.SubConfigSpec(AutoConfig, "bert")}
    auto_classes: ClassVar[dict[str, str]] = {
        "AutoConfig": "configuration_lexbert.LexBertConfig",
        "AutoModel": "modeling_lexbert.LexBertModel",
        "AutoModelForTokenClassification": "modeling_lexbert.LexBertForTokenClassification",
    }

    encoder_config: Any = None
    kept_heads: int | None = None
    marking: str = "fused"
    unmarked_types: list[str] | tuple[str, ...] = ()
    v2_repair: str = "word"
    curated_bonus: float | None = None
    bulk_bonus: float | None = None
    by_word: bool = False
    encoder_head: bool = False
    depth: int = 1
    nests: dict[str, list[str]] | None = None
    temperature: float | int = 1.0
    threshold: float | None = None
    window: int = 509
    crf: bool = True
    marker_token_ids: list[int] | tuple[int, ...] = ()
    cls_token_id: int = 101
    sep_token_id: int = 102
    pad_token_id: int = 0
    blank_token_id: int | None = None
    classifier_dropout: float = 0.1

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        self.check_and_complete()

    @classmethod
    def for_tokenizer(cls, encoder_config: Any, tokenizer: Any, **others: Any) -> Self:
        labels = bio_labels(tokenizer.entity_types)
        token_ids = ("cls_token_id", "sep_token_id", "pad_token_id", "blank_token_id", "marker_token_ids")
        settings = {name: copy(getattr(tokenizer, name)) for name in ("marking", "lexicon_types", *token_ids)}
        settings |= {"id2label": dict(enumerate(labels)), "label2id": {name: n for n, name in enumerate(labels)}}
        return cls(encoder_config=encoder_config, **settings | others)

    @property
    def has_markers(self) -> bool:
        return self.marking not in ("none", "decoding")

    @property
    def hidden_size(self) -> int:
        return int(self.encoder_config.hidden_size)

    @property
    def num_hidden_layers(self) -> int:
        return int(self.encoder_config.num_hidden_layers)
