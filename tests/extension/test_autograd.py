"""torch::autograd::Function, and the TensorInfo that such extensions pass to their kernels."""

import re
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck

from jitops.cpp_extension import load
from support.building import share_cache

SOURCE = str(Path(__file__).parent / "fixtures" / "autograd.cu")
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


@pytest.fixture(scope="module")
def functions():
    return load("autograd_functions", [SOURCE])


def leaf(*sizes, device="cpu"):
    return torch.randn(*sizes, dtype=torch.float64, device=device, requires_grad=True)


@pytest.mark.parametrize("device", DEVICES)
def test_first_and_second_derivatives(functions, device):
    def product(a, b):
        return functions.product(a.t(), b.expand(2, 3))

    a, b = leaf(3, 2, device=device), leaf(3, device=device)
    assert torch.equal(product(a, b), a.t() * b)
    assert gradcheck(product, (a, b))
    assert gradgradcheck(product, (a, b), fast_mode=True)
    assert gradcheck(product, (a.detach(), b), fast_mode=True)


@pytest.mark.parametrize("device", DEVICES)
def test_optional_list_and_undefined_arguments(functions, device):
    out, x, first, second = (leaf(2, device=device) for _ in range(4))
    result, place = functions.accumulate(3, None, x, [first, second])
    torch.testing.assert_close(result, 3 * x.exp() + first + second)
    assert (place.item(), place.requires_grad) == (x.argmax().item(), False)
    assert gradcheck(lambda x, *terms: functions.accumulate(3, None, x, terms)[0], (x, first, second))
    assert gradcheck(lambda out, x: functions.accumulate(3, out.clone(), x, [])[0], (out, x))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.usefixtures("functions")
def test_operators_of_the_dispatcher(device):
    def wave(x):
        return torch.ops.with_autograd.product(torch.ops.with_autograd.sine(x), x)

    x = leaf(1, 2, device=device)
    assert torch.equal(wave(x), x.sin() * x)
    assert gradcheck(wave, x)
    assert gradgradcheck(wave, x, fast_mode=True)


def test_a_dirty_input_takes_the_history(functions):
    x, out = leaf(2), torch.zeros(2, dtype=torch.float64)
    assert functions.accumulate(2, out, x, [])[0] is out
    torch.testing.assert_close(torch.autograd.grad(out.sum(), x)[0], 2 * x.exp())
    with pytest.raises(RuntimeError, match=r"leaf Variable that requires grad .* in-place"):
        functions.accumulate(2, leaf(2), x, [])


def test_saved_tensors_are_guarded_and_freed(functions):
    a, b = leaf(1, 1), torch.ones(1, 1)
    result = functions.product(a, b)
    b += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        result.backward()
    result, saved = functions.product(a, b), weakref.ref(b)
    del b
    assert saved() is not None
    result.backward()
    assert saved() is None
    with pytest.raises(RuntimeError, match="backward through the graph a second time"):
        result.backward()


def test_saved_data_lasts_as_long_as_the_graph(functions):
    kept = torch.ones(7)
    outputs, saved = functions.probe(leaf(2, 3), [1, 0, 0, 0], True, kept), weakref.ref(kept)
    del kept
    for passes in (1, 2):
        outputs[0].sum().backward(retain_graph=True)
        assert functions.report() == f"0 2 3 Double cpu mean 10 2.5 7 {passes}"
    assert saved() is not None
    del outputs
    assert saved() is None


@pytest.mark.parametrize("device", DEVICES)
def test_unused_outputs_have_zero_or_undefined_gradients(functions, device):
    x = leaf(1, device=device)
    for materializes, expected in [(True, "0"), (False, "-1")]:
        functions.probe(x, [1, 0, 0, 0], materializes, x)[0].backward()
        assert functions.report().startswith(f"{expected} 1 Double {x.device} ")
    assert x.grad.item() == 2


def test_grad_mode(functions):
    x, constant = leaf(1), torch.ones(1)
    same, _ = functions.probe(x, [], True, constant)
    assert (functions.report(), same is x, x.grad_fn) == ("010", False, None)
    assert "CppNode<Probe>" in same.grad_fn.name()
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            assert not functions.probe(x, [], True, x)[1].requires_grad
            assert (functions.report(), torch.is_grad_enabled()) == ("000", False)
    with pytest.raises(ValueError, match="the scale is zero"):
        functions.accumulate(0, None, x, [])
    assert torch.is_grad_enabled()
    assert [functions.any_requires_grad(each) for each in (x, constant)] == [True, False]


def test_wrong_backward_passes(functions):
    x = leaf(1)
    for plan, error, message in [
        ([1, 0], RuntimeError, "CppNode<Probe> returned an incorrect number of gradients (expected 4, got 2)"),
        ([1, 0, 0, 0, 1], RuntimeError, "incorrect number of gradients (expected 4, got 5)"),
        ([1, 0, 1, 0], RuntimeError, "defined at position 3, but the corresponding forward input was not a Variable"),
        ([2], RuntimeError, "Expected Int but got String"),
        ([3], IndexError, "no tensor input number 2"),
    ]:
        with pytest.raises(error, match=re.escape(message)):
            functions.probe(x, plan, True, x)[0].backward()
    functions.probe(x, [1, 0, 0, 1, 0, 0], True, x)[0].backward()
    assert x.grad.item() == 2


@pytest.mark.parametrize("device", DEVICES)
def test_cpp_differentiates_on_any_thread(functions, device):
    leaves = [leaf(2, 2, device=device) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        for x, slope in zip(leaves, pool.map(functions.differentiate, leaves), strict=True):
            assert torch.equal(slope, 2 * x)
            assert torch.equal(x.grad, 2 * x)


def test_nvrtc_gives_a_tensor_info_the_hosts_size(mock):
    program = f"""
        import jitops._emulate
        jitops._emulate.start(gpus=1, launches_on_driver=True)
        import torch
        from jitops.cpp_extension import load
        x = torch.ones(2, 2, dtype=torch.float64, device="cuda")
        load("autograd_functions", [{SOURCE!r}]).product(x, x)
    """
    share_cache(mock).python(program)
    assert "cuLaunchKernel" in mock.driver_log.read_text()


def test_collapsing_dimensions(functions):
    x = torch.zeros(2, 3, 1, 4, 5)
    assert functions.collapse(x, -1, -1) == (-1, [120], [1])
    assert functions.collapse(x[..., :2], -1, -1) == (-1, [24, 2], [5, 1])
    assert functions.collapse(x, -1, 1) == (1, [2, 3, 20], [60, 20, 1])
    assert functions.collapse(x, 3, 3) == (1, [6, 1, 5], [20, 5, 1])
    assert functions.collapse(x[:1, :1, :, :1, :1], -1, 3) == (0, [1], [1])
    assert functions.collapse(torch.zeros(()), -1, -1) == (0, [1], [1])
    for arguments, message in [
        ((x, 5, -1), "expected dim between"),
        ((x, -1, 5), "expected excluded dim between"),
        ((torch.zeros([1] * 26), -1, -1), "more than 25 dimensions"),
        ((x.double(), -1, -1), "expected scalar type Float"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            functions.collapse(*arguments)


def test_a_backward_pass_hears_of_a_write_through_a_pointer(functions):
    y = torch.ones(2, requires_grad=True).exp()
    functions.mark_written(y)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_overlap(functions):
    x = torch.zeros(4, 6)
    views = [x, x.t()[::2], x[:1].expand(2, 6), x.unfold(1, 3, 2)]
    assert [functions.may_overlap(each) for each in views] == [False, False, True, True]


def test_a_dict_keeps_its_order_and_shares_its_entries(functions):
    edited, size = functions.edit({"z": [1], "gone": [], "a": [2, 3]})
    assert (list(edited.items()), size) == ([("z", [1]), ("a", []), ("new", [2, 3])], 3)
    with pytest.raises(IndexError, match="not in the map"):
        functions.edit({})
