"""torch.cuda.FloatTensor and its like."""

from typing import Any

import torch

from jitops._emulate import devices, marks, transfer
from jitops._emulate.patching import replace_in_cuda

_KINDS = ("BFloat16", "Bool", "Byte", "Char", "Double", "Float", "Half", "Int", "Long", "Short")
_real_set_default = torch.set_default_tensor_type


class _CudaType(type):
    dtype: torch.dtype

    def __call__(cls, *arguments: Any, device: Any = None) -> Any:
        gpu = devices.required_gpu(device)
        return transfer.moved(getattr(torch, cls.__name__)(*arguments), gpu)

    def __instancecheck__(cls, value: Any) -> bool:
        is_dense = isinstance(value, torch.Tensor) and value.layout == torch.strided
        return is_dense and value.dtype == cls.dtype and marks.gpu_of(value) != marks.CPU


def install() -> None:
    shared = {"__module__": "torch.cuda", "is_cuda": True, "is_sparse": False, "layout": torch.strided}
    for name in (f"{kind}Tensor" for kind in _KINDS):
        replace_in_cuda(**{name: _CudaType(name, (), shared | {"dtype": getattr(torch, name).dtype})})
    torch.set_default_tensor_type = _set_default_tensor_type


def cpu_twin(tensor_type: Any) -> Any:
    """The CPU's type for a CUDA type, which may be given by name. None for any other."""
    if isinstance(tensor_type, _CudaType):
        return getattr(torch, tensor_type.__name__)
    if isinstance(tensor_type, str) and tensor_type.startswith("torch.cuda."):
        return tensor_type.replace("cuda.", "", 1)
    return None


def _set_default_tensor_type(t: Any, /) -> None:
    cpu_type = cpu_twin(t)
    _real_set_default(cpu_type or t)
    torch.set_default_device("cuda" if cpu_type else None)
