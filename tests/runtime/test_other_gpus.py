"""GPUs and drivers that have not been at hand, against the mock driver and the real NVRTC."""

import json
import re

import pytest

from support.machine import nvrtc_path

PLAN = """
    from jitops._native import PrebuildPlan
    import json
    print(json.dumps(PrebuildPlan("", b"", False).summary["compilers"]))
"""
IN_A_CONTEXT = """
    import ctypes
    from support.c_api import pool
    driver, context, after = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
    driver.mock_create_context(ctypes.byref(context), 0, {is_green})
    driver.cuCtxPushCurrent_v2(context)
    pool(), pool(device=1)
    driver.cuCtxGetCurrent(ctypes.byref(after))
    assert after.value == context.value
    driver.cuCtxPopCurrent_v2(ctypes.byref(after))
    pool()
"""


def chosen_targets(mock, gpus, **variables):
    report = json.loads(mock.jitops("doctor", "--json", MOCK_GPUS=gpus, **variables).stdout)
    return [gpu["compiler"].get("target") for gpu in report["driver"]["gpus"]]


def test_tegra_shares_no_cubins_with_other_gpus(mock):
    assert chosen_targets(mock, "89,87,86", JITOPS_ARCH="8.6 8.7") == ["sm_86", "sm_87", "sm_86"]
    assert chosen_targets(mock, "87,89", JITOPS_ARCH="8.0+PTX") == ["compute_80", "sm_80"]
    assert chosen_targets(mock, "103,75", JITOPS_ARCH="10.0 10.1 7.2", JITOPS_NVRTC=nvrtc_path(12)) == ["sm_100", None]


def test_a_refused_image_leads_to_the_next_target_and_is_not_kept(mock):
    variables = {"MOCK_GPUS": "89", "JITOPS_ARCH": "8.6+PTX 8.9"}
    assert "loading roi_align::Forward" in mock.pool(status=1, MOCK_REFUSES="89,86,ptx", **variables)
    assert mock.entries() == []
    mock.pool(MOCK_REFUSES="89", **variables)
    assert [entry["target"] for entry in mock.entries()] == ["sm_86"]
    assert "compiled:" not in mock.pool(MOCK_REFUSES="89", **variables)


def test_a_cached_image_that_the_driver_cannot_use_is_a_miss(mock):
    mock.pool()
    for error in (221, 223, 300):
        assert f"with error {error}" in mock.pool(MOCK_FAIL=f"cuModuleLoadData={error}", MOCK_FAIL_ONCE=1)


@pytest.mark.parametrize("is_green", [True, False])
def test_a_green_context_keeps_its_default_stream(mock, is_green):
    mock.python(IN_A_CONTEXT.format(is_green=is_green), MOCK_GPUS="90,90")
    launches = [call.split(" ", 2)[2] for call in mock.driver_calls() if call.startswith("cuLaunchKernel")]
    assert launches == ["device=0 stream=0" + " green" * is_green, "device=1 stream=0", "device=0 stream=0"]


def test_a_workspace_on_a_gpu_without_memory_pools(mock):
    program = """
        from support.c_api import INT64, call, imaginary
        call("nms", [imaginary(9, 4), imaginary(9), 0.5], imaginary(9, dtype=INT64))
    """
    mock.python(program, MOCK_NO_POOLS=1)
    calls = mock.driver_calls()
    assert calls.count("cuMemAlloc_v2") == calls.count("cuMemFree_v2") > 0
    assert calls[calls.index("cuMemFree_v2") - 1] == "cuStreamSynchronize"


@pytest.mark.parametrize(
    ("listed", "targets"),
    [
        (
            "Kepler;Kepler+Tesla;Maxwell;Maxwell+Tegra;Pascal;Volta;Turing",
            "sm_60 sm_61 compute_61 sm_70 compute_70 sm_75 compute_75",
        ),
        ("Ampere+Tegra Ampere 9.0a", "sm_87 sm_80 sm_86 compute_86 sm_90"),
        ("Hopper;Blackwell", "sm_90 compute_90"),  # the rest are beyond this NVRTC
        ("native", "sm_86"),
    ],
)
def test_torchs_list_is_read_as_torch_reads_it(mock, listed, targets):
    result = mock.python(PLAN, TORCH_CUDA_ARCH_LIST=listed, JITOPS_NVRTC=nvrtc_path("12.0"), MOCK_GPUS="86")
    assert [each["target"] for each in json.loads(result.stdout)] == targets.split()
    assert ("warning: skipping" in result.stderr) == ("Kepler" in listed or "Blackwell" in listed)


def test_prebuild_names_a_driver_that_knows_the_gpu(machine):
    printed = machine.jitops("prebuild", "--no-builtins", "--arch", "9.0 10.0 10.3 12.0", JITOPS_NVRTC=nvrtc_path(12))
    drivers = dict(re.findall(r"(sm_\d+):.* driver (\d+)", printed.stdout))
    assert drivers == {"sm_90": "525", "sm_100": "570", "sm_103": "575", "sm_120": "570"}
