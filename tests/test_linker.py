"""The linker, on made-up operations: an organ, an action, and wordings that only aliases can teach."""

import copy
import pickle
import random
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from operations import ALIASES, TABLE, UNSEEN

from lexbert import Entry, Lexicon, linker
from lexbert.lexicon_entries import LexiconError
from lexbert.linker import Linkers, Weights, units_of
from lexbert.spans import ScoredSpan
from lexbert.tagging_entities import entities_of, link_entities, link_names


@pytest.fixture(scope="module")
def taught():
    lexicon = Lexicon(TABLE)
    lexicon.update(ALIASES)
    Linkers.of(lexicon).learn_all()
    return lexicon


@pytest.fixture
def lexicon(taught):
    return copy.copy(taught)


def linked(lexicon, *names, link=True):
    return link_names(lexicon, names, "LOC", 3, link)


def test_aliases_teach_it_names_that_nobody_listed(lexicon):
    def share_right(lexicon):
        found = linked(lexicon, *(entry.word for entry in UNSEEN), link=False)
        return sum(e["near"][0]["id"] == own.id for e, own in zip(found, UNSEEN, strict=True)) / len(UNSEEN)

    assert share_right(Lexicon(TABLE)) < 0.6 < 0.95 < share_right(lexicon)


def test_only_link_gives_an_id_and_only_from_the_cut_off(lexicon):
    words = [entry.word for entry in UNSEEN]
    assert not any("id" in entity for entity in linked(lexicon, *words, link=False))
    pairs = [pair for pair in zip(linked(lexicon, *words), UNSEEN, strict=True) if "id" in pair[0]]
    assert len(pairs) > len(UNSEEN) / 2
    assert all(entity["id"] == own.id and entity["link_score"] >= 0.9 and "near" not in entity for entity, own in pairs)
    assert not any("id" in entity for entity in linked(lexicon, *words, link=1.0))
    assert "link_score" not in linked(lexicon, ALIASES[0].word)[0]
    with pytest.raises(ValueError, match="cut-off"):
        linked(lexicon, "a", link=90)


def test_a_name_that_the_table_lacks_does_not_get_its_neighbour():
    gone = {entry.id for entry in UNSEEN[:15]}
    lexicon = Lexicon(entry for entry in [*TABLE, *ALIASES] if entry.id not in gone)
    assert not any(
        "id" in entity for entity in linked(lexicon, *(entry.word for entry in UNSEEN[:15]), "天气", "", "？")
    )


def test_with_too_few_aliases_it_links_nothing_and_says_how_many_to_confirm(caplog):
    lexicon = Lexicon([*TABLE, *ALIASES[:20]])
    for _ in range(2):
        [entity] = linked(lexicon, TABLE[0].word + "啊", link=0.01)
    assert ("id" in entity, entity["near"][0]["id"]) == (False, TABLE[0].id)
    assert caplog.text.count("30 more aliases of LOC") == 1


def test_a_name_can_have_several_answers():
    rng, lexicon = random.Random(0), Lexicon(TABLE)
    *pairs, new = [rng.sample(TABLE, 2) for _ in range(200)]
    lexicon.update(own._replace(word="+".join(e.word for e in pair), name="") for pair in pairs for own in pair)
    [entity] = linked(lexicon, "+".join(entry.word for entry in new), link=0.5)
    assert dict(zip(entity["ids"], entity["names"], strict=True)) == {entry.id: entry.word for entry in new}


def test_a_rejected_guess_never_comes_back_and_follows_a_new_code(lexicon, tmp_path):
    word, _, _, right, *_ = UNSEEN[0]
    lexicon.reject(word, "LOC", id=right)
    lexicon.load_table("lists", [entry._replace(id=entry.id + "x" * (entry.id == right)) for entry in TABLE])
    lexicon.save(tmp_path / "lexicon.txt")
    lexicon = Lexicon.load(tmp_path / "lexicon.txt")
    [entity] = linked(lexicon, word)
    assert right + "x" not in [entity.get("id"), *(near["id"] for near in entity.get("near", ()))]
    assert word not in lexicon
    lexicon.reject(word, "LOC")
    assert not {"id", "near"} & linked(lexicon, word)[0].keys()
    lexicon.add(word, "LOC", id=right + "x")
    assert (linked(lexicon, word)[0]["id"], list(lexicon.contents.rejections())) == (right + "x", [])
    with pytest.raises(LexiconError, match="no guess"):
        lexicon.reject(word, "LOC")


def test_rejections_teach_it_about_other_names(lexicon):
    *rejected, new = [entry._replace(word=f"拟{entry.word}") for entry in UNSEEN]
    before = linked(lexicon, new.word, link=False)[0]["near"][0]["similarity"]
    lexicon.reject_all(rejected)
    assert linked(lexicon, new.word, link=False)[0]["near"][0]["similarity"] < before - 0.3


def test_it_is_stored_so_that_loading_does_not_train(lexicon, tmp_path, monkeypatch):
    expected = linked(lexicon, *(words := [entry.word for entry in UNSEEN]))
    lexicon.save(path := tmp_path / "lexicon.txt")
    with monkeypatch.context() as patch:
        patch.delattr(Weights, "learned")
        assert linked(Lexicon.load(path), *words) == linked(pickle.loads(pickle.dumps(lexicon)), *words) == expected
    for damaged in ("{", "[]", '{"format": 1, "types": {"LOC": {"dense": [1, 2]}}}'):
        (tmp_path / "linker.json").write_text(damaged)
        assert linked(Lexicon.load(path), *words) == expected


def test_in_the_background_a_caller_gets_the_earlier_linker_until_the_new_one_is_ready(lexicon, monkeypatch):
    linkers, may_learn, has_learned = Linkers.of(lexicon), threading.Event(), threading.Event()
    earlier, learn = linkers.for_type("LOC"), linker.Linker.learn
    linkers.update_in_background(has_learned.set)
    monkeypatch.setattr(linker.Linker, "learn", lambda *given: may_learn.wait() and learn(*given))
    lexicon.update(UNSEEN)
    assert linkers.for_type("LOC") is earlier
    may_learn.set()
    assert has_learned.wait(60)
    assert linkers._updated("LOC") is linkers.for_type("LOC") is not earlier


def ids_in(text, words, lexicon, link=True):
    starts = [0]
    for word in words:
        starts.append(text.index(word, starts[-1] + bool(starts[1:])))
    spans = [ScoredSpan(start, start + len(word), "LOC", 1.0) for start, word in zip(starts[1:], words, strict=True)]
    entities = entities_of(text, spans, lexicon)
    link_entities([text], [entities], lexicon, 1, link)
    return [entity.get("id") for entity in entities]


@pytest.mark.parametrize(
    ("text", "words", "expected"),
    [
        ("多发性硬化（MS）复发。MS", ["多发性硬化", "MS", "MS"], ["G35"] * 3),
        ("二尖瓣狭窄(以下简称“二狭”)，二狭", ["二尖瓣狭窄", "二狭", "二狭"], ["I05"] * 3),
        ("多发性硬化（MS）", ["多发性硬化（MS）"], ["G35"]),
        ("Some have mitral stenosis (MS), and MS", ["MS", "MS"], ["I05"] * 2),
        ("Mitral stenosis (CT) and CT", ["Mitral stenosis", "CT", "CT"], ["I05", None, None]),
        ("多发性硬化（复发）", ["多发性硬化", "复发"], ["G35", None]),
        ("MS", ["MS"], [None]),
        ("Apple Inc. and Apple Bank", ["Apple Inc.", "Apple Bank"], ["AAPL", None]),
    ],
)
def test_what_the_text_itself_says(text, words, expected):
    rows = {"G35": "多发性硬化|MS", "I05": "二尖瓣狭窄|mitral stenosis|MS", "AAPL": "Apple"}
    lexicon = Lexicon(Entry(word, "LOC", id=own) for own, names in rows.items() for word in names.split("|"))
    assert ids_in(text, words, lexicon) == expected
    assert ids_in(text, words, lexicon, link=False) == [
        own if word in lexicon and word != "MS" else None for word, own in zip(words, expected, strict=True)
    ]


def test_a_name_in_a_table_of_another_type_is_a_candidate_and_no_link(lexicon):
    lexicon.add(UNSEEN[0].word, "ORG", id="other")
    [entity] = linked(lexicon, UNSEEN[0].word)
    assert [near["id"] for near in entity["near"]][:2] == ["other", UNSEEN[0].id]


names = st.text("ab s1青岛，𠮷é", max_size=8)


@given(st.lists(names, max_size=4), names)
def test_a_name_has_the_same_units_in_any_batch(others, name):
    together = units_of([*others, name, *others])
    assert list(together[together >> 32 == len(others)] & linker.UNIT) == list(units_of([name]))


@given(st.lists(st.tuples(names.filter(str.strip), st.sampled_from("123")), max_size=6), st.lists(names, max_size=4))
def test_any_dictionary_gives_its_own_concepts_best_first(rows, words):
    lexicon = Lexicon(Entry(word, "LOC", id=own) for word, own in rows)
    for entity in linked(lexicon, *words):
        scores = [near["similarity"] for near in entity.get("near", ())]
        assert scores == sorted(scores, reverse=True)
        assert {near["id"] for near in entity.get("near", ())} <= {own for _, own in rows}
