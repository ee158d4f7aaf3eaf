"""The candidates of dispatch/candidates.hpp, and the named template arguments of dispatch/launch.hpp."""

import re

import pytest
import torch

from benchmarks.candidates import each_candidate
from support.backends import BACKENDS
from support.cases import all_cases
from support.machine import ROOT

EMULATOR, GPU = (next(each for each in BACKENDS if each.name == name) for name in ("emulator", "gpu"))


@pytest.mark.parametrize(
    ("backend", "name"),
    [
        pytest.param(EMULATOR, "rroi_align", marks=EMULATOR.marks, id="emulator-rroi_align"),
        *(pytest.param(GPU, name, marks=GPU.marks, id=f"gpu-{name}") for name in all_cases()),
    ],
    indirect=["backend"],
)
def test_every_candidate_that_serves_agrees_with_float64(backend, name):
    case = all_cases()[name]

    def results(device, dtype):
        tensors = [each.detach().float().to(dtype) if each.is_floating_point() else each for each in case.tensors]
        tensors = [
            new.to(device).requires_grad_(old.requires_grad) for new, old in zip(tensors, case.tensors, strict=True)
        ]
        output = case(*tensors)
        if not getattr(output, "requires_grad", False) or name == "box_iou_rotated":  # all pairs have no derivative
            return [output]
        return [output, *torch.autograd.grad(output.sin().sum(), [each for each in tensors if each.requires_grad])]

    def check():
        got = results(backend.device, torch.float32)
        torch.testing.assert_close(got, exact, rtol=1e-3, atol=1e-3, check_dtype=False, check_device=False)

    exact, tried = results("cpu", torch.float64), []
    for candidate, is_chosen in each_candidate(check):
        check()
        tried.append(candidate + " *" * is_chosen)
    if name == "rroi_align":
        forward, backward = "rroi_align: ", "rroi_align backward: "
        assert tried == [forward + "slabs *", forward + "generic", backward + "merged *", backward + "generic"]


def test_configs_name_their_kernels_template_parameters():
    """The compiler cannot check this, since it never sees both."""
    declaration = re.compile(r'TunedKernel<[^;]*?, (\w+)>\s+\w+\{\s*"([^"]+)",\s*"(?:\w+::)?(\w+)"')
    checked = 0
    for text in (path.read_text() for path in ROOT.glob("runtime/ops/*/*.cpp")):
        for config, file, kernel in declaration.findall(text):
            fields = re.search(rf"struct {config} \{{\s*Constant ([^;]+);", text)[1].replace(",", " ").split()
            source = (ROOT / "kernels_src" / file).read_text()
            parameters = re.search(rf"template <([^>]+)>\n(?:struct|using) {kernel} ", source)[1]
            for field, parameter in zip(fields, parameters.split(","), strict=True):
                kind, name = parameter.split()[:2]
                assert kind == "class" or name == "k" + field.title().replace("_", ""), kernel
            checked += 1
    assert checked >= 20
