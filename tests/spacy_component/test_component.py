import shutil

import pytest
import spacy


@pytest.fixture
def nlp(lexbert, checkpoint):
    lexbert("lexicon", "add", checkpoint, "青岛", "LOC", "--id", "0532", "--name", "青岛市")
    nlp = spacy.blank("xx")  # it splits only at spaces, so every entity is inside a token
    nlp.add_pipe("lexbert", config={"model": str(checkpoint)})
    return nlp


def test_entities_with_their_ids(nlp):
    doc = nlp("从济南回青岛 好")
    assert doc.text == "从济南回青岛 好"
    assert [(e.text, e.label_, e.id_, e.kb_id_) for e in doc.ents] == [
        ("济南", "LOC", "", ""),
        ("青岛", "LOC", "0532", "0532"),
    ]
    assert [span.text for span in doc.spans["lexbert"]] == ["济南", "青岛"]
    assert doc.spans["lexbert"].attrs["entities"][1]["name"] == "青岛市"
    assert len(spacy.tokens.Doc(nlp.vocab).from_bytes(doc.to_bytes()).ents) == 2


def test_pipe_tags_in_batches_and_keeps_other_components_entities(nlp, monkeypatch):
    from lexbert import spacy_component as component

    sizes, tag = [], component.tag
    monkeypatch.setattr(component, "tag", lambda *args, **_: sizes.append(len(args[2])) or tag(*args))
    nlp.add_pipe("entity_ruler", first=True).add_patterns(
        [{"label": "X", "pattern": word} for word in ("好", "去青岛")]
    )
    docs = list(nlp.pipe(["好 去青岛", "", "鲁"], batch_size=2))
    assert [[(e.text, e.label_) for e in doc.ents] for doc in docs] == [
        [("好", "X"), ("青岛", "LOC")],
        [],
        [("鲁", "LOC")],
    ]
    assert sizes == [2, 1]


def test_a_saved_pipeline_keeps_its_edits_and_needs_no_other_folder(checkpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nlp = spacy.blank("xx")
    nlp.add_pipe("lexbert", config={"model": checkpoint.name}).tokenizer.lexicon.force("北京", "ORG", id="010")
    nlp.to_disk("saved")
    shutil.rmtree(checkpoint)
    monkeypatch.chdir(tmp_path / "saved")
    for word, expected in (("天气", [("北京", "010")]), ("很好", [("北京", "010"), ("天气", "")])):
        nlp = spacy.load(".")
        assert [(span.text, span.id_) for span in nlp("北京天气很好").ents] == expected
        nlp.get_pipe("lexbert").tokenizer.lexicon.force(word, "ORG")
        nlp.to_disk(".")
