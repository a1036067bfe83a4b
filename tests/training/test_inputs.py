import pytest
from tiny import records

from lexbert import Entry
from lexbert.errors import InputError
from lexbert.training.inputs import read_inputs
from lexbert.training.lexbert_steps import new_tagger
from lexbert.training.settings import Settings

QINGDAO = records([("青岛", [(0, 2, "LOC")])])


def read(train=QINGDAO, dev=None, test=None, text=None, lexicon=(), known=(), **options):
    return read_inputs(train, dev, test, text, "text", lexicon, known, Settings(**options))


def entries(**options):
    return [entry for table in read(**options).tables.values() for entry in table]


def test_training_names_enter_the_lexicon_only_on_request():
    assert entries(lexicon=[Entry("济南", "loc")]) == [Entry("济南", "LOC")]
    assert entries(add_training_names=True) == [Entry("青岛", "LOC")]


def test_the_general_dictionary_comes_with_its_name_types():
    assert {Entry("青岛", "LOC"), Entry("天气", "WORD")} < set(entries(general_lexicon=True))


def test_several_files_are_one_corpus_whatever_the_case_of_their_types():
    inputs = read([QINGDAO * 2, records([("济南", [(0, 2, "loc")])])])
    assert inputs.types == ["LOC"]
    assert [example.entities[0].type for example in inputs.splits.train] == ["LOC"] * 3


def test_without_dev_a_seeded_tenth_is_held_out_with_no_text_on_both_sides():
    rows = records((f"{spelling}{n}", [(0, 1, "LOC")]) for n in range(100) for spelling in ("a", "A ", "Ａ"))
    train, dev, _, chooses = read(rows).splits
    numbers = [{example.text[1:].strip() for example in split} for split in (train, dev)]
    assert (len(train), len(dev), chooses) == (270, 30, False)
    assert not numbers[0] & numbers[1]
    assert read(rows).splits.dev == dev != read(rows, seed=1).splits.dev


def test_the_only_sentence_of_a_type_is_never_held_out():
    rows = records((f"a{n}", [(0, 1, f"T{n}")]) for n in range(30))
    assert read(rows).splits.dev == []


def test_partial_records_train_and_are_never_scored(caplog):
    partial = [row | {"partial": True} for row in records((f"a{n}", [(0, 1, "LOC")]) for n in range(30))]
    assert (len(read(partial).splits.train), read(partial).splits.dev) == (30, [])
    assert [example.text for example in read(partial, dev=partial + QINGDAO).splits.dev] == ["青岛"]
    assert "partial labels cannot be scored: 30" in caplog.text
    with pytest.raises(InputError, match="all its labels are partial"):
        read(dev=partial)
    with pytest.raises(InputError, match="row 1: 'partial' is 'no'"):
        read([QINGDAO[0] | {"partial": "no"}])


def test_a_dictionary_gives_the_types_only_where_labels_do_not():
    lexicon = [Entry("苹果", "ORG"), Entry("天气")]
    assert read(None, text=["苹果"], lexicon=lexicon).types == ["ORG"]
    assert read(None, text=["苹果"], lexicon=lexicon, known=["PER"]).types == ["PER", "ORG"]
    assert read(text=["苹果"], lexicon=lexicon).types == ["LOC"]
    with pytest.raises(InputError, match="TYPE=FILE"):
        read(None, text=["苹果"], lexicon=lexicon[1:])
    with pytest.raises(InputError, match="nothing to learn from"):
        read(None, lexicon=lexicon)


@pytest.mark.parametrize(
    ("text", "model_type", "by_character"),
    [
        ("青岛 CT", "bert", True),
        ("Paris in 2024", "bert", False),
        ("青岛", "xlm-roberta", True),
        ("青岛", "roberta", False),
    ],
)
def test_the_text_and_the_vocabulary_decide_how_to_read(encoder, text, model_type, by_character):
    inputs = read(records([(text, [(0, 2, "LOC")])]))
    assert new_tagger(inputs, Settings(encoder=encoder(model_type), marking="fused"))[1].by_character == by_character
