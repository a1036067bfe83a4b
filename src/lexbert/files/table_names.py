"""The names in the tables that `tag` writes and `count` reads."""

ENTITIES, TEXTS = "Entities", "Texts"
NUMBER = "text_number"
SEPARATOR = " | "


def heading(key: str) -> str:
    """The column for an entity's key. The prefix keeps it apart from the `id` or `name` that most tables have."""
    return "entity_" + key.removeprefix("entity_")
