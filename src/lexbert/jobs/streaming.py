"""Tagging a stream of any length, a chunk at a time, in one process or several."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import IO, Any, NamedTuple

from tqdm import tqdm

from ..errors import InputError
from ..files.json_lines import to_json
from ..files.sources import STANDARD_INPUT
from ..files.text_stream import Line, TextStream
from ..tagging import Reader, Tagger, tag
from ..tagging_entities import Entity
from .parallel import map_stream, process_count, process_index

logger = logging.getLogger(__name__)

# Texts are sorted by length within a chunk. Chunks depend only on the input, so the results do not depend on how many
# processes share them, nor on where a job was stopped.
LINES_PER_CHUNK = 1024
CHARACTERS_PER_CHUNK = 200_000
SCORE_DIGITS = 5
KEPT_OF_A_BAD_LINE = 10_000


class Tagged(NamedTuple):
    json: str  # its line of output
    text: str = ""
    entities: Sequence[Entity] = ()
    error: str | None = None


class Chunk(NamedTuple):
    lines: list[Line]
    results: list[Tagged]

    @property
    def json(self) -> str:
        return "".join(result.json for result in self.results)

    @property
    def failures(self) -> int:
        return sum(result.error is not None for result in self.results)


def tag_stream(
    model: Tagger, tokenizer: Reader, source: TextStream, lines: Iterable[Line] | None = None, **options: Any
) -> Iterator[Chunk]:
    """Tag `lines`, by default all of the source's, and log the bad ones. Every process gets every chunk, in order.

    `options` are those of `tag`.
    """
    file = source.source
    if source.name == STANDARD_INPUT and process_count() > 1:
        raise InputError("Several processes cannot share standard input. Give a FILE.")
    # Someone who types waits for each answer before the next line.
    chunks = in_chunks(source.lines() if lines is None else lines, 1 if file.is_interactive else LINES_PER_CHUNK)
    tagged = map_stream(partial(_tag_lines, model, tokenizer, source, options), chunks)
    hidden = file.is_interactive or process_index() > 0
    start = file.position
    with tqdm(unit=" texts", delay=2, disable=hidden) as bar:
        for chunk in map(Chunk._make, tagged):
            for line, result in zip(*chunk, strict=True):
                if result.error is not None:
                    bar.clear()
                    logger.warning("%s:%d: %s", source.name, line.number, result.error)
            yield chunk
            if file.size:  # a stream's texts are not counted ahead, so this is judged by the share that is read
                bar.total = round(
                    (bar.n + len(chunk.lines)) * max((file.size - start) / max(file.position - start, 1), 1)
                )
            bar.update(len(chunk.lines))


def print_chunks(chunks: Iterable[Chunk], stream: IO[str], show: Callable[[Chunk], None] | None = None) -> int:
    """Return the number of bad lines. Every process must go through the chunks, but only the first prints."""
    failures = 0
    for chunk in (chunk for chunk in chunks if process_index() == 0):
        if show is None:
            stream.write(chunk.json)
        else:
            show(chunk)
        stream.flush()
        failures += chunk.failures
    return failures


def check_failures(count: int, source: TextStream) -> None:
    if count:
        raise InputError(f'lines that could not be read: {count:,}. Their records have an "error".', source.name)


def _tag_lines(
    model: Tagger, tokenizer: Reader, source: TextStream, options: dict[str, Any], lines: list[Line]
) -> list[Tagged]:
    results, good = {}, {}
    for line in lines:
        try:
            good[line] = source.read(line)
        except InputError as error:
            results[line] = Tagged(to_json(error_record(line, error)), error=str(error))
    found = tag(model, tokenizer, [text for _, text in good.values()], **options)
    for (line, (record, text)), entities in zip(good.items(), found, strict=True):
        rounded = [entity | {"score": round(entity["score"], SCORE_DIGITS)} for entity in entities]
        results[line] = Tagged(source.with_entities(line, record, rounded), text, entities)
    return [results[line] for line in lines]


def error_record(line: Line, error: InputError) -> dict[str, Any]:
    return {"line": line.number, "error": str(error), "input": line.content[:KEPT_OF_A_BAD_LINE]}


def in_chunks(lines: Iterable[Line], most: int) -> Iterator[list[Line]]:
    chunk: list[Line] = []
    size = 0
    for line in lines:
        chunk.append(line)
        size += len(line.content)
        if len(chunk) == most or size >= CHARACTERS_PER_CHUNK:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
