"""Reads tests/reference."""

import json
import math
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from support.backends import relaid

FOLDER = Path(__file__).parents[1] / "reference"


def cases(operator, pattern="*"):
    """Parametrises `case`, whose attributes are its arrays, `params`, `rtol` and `atol`."""
    found = []
    for path in sorted((FOLDER / operator).glob(f"{pattern}.npz")):
        with np.load(path) as file:
            arrays = {name: torch.from_numpy(file[name]) for name in file if name != "meta"}
            found.append(pytest.param(SimpleNamespace(**arrays, **json.loads(str(file["meta"]))), id=path.stem))
    assert found, operator
    return pytest.mark.parametrize("case", found)


def assert_matches(got, want, case):
    torch.testing.assert_close(got.detach().cpu(), want, rtol=case.rtol, atol=case.atol, equal_nan=True)


def reports(operator):
    """Parametrises `report`, an entry of reported.json."""
    found = [entry for entry in json.loads((FOLDER / "reported.json").read_text()) if entry["op"] == operator]
    assert found, operator
    return pytest.mark.parametrize("report", found, ids=[f"{entry['id']}-{entry['kind']}" for entry in found])


def reported_inputs(report, backend):
    inputs = {}
    for name, given in report["inputs"].items():
        if isinstance(given, dict):
            count = math.prod(given["shape"])
            values = (np.arange(count) if given["fill"] == "arange" else np.ones(count)).reshape(given["shape"])
        else:
            values = np.array(given, dtype=float)
        dtype = torch.int64 if name in ("idxs", "labels") else getattr(torch, report["dtype"])
        inputs[name] = relaid(backend(values, dtype), report.get("layout", {}).get(name, "contiguous"))
    return inputs


def assert_reported(got, report):
    (expected,) = report["expected"].values()
    want = torch.from_numpy(np.array(expected, dtype=float))
    torch.testing.assert_close(got.cpu().double(), want, rtol=0, atol=report["atol"])
