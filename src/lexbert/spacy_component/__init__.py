"""The spaCy component: `nlp.add_pipe("lexbert", config={"model": …})`. spaCy finds it by an entry point."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import filter_spans, minibatch

from ..hub.checkpoints import locate, own_files
from ..hub.staging import staged
from ..hub.standalone import save_lexicon
from ..lexicon_files import CORRECTIONS_FILE, LEXICON_FILE
from ..loading import load
from ..tagging import Tagger, tag
from ..tagging_entities import Entity


class LexBertComponent:
    """Sets `doc.ents` and `doc.spans[spans_key]`. An entity's id is its span's `id_` and `kb_id_`.

    The group's `attrs["entities"]` has all that `lexbert.tag` says of each span, such as its score and standard name.
    """

    def __init__(self, model: str, spans_key: str, link: bool | float = False) -> None:
        self.spans_key, self.link = spans_key, link
        self._source: str | Path = Path(model).absolute() if Path(model).exists() else model

    @cached_property
    def _loaded(self) -> tuple[Tagger, Any]:
        """Not loaded before its first use, since `spacy.load` builds a component before it gives it its files."""
        self._source = locate(self._source)
        return load(self._source)

    @property
    def tagger(self) -> Tagger:
        """spaCy looks for an attribute `model` as soon as a component is built, which would load it too early."""
        return self._loaded[0]

    @property
    def tokenizer(self) -> Any:
        """Edit the dictionary through `tokenizer.lexicon`."""
        return self._loaded[1]

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Save the whole model with its dictionary, so that the pipeline's folder needs nothing else."""
        lexicon, folder, source = self.tokenizer.lexicon, Path(path), Path(self._source)
        if folder.resolve() != source.resolve():
            with staged(folder, source) as staging:
                for file in own_files(source):
                    (target := staging / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
                    if file.name not in (LEXICON_FILE, CORRECTIONS_FILE):
                        shutil.copyfile(file, target)
                save_lexicon(lexicon, staging)
        else:
            save_lexicon(lexicon, folder)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        if Path(path).is_dir():  # otherwise the pipeline only names its model
            self._source = Path(path).absolute()
            vars(self).pop("_loaded", None)
        return self

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            found = tag(self.tagger, self.tokenizer, [doc.text for doc in batch], link=self.link)
            yield from map(self._annotate, batch, found)

    def _annotate(self, doc: Doc, entities: Sequence[Entity]) -> Doc:
        _split_tokens(doc, {edge for entity in entities for edge in (entity["start"], entity["end"])})
        spans = [_span(doc, entity) for entity in entities]
        doc.spans[self.spans_key] = SpanGroup(doc, name=self.spans_key, attrs={"entities": list(entities)}, spans=spans)
        # Those of earlier components stay, where they overlap none of these.
        taken = {token.i for span in spans for token in span}
        doc.ents = filter_spans([*spans, *(old for old in doc.ents if taken.isdisjoint(range(old.start, old.end)))])
        return doc


@Language.factory(
    "lexbert",
    default_config={"spans_key": "lexbert", "link": False},
    assigns=["doc.ents", "doc.spans"],
    retokenizes=True,
)
def make_component(nlp: Language, name: str, model: str, spans_key: str, link: bool | float) -> LexBertComponent:
    return LexBertComponent(model, spans_key, link)


def _span(doc: Doc, entity: Entity) -> Span:
    entity_id = entity.get("id", "")
    start, end = entity["start"], entity["end"]
    span = doc.char_span(start, end, entity["entity_group"], entity_id, alignment_mode="expand", span_id=entity_id)
    assert span is not None
    return span


def _split_tokens(doc: Doc, edges: set[int]) -> None:
    """A span is whole tokens, and a Chinese segmenter often runs a name into its neighbour. Those tokens are split."""
    with doc.retokenize() as retokenizer:
        for token in doc:
            if cuts := [place for place in range(1, len(token)) if token.idx + place in edges]:
                parts = [token.text[start:end] for start, end in pairwise([0, *cuts, len(token)])]
                head = (token, 0) if token.head == token else token.head
                retokenizer.split(token, parts, heads=[head, *[(token, 0)] * len(cuts)])
