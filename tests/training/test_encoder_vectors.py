import shutil
import sys
from collections import Counter

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from lexbert.errors import InputError
from lexbert.training import encoder_vectors
from lexbert.training.encoder_vectors import distill_vectors, names_encoder

CHINESE = Counter({"去船": 2, "船去": 1, "龘龘": 2})


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    rows = [["青岛", "9", "ns"], ["济南", "10", "ns"], ["咖啡", "8", "n"], ["的", "99", "uj"]]
    monkeypatch.setattr(encoder_vectors, "jieba_rows", lambda: rows)
    monkeypatch.setattr(encoder_vectors, "CHINESE_WORDS", 2)
    monkeypatch.setattr(encoder_vectors, "has_native_bf16", lambda device: False)
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", tmp_path / "cache")
    return tmp_path / "cache"


def test_the_words_are_the_common_the_repeated_and_the_encoder_s_own(encoder):
    rows = distill_vectors(encoder(), CHINESE, print).rows
    assert {"济南", "青岛", "去船", "咖", "Paris"} <= rows.keys()
    assert not {"咖啡", "船去", "龘龘", "[CLS]", "##ian", " "} & rows.keys()
    assert rows["Ａ"] == rows["A"] == rows["a"]
    assert rows["Paris"] != rows["paris"]


def test_general_and_training_words_lie_as_in_the_encoder_s_lower_half(encoder):
    words = ["青岛", "去船", "咖", "Paris"]
    rows, table = distill_vectors(encoder(), CHINESE, print)
    model, tokenizer = AutoModel.from_pretrained(encoder()), AutoTokenizer.from_pretrained(encoder())
    outputs = (model(**tokenizer(word, return_tensors="pt"), output_hidden_states=True) for word in words)
    states = torch.stack([output.hidden_states[1][0, 1:-1].mean(dim=0) for output in outputs])
    vectors = torch.tensor(table[[rows[word] for word in words]])
    torch.testing.assert_close(torch.pdist(vectors), torch.pdist(states), atol=0.01, rtol=0)


@pytest.mark.parametrize("model_type", ["bert", "roberta", "xlm-roberta", "modernbert"])
def test_other_languages_need_no_jieba(encoder, monkeypatch, model_type):
    monkeypatch.setattr(encoder_vectors, "jieba_rows", sys.exit)
    rows, table = distill_vectors(encoder(model_type), Counter({"lives": 2, "in": 2}), print)
    assert not np.allclose(table[rows["lives"]], table[rows["in"]])


def test_general_vectors_are_kept_for_the_same_weights(encoder, cache, tmp_path):
    first = distill_vectors(encoder(), CHINESE, print)
    [file] = cache.rglob("*.safetensors")
    written = file.stat().st_ino
    assert np.array_equal(distill_vectors(encoder(), CHINESE, print).table, first.table)
    assert file.stat().st_ino == written
    file.write_bytes(b"cut short")
    assert np.array_equal(distill_vectors(encoder(), CHINESE, print).table, first.table)

    other = shutil.copytree(encoder(), tmp_path / "other")
    AutoModel.from_config(AutoModel.from_pretrained(other).config).save_pretrained(other)
    assert not np.allclose(distill_vectors(str(other), CHINESE, print).table, first.table)


def test_a_cache_that_cannot_be_written_is_only_a_warning(encoder, cache, caplog):
    cache.write_text("a file")
    assert "青岛" in distill_vectors(encoder(), CHINESE, print).rows
    assert "cannot be kept" in caplog.text


def test_what_names_an_encoder(encoder, tmp_path):
    assert all(map(names_encoder, [encoder(), "google-bert/bert-base-chinese", "bert-base-chinese", "a/b-v1.5"]))
    assert not any(map(names_encoder, [str(tmp_path), str(tmp_path / "absent"), "zh_core_web_md", "data/absent.txt"]))
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(InputError, match="gpt2 encoders are not supported"):
        distill_vectors(str(tmp_path), CHINESE, print)
