"""A named-entity tagger that you correct by editing a dictionary."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .configuration_lexbert import LexBertConfig as LexBertConfig
    from .evaluation.metric import SpanF1 as SpanF1
    from .frames import tag_frame as tag_frame
    from .frames import tag_frames as tag_frames
    from .lexicon import Lexicon as Lexicon
    from .lexicon_entries import Entry as Entry
    from .loading import load as load
    from .modeling_lexbert import LexBertForTokenClassification as LexBertForTokenClassification
    from .modeling_lexbert import LexBertModel as LexBertModel
    from .tagging import tag as tag
    from .tokenization_lexbert import LexBertTokenizer as LexBertTokenizer

# Imported on first use, so that the commands which need no torch do not wait for it.
_MODULES = {
    "Entry": "lexicon_entries",
    "LexBertConfig": "configuration_lexbert",
    "LexBertForTokenClassification": "modeling_lexbert",
    "LexBertModel": "modeling_lexbert",
    "LexBertTokenizer": "tokenization_lexbert",
    "Lexicon": "lexicon",
    "SpanF1": "evaluation.metric",
    "load": "loading",
    "tag": "tagging",
    "tag_frame": "frames",
    "tag_frames": "frames",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
