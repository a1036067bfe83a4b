import pytest
import torch

from lexbert.errors import InputError
from lexbert.training import int8
from lexbert.training.int8 import Int8Matmul, check_int8

CPU = torch.device("cpu")

pytestmark = pytest.mark.xdist_group("int8")  # its kernels are compiled once


def relative_errors(linear, inputs, gradient):
    """Of each token's output and gradient, and of the weight's and bias's gradients."""

    def results():
        output = linear(inputs)
        wanted = [inputs, *(parameter for parameter in linear.parameters() if parameter.requires_grad)]
        return output, *torch.autograd.grad(output, wanted, gradient)

    with Int8Matmul():
        rounded = results()
    pairs = zip(results(), rounded, strict=True)
    return [((exact - near).norm(dim=-1) / exact.norm(dim=-1)).max().item() for exact, near in pairs]


@pytest.mark.parametrize("is_frozen", [False, True])
def test_products_and_gradients_are_close_for_tokens_of_any_scale(is_frozen):
    torch.manual_seed(0)
    linear = torch.nn.Linear(256, 320)
    linear.weight.requires_grad_(not is_frozen)
    inputs = (torch.randn(3, 20, 256) * torch.logspace(-2, 2, 20)[:, None]).requires_grad_()
    gradient = torch.randn(3, 20, 320) * torch.logspace(0, -8, 20)[:, None]
    errors = relative_errors(linear, inputs, gradient)
    assert 0 < min(errors[:-1]) <= max(errors) < 0.03


def test_padding_with_no_gradient_gets_none():
    inputs = torch.zeros(5, 256, requires_grad=True)
    with Int8Matmul():
        output = torch.nn.Linear(256, 320)(inputs)
    output.backward(torch.zeros_like(output))
    assert not inputs.grad.any()


@pytest.mark.parametrize("linear", [torch.nn.Linear(256, 9), torch.nn.Linear(256, 256, bias=False)])
def test_other_layers_stay_exact(linear):
    inputs = torch.randn(4, 256, requires_grad=True)
    assert not any(relative_errors(linear, inputs, torch.randn(4, linear.out_features)))


def test_a_machine_without_the_means_is_told_so(monkeypatch):
    def no_compiler(_):
        raise RuntimeError("No working C++ compiler found")

    monkeypatch.setattr(torch.cpu, "_is_vnni_supported", lambda: False)
    with pytest.raises(InputError, match="VNNI"):
        check_int8(CPU)
    monkeypatch.setattr(torch.cpu, "_is_vnni_supported", lambda: True)
    monkeypatch.setattr(int8, "_round_rows", no_compiler)
    with pytest.raises(InputError, match="compiler"):
        check_int8(CPU)
