import pytest
import torch
from tiny import MARKINGS
from transformers import AutoModel

from lexbert import Entry, LexBertConfig, LexBertForTokenClassification, Lexicon
from lexbert.modeling_encoders import check_encoder
from lexbert.modeling_lexbert import v2_visibility
from lexbert.spans import SINGLE
from lexbert.tagging import tag
from lexbert.tagging_windows import POSITIONS_AFTER_PADDING, POSITIONS_BY_ORDER, POSITIONS_FROM_ZERO
from lexbert.training.settings import Settings

ENTRIES = [Entry("青岛", "LOC"), Entry("青岛港", "ORG"), Entry("船到")]
TEXT = "船到青岛港了"
SETTINGS = [("v1", "word"), ("v2", "word"), ("v2", "paper"), ("fused", "word")]


def text_logits(model, tokenizer, texts, **options):
    inputs = tokenizer(texts, padding=True, return_tensors="pt", return_special_tokens_mask=True, **options)
    is_text = inputs.pop("special_tokens_mask") == 0
    return [row[mask] for row, mask in zip(model(**inputs).logits, is_text, strict=True)]


@pytest.mark.parametrize("model_type", POSITIONS_FROM_ZERO + POSITIONS_AFTER_PADDING)
def test_under_the_printed_mask_text_states_equal_the_stock_encoder_s(build, encoder, model_type):
    entries = [Entry("Paris", "LOC"), Entry("in paris")]
    model, tokenizer = build("v2", entries, model_type=model_type, by_character=False, v2_repair="paper")
    plain = tokenizer("Anna lives in Paris", lexicon=Lexicon(), return_tensors="pt")["input_ids"]
    marked = tokenizer("Anna lives in Paris", return_tensors="pt")
    assert marked["input_ids"].shape[1] == plain.shape[1] + 3
    expected = AutoModel.from_pretrained(encoder(model_type))(plain).last_hidden_state
    torch.testing.assert_close(model.lexbert(**marked).last_hidden_state[:, : plain.shape[1]], expected)


@pytest.mark.parametrize("model_type", ["modernbert", *POSITIONS_BY_ORDER])
@pytest.mark.parametrize("marking", ["none", "v1", "fused"])
def test_a_modern_encoder_gives_its_stock_states_in_a_padded_batch_and_heeds_markers(
    build, encoder, model_type, marking
):
    model, tokenizer = build(marking, [Entry("Paris", "LOC")], model_type=model_type, by_character=False)
    texts = ["Anna lives in Paris in 2024 " * 3, "Blue Fern"]  # longer than ModernBERT's local attention
    plain = tokenizer(texts, lexicon=Lexicon(), padding=True, return_tensors="pt")
    expected = AutoModel.from_pretrained(encoder(model_type))(plain["input_ids"], plain["attention_mask"])[0]
    is_real = plain["attention_mask"] == 1
    torch.testing.assert_close(model.lexbert(**plain).last_hidden_state[is_real], expected[is_real])
    marked, unmarked = (model.score_tokens(tokenizer.read(texts, scan)) for scan in (None, Lexicon().scan))
    assert (abs(marked - unmarked).max() > 1e-3) == (marking != "none")


def test_deberta_is_refused_for_v2(build):
    with pytest.raises(ValueError, match="Use fused or v1"):
        build("v2", model_type="deberta-v2")


def test_figure_2_and_the_word_repair():
    segments = torch.tensor([[1, 1, 1, 1, 2, 2, 0]])  # [CLS] a b [SEP] [x] [SEP] [PAD], with [x] on b
    anchors = torch.tensor([[[0, 0]] * 4 + [[2, 3]] + [[0, 0]] * 2])
    printed = [[1, 1, 1, 1, 0, 0, 0]] * 4 + [[1, 1, 1, 1, 1, 1, 0]] * 2
    assert v2_visibility(segments, anchors, "paper")[0, :6].int().tolist() == printed
    printed[2] = [1, 1, 1, 1, 1, 0, 0]
    assert v2_visibility(segments, anchors, "word")[0, :6].int().tolist() == printed


@pytest.mark.parametrize(("marking", "repair"), [*SETTINGS, ("none", "word")])
def test_the_lexicon_changes_the_text_logits_unless_marking_is_none(build, marking, repair):
    model, tokenizer = build(marking, ENTRIES, v2_repair=repair)
    [marked], [plain] = text_logits(model, tokenizer, [TEXT]), text_logits(model, tokenizer, [TEXT], lexicon=Lexicon())
    assert ((marked - plain).abs().max() > 1e-2) == (marking != "none")


@pytest.mark.parametrize(("marking", "rows"), [("v1", 12), ("v2", 6), ("fused", 24)])
def test_the_only_new_parameters_are_marker_rows(build, marking, rows):
    assert build(marking, ENTRIES)[0].num_parameters() - build("none", ENTRIES)[0].num_parameters() == rows * 32


@pytest.mark.parametrize(("marking", "repair"), SETTINGS)
def test_batching_padding_side_and_attention_kernel_change_nothing(build, marking, repair, tmp_path):
    model, tokenizer = build(marking, ENTRIES, v2_repair=repair, window=16)
    texts = ["天气很好", TEXT, "", TEXT * 7]
    alone = [text_logits(model, tokenizer, [text])[0] for text in texts]
    model.save_pretrained(tmp_path)
    for kernel in ("eager", "sdpa"):
        loaded = LexBertForTokenClassification.from_pretrained(tmp_path, attn_implementation=kernel)
        assert loaded.lexbert.encoder.config._attn_implementation == kernel
        for side in ("left", "right"):
            torch.testing.assert_close(
                text_logits(loaded, tokenizer, texts, padding_side=side), alone, atol=1e-4, rtol=0
            )


@pytest.mark.parametrize("marking", MARKINGS)
def test_labels_past_the_encoder_s_length_count(build, marking):
    model, tokenizer = build(marking, ENTRIES)
    inputs = tokenizer("青岛" * 400 + "好", return_tensors="pt")
    labels = torch.full_like(inputs["input_ids"], -100)
    assert model(**inputs, labels=labels).loss == 0
    labels[0, inputs.char_to_token(800)] = 1
    assert model(**inputs, labels=labels).loss > 0.1


@pytest.mark.parametrize(("marking", "repair"), SETTINGS)
def test_markers_get_gradients_in_bfloat16_too(build, marking, repair):
    model, tokenizer = build(marking, ENTRIES, v2_repair=repair)
    inputs = tokenizer(TEXT, return_tensors="pt")
    model.activation_checkpointing_enable()
    model.redraw = lambda batch: batch.tokens  # a draw could hide all the matches
    with torch.autocast("cpu", torch.bfloat16):
        output = model.train()(**inputs, labels=torch.zeros_like(inputs["input_ids"]))
    output.loss.backward()
    assert output.logits.requires_grad
    assert model.lexbert.marker_embeddings.weight.grad.abs().sum() > 0
    assert model.eval().bfloat16()(**inputs).logits.isfinite().all()


def test_new_characters_start_from_their_lookalikes(build):
    model, tokenizer = build()
    capital, wide, small, other = model.get_input_embeddings().weight[tokenizer.convert_tokens_to_ids(list("CＣcd"))]
    assert torch.equal(capital, small)
    assert torch.equal(wide, small)
    assert not torch.equal(capital, other)


@pytest.mark.parametrize("marking", ["v1", "v2", "fused"])
def test_only_a_bulk_entry_reaches_the_encoder_also_beneath_an_edit(build, marking):
    model, tokenizer = build(marking)

    def scores():
        return model.score_tokens(tokenizer.read([TEXT])).tolist()

    plain = scores()
    tokenizer.lexicon.add("青岛", "ORG")
    assert scores() == plain
    tokenizer.lexicon.add_list([Entry("青岛", "ORG")])
    marked = scores()
    tokenizer.lexicon = [Entry("青岛", "ORG")]
    assert scores() == marked != plain


def test_a_crf_changes_the_path_and_survives_saving(build, tmp_path):
    model, tokenizer = build("v1", ENTRIES, crf=True, boundary_loss=True)
    before = tag(model, tokenizer, [TEXT])
    single_org = model.config.scheme.state(1, SINGLE)
    model.crf.transitions.data[:, single_org] = 5
    model.save_pretrained(tmp_path)
    [found] = tag(LexBertForTokenClassification.from_pretrained(tmp_path), tokenizer, [TEXT])
    assert [found] == tag(model, tokenizer, [TEXT]) != before
    assert [(entity["word"], entity["entity_group"]) for entity in found] == [(c, "ORG") for c in TEXT]
    assert all(0.5 < entity["score"] < 1 for entity in found)


def test_a_crf_added_at_load_time_starts_neutral(checkpoint):
    model = LexBertForTokenClassification.from_pretrained(checkpoint, crf=True, boundary_loss=True)
    assert not model.crf.transitions.any()
    assert model.edge_classifier.weight.abs().max() < 1


def test_plain_ids_are_enough_unless_they_hold_markers(build):
    model, tokenizer = build("v2", ENTRIES)
    inputs = tokenizer("天气很好", return_tensors="pt")
    with pytest.warns(UserWarning, match="the lexicon is off"):
        assert torch.equal(model(inputs["input_ids"], return_dict=False)[0], model(**inputs).logits)
    with pytest.warns(UserWarning, match="the lexicon is off"), pytest.raises(ValueError, match="no `matches`"):
        model(tokenizer(TEXT, return_tensors="pt")["input_ids"])


def test_refusals():
    with pytest.raises(ValueError, match="none, v1, v2, fused"):
        LexBertConfig(marking="v3")
    with pytest.raises(ValueError, match="Upgrade lexbert"):
        LexBertConfig(format_version=2)
    with pytest.raises(ValueError, match="not supported"):
        check_encoder(LexBertConfig(encoder_config={"model_type": "albert"}).encoder_config)


def test_from_encoder_builds_the_model_that_training_does(build, encoder):
    config = LexBertForTokenClassification.from_encoder(encoder(), build()[1]).config
    for name in ("v2_repair", "crf", "boundary_loss"):
        assert getattr(config, name) == getattr(Settings, name)


@pytest.mark.parametrize(("marking", "repair"), [*SETTINGS, ("none", "word")])
def test_the_scores_compile_whole_and_export(build, marking, repair):
    model, tokenizer = build(marking, ENTRIES, v2_repair=repair, crf=True, boundary_loss=True)
    [batch], [other] = (model.lexbert.cut(tokenizer.read(texts))[1] for texts in ([TEXT, "好"], [TEXT * 2] * 3))
    torch.compiler.reset()
    compiled = torch.compile(model.score_windows, fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(compiled(*batch), model.score_windows(*batch))
    model.forward = model.score_windows
    shapes = [dict.fromkeys((0, 1), torch.export.Dim.AUTO)] * len(batch)
    exported = torch.export.export(model, tuple(batch), dynamic_shapes=shapes).module()
    torch.testing.assert_close(exported(*other), model.score_windows(*other))
