"""What a loaded kernel takes beyond numbers and contiguous tensors."""

import collections
import re
from pathlib import Path

import numpy as np
import pytest
import torch

import jitops
from support.machine import nvrtc_path

STRUCTS = Path(__file__).with_name("structs.cu")
kernels = jitops.load(STRUCTS)
Fill = collections.namedtuple("Fill", "out step start extra")


def test_a_struct_is_a_dict_or_a_tuple(device):
    out, extra = torch.zeros(3, device=device), torch.tensor([100.0, 200, 300], device=device)
    for argument, expected in [
        ({"extra": None, "start": 0.5, "step": 2, "out": out}, [0.5, 2.5, 4.5]),
        ((out, 1, 7, extra), [107, 208, 309]),
        (Fill(out, 3, 0, None), [0, 3, 6]),
    ]:
        kernels.fill[1, 3](argument)
        assert out.tolist() == expected


def nested(device, **changes):
    out = torch.zeros(11, dtype=torch.float64, device=device)
    fields = {"flag": True, "span": {"high": 4, "low": -3}, "colour": (0.5, 0, 0, 1.5), "sizes": [2**40, 6, 7]}
    fields |= {"mode": 1, "outs": (None, out)} | changes
    kernels.nested[1, 11](9, fields, (1, 2, 3), {"x": 0, "y": 2.5, "z": 0})
    return out.tolist()


def test_nested_structs_arrays_and_vectors(device):
    assert nested(device) == [9, 1, -3, 4, 0.5, 1.5, 2**40, 7, 1, 3, 2.5]
    assert nested(device, sizes=[5])[6:8] == [5, 0]


def test_wrong_fields(device):
    for changes, error, message in [
        ({"span": {"low": 1}}, TypeError, "argument 2.span is a Span {low, high}, and lacks high"),
        ({"span": (1, 2, 3)}, TypeError, "argument 2.span.2 is not in a Span {low, high}"),
        ({"span": 1}, TypeError, "argument 2.span is a Span {low, high}; pass a dict or a tuple"),
        ({"span": ()}, TypeError, "a struct or an array cannot be empty"),
        ({"color": 1}, TypeError, "argument 2.color is not in a Nested {flag, span, colour, sizes, mode, outs}"),
        ({"sizes": (1, 2, 3, 4)}, TypeError, "argument 2.sizes.3 does not fit sizes, which holds 3"),
        ({"sizes": 1}, TypeError, "argument 2.sizes does not fit sizes"),
        ({"mode": 2**15}, ValueError, "argument 2.mode must fit in int16"),
        ({"outs": [torch.ones(1, device=device)]}, TypeError, "argument 2.outs.0 must be a tensor of float64"),
        ({"flag": "yes"}, TypeError, "argument 2.flag must be"),
    ]:
        with pytest.raises(error, match=re.escape(f"nested: {message}")):
            nested(device, **changes)
    with pytest.raises(TypeError, match="argument 1 is no struct of public fields"):
        kernels.derived[1, 1]((1, 2, 3), torch.zeros(1, dtype=torch.int32, device=device))


@pytest.mark.parametrize("dtype", [torch.float16, torch.float64], ids=str)
def test_a_template_follows_the_tensor_in_its_struct(device, dtype):
    data = torch.ones(2, 3, dtype=dtype, device=device)
    kernels.scale[1, 3]({"data": data.t(), "factor": 2.5})
    assert data.tolist() == [[1] * 3, [2.5] * 3]


def test_a_name_means_the_type_that_the_compiler_takes_it_for(device):
    out = torch.zeros(3, device=device)
    kernels.pair[1, 1]((5, 2), out[0:])
    kernels.both[1, 1]((4,), (1, 6), out[1:])
    kernels.second.template("float2")[1, 1]((1, 8), out[2:])
    assert out.tolist() == [3, 24, 8]
    ends = torch.tensor([2, 5], dtype=torch.int32, device=device)
    kernels.through_alias[1, 1](ends)
    assert ends.tolist() == [2, 7]


@pytest.mark.parametrize("major", ["12.0", 13])
def test_nvrtc_reports_each_fields_place(machine, major):
    """Its way is not the emulator's. It compiles the shared variables too."""
    files = [str(STRUCTS), str(STRUCTS.with_name("variables.cu"))]
    program = f"import jitops; jitops.load({files[0]!r}); jitops.load({files[1]!r}).indirect.template(1)"
    (machine.folder / "mine.py").write_text(program)
    result = machine.jitops("prebuild", "--arch", "9.0", "--no-builtins", "mine", JITOPS_NVRTC=nvrtc_path(major))
    # It has no member y.
    assert set(re.findall(r"could not compile (\w+)", result.stderr)) == {"second"}, result.stderr
    path = next(entry["path"] for entry in machine.entries() if entry["kernel"] == "nested")
    numbers = [*map(int, re.search(rb"^parameters (.*)", Path(path).read_bytes(), re.MULTILINE)[1].split())]
    size, *fields = numbers[4:35]
    assert size == 80
    assert fields[1::3] == [0, 4, 8, 16, 20, 24, 28, 32, 56, 64]
    assert fields[2::3] == [1, 1, 1, 1, 1, 1, 1, 3, 1, 2]


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    path = tmp_path_factory.mktemp("copy") / "copy.cu"
    path.write_text("__global__ void copy(const float* x, float* y) { y[threadIdx.x] = x[threadIdx.x]; }")
    return jitops.load(path).copy


@pytest.mark.parametrize(
    ("shape", "layout"), [((2, 3, 2, 2), torch.channels_last), ((1, 3, 2, 2, 2), torch.channels_last_3d)], ids=str
)
def test_a_pointer_takes_channels_last(device, copy, shape, layout):
    x = torch.arange(24.0, device=device).view(shape).contiguous(memory_format=layout)
    y = torch.zeros(24, device=device)
    copy[1, 24](x, y)
    assert torch.equal(y, x.movedim(1, -1).flatten())
    for other in (x[:, :2], x.transpose(2, 3)):
        with pytest.raises(ValueError, match="must be contiguous or channels-last"):
            copy[1, 1](other, y)


@pytest.mark.compiler
def test_only_a_const_pointer_takes_a_read_only_array(copy):
    frozen, out = np.frombuffer(np.float32([1, 2]).tobytes(), "f4"), np.zeros(2, "f4")
    copy[1, 2](frozen, out)
    assert out.tolist() == [1, 2]
    kernels.fill[1, 2]((out, 0, 1, frozen))
    assert out.tolist() == [2, 3]
    with pytest.raises(ValueError, match="argument 2 is read-only"):
        copy[1, 2](out, frozen)
    with pytest.raises(ValueError, match=r"argument 1\.0 is read-only"):
        kernels.fill[1, 2]((frozen, 0, 1, None))
    assert frozen.tolist() == [1, 2]
