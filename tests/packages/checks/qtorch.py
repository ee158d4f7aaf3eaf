"""Each format is a spacing and a range. Its modules are built by its own calls of load()."""

import pytest
import torch
from qtorch.quant.quant_function import quant_cpu, quant_cuda

from packages.compare import assert_equal
from packages.watch import Watch

MODULES = {"cuda": quant_cuda, "cpu": quant_cpu}
watches = {device: Watch(module) for device, module in MODULES.items()}
each_device = pytest.mark.parametrize("device", MODULES)
each_rounding = pytest.mark.parametrize("rounding", ["nearest", "stochastic"])


def samples():
    """Odd multiples of 2**-12, which never tie and leave the kernels' own sums exact. Rows and columns vary in size."""
    values = torch.randn(64, 128) * 2 ** torch.linspace(-1, 1, 64)[:, None] * 2 ** torch.linspace(-1, 1, 128)
    return ((values * 2**11).floor() * 2 + 1) / 2**12


def power_below(values):
    return 2 ** values.abs().log2().floor()


def assert_rounded(actual, values, rounding, spacing, limit):
    """`limit` is the largest magnitude of the format."""
    actual, steps, limit = actual.cpu(), values / spacing, torch.as_tensor(limit)
    below, nearest, above = (
        (way(steps) * spacing).clamp(-limit, limit) for way in (torch.floor, torch.round, torch.ceil)
    )
    if rounding == "nearest":
        return assert_equal(actual, nearest)
    assert ((actual == below) | (actual == above)).all()
    # Rounding to the nearest would err by a quarter of a step in each half. This bound is over six deviations.
    for half in (steps % 1 < 0.5, steps % 1 > 0.5):
        assert ((actual - values) / spacing)[half & (values.abs() < limit)].mean().abs() < 0.05


@each_device
@each_rounding
def test_fixed_point(device, rounding):
    values, name = samples(), f"fixed_point_quantize_{rounding}"
    for clamp, limit in ((True, 31 / 8), (False, torch.inf)):
        actual = getattr(MODULES[device], name)(values.to(device), 6, 3, clamp, True)
        assert_rounded(actual, values, rounding, 1 / 8, limit)

    actual, clamped = getattr(MODULES[device], f"{name}_mask")(values.to(device), 6, 3, True)
    assert_rounded(actual, values, rounding, 1 / 8, 31 / 8)
    is_certain = (values.abs() < 31 / 8) | (values.abs() > 4)
    assert_equal(clamped.cpu()[is_certain], values[is_certain].abs() > 4)


@each_device
@each_rounding
@pytest.mark.parametrize(("dim", "shared_over"), [(-1, (0, 1)), (0, 1), (1, 0)])
def test_block_floating_point(device, rounding, dim, shared_over):
    values = samples()
    power = power_below(values.abs().amax(shared_over, keepdim=True))
    actual = getattr(MODULES[device], f"block_quantize_{rounding}")(values.to(device), 7, dim)
    assert_rounded(actual, values, rounding, power / 32, power * 63 / 32)


@each_rounding
def test_simulated_block_floating_point(rounding):
    values = samples()
    actual = getattr(quant_cuda, f"block_quantize_sim_{rounding}")(values.cuda(), 7)
    assert_rounded(actual, values, rounding, power_below(values.abs().max()) / 32, torch.inf)


@each_device
@each_rounding
def test_floating_point(device, rounding):
    """Two bits of mantissa and three of exponent, with both subnormal and overflowing values."""
    values = samples() * 4
    actual = getattr(MODULES[device], f"float_quantize_{rounding}")(values.to(device), 2, 3)
    assert_rounded(actual, values, rounding, power_below(values).clamp(min=1 / 4) / 4, 28)


def test_every_function_was_checked():
    watches["cuda"].assert_complete()
    watches["cpu"].assert_complete(host_only=watches["cpu"].exported)
