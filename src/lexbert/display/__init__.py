"""Showing entities in their text, in a terminal or in HTML. Whatever the text holds, it stays text."""

import colorsys
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from rich.color import Color
from rich.style import Style
from rich.text import Text

Entity = Mapping[str, Any]

# Control characters, which a terminal would obey. Unicode has a picture for most.
_PICTURES = {code: chr(0x2400 + code) for code in range(0x20) if chr(code) not in "\t\n"}
_PICTURES |= dict.fromkeys(range(0x7F, 0xA0), "\ufffd")


def visible(text: str) -> str:
    return text.translate(_PICTURES)


def in_terminal(text: str, entities: Sequence[Entity], types: Sequence[str]) -> Text:
    """Each entity in brackets with its type and score, so that it also shows where there is no colour."""
    opened, runs, done = list[Entity](), list[tuple[str, Style | None]](), 0

    def write(piece: str) -> None:
        style = _style(opened[-1]["entity_group"], types) if opened else None
        if runs and runs[-1][1] == style:  # so that no escape code comes between a bracket and its word
            piece = runs.pop()[0] + piece
        runs.append((piece, style))

    for entity in [*entities, None]:  # in order, with the outer one first
        start = len(text) if entity is None else entity["start"]
        while opened and (last := opened[-1])["end"] <= start:
            facts = filter(
                None, [last["entity_group"], f"{last['score']:.3f}", identity(last), *last.get("context", ())]
            )
            write(f"{text[done : last['end']]} {' '.join(facts)}]")
            done = opened.pop()["end"]
        write(text[done:start])
        if entity is not None:
            opened.append(entity)
            write("[")
        done = start
    return Text.assemble(*((visible(piece), style or "") for piece, style in runs))


def _style(name: str, types: Sequence[str]) -> Style:
    rgb = colorsys.hls_to_rgb(hue(name, types) / 360, 0.82, 0.9)
    return Style(color="black", bgcolor=Color.from_rgb(*(255 * part for part in rgb)))


def identity(entity: Entity) -> str:
    """Its standard name, if that is not its spelling, and its id or ids. A link also shows its score."""
    name = entity.get("name") if entity.get("name") != entity.get("word") else None
    is_linked = "link_score" in entity
    several = (" and " if is_linked else " or ").join(entity.get("ids") or entity.get("names", ()))
    facts = " ".join(filter(None, [name, entity.get("id") or several]))
    return f"≈ {facts} ({entity['link_score']:.2f})" if is_linked else facts and f"= {facts}"


def in_html(template: str, **values: Any) -> str:
    """Fill one of `templates/`."""
    return _environment().get_template(template).render(**values)


def pieces(text: str, entities: Sequence[Entity]) -> Iterator[tuple[str, Entity | None]]:
    """The text in order, cut at the edges of its sorted entities, which do not overlap."""
    done = 0
    for entity in entities:
        yield text[done : entity["start"]], None
        yield text[entity["start"] : entity["end"]], entity
        done = entity["end"]
    yield text[done:], None


def layers(entities: Sequence[Entity]) -> list[list[Entity]]:
    """Sorted entities, in as few lists without overlaps as will hold them. Gold entities can overlap."""
    result: list[list[Entity]] = [[]]
    for entity in entities:
        free = next((layer for layer in result if not layer or layer[-1]["end"] <= entity["start"]), None)
        if free is None:
            result.append([entity])
        else:
            free.append(entity)
    return result


def hue(name: str, types: Sequence[str]) -> int:
    """Steps of the golden angle keep neighbouring types apart, however many there are."""
    return (45 + 137 * (types.index(name) if name in types else len(types))) % 360


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    environment.globals.update(pieces=pieces, layers=layers, hue=hue, identity=identity)
    return environment
