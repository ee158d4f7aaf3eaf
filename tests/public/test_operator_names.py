"""Exported programs and records hold a user's operator by its hashed name, and call its backward pass by position."""

from pathlib import Path

import pytest
import torch

import jitops

HELPERS = Path(__file__).with_name("helpers")
CUBE = "template <class T> T cube(T value) { return value * value * value; }"
SLOPE = "grad_x(n) = 4 * x(n) * grad_y(n);"

DEFINITIONS = {
    "text": {"body": "y(n) = cube(x(n));", "helpers": CUBE, "backward": "grad_x(n) = 3 * x(n) * x(n) * grad_y(n);"},
    "texts": {
        "body": "y(n) = GAIN * cube(x(n));",
        "helpers": ["// Line ends and trailing spaces count.  \r\n#define GAIN 2\r\n", CUBE],
    },
    "file": {"body": "y(n) = curve(x(n));", "helpers": HELPERS / "outer.cuh", "backward": SLOPE},
    "files": {"body": HELPERS / "body.cuh", "helpers": [HELPERS / "twice.cuh", CUBE, str(HELPERS / "outer.cuh")]},
    "disabled": {
        "body": "y(n) = x(n);",
        "backward": "grad_x(n) = grad_y(n);\n#if 0\ngrad_w(n) = y(n);\n#endif\n",
    },
    "untaken": {
        "body": "y(n) = x(n);",
        "backward": "grad_x(n) = grad_y(n);\n#ifdef NEVER_DEFINED\ngrad_w(n) = y(n);\n#endif\n",
    },
    "macro": {
        "body": "y(n) = x(n) + w(n);",
        "helpers": "#define BOTH(n, value) grad_x(n) = grad_w(n) = value\n",
        "backward": "BOTH(n, grad_y(n));",
    },
    "local": {
        "body": "y(n) = x(n);",
        "helpers": "template <class T> T same(T y) { const T grad_w = y; return grad_w; }",
        "backward": "grad_x(n) = same(grad_y(n));",
        "backward_over": "n: N",
    },
    "launch": {
        "body": "if (threadIdx.x == 0) y(blockIdx.x) = cube(x(blockIdx.x));",
        "helpers": CUBE,
        "grid": "N",
        "block": (32, 1),
        "shared_memory": 128,
        "backward": "if (threadIdx.x == 0) grad_w(blockIdx.x) = 0 * grad_y(blockIdx.x);",
        "backward_block": 64,
    },
}


def define(name):
    return jitops.op(f"{name}(x: T[N], w: T[N]?) -> (y: T[N])", **DEFINITIONS[name])


def schemas_of(name):
    forward = define(name).torch_op
    backward = getattr(torch.ops.jitops, f"{forward.name().removeprefix('jitops::')}_backward", None)
    return [str(forward._schema)] + ([str(backward.default._schema)] if backward else [])


@pytest.mark.parametrize("name", DEFINITIONS)
def test_names_and_schemas_stay(name):
    stored = Path(__file__).with_name("operator-names.txt").read_text().splitlines()
    assert schemas_of(name) == [line for line in stored if line.startswith(f"jitops::{name}_")]


@pytest.mark.compiler
def test_only_the_branches_taken_are_compiled():
    x = torch.tensor([1.0, 3.0], requires_grad=True)
    y = define("file")(x)
    assert (y.tolist(), torch.autograd.grad(y.sum(), x)[0].tolist()) == ([3, 19], [4, 12])
