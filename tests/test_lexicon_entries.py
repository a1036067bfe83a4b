import pytest

from lexbert import Lexicon, lexicon_entries
from lexbert.lexicon_entries import LexiconError


def found(pattern, text, **options):
    lexicon = Lexicon()
    lexicon.add(pattern, pattern=True, **options)
    return [text[start:end] for start, end, _ in lexicon.find(text)]


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (r"\d+(\.\d+)? ?mg", "口服2.5mg，或１００ ＭＧ，5mgs", ["2.5mg", "１００ ＭＧ"]),
        (r"\d+mg", "2.5mg", []),
        (r"1\d{10}", "电话13800138000，证件110101199003071234", ["13800138000"]),
        (r"\d+(g|gb)", "8gb", ["8gb"]),
        (r"（第\d+號）", "(第3号)", ["(第3号)"]),
        (r"\（[一-龥]+\）", "药（片剂）", ["（片剂）"]),
        (r"\s*甲\s*乙\s*", " 甲 乙 甲\n\n乙", ["甲 乙"]),
        (r"每日\d次", "每日\n3次", ["每日\n3次"]),
        (r"(?i)(a)\1", "aA", ["aA"]),
    ],
)
def test_a_pattern_matches_normalized_text_at_the_source_s_offsets(pattern, text, expected):
    assert found(pattern, text) == expected


def test_a_pattern_can_match_case():
    assert found("[A-Z]{2}", "ab CD", match_case=True) == ["CD"]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("(a", "not a regular expression"),
        ("a)|(b", "not a regular expression"),
        ("a*", "matches no text at all"),
        ("a\tb", "on one line"),
        ("(a|aa)+$", "takes too long"),
        (r"(\d|\d\d)+x", "takes too long"),
        ("((a{999}){999}){999}", "takes too long"),
    ],
)
def test_a_bad_pattern_is_refused(pattern, message):
    with pytest.raises(LexiconError, match=message):
        found(pattern, "")


def test_a_slow_pattern_that_got_into_the_file_stops_with_its_name(tmp_path, monkeypatch):
    monkeypatch.setattr(lexicon_entries, "PATTERN_SECONDS", 0.05)
    (tmp_path / "l.txt").write_text("(a|aa)+$\tWORD\tforce\t\t\tpattern\n")
    with pytest.raises(LexiconError, match=r"'\(a\|aa\)\+\$' takes too long"):
        Lexicon.load(tmp_path / "l.txt").find("a" * 100 + "!")


def test_a_pattern_and_a_word_with_one_spelling_are_two_entries(tmp_path):
    lexicon = Lexicon()
    lexicon.add("a.c", pattern=True)
    lexicon.add("a.c")
    lexicon.save(tmp_path / "l.txt")
    lexicon = Lexicon.load(tmp_path / "l.txt")
    assert [match[:2] for match in lexicon.find("abc a.c")] == [(0, 3), (4, 7), (4, 7)]
    lexicon.remove("a.c", pattern=True)
    assert [match[:2] for match in lexicon.find("abc a.c")] == [(4, 7)]
