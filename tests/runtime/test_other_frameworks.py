"""Builds and versions of torch and CuPy other than the installed ones."""

import contextlib
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from jitops import ops
from jitops._frameworks.arrays import CuPy
from support.environments import write_files


def test_cupy_12_tells_only_the_current_devices_stream():
    devices = [0]

    @contextlib.contextmanager
    def on_device(device):
        devices.append(device)
        yield
        devices.pop()

    cuda = SimpleNamespace(
        Device=on_device,
        runtime=SimpleNamespace(getDevice=lambda: devices[-1]),
        get_current_stream=lambda: SimpleNamespace(ptr=70 + devices[-1]),
    )
    library = CuPy(SimpleNamespace(ndarray=np.ndarray, dtype=np.dtype, cuda=cuda))
    assert ([library.stream(0), library.stream(1)], devices) == ([70, 71], [0])


def test_a_torch_for_rocm_keeps_its_kernels(machine):
    version = "cuda: Optional[str] = None\nhip: Optional[str] = '6.2.41133'\n"
    write_files(
        machine.folder, {"torch/__init__.py": "", "torch/version.py": version, "my_interp.py": "run = 'theirs'"}
    )
    program = "from jitops import compat; compat.install(replace=True); import my_interp; print(my_interp.run)"
    done = machine.python(program)
    assert done.stdout == "theirs\n"
    assert "this torch is for AMD GPUs" in done.stderr


def test_a_tensor_on_an_amd_gpu_is_refused(machine):
    """DLPack has another device type for these, so they too are read by their attributes."""
    program = """
        import torch
        torch.version.hip, torch.Tensor.is_cuda, torch.Tensor.__dlpack_c_exchange_api__ = "6.2", True, None
        from jitops import ops
        ops.nms(torch.ones(1, 4), torch.ones(1), 0.5)
    """
    assert "ValueError: nms: boxes is on an AMD GPU" in machine.python(program, status=1).stderr


def test_tensors_are_read_by_their_attributes_before_torch_2_10(machine, device):
    program = f"""
        import torch
        torch.Tensor.__dlpack_c_exchange_api__ = None
        from jitops import ops
        input = torch.arange(512.0, device="{device}").reshape(1, 8, 8, 8).half()[:, 1:, 1:].transpose(2, 3)
        print(ops.roi_align(input, torch.tensor([[0, 1, 1, 5, 5.0]], device="{device}").half(), 2).tolist())
    """
    input = torch.arange(512.0, device=device).reshape(1, 8, 8, 8).half()[:, 1:, 1:].transpose(2, 3)
    expected = ops.roi_align(input, torch.tensor([[0, 1, 1, 5, 5.0]], device=device).half(), 2)
    assert machine.python(program).stdout.strip() == str(expected.tolist())


@pytest.mark.gpu
def test_a_green_contexts_default_stream(machine):
    if not getattr(getattr(torch.cuda, "green_contexts", None), "SUPPORTED", False):
        pytest.skip("this torch has no green contexts")
    machine.python("""
        import torch
        from jitops import ops
        input, boxes = torch.zeros(1, 8, 8, 8, device="cuda"), torch.tensor([[0, 1, 1, 5, 5.0]], device="cuda")
        ops.roi_align(input, boxes, 2)
        green = torch.cuda.green_contexts.GreenContext.create(num_sms=16, device_id=0)
        green.set_context()
        for value, size in ((1, 2), (2, 3)):  # a kernel that is loaded already, and one that is not
            torch.cuda._sleep(300_000_000)
            assert (ops.roi_align(input.fill_(value), boxes, size) - value).abs().max() < 1e-5
        green.pop_context()
        del green
        assert (ops.roi_align(input, boxes, 3) - 2).abs().max() < 1e-5
    """)
