"""Targets, contexts and errors, against the mock driver and the real NVRTC."""

import shutil
from pathlib import Path

import pytest

import jitops
from support.machine import nvrtc_path


@pytest.mark.parametrize(
    ("gpu", "cuda", "arch", "target", "compiler"),
    [
        ("90", "13000", "", "sm_90", "13"),
        ("90", "12040", "", "sm_90", "12"),
        ("61", "13000", "", "sm_61", "12"),
        ("109", "13000", "", "sm_103", "13"),
        ("130", "13000", "", "compute_121", "13"),
        ("89", "13000", "7.5;8.0 8.6,9.0", "sm_86", "13"),
        ("90", "13000", "8.0+PTX", "compute_80", "13"),
        ("86", "13000", "'compute_80 SM_80'", "sm_80", "13"),
        ("90", "13000", "9.0a", "sm_90", "13"),
        ("86", "13000", "Turing;Ampere", "sm_86", "13"),
    ],
)
def test_choice_of_target(mock, gpu, cuda, arch, target, compiler):
    nvrtc_path(12), nvrtc_path(13)
    mock.pool(MOCK_GPUS=gpu, MOCK_CUDA=cuda, JITOPS_ARCH=arch)
    (entry,) = mock.entries()
    assert entry["target"] == target
    assert entry["compiler"].startswith(f"nvrtc {compiler}.")
    assert entry["compiler"].count(".") == 2
    assert f"cuModuleLoadData {'cubin' if target.startswith('sm') else 'ptx'} relaxed" in mock.driver_calls()


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"MOCK_FAIL": "cuInit=34"}, "libcuda.so.1 is the toolkit's stub"),
        ({"MOCK_FAIL": "cuInit=100"}, "sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES"),
        ({"MOCK_FAIL": "cuInit=803"}, "starting the driver failed with MOCK_ERROR (803)"),
        ({"MOCK_CUDA": "11080"}, "supports CUDA 11.8, and jitops needs 12"),
        ({"MOCK_GPUS": "52"}, "needs sm_60 or newer"),
        ({"MOCK_GPUS": "130", "MOCK_CUDA": "12000"}, "no NVRTC can compile sm_130"),
        ({"JITOPS_ARCH": "8.6"}, "no target in JITOPS_ARCH (sm_86) runs on Mock GPU 0; add sm_90"),
        ({"JITOPS_ARCH": "9"}, "JITOPS_ARCH must list targets such as 8.6"),
        ({"JITOPS_NVRTC": "/no/such/file"}, "JITOPS_NVRTC must name an NVRTC library"),
        ({"JITOPS_NVRTC": "libm.so.6"}, "has no function nvrtcVersion"),
        ({"JITOPS_COMPILE": "0"}, "JITOPS_COMPILE is 0; run jitops prebuild --arch 9.0"),
        ({"JITOPS_COMPILE": "never"}, "JITOPS_COMPILE must be 0 or 1, got 'never'"),
        ({"JITOPS_CACHE_LIMIT": "lots"}, "JITOPS_CACHE_LIMIT must be a size such as 500M"),
        ({"MOCK_CUDA": "12020", "MOCK_CAPTURING": "1"}, "make the same call once before capturing"),
    ],
    ids=lambda value: " ".join(value.values()) if isinstance(value, dict) else "",
)
def test_errors_name_their_cause(mock, variables, message):
    assert message in mock.pool(status=1, **variables)
    assert not any(call.startswith("cuLaunchKernel") for call in mock.driver_calls())


def test_an_old_gpu_with_only_nvrtc_13_names_the_package(mock):
    assert "pip install --upgrade nvidia-cuda-nvrtc-cu12" in mock.pool(
        status=1, MOCK_GPUS="61", JITOPS_NVRTC=nvrtc_path(13)
    )


@pytest.mark.parametrize(("variable", "folder"), [("CONDA_PREFIX", "lib"), ("CUDA_HOME", "lib64")])
def test_nvrtc_in_conda_and_toolkit_layouts(machine, variable, folder):
    """The library is copied away from pip's packages, and loaded with no help from Python."""
    real = machine.folder / "prefix" / "targets" / "x86_64-linux" / "lib"
    real.parent.mkdir(parents=True)
    real.symlink_to(Path(nvrtc_path(12)).parent)
    (machine.folder / "prefix" / folder).symlink_to(real)
    shutil.copy(Path(jitops.__file__).parent / "lib" / "libjitops.so", machine.folder)
    program = """
        import ctypes
        reply = ctypes.c_char_p()
        ctypes.CDLL("./libjitops.so").jitops_private_report(b"machine", ctypes.byref(reply))
        print(reply.value.decode())
    """
    assert nvrtc_path(12) not in machine.python(program).stdout
    assert nvrtc_path(12) in machine.python(program, **{variable: machine.folder / "prefix"}).stdout


def test_launches_follow_the_tensors_and_restore_the_context(mock):
    mock.python(
        """
        import ctypes
        from support.c_api import pool
        driver, zero, current = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
        pool(device=1, stream=77)
        driver.cuCtxGetCurrent(ctypes.byref(current))
        assert current.value is None
        driver.cuDevicePrimaryCtxRetain(ctypes.byref(zero), 0)
        driver.cuCtxPushCurrent_v2(zero)
        for device in (2, 0, 1):
            pool(device=device)
            driver.cuCtxGetCurrent(ctypes.byref(current))
            assert current.value == zero.value
        """,
        MOCK_GPUS="90,75,90",
    )
    launches = [call.split(" ", 2)[2] for call in mock.driver_calls() if call.startswith("cuLaunchKernel")]
    assert launches == ["device=1 stream=77", "device=2 stream=0", "device=0 stream=0", "device=1 stream=0"]
    assert sum(call.startswith("cuModuleLoadData") for call in mock.driver_calls()) == 3
    assert [entry["target"] for entry in mock.entries()] == ["sm_75", "sm_90"]


def test_a_device_that_does_not_exist(mock):
    assert "there is no cuda:3; the driver sees 1 GPU" in mock.pool("device=3", status=1)


@pytest.mark.parametrize("function", ["cuLaunchKernel", "cuModuleLoadData"])
def test_a_sticky_error_is_reported_and_nothing_is_retried(mock, function):
    mock.pool()
    messages = mock.pool(status=1, MOCK_FAIL=f"{function}=700")
    assert "(700); an earlier kernel may be the cause" in messages
    assert "compiled:" not in messages
    assert len(mock.entries()) == 1


def test_an_image_that_the_driver_refuses_is_rebuilt(mock):
    mock.pool()
    assert "compiled:" in mock.pool(MOCK_FAIL="cuModuleLoadData=200", MOCK_FAIL_ONCE=1)


def test_only_nms_and_debugging_synchronise(mock):
    mock.pool()
    assert "cuStreamSynchronize" not in mock.driver_calls()
    mock.pool(JITOPS_DEBUG=1)
    assert mock.driver_calls()[-1] == "cuStreamSynchronize"
    assert len(mock.entries()) == 2
    refusal = mock.python("from support.c_api import suppress; suppress()", status=1, MOCK_CAPTURING=1)
    assert "a CUDA graph cannot capture" in refusal.stderr


def test_importing_opens_nothing(mock):
    mock.python("""
        import sys
        from jitops import ops
        loaded = open("/proc/self/maps").read()
        assert "libcuda" not in loaded and "libnvrtc" not in loaded
        assert not {"torch", "numpy", "tqdm"} & sys.modules.keys()
    """)
