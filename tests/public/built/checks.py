"""What frozen.abi3.so does. test_built_module.py runs this in a process of its own, with a GPU or an emulated one."""

import gc
import importlib
import logging
import logging.handlers

import pytest
import torch

LOG = logging.handlers.BufferingHandler(1000)
logging.getLogger().addHandler(LOG)
frozen = importlib.import_module("frozen")
logging.getLogger().removeHandler(LOG)

each_device = pytest.mark.parametrize("device", ["cpu", "cuda"])


def on_gpu(values, dtype=torch.int32):
    return torch.tensor(values, dtype=dtype, device="cuda")


def test_values():
    assert frozen.numbers(True, -128, 2**63, 3.0, 1 + 2j) == (False, -129, 2**63 + 1, 1.5, 1 - 2j)
    assert frozen.integers(255, -(2**15), 2**16 - 1, -(2**31), 2**32 - 1) == 253 + 2**15 + 2**31
    assert frozen.text("é") == frozen.text("é".encode()) == ("é!", 2)
    assert [repr(frozen.scalar(each)) for each in (True, 2, 2.5, 2j)] == ["True", "2", "2.5", "2j"]
    options = (torch.bfloat16, torch.device("cuda:1"), torch.sparse_coo, torch.channels_last)
    assert frozen.options(*options) == (15, 1, 1, 1, 2)
    assert frozen.constants() == (*options, None)
    assert frozen.containers({"a": [1], "b": []}, ("a", 2)) == {"a": [1, 2], "b": []}
    assert frozen.containers({}, None) == {}


def test_parameters():
    assert (frozen.scale(3), frozen.scale(by=4, x=3, plus=1)) == (6, 13)
    assert "Multiplies and adds." in frozen.scale.__doc__
    assert (frozen.overloaded(1), frozen.overloaded(torch.ones(2))) == ("int", "Tensor")
    with pytest.raises(TypeError):
        frozen.scale(3, 4, 1)
    with pytest.raises(TypeError):
        frozen.integers(256, 0, 0, 0, 0)


def test_objects():
    assert frozen.call(lambda root, named: 10 * root + named) == 35
    assert frozen.on_thread(torch.ones(2)).tolist() == [-1, -1]
    assert frozen.inner.answer == 42


def test_errors():
    with pytest.raises(ValueError, match="not negative: 2"):
        frozen.refuse(2)
    with pytest.raises(ZeroDivisionError):
        frozen.call(lambda root, named: root / 0)
    assert [frozen.catches_index_error(torch.ones(2), place) for place in (1, 2)] == [False, True]
    with pytest.warns(UserWarning, match="mind the 3"):
        frozen.warn()


def test_classes():
    box, other = frozen.Box(2), frozen.new_box()
    box.number += 1
    assert (box.area(), box.name, box.number, other.area(), frozen.Counted.alive()) == (4, "box", 8, 9, 2)
    assert box.itself() is box
    assert [box == each for each in (box, other, "box")] == [True, False, False]
    del box, other
    gc.collect()
    assert frozen.Counted.alive() == 0


def test_enumerations():
    blue = frozen.other(frozen.Colour.RED)
    assert (blue, blue.name, int(blue)) == (frozen.Colour.BLUE, "BLUE", 4)
    assert frozen.LOW | frozen.Flag.HIGH == 3


@each_device
def test_tensors(device):
    x = torch.zeros(2, 3, dtype=torch.float64, device=device).t()
    is_cuda = device == "cuda"
    assert frozen.facts(x) == (x.data_ptr(), [3, 2], [1, 3], 6, 7, is_cuda, 0 if is_cuda else -1, 0, False)
    made = frozen.empty(x)
    assert (made.shape, made.dtype, made.device) == ((2, 3), x.dtype, x.device)
    assert frozen.size_after_resize(torch.zeros(2, device=device)) == 5


def test_wrapped_memory():
    x = frozen.wrapped()
    assert (x.tolist(), frozen.deleted()) == ([[1, 3], [2, 4]], 0)
    del x
    gc.collect()
    assert frozen.deleted() == 1


@each_device
def test_torchs_operators(device):
    results = frozen.operators(torch.tensor([[1.0, 5, 3], [6, 2, 4]], device=device))
    stretched = [[[1, 1, 5, 5, 3, 3], [6, 6, 2, 2, 4, 4]]]
    assert [each.tolist() for each in results] == [
        [[4, 20, 12], [24, 8, 16]],
        [[1, 5, 3, 1, 5, 3], [6, 2, 4, 6, 2, 4]],
        [[7, 7, 7]],
        [1, 0],
        [[0, 2, 1], [3, 1, 2]],
        stretched,
        stretched,
        [6, 4],
        [[0, 5, 5], [0, 5, 5]],
    ]
    assert {each.device.type for each in results} == {device}
    assert results[2].dtype == torch.float64


def test_settings():
    assert frozen.settings() == (True, False, False, torch.half, torch.float, False, False)
    frozen.change_settings(False, torch.double, True, 3)
    changed = (*frozen.settings(), torch.get_default_dtype(), torch.get_num_threads())
    frozen.change_settings(True, torch.float, False, 1)
    assert changed == (False, False, False, torch.half, torch.double, True, True, torch.double, 3)
    with torch.inference_mode():
        assert frozen.settings()[:2] == (False, True)
    assert frozen.flags_turn() == [True] * 7


def test_modes():
    results = frozen.modes(torch.ones(1, requires_grad=True))
    assert [each.requires_grad for each in results] == [False, False, False, False, True]
    assert [each.is_inference() for each in results] == [False, True, False, False, False]


def test_generators():
    expected = [torch.rand(3, generator=torch.Generator().manual_seed(seed)).tolist() for seed in (5, 6)]
    assert [each.tolist() for each in frozen.draws(5)] == expected


@each_device
def test_autograd(device):
    a = torch.tensor([1.0, 2], device=device, requires_grad=True)
    product, place = frozen.product(a, 10, torch.tensor([3.0, 4], device=device))
    assert (product.tolist(), place.item(), place.requires_grad) == ([30, 80], 1, False)
    assert torch.autograd.grad(product.sum(), a)[0].tolist() == [30, 40]
    assert (frozen.differentiate(a).tolist(), a.grad.tolist()) == ([2, 4], [3, 5])
    saved = a.exp()
    frozen.mark_written(saved)
    with pytest.raises(RuntimeError):
        saved.sum().backward()


def test_registered_operators():
    assert torch.ops.frozen.shift(torch.ones(1), times=3).tolist() == [-2]
    assert torch.ops.frozen.shift_twice(torch.ones(1)).tolist() == [-1]
    assert torch.ops.frozen.shift(on_gpu([0] * 4, torch.half), 0.5).tolist() == [100.5] * 4
    assert LOG.buffer  # one schema is malformed on purpose, and the import logs that


def test_devices():
    name, facts = frozen.describe()
    assert name == torch.cuda.get_device_name()
    assert (facts["major"], facts["minor"]) == torch.cuda.get_device_capability()
    assert (facts["count"], facts["device"], facts["warp"]) == (torch.cuda.device_count(), 0, 32)
    assert 0 < facts["free"] <= facts["total"]
    assert facts["driver"] >= 11000
    assert facts["more stack"] >= 1024


def test_memory():
    wide, narrow = on_gpu([[1, 2, 3, 4], [5, 6, 7, 8]], torch.uint8), on_gpu([[0] * 3] * 2, torch.uint8)
    frozen.round_trip(wide)
    frozen.move_columns(wide, narrow)
    assert (wide.tolist(), narrow.tolist()) == ([[9, 9, 4, 5], [9, 9, 8, 9]], [[2, 3, 0], [6, 7, 0]])
    # The emulator may not know where an address lies.
    assert frozen.locate(wide) in ([(2, 0)] if torch.cuda.get_device_name().startswith("NVIDIA") else [(2, 0), None])


def test_streams():
    values = on_gpu([0, 0], torch.uint8)
    assert frozen.on_own_stream(values) == {"flags": 1, "has the priority": 1, "capture": 0, "calls": 1, "is timed": 1}
    assert values.tolist() == [3, 3]
    before = torch.cuda.current_stream().cuda_stream
    ours, torchs = frozen.on_pool_stream(lambda: torch.cuda.current_stream().cuda_stream)
    assert ours == torchs != before == torch.cuda.current_stream().cuda_stream


def test_a_template_kernel_and_its_variables():
    x = on_gpu([1, 2, 3, 4], torch.half)
    frozen.take_visits()
    assert frozen.weigh(x).tolist() == [116, 109, 104, 101]
    frozen.set_last_weight(10)
    assert frozen.weigh(x).tolist() == [140, 109, 104, 101]
    assert (frozen.take_visits(), frozen.take_visits()) == (8, 0)


def test_a_kernels_limits():
    threads, shared_bytes, blocks = frozen.kernel_limits(50000)
    assert threads >= 256
    assert shared_bytes >= 50000
    assert blocks >= 1
    with pytest.raises(RuntimeError, match=r"\w"):
        frozen.launch_too_wide()


def test_shared_layouts():
    matrix, state = on_gpu([[30, 31, 32], [33, 34, 35]], torch.float).t(), on_gpu([40, 41], torch.int64)
    torch.manual_seed(77)
    frozen.layouts(matrix, state)  # takes eight of the generator's numbers
    assert frozen.layouts(matrix, state).tolist() == [
        *(1.5, 2.5, 3.5, 4.5, 5, 6, 7, 8),  # 16-bit floats, and pairs of them
        *(9, 10, 11, 12, 13, 14, 15),  # vectors
        *(16, 17, 18, 19),  # complex numbers
        *(35, 3, 3, 35, 3, 3),  # accessors
        *(35, 3, 3, 2),  # TensorInfo
        *(20, 21),  # Array
        *(77, 8, 40, 41 + 2**32),  # PhiloxCudaState
        *(1, 1),  # ScalarType
        *(1, 2, 3, 4, 3, 2),  # the grid and the block
        0,  # --fmad=false
        torch.cuda.get_device_capability() >= (8, 0),  # the branch of an #if
    ]


def test_sorts():
    keys, places = on_gpu([0x21, -1, 0x13, 0x20]), on_gpu([0, 1, 2, 3], torch.int64)
    assert [each.tolist() for each in frozen.sort_signed(keys, places, 0, 32)] == [[-1, 0x13, 0x20, 0x21], [1, 2, 3, 0]]
    assert frozen.sort_unsigned(keys, places, 0, 32)[1].tolist() == [2, 3, 0, 1]
    assert frozen.sort_unsigned(keys, places, 4, 8)[1].tolist() == [2, 0, 3, 1]
    points = on_gpu([[1, 2, 3], [4, 5, 6], [7, 8, 9]], torch.float)
    depths, points = frozen.sort_points_falling(on_gpu([-2, 0.5, -1], torch.float), points, 0, 32)
    assert (depths.tolist(), points.tolist()) == ([0.5, -1, -2], [[4, 5, 6], [7, 8, 9], [1, 2, 3]])


def test_algorithm_steps():
    x = on_gpu([1, 5, 2, 7])
    assert frozen.segment_sums(x, on_gpu([0, 3, 3, 4])).tolist() == [8, 0, 7]
    assert frozen.greatest_before(x, 3).tolist() == [3, 3, 5, 5]
    assert frozen.mix(x).tolist() == [1067, 1016, 1045, 1004]
