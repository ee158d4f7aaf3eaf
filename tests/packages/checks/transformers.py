"""The five extensions of its kernels folder, each built by its model's own call of load()."""

import functools
import importlib
import sys

import pytest
import torch
from scipy.linalg import hadamard
from torch.nn import functional

from packages.compare import FLOATS, assert_all_near, assert_equal, assert_matches, assert_near, on_gpu, with_gradients
from packages.references import deformable_attention, weighted_key_values
from packages.watch import Watch, watch_operators

# It uses these if they are installed, and today's versions are too new for it.
sys.modules.update(dict.fromkeys(["accelerate", "flax", "jax", "peft", "tensorflow", "timm"]))
watches = []


def model(name):
    return importlib.import_module(f"transformers.models.{name}.modeling_{name.rpartition('.')[2]}")


def watched(module):
    watches.append(Watch(module))
    return module


@pytest.fixture(scope="module")
def rwkv():
    model("rwkv").load_wkv_cuda_kernel(16)
    return watched(model("rwkv").rwkv_cuda_kernel)


@pytest.fixture(scope="module")
def yoso():
    model("yoso").load_cuda_kernels()
    return watched(model("yoso").lsh_cumulation)


@pytest.fixture(scope="module")
def mra():
    model("mra").load_cuda_kernels()
    return watched(model("mra").mra_cuda_kernel)


@functools.cache
def attention(name):
    """Deta's loader has two bugs of its own. It looks for the kernels from where the model was before it was
    deprecated, and it drops the module that it builds."""
    model(name).__file__ = model(name).__file__.replace("/deprecated/deta/", "/deta/")
    model(name).load_cuda_kernels()
    model(name).MultiScaleDeformableAttention = watched(sys.modules["MultiScaleDeformableAttention"])
    return model(name).MultiScaleDeformableAttentionFunction.apply


@pytest.mark.parametrize(("dtype", "suffix"), [(torch.float32, ""), (torch.bfloat16, "_bf16")], ids=str)
def test_rwkv(rwkv, dtype, suffix):
    """Not through its Python, which has room for the gradients of only one sequence's decay and bonus."""
    rate, bonus, (keys, values) = torch.randn(64), torch.randn(64).to(dtype), torch.randn(2, 2, 12, 64).to(dtype)
    expected, upstream, gradients = with_gradients(
        lambda keys, values, rate, bonus: weighted_key_values(-rate.exp(), bonus, keys, values),
        [keys, values, rate, bonus],
    )
    inputs = on_gpu(-rate.exp(), bonus, keys, values)
    for holder in (rwkv, torch.ops.wkv):
        output = torch.empty_like(inputs[2])
        getattr(holder, f"forward{suffix}")(*inputs, output)
        assert_near(output, expected)

        per_sequence, per_step = output.new_empty(2, 2, 64), output.new_empty(2, *output.shape)
        getattr(holder, f"backward{suffix}")(*inputs, output, upstream.cuda(), *per_sequence, *per_step)
        assert_all_near([*per_step, *per_sequence.sum(1)], gradients)

        state = torch.tensor([0, 0, -1e38]).repeat(2, 64, 1).cuda()
        for half in (slice(0, 6), slice(6, 12)):
            parts = on_gpu(keys[:, half], values[:, half], torch.empty_like(keys[:, half]))
            getattr(holder, f"forward_with_state{suffix}")(*inputs[:2], *parts, state)
            assert_near(parts[2], expected[:, half])


@pytest.mark.parametrize("bits", [8, 5])
def test_yoso_hashes_are_signs_after_three_random_rotations(yoso, bits):
    # Small integers, so that every sum is exact.
    vectors, masks = torch.randint(-2, 3, (2, 2, 6, 64)).float(), (torch.rand(2, 2, 6) < 0.8).int()
    per_part, state = 64 // bits, torch.cuda.get_rng_state()
    actual = yoso.fast_hash(*on_gpu(masks[0], vectors[0], masks[1], vectors[1]), 2 * per_part, bits, True, 1)
    torch.cuda.set_rng_state(state)
    flips = 2 * torch.randint(0, 2, (2, 3, 2, 64), dtype=torch.int32, device="cuda").cpu() - 1
    rotated = vectors.double()[..., None, :]
    for flip in flips.unbind(1):
        rotated = (rotated * flip[:, None]) @ torch.from_numpy(hadamard(64)).double()
    signs = (rotated > 0)[..., : per_part * bits].reshape(2, 2, 6, 2 * per_part, bits)
    assert_equal(torch.stack(actual), (signs * 2 ** torch.arange(bits)).sum(-1) * masks[..., None])


@pytest.mark.parametrize("version", [None, 1, 2, 3, 4])
def test_yoso_sums_the_values_whose_hashes_collide(yoso, version):
    masks, codes = (torch.rand(2, 1, 32) < 0.8).int(), torch.randint(32, (2, 1, 32, 8), dtype=torch.int32)
    weights, values = torch.randn(2, 1, 32, 32), torch.randn(1, 32, 32)
    shares = (codes[0][:, :, None] == codes[1][:, None]).double().mean(-1) * masks[0][..., None] * masks[1][:, None]
    if version is None:
        actual = yoso.lsh_cumulation(*on_gpu(masks[0], codes[0], masks[1], codes[1], values), 32, True, 1)
    else:
        inputs = on_gpu(masks[0], codes[0], weights[0], masks[1], codes[1], weights[1], values)
        actual = yoso.lsh_weighted_cumulation(*inputs, 32, True, version)
        shares = shares * (weights[0].double() @ weights[1].double().mT)
    assert_near(actual, shares @ values.double())


def test_mra_works_on_chosen_blocks(mra):
    """Dense matrices are [batch, blocks, dim, 32], and sparse ones [batch, chosen blocks, columns, rows]."""
    chosen = torch.stack([torch.randperm(12)[:8] for _ in range(2)]).int()
    rows, columns = (
        functional.one_hot(each.long(), count).double() for each, count in ((chosen // 4, 3), (chosen % 4, 4))
    )
    left, right, sparse = torch.randn(2, 3, 64, 32), torch.randn(2, 4, 64, 32), torch.randn(2, 8, 32, 32)
    picked_left, picked_right = (
        torch.einsum("nkb,nbdi->nkdi", choice, dense.double()) for choice, dense in ((rows, left), (columns, right))
    )
    assert_near(mra.mm_to_sparse(*on_gpu(left, right, chosen)), picked_right.mT @ picked_left)
    products = torch.einsum("nkb,nkdi->nbdi", rows, picked_right @ sparse.double())
    assert_near(mra.sparse_dense_mm(*on_gpu(sparse, chosen, right), 3), products)
    assert_near(mra.reduce_sum(*on_gpu(sparse, chosen), 3, 4), rows.mT @ sparse.double().sum(2))
    assert_near(mra.scatter(*on_gpu(left[:, :, 0], chosen), 4), picked_left[:, :, :1].expand(-1, -1, 32, -1))

    # It keeps three decimals, which eighths have.
    values = torch.randint(-99, 99, (2, 32, 8)) / 8
    highest = values.double().mT[:, :, None].where(rows[..., None] > 0, -1e5).amax(1)
    actual, spread = mra.index_max(*on_gpu(values, chosen), 3, 4)
    assert_equal(actual, highest.flatten(1))
    assert_equal(spread, (rows @ highest).mT)


# The backward pass picks among six kernels by the number of channels.
SIZES = [(dtype, 4) for dtype in FLOATS] + [(torch.float32, channels) for channels in (30, 64, 71, 1025, 2048)]


@pytest.mark.parametrize(
    ("name", "dtype", "channels"),
    [("deformable_detr", *size) for size in (*SIZES, (torch.float16, 4), (torch.bfloat16, 4))]
    + [("deprecated.deta", *size) for size in SIZES],
    ids=str,
)
def test_deformable_attention(name, dtype, channels):
    shapes = [(4, 8), (2, 4)]
    levels = on_gpu(torch.tensor(shapes), torch.tensor([0, 32]))
    # Odd 64ths: exact in every dtype, and clear of the pixels' centres, at which gradients jump.
    locations = (2 * torch.randint(32, (1, 2, 2, 2, 2, 2)) + 1) / 64
    assert_matches(
        lambda value, *samples: attention(name)(value, *levels, *samples, 1),
        lambda value, *samples: deformable_attention(value, shapes, *samples),
        [each.to(dtype) for each in (torch.randn(1, 40, 2, channels), locations, torch.rand(1, 2, 2, 2, 2))],
    )


def test_every_function_was_checked():
    assert len(watches) == 5
    for watch in (*watches, watch_operators("wkv")):
        watch.assert_complete()
