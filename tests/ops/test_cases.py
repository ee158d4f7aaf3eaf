"""What holds for every family, by its cases.py."""

import pytest
import torch

from jitops import ops
from support.cases import all_cases, families
from support.machine import ROOT


def test_every_family_has_cases():
    assert list(families()) == sorted(path.parent.name for path in ROOT.glob("runtime/ops/*/operators.cpp"))


def test_every_function_has_a_case():
    cases = all_cases()
    assert {case.function.__name__ for case in cases.values()} == set(ops.__all__)
    assert [name for name, case in cases.items() if name.split()[0] != case.function.__name__] == []


@pytest.mark.parametrize("name", all_cases())
def test_float32_agrees_with_float64_on_the_cpu(device, name):
    case = all_cases()[name]
    narrow = [each.detach().float() if each.is_floating_point() else each for each in case.tensors]
    exact = [each.double() if each.is_floating_point() else each for each in narrow]
    got = case(*(each.to(device) for each in narrow))
    torch.testing.assert_close(got, case(*exact), rtol=1e-4, atol=1e-4, check_dtype=False, check_device=False)
