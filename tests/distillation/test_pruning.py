import pytest
import torch
from tiny import EIGHT_SENTENCES

from lexbert import LexBertForTokenClassification
from lexbert.distillation.pruning import choose, inherit
from lexbert.distillation.shape import Shape
from lexbert.modeling_encoders import LAYOUTS

TEXTS = [text for text, _ in EIGHT_SENTENCES]


def test_a_copy_of_a_kept_unit_and_a_unit_that_the_answer_ignores_are_dropped():
    covariance = torch.tensor([[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]) + 0.01 * torch.eye(4)
    weight = torch.tensor([[3.0, 2, 1, 0], [0, 0, 0, 9]])
    assert choose(covariance, weight, torch.diag(torch.tensor([1.0, 0])), 1, 2).tolist() == [0, 2]
    assert choose(covariance, weight, torch.eye(2), 1, 2).tolist() == [0, 3]
    assert choose(covariance, weight, torch.eye(2), 2, 2).tolist() == [2, 3]


@pytest.mark.parametrize("model_type", LAYOUTS)
def test_what_does_nothing_is_pruned_at_no_cost_and_the_student_loads(build, tmp_path, model_type):
    teacher, tokenizer = build(model_type=model_type)
    layout, tokens = LAYOUTS[model_type], tokenizer.read(TEXTS)
    for number, layer in enumerate(teacher.lexbert.encoder.get_submodule(layout.layers)):
        layer.get_submodule(layout.attention.output).weight.data[:, 16 * number : 16 * number + 16] = 0
        layer.get_submodule(layout.feed_forward.output).weight.data[:, torch.arange(64) != 7 + number] = 0
    student = LexBertForTokenClassification(Shape(2, 1, 8).applied_to(teacher.config))
    inherit(student, teacher, [tokens])
    student.save_pretrained(tmp_path)
    loaded = LexBertForTokenClassification.from_pretrained(tmp_path)
    assert loaded.score_tokens(tokens) == pytest.approx(teacher.score_tokens(tokens), abs=1e-3)
    inputs = tokenizer(TEXTS[:1], return_tensors="pt")
    loaded.set_attn_implementation("eager")
    assert loaded(**inputs, output_attentions=True).attentions[0].shape[1] == 1


def test_the_units_that_stay_stand_in_for_their_twins(build):
    teacher, tokenizer = build()
    tokens = tokenizer.read(TEXTS)
    for layer in teacher.lexbert.encoder.encoder.layer:
        rows = layer.intermediate.dense.weight.data
        rows[:] = rows[:4].repeat(16, 1)
    student = LexBertForTokenClassification(Shape(2, 2, 8).applied_to(teacher.config)).eval()
    inherit(student, teacher, [tokens])
    assert student.score_tokens(tokens) == pytest.approx(teacher.score_tokens(tokens), abs=0.02)
