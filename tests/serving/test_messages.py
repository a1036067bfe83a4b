"""Each code that the source gives an error or a remark has its wordings for the page."""

import ast
import json
import re
from pathlib import Path

import pytest

import lexbert
from lexbert.serving import PAGE

MESSAGES = json.loads((PAGE / "messages.json").read_bytes())


def coded_calls():
    """Each code, with the names of the values that one call gives it."""
    for file in Path(lexbert.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            keywords = {keyword.arg: keyword.value for keyword in getattr(node, "keywords", ())}
            for part in ast.walk(keywords["code"]) if "code" in keywords else ():
                if isinstance(part, ast.Constant) and isinstance(part.value, str):
                    yield part.value, set(keywords)


def placeholders(wording):
    return set(re.findall(r"{(\w+)}", wording))


def test_every_code_is_worded_from_the_values_that_it_is_given():
    calls = list(coded_calls())
    assert {code for code, _ in calls} == set(MESSAGES)
    assert [code for code, values in calls if not placeholders(MESSAGES[code][0]) <= values] == []


@pytest.mark.parametrize("code", MESSAGES)
def test_a_code_has_both_wordings_and_names_no_option(code):
    english, chinese = MESSAGES[code]
    assert placeholders(english) == placeholders(chinese)
    assert [bool(re.search("[一-龥]", wording)) for wording in (english, chinese)] == [False, True]
    assert not re.search(r"--\w|lexbert (tag|train|lexicon|serve)|=FILE", english + chinese)


def test_the_pages_own_words_name_no_option():
    assert not re.search(r"--[a-z]", (PAGE / "words.js").read_text("utf-8"))
