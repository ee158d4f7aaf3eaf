"""Its four libraries are built by its own calls of load(): two on import, and two as a model is read."""

import importlib
import os
import sys

import pytest
import torch

from packages.compare import assert_near, on_gpu
from packages.references import weighted_key_values
from packages.watch import Watch, watch_operators

os.environ["RWKV_CUDA_ON"] = "1"
model = importlib.import_module("rwkv.model")

STEPS, HEADS, SIZE = 5, 2, 64
WIDTH = HEADS * SIZE
SUFFIXES = {torch.float32: "fp32", torch.float16: "fp16", torch.bfloat16: "bf16"}
each_dtype = pytest.mark.parametrize("dtype", SUFFIXES, ids=str)
float_and_half = pytest.mark.parametrize("dtype", [torch.float32, torch.float16], ids=str)


@pytest.fixture(scope="module")
def watches(tmp_path_factory):
    """Reads just enough of a model for it to tell the version, and build that version's library."""
    shared = {"emb.weight": (4, WIDTH), "blocks.0.ln0.weight": (WIDTH,), "blocks.0.ln0.bias": (WIDTH,)}
    shared |= {f"blocks.0.{name}.weight": (WIDTH, WIDTH) for name in ("att.key", "ffn.key", "att.gate")}
    shared |= {"blocks.0.att.ln_x.weight": (WIDTH,)}
    for marks in ({"time_decay": (HEADS, SIZE)}, {"time_maa_x": (WIDTH,), "time_faaaa": (HEADS, SIZE)}):
        shapes = shared | {f"blocks.0.att.{name}": shape for name, shape in marks.items()}
        path = tmp_path_factory.mktemp("model") / "model.pth"
        torch.save({name: torch.randn(shape) for name, shape in shapes.items()}, path)
        model.RWKV(str(path), "cuda fp32", verbose=False)
    os.environ["RWKV_V7_ON"] = "1"
    with pytest.MonkeyPatch.context() as patch:
        # As PYTORCH_JIT=0 does. The newest TorchScript refuses its call of an autograd function.
        patch.setattr(torch.jit._state._enabled, "enabled", False)
        importlib.reload(model)
    return [Watch(sys.modules[name]) for name in ("rwkv5", "rwkv6")]


@float_and_half
def test_version_4_carries_its_state_between_calls(dtype):
    decay, bonus = -torch.rand(WIDTH), torch.randn(WIDTH)
    keys, values = torch.randn(2, 2 * STEPS, WIDTH).to(dtype)
    state = on_gpu(torch.zeros(WIDTH), torch.zeros(WIDTH), torch.full([WIDTH], -1e30))
    halves = zip(keys.split(STEPS), values.split(STEPS), strict=True)
    actual = [model.cuda_wkv(STEPS, WIDTH, *on_gpu(decay, bonus, *half), *state)[0].cpu() for half in halves]
    expected = weighted_key_values(decay.double(), bonus.double(), keys.double()[None], values.double()[None])
    assert_near(torch.cat(actual), expected[0])


@float_and_half
def test_quantised_products_are_its_python_reference(dtype):
    x, weights = torch.randn(3, 50).to(dtype), torch.randint(256, (50, 140), dtype=torch.uint8)
    scales = [(torch.randn(shape) / 16).to(dtype) for shape in (140, 140, (50, 1), (50, 1))]
    expected = model.torch_mm8_seq(x.double(), weights, *(each.double() for each in scales))
    assert_near(model.cuda_mm8_seq(3, 50, 140, *on_gpu(x, weights, *scales)), expected)
    assert_near(model.cuda_mm8_one(50, 140, *on_gpu(x[0], weights, *scales)), expected[0])


@float_and_half
@pytest.mark.parametrize(("left", "right"), [((24,), (24, 9)), ((5, 24), (24, 9)), ((2, 5, 24), (2, 24, 9))])
def test_products_of_halves_through_cublas(dtype, left, right):
    a, b = torch.randn(left).half(), torch.randn(right).half()
    actual = model.matmul_float(*on_gpu(a, b), dtype)
    assert actual.dtype == dtype
    assert_near(actual, a.double() @ b.double())


def assert_recurrence(function, step, dtype, inputs):
    """`step` takes the state [heads, values, keys] and each input's row [heads, size], and gives a state and a row."""
    state = torch.randn(HEADS, SIZE, SIZE)
    actual_state, actual = on_gpu(state.clone(), torch.empty(STEPS, HEADS, SIZE, dtype=dtype))
    function(1, STEPS, WIDTH, HEADS, actual_state, *on_gpu(*inputs), actual)
    state, rows = state.double(), []
    for time in range(STEPS):
        state, row = step(state, *(each.double().expand(STEPS, HEADS, SIZE)[time] for each in inputs))
        rows.append(row)
    assert_near(actual, torch.stack(rows))
    assert_near(actual_state, state)


@each_dtype
@pytest.mark.parametrize(("name", "decay_steps"), [("rwkv5", 1), ("rwkv6", STEPS)])
def test_versions_5_and_6(watches, name, decay_steps, dtype):
    def step(state, receptance, key, value, decay, bonus):
        news = value[..., None] * key[:, None]
        return state * decay[:, None] + news, ((state + news * bonus[:, None]) * receptance[:, None]).sum(-1)

    inputs = [*torch.randn(3, STEPS, HEADS, SIZE).to(dtype), torch.rand(decay_steps, HEADS, SIZE)]
    inputs.append(torch.randn(HEADS, SIZE).to(dtype))
    for holder in (sys.modules[name], getattr(torch.ops, name)):
        assert_recurrence(getattr(holder, f"forward_{SUFFIXES[dtype]}"), step, dtype, inputs)


@each_dtype
def test_version_7(watches, dtype):
    def step(state, receptance, decay, key, value, a, b):
        state = state * (-decay.exp()).exp()[:, None] + state @ a[..., None] * b[:, None]
        state = state + value[..., None] * key[:, None]
        return state, (state * receptance[:, None]).sum(-1)

    inputs = (torch.randn(6, STEPS, HEADS, SIZE) / 4).to(dtype)
    assert_recurrence(getattr(torch.ops.wkv7s, f"forward_{SUFFIXES[dtype]}"), step, dtype, inputs)


def test_every_function_was_checked(watches):
    watch_operators("rwkv").assert_complete(host_only={"gemm_fp16_cublas"})
    for watch in (*watches, *map(watch_operators, ("rwkv5", "rwkv6", "wkv7s"))):
        watch.assert_complete()
