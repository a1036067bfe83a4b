"""The boundary architecture from end to end: on parsed files with no parser, and on raw text with spaCy."""

import json
import os
import re
import shutil
import sys
from itertools import accumulate

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from tiny import EIGHT_SENTENCES, spans, without_project, write_records

from lexbert.configuration_boundary import BoundaryConfig
from lexbert.errors import InputError
from lexbert.lexicon_entries import Entry, Strength
from lexbert.loading import load
from lexbert.pipeline_lexbert import LexBertPipeline
from lexbert.tagging import tag
from lexbert.text import ParserError, Word
from lexbert.tokenization_boundary import PARSER_VARIABLE, find_pipeline, load_pipeline, parse
from lexbert.train import train

pytestmark = pytest.mark.xdist_group("boundary")

TINY = {"architecture": "boundary", "hidden_size": 20, "layers": 2, "lr": 1e-2, "eval_every": 100}
SENTENCES = [
    "他/PN/O 去/VV/O 青岛/NR/S-LOC",
    "船/NN/O 到/VV/O 青岛/NR/B-LOC 港/NN/E-LOC",
    "苹果/NN/B-ORG 公司/NN/E-ORG 在/P/O 青岛/NR/S-LOC 济南/NR/S-LOC",
    "我们/PN/O 吃/VV/O 苹果/NN/O",
]


def parsed(sentence):
    """A sentence's text and words. Each word depends on the one before it."""
    words, tags, _ = zip(*(word.split("/") for word in sentence.split()), strict=True)
    ends = accumulate(map(len, words))
    return "".join(words), [
        Word(e - len(w), e, t, n - 1) for n, (w, t, e) in enumerate(zip(words, tags, ends, strict=True))
    ]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    path = tmp_path_factory.mktemp("parsed") / "data.txt"
    blocks = (
        "".join("{} [POS]{} {} {} DEP\n".format(*word.split("/"), n) for n, word in enumerate(sentence.split()))
        for sentence in SENTENCES
    )
    path.write_text("\n".join(blocks), "utf-8")
    return path


@pytest.fixture(scope="module")
def folder(data):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "spacy", None)
        train(data, data, data.with_name("model"), epochs=60, **TINY)
    return data.with_name("model")


def test_parsed_files_train_with_no_parser_and_score_through_the_commands(lexbert, folder, data):
    scores = json.loads(lexbert("evaluate", folder, data, "--json").out)
    assert (scores["f1"], scores["per_type"]["LOC"]["support"]) == (1, 4)


def test_a_model_from_another_parser_says_so(lexbert, folder, data, tmp_path):
    assert "another parser's words" in lexbert("tag", folder, stdin="他去青岛".encode()).err
    (tmp_path / "other.txt").write_text(data.read_text("utf-8").replace("[POS]", "[POS]U"), "utf-8")
    assert "another tag set" in lexbert("evaluate", folder, tmp_path / "other.txt").err
    with pytest.raises(InputError, match="dev or test is not"):
        train(data, write_records(tmp_path / "raw.jsonl", EIGHT_SENTENCES), tmp_path / "model", **TINY)


def test_the_card_s_code_runs(folder):
    scope = {"folder": str(folder)}
    exec(re.search(r"```python\n(.*?)```", (folder / "README.md").read_text("utf-8"), re.DOTALL)[1], scope)
    assert "蓝蕨科技" in scope["ner"].tokenizer.lexicon


@pytest.mark.parametrize("side", ["left", "right"])
def test_padding_never_changes_a_result(folder, side):
    model, tokenizer = load(folder)
    tokenizer.lexicon.force("果公", "LOC")
    texts, parses = zip(*map(parsed, SENTENCES), ("", []), strict=True)

    def run(texts, parses):
        inputs = tokenizer(texts, parses=parses, padding=True, padding_side=side, return_tensors="pt")
        attended = inputs["attention_mask"] == 1
        output = model(**inputs, labels=torch.where(attended, 0, -100))
        return [row[mask].exp() for row, mask in zip(output.logits, attended, strict=True)], output.loss

    alone = [run([text], [words]) for text, words in zip(texts, parses, strict=True)]
    together, loss = run(texts, parses)
    torch.testing.assert_close(together, [rows[0] for rows, _ in alone], atol=1e-4, rtol=0)
    sizes = [len(words) + 2 * ("果公" in text) for text, words in zip(texts, parses, strict=True)]  # force cuts two
    total = sum(one * size for (_, one), size in zip(alone, sizes, strict=True))
    torch.testing.assert_close(loss, total / sum(sizes), atol=1e-4, rtol=1e-4)


def test_force_cuts_words_and_block_removes_entities(folder):
    model, tokenizer = load(folder)
    ner = LexBertPipeline(model=model, tokenizer=tokenizer, aggregation_strategy="simple")
    text, words = parsed(SENTENCES[2])
    assert spans(ner(text, parses=words)) == [(0, 4, "ORG"), (5, 7, "LOC"), (7, 9, "LOC")]
    tokenizer.lexicon.force("司在", "LOC")
    tokenizer.lexicon.block("济南", "LOC")
    found = spans(ner(text, parses=words))
    assert (3, 5, "LOC") in found
    assert (7, 9, "LOC") not in found
    explained = ner(text, parses=words, explain=True)
    assert [entity["found_without_entries"] for entity in explained if entity["word"] == "司在"] == [False]


def test_an_entry_counts_by_its_bonus_and_a_curated_one_cuts_words(folder):
    model, tokenizer = load(folder)
    text, words = parsed(SENTENCES[3])

    def found(entry, **bonuses):
        tokenizer.lexicon = [entry]
        model.config.update({"curated_bonus": 0, "bulk_bonus": 0} | bonuses)
        return spans(tag(model, tokenizer, [text], parses=[words])[0])

    assert model.config.curated_bonus > model.config.bulk_bonus
    assert found(Entry("苹果", "ORG", Strength.CURATED)) == []
    assert found(Entry("苹果", "ORG", Strength.CURATED), bulk_bonus=50) == [(3, 5, "ORG")]
    assert found(Entry("苹果", "ORG", Strength.BULK), bulk_bonus=50) == [(3, 5, "ORG")]
    assert (1, 3, "LOC") in found(Entry("们吃", "LOC", Strength.CURATED), bulk_bonus=50)
    assert found(Entry("们吃", "LOC", Strength.BULK), bulk_bonus=50) == []


def test_the_command_adds_a_curated_entry_with_no_warning(lexbert, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert "no evidence" not in lexbert("lexicon", "add", copy, "上海", "LOC").err
    assert load(copy)[1].marking == "decoding"


def test_dev_with_enough_entities_fits_the_threshold_whatever_its_white_space(data, tmp_path):
    lines = (
        f"{n} [POS]CD O 0 DEP\nkm [POS]M O 1 DEP\nto [POS]P O 1 DEP\n青岛 [POS]NR S-LOC 1 DEP\n" for n in range(50)
    )
    (tmp_path / "dev.txt").write_text("\n".join(lines), "utf-8")
    train(data, tmp_path / "dev.txt", tmp_path / "model", epochs=30, lexicon=[Entry("岛", "ORG")], **TINY)
    model, tokenizer = load(tmp_path / "model")
    assert 0.25 <= model.config.threshold <= 0.5
    text, words = parsed(SENTENCES[0])
    assert spans(tag(model, tokenizer, [text], parses=[words])[0]) == [(2, 4, "LOC")]


@pytest.mark.parametrize("setting", [{"threshold": 0.0}, {"temperature": 0}])
def test_decoding_settings_are_checked(setting):
    with pytest.raises(ValueError, match="Give a number"):
        BoundaryConfig(**setting)


def test_white_space_inside_an_entity_stays_in_it(folder):
    words = [Word(1, 2, "NN", -1), Word(2, 3, "VV", 0), Word(4, 6, "NR", 1), Word(7, 8, "NN", 2)]
    [[entity]] = tag(*load(folder), [" 船到 青岛 港 "], parses=[words])
    assert entity["word"] == "青岛 港"
    assert 0.5 < entity["score"] < 1


@pytest.mark.parametrize("graph", [False, True])
@pytest.mark.parametrize("edges", [False, True])
def test_the_rows_of_table_1(data, tmp_path, graph, edges):
    train(data, data, tmp_path / "model", epochs=1, graph_attention=graph, boundary_loss=edges, **TINY)
    model, tokenizer = load(tmp_path / "model")
    text, words = parsed(SENTENCES[2])
    chain, flat = (
        tokenizer(text, parses=p, return_tensors="pt") for p in (words, [w._replace(head=-1) for w in words])
    )
    assert torch.equal(model(**chain).logits, model(**flat).logits) != graph
    assert any("tail_gru" in name for name in model.state_dict()) == edges
    model.train()(**chain, labels=torch.zeros_like(chain["input_ids"])).loss.backward()
    assert [name for name, parameter in model.named_parameters() if parameter.grad is None] == []


def test_vectors_start_the_embeddings_and_bring_unseen_words(data, tmp_path):
    (tmp_path / "vectors.txt").write_text("3 2\n青岛 1 3\n上海 5 2\n海 0 1\n", "utf-8")
    record = train(data, data, tmp_path / "model", epochs=1, vectors=tmp_path / "vectors.txt", **TINY)
    inputs = load(tmp_path / "model")[1]("上海", parses=[Word(0, 2, "NR", -1)])
    weights = load_file(tmp_path / "model" / "model.safetensors")
    assert weights["boundary.word_embeddings.weight"][inputs["word_input_ids"][1]].round().tolist() == [1, -1]
    assert weights["boundary.character_embeddings.weight"][inputs["input_ids"][2]].round().tolist() == [-1, 1]
    assert record["settings"]["vectors"] == "vectors.txt"


def test_an_encoder_s_vectors_bring_general_words_and_the_model_then_needs_no_encoder(
    encoder, data, tmp_path, monkeypatch
):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr("lexbert.training.encoder_vectors.CHINESE_WORDS", 1000)
    source = shutil.copytree(encoder(), tmp_path / "encoder")
    train(data, data, tmp_path / "model", epochs=60, vectors=source, **TINY)
    shutil.rmtree(source)
    model, tokenizer = load(tmp_path / "model")
    assert "北京" in tokenizer.word_rows
    text, words = parsed(SENTENCES[1])
    assert spans(tag(model, tokenizer, [text], parses=[words])[0]) == [(2, 5, "LOC")]


def test_a_missing_parser_gives_its_install_command(monkeypatch):
    monkeypatch.delenv(PARSER_VARIABLE, raising=False)
    with pytest.raises(ParserError, match="python -m spacy download zh_absent"):
        find_pipeline("zh_absent")
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(ParserError, match="pip install spacy"):
        load_pipeline("zh_absent")


@pytest.fixture(scope="module")
def pipeline():
    try:
        return find_pipeline("zh_core_web_md")
    except ParserError as error:
        if PARSER_VARIABLE in os.environ:
            raise
        pytest.skip(str(error))


@given(st.lists(st.text("他去青岛𠮷ab1。 \n\t\u3000\u200b", max_size=12), max_size=3))
def test_parsed_words_cover_all_but_white_space(pipeline, texts):
    for text, words in zip(texts, parse(pipeline, texts), strict=True):
        assert "".join(text[word.start : word.end] for word in words) == "".join(text.split())
        assert all(-1 <= word.head < len(words) for word in words)


def test_a_parser_s_folder_must_be_findable_by_its_name(pipeline, data, tmp_path, monkeypatch):
    monkeypatch.delenv(PARSER_VARIABLE, raising=False)
    with pytest.raises(InputError, match=f"set {PARSER_VARIABLE}="):
        train(data, data, tmp_path / "model", parser=pipeline.path, **TINY)


def test_raw_text_through_spacy_and_stock_transformers(pipeline, tmp_path, caplog):
    cut_word = ("我们在上班", [(1, 2, "ORG")])
    sentences = [EIGHT_SENTENCES[n] for n in (0, 2, 4)] + [
        cut_word,
        ("天气很好。" * 4 + "他去了青岛", [(23, 25, "LOC")]),
    ]
    raw = write_records(tmp_path / "raw.jsonl", sentences)
    record = train(raw, raw, tmp_path / "model", epochs=60, **TINY)
    assert "cannot be learned as labelled: 1" in caplog.text
    assert (record["dev"]["precision"], record["dev"]["recall"]) == (1, 0.8)

    results = without_project(tmp_path, "raw", ["fine_tune=model", "use=model", "reload=model-copy"])
    used = results["use=model"]
    assert (used["model_type"], used["base_model"]) == ("lexbert-boundary", True)
    assert used["tagged"] == [used["tagged"][0]] * 8
    assert used["tagged"][0][2:] == [[["青岛", "LOC", 1003]], []]
    assert ["天气", "ORG", 4] in results["reload=model-copy"][0]
    assert results["fine_tune=model"]["tagged"][0] == [["青岛", "CITY", 2]]
