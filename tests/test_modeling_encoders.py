import pytest
import torch

from lexbert import Entry, tag
from lexbert.modeling_encoders import quick_inference


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")
@pytest.mark.parametrize(("capability", "rows", "used"), [("AVX512", 300, 1), ("AVX512", 3, 0), ("AVX2", 300, 0)])
def test_large_products_go_to_onednn_with_avx_512_and_are_the_stock_ones(monkeypatch, capability, rows, used):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    linear, inputs = torch.nn.Linear(64, 8), torch.randn(4, rows, 64)
    with torch.no_grad(), torch.profiler.profile() as profile, quick_inference(inputs.device, inputs.dtype, width=128):
        quick = linear(inputs)
    assert [event.name for event in profile.events()].count("aten::mkldnn_linear") == used
    torch.testing.assert_close(quick, linear(inputs))


@pytest.mark.parametrize("marking", ["v1", "v2", "fused"])
def test_half_precision_finds_the_same_entities(planted, monkeypatch, marking):
    pair, texts = planted(marking, [Entry("青岛", "LOC")]), ["他去了青岛", "船到青岛港上班"]
    for name, weight in pair[0].lexbert.named_parameters():  # planted layers are zero, which bf16 holds exactly
        if "dense" in name:
            weight.data.normal_(std=0.02)
    full = [entity for entities in tag(*pair, texts) for entity in entities]
    monkeypatch.setattr("lexbert.modeling_encoders.has_native_bf16", lambda device: True)
    monkeypatch.setattr("lexbert.modeling_encoders.MIN_WIDTH", 0)
    half = [entity for entities in tag(*pair, texts) for entity in entities]
    assert half != full
    assert half == [entity | {"score": pytest.approx(entity["score"], abs=0.01)} for entity in full]
