"""The class behind `pipeline("ner", model=folder, trust_remote_code=True)`."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sized
from itertools import count, islice
from typing import Any

from transformers import TokenClassificationPipeline
from transformers.pipelines import AggregationStrategy

from .checkpoint_code import SavesCode
from .spans import ScoredSpan, spans_from_tags
from .tagging import tag
from .tagging_entities import details_of, entities_of
from .tagging_read import check_is_no_frame, check_texts

STREAM_BUFFER = 1024
OWN_OPTIONS = ("explain", "near", "link")  # those of `tag`


class LexBertPipeline(SavesCode, TokenClassificationPipeline):
    """The stock pipeline, with batches sorted by length, `word` sliced from the text, ids and new types.

    The model has already chosen whole entities, so all aggregation strategies give the same ones, and `batch_size` and
    `stride` have nothing left to do. Per-token output, `O` groups and pre-split words take the stock route.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.tokenizer.follow(self.model.config)

    def _sanitize_parameters(
        self, explain: bool | None = None, near: int | None = None, link: bool | float | None = None, **kwargs: Any
    ) -> tuple[dict[str, Any], ...]:
        preprocess, forward, postprocess = super()._sanitize_parameters(**kwargs)
        own = {name: value for name, value in zip(OWN_OPTIONS, (explain, near, link), strict=True) if value is not None}
        return preprocess, forward, postprocess | own

    def __call__(self, inputs: Any, parses: Any = None, **kwargs: Any) -> Any:
        if isinstance(inputs, Mapping | bytes) or not (isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")):
            raise ValueError(f"Give a text, or a list or an iterator of texts, and not {inputs!r:.40}.")
        check_is_no_frame(inputs)
        own = {name: value for name, value in kwargs.items() if name not in ("batch_size", "num_workers")}
        options = self._postprocess_params | self._sanitize_parameters(**own)[2]
        per_token = options.get("aggregation_strategy", AggregationStrategy.NONE) == AggregationStrategy.NONE
        needs_labels = per_token or "O" not in options.get("ignore_labels", "O") or not self.model.config.scheme.types
        if needs_labels or kwargs.get("is_split_into_words"):
            if any(map(options.get, OWN_OPTIONS)) or parses is not None:
                raise ValueError(
                    'explain, near, link and parses need whole texts, aggregation_strategy="simple" and O ignored.'
                )
            if isinstance(inputs, list | tuple) and not kwargs.get("is_split_into_words"):
                check_texts(inputs)
            return super().__call__(inputs, **kwargs)
        if isinstance(inputs, str):
            return self._entities([inputs], options, None if parses is None else [parses])[0]
        if isinstance(inputs, list | tuple) or parses is not None:
            return self._entities(list(inputs), options, parses)
        results = self._stream(inputs, options)
        return _Results(results, len(inputs)) if isinstance(inputs, Sized) else results

    def postprocess(
        self,
        all_outputs: Any,
        aggregation_strategy: Any = AggregationStrategy.NONE,
        ignore_labels: Any = ("O",),
        **_: Any,
    ) -> Any:
        """The stock route's tokens or groups, with the lexicon's ids and new types."""
        if not self.model.config.scheme.types or len(all_outputs) > 1:
            return super().postprocess(all_outputs, aggregation_strategy, ignore_labels)
        text, tokens = all_outputs[0]["sentence"], super().postprocess(all_outputs, AggregationStrategy.NONE, [])
        spans = spans_from_tags(token["entity"] for token in tokens)
        scored = [ScoredSpan(tokens[first]["start"], tokens[stop - 1]["end"], name, 0.0) for first, stop, name in spans]
        entities = entities_of(text, scored, self.tokenizer.lexicon)
        starts, details, before = [entity["start"] for entity in entities], {}, None
        for token in tokens:
            number = bisect_right(starts, token["end"] - 1) - 1
            entity = entities[number] if number >= 0 and token["start"] < entities[number]["end"] else None
            if entity is None:
                token["entity"] = "O"
            else:
                if entity["score"]:  # a rule's
                    token.update(entity=f"{'I' if entity is before else 'B'}-{entity['entity_group']}", score=1.0)
                details[token["start"]] = details_of(entity)
            before = entity
        found = tokens if aggregation_strategy == AggregationStrategy.NONE else self.group_entities(tokens)
        kept = (item for item in found if item.get("entity", item.get("entity_group")) not in ignore_labels)
        return [item | details.get(item["start"], {}) for item in kept]

    def _stream(self, inputs: Any, options: dict[str, Any]) -> Iterator[list[Any]]:
        remaining, first_rows = iter(inputs), count(step=STREAM_BUFFER)
        while texts := list(islice(remaining, STREAM_BUFFER)):
            check_texts(texts, next(first_rows))
            yield from self._entities(texts, options)

    def _entities(self, texts: list[str], options: dict[str, Any], parses: Any = None) -> list[list[Any]]:
        ignored = options.get("ignore_labels", ())
        own = {name: options[name] for name in OWN_OPTIONS if name in options}
        results = tag(self.model, self.tokenizer, texts, parses=parses, **own)
        return [[entity for entity in entities if entity["entity_group"] not in ignored] for entities in results]


class _Results(Iterator[list[Any]]):
    """The stream of a dataset's results. It has a length, as the stock pipeline's does, for progress bars."""

    def __init__(self, results: Iterator[list[Any]], length: int) -> None:
        self._results, self._length = results, length

    def __next__(self) -> list[Any]:
        return next(self._results)

    def __len__(self) -> int:
        return self._length
