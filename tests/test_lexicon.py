import pickle
import unicodedata

import opencc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexbert.lexicon import Lexicon
from lexbert.lexicon_entries import Entry, LexiconError, Strength
from lexbert.text import fold, key_of, splits_word


def brief(entries):
    return [entry[:3] for entry in entries]


def found(words, text):
    return list(dict.fromkeys(match[:2] for match in Lexicon(map(Entry, words)).find(text)))


@pytest.mark.parametrize(
    ("words", "text", "expected"),
    [
        (["qrx科技"], "他在QRX科技上班", [(2, 7)]),
        (["CT"], "ＣＴ检查", [(0, 2)]),
        (["青岛港"], "青岛港", [(0, 3)]),
        (["青岛" * 15, "青岛"], "青岛" * 15, [(0, 2), (0, 30), *((n, n + 2) for n in range(2, 30, 2))]),
        (["Blue  Fern"], "去blue\u3000fern", [(1, 10)]),
        (["Blue Fern"], "  Blue \r\nFern", [(2, 13)]),
        (["青\u200b岛"], "\ufeff青岛\u200b青\u200d岛", [(1, 3), (4, 7)]),
        (["ct"], "doctor cts CT", [(11, 13)]),
        (["mg", "10"], "100mg", [(3, 5)]),
        (["安镇"], "𠮷安镇", [(1, 3)]),
    ],
)
def test_matching(words, text, expected):
    assert found(words, text) == expected


@given(st.sets(st.text("青岛aA1𠮷", min_size=1, max_size=4), max_size=8), st.text("青岛aAＡ1𠮷 ", max_size=20))
def test_matching_equals_a_search_of_all_substrings(words, text):
    keys = set(map(fold, words))
    edges = [position for position in range(len(text) + 1) if not splits_word(fold(text), position)]
    assert found(words, text) == [(s, e) for s in edges for e in edges if fold(text[s:e]) in keys]


def test_a_word_has_one_entry_for_each_type():
    lexicon = Lexicon([Entry("苹果", "BRAND"), Entry("苹果", "BRAND"), Entry("苹果", "FOOD")])
    lexicon.block("苹果", "FOOD")
    assert brief(lexicon) == [("苹果", "BRAND", "bulk"), ("苹果", "FOOD", "block")]
    assert brief(lexicon.remove("苹果", "FOOD")) == [("苹果", "FOOD", "block")]
    assert [match.entry.type for match in lexicon.find("苹果")] == ["BRAND", "FOOD"]
    lexicon.remove("苹果")
    assert (len(lexicon), lexicon.find("苹果"), "苹果" in lexicon) == (0, [], False)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (("青岛", "CITY", "curated"), "no type 'CITY'. Use one of: LOC, VERB"),
        (("青岛", "WORD", "curated"), "no untyped entries"),
        (("去", "VERB", "force"), "does not tag. Use one of: LOC"),
        (("青岛", "LOC", "strong"), "not a strength"),
        ((" ", "LOC", "bulk"), "1 to 1,000 visible characters"),
    ],
)
def test_one_bad_entry_stops_the_whole_update(entry, message):
    lexicon = Lexicon(types=["LOC", "VERB"], entity_types=["LOC"])
    with pytest.raises(LexiconError, match=message):
        lexicon.update([("济南", "LOC", "bulk"), entry])
    assert len(lexicon) == 0


def test_types_ignore_case():
    assert Lexicon(types=["LOC"]).add("青岛", "loc")[:3] == ("青岛", "LOC", "curated")


@pytest.mark.parametrize(
    ("word", "text", "expected"),
    [
        ("达喜", "出門別忘了帶上達喜", [(7, 9)]),
        ("達喜", "带上达喜", [(2, 4)]),
        ("Ménière", unicodedata.normalize("NFD", "a Ménière b"), [(2, 11)]),
        (unicodedata.normalize("NFD", "Việt"), "Vi\u00ea\u0323t", [(0, 5)]),
        ("Barre", "Barre\u0301 Barré", []),
        ("café", "cafe\u0301s", []),
        ("가", unicodedata.normalize("NFD", "각") + "각", []),
        ("吉兰·巴雷", "吉兰•巴雷，吉兰・巴雷", [(0, 5), (6, 11)]),
        ("Crohn's", "Crohn’s", [(0, 7)]),
        ("5-FU", "５–ｆｕ", [(0, 4)]),
        ("100mg", "100㎎", [(0, 4)]),
        ("m", "㎎", []),
        ("Advil", "Advil™", [(0, 5)]),
        ("strasse", "Straße", [(0, 6)]),
        ("PM2", "今天PM2.5很高，PM2。PM2.", [(10, 13), (14, 17)]),
        ("500", "1,500 2.500 1，500", [(14, 17)]),
        ("达喜", "带上达\n喜，达 \r\n喜", [(2, 5), (6, 11)]),
        ("维生素B12", "维生素\nB12", [(0, 7)]),
        ("达喜", "达\n\n喜 达\r\n \r\n喜 达 喜", []),
        ("Blue Fern", "Blue\n\nFern Blue\nFern", [(11, 20)]),
    ],
)
def test_what_readers_take_for_one_word_is_one(word, text, expected):
    assert found([word], text) == expected


@given(st.text("éeE\u0301\u0323達达각ｶﾞ㎎ß \n", max_size=10), st.sampled_from(["NFC", "NFD"]), st.data())
def test_the_unicode_form_changes_no_match(text, form, data):
    start = data.draw(st.integers(0, len(text)))
    lexicon, other = Lexicon([Entry(text[start : start + 3].strip() or "e")]), unicodedata.normalize(form, text)
    words = [[unicodedata.normalize("NFD", t[m.start : m.end]) for m in lexicon.find(t)] for t in (text, other)]
    assert words[0] == words[1]


def test_the_table_of_traditional_characters_is_opencc_s():
    converter = opencc.OpenCC("t2s")
    characters = list(map(chr, range(0x4E00, 0xA000)))
    assert [key_of(converter.convert(character)) for character in characters] == list(map(key_of, characters))


def test_a_force_replaces_the_word_s_other_force_and_says_so(caplog):
    lexicon = Lexicon()
    lexicon.add("苹果", "FOOD")
    lexicon.force("苹果", "DRUG")
    lexicon.force("蘋果", "DISEASE")
    assert brief(lexicon) == [("蘋果", "DISEASE", "force"), ("苹果", "FOOD", "curated")]
    assert caplog.messages == ["Forcing 蘋果 as DISEASE replaced its force as DRUG."]


def test_a_block_leaves_the_model_what_it_read_until_the_word_gets_another_entry():
    def read():
        return [(row[3], list(Strength)[row[4]]) for row in lexicon.scan(["達喜"], ["A", "B"])]

    lexicon = Lexicon([Entry("达喜", "A")])
    lexicon.block("达喜", "A")
    assert read() == [(0, "bulk"), (0, "block")]
    lexicon.force("达喜", "A")
    lexicon.block("达喜", "A")
    assert read() == [(0, "curated"), (0, "bulk"), (0, "block")]
    lexicon.add("达喜", "B")
    assert read() == [(0, "block"), (1, "curated")]


@pytest.mark.parametrize("strength", list(Strength))
def test_a_list_undoes_no_correction(strength):
    words = [Entry(word, "A", strength) for word in ("甲", "乙", "丙", "丁")]
    lexicon = Lexicon(Entry(entry.word, "A") for entry in words)
    lexicon.block("甲", "A")
    lexicon.remove("乙")
    lexicon.add("丙", "A")
    lexicon.add_list(words)
    assert brief(lexicon) == [("丁", "A", strength), ("丙", "A", "curated"), ("甲", "A", "block")]


def test_a_list_renews_ids_and_weakens_nothing():
    lexicon = Lexicon([Entry("甲", "A", "force", "1"), Entry("乙", "A", "bulk", "2")])
    lexicon.add("乙", "A")
    lexicon.add_list([Entry("甲", "A", "bulk", "3"), Entry("甲", "B", "force"), Entry("乙", "A", "bulk", "4")])
    assert [entry[:4] for entry in lexicon] == [
        ("乙", "A", "curated", "4"),
        ("甲", "A", "force", "3"),
        ("甲", "B", "curated", ""),
    ]


def test_an_alias_takes_the_name_of_its_id_or_the_id_of_its_name():
    lexicon = Lexicon([Entry("阿司匹林", "DRUG", id="007")])
    assert lexicon.add("拜阿司匹灵", "DRUG", id="007")[3:5] == ("007", "阿司匹林")
    assert lexicon.add("aspirin", "DRUG", name="阿司匹林")[3:5] == ("007", "阿司匹林")
    lexicon.add("aspirin", "DRUG", id="008")
    lexicon.force("aspirin", "DRUG")
    assert [entry[2:4] for entry in lexicon.lookup("aspirin")] == [("force", "007"), ("force", "008")]
    assert [entry.word for entry in lexicon.search("007")] == ["aspirin", "拜阿司匹灵", "阿司匹林"]
    with pytest.raises(LexiconError, match="id 7 is not text"):
        lexicon.add("x", "DRUG", id=7)


def test_acronyms_match_their_case_in_english_only():
    def types(text):
        return [match.entry.type for match in lexicon.find(text)]

    lexicon = Lexicon(cased_acronyms=True)
    lexicon.update([("US", "LOC", "curated"), ("ASPIRIN", "DRUG", "curated")])
    assert (types("tell us"), types("the ＵＳ"), types("aspirin")) == ([], ["LOC"], ["DRUG"])
    lexicon.block("us", "LOC")
    assert [match.entry[:3] for match in lexicon.find("US us")] == [("US", "LOC", "curated"), ("us", "LOC", "block")]
    assert (brief(lexicon.remove("us")), types("US")) == ([("us", "LOC", "block")], ["LOC"])

    lexicon = Lexicon([Entry("CT", "TEST")])
    assert types("做ct") == ["TEST"]
    lexicon.add("CT", "TEST", match_case=True)
    assert (types("做ct"), types("做CT")) == ([], ["TEST"])


def test_a_new_type_must_be_asked_for_and_a_failed_edit_makes_none():
    lexicon = Lexicon(types=["LOC"])
    with pytest.raises(LexiconError, match="new_type=True"):
        lexicon.add("苹果", "FOOD")
    with pytest.raises(LexiconError, match="visible characters"):
        lexicon.add("", "FOD", new_type=True)
    lexicon.add("苹果", "FOOD", new_type=True)
    lexicon.force("香蕉", "food")
    lexicon.add("青岛", "loc", new_type=True)
    assert lexicon.rule_types == ["FOOD"]


@given(st.lists(st.text("青岛a1.\u0301㎎ \n\u200b\uffff", max_size=6), max_size=5), st.data())
def test_a_text_s_matches_do_not_depend_on_its_batch(texts, data):
    joined = "\uffff".join(texts)
    starts = data.draw(st.lists(st.integers(0, len(joined)), max_size=6))
    words = (joined[start : start + length] for start in starts for length in (1, 2, 3))
    lexicon = Lexicon(Entry(word) for word in words if key_of(word))
    lexicon.add("^1|a$", pattern=True)
    assert lexicon.occurrences(texts).matches() == list(map(lexicon.find, texts))


def test_matching_does_not_change_what_is_pickled():
    lexicon = Lexicon([Entry("青岛")])
    before = pickle.dumps(lexicon)
    assert lexicon.find("青岛") == pickle.loads(before).find("青岛") != []
    assert pickle.dumps(lexicon) == before
