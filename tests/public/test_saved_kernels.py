"""A pickle of what jitops.load returns, as the first release that could write one wrote it."""

import pickle
from pathlib import Path

import pytest
import torch

FOLDER = Path(__file__).with_name("loaded")


@pytest.mark.compiler
def test_pickled_kernels(monkeypatch):
    # Its paths are relative.
    monkeypatch.chdir(FOLDER)
    saved = pickle.loads((FOLDER / "kernels.pickle").read_bytes())
    assert list(saved["kernels"]) == ["ops::fill"]
    for kernel in (saved["kernel"], saved["kernels"].fill.template(torch.float64, 3)):
        out = torch.zeros(2, dtype=torch.float64)
        kernel[1, 1](out)
        assert out.tolist() == [109, 8]
