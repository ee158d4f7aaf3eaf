"""Which memory poses on which GPU.

The mark is an attribute of the storage's Python object, which torch keeps for as long as the memory lives. So views,
parameters and the tensors that autograd saves all share it.
"""

import collections
from typing import Any

import torch

CPU = -1
_MARK = "_jitops_mark"

# For each GPU: the bytes that pose on it now, and the most since the last reset.
allocated: collections.Counter[int] = collections.Counter()
peak: collections.Counter[int] = collections.Counter()


class _Mark:
    def __init__(self, gpu: int, size: int) -> None:
        self.gpu, self._size, self._allocated = gpu, size, allocated
        allocated[gpu] += size
        peak[gpu] = max(peak[gpu], allocated[gpu])

    def __del__(self) -> None:
        self._allocated[self.gpu] -= self._size


def storage_of(tensor: torch.Tensor) -> torch.UntypedStorage | None:
    with torch._C.DisableTorchFunction():
        while torch._C._functorch.is_functorch_wrapped_tensor(tensor):
            tensor = torch._C._functorch.get_unwrapped(tensor)
        if torch._C._has_storage(tensor):
            return tensor.untyped_storage()
        if tensor.layout in (torch.strided, torch._mkldnn):  # type: ignore[attr-defined]
            return None
        with torch._C._DisableTorchDispatch(), torch.no_grad():
            return (tensor._values() if tensor.is_sparse else tensor.values()).untyped_storage()


def gpu_of_storage(storage: torch.UntypedStorage | None) -> int:
    mark: _Mark | None = getattr(storage, _MARK, None)
    return CPU if mark is None else mark.gpu


def gpu_of(tensor: torch.Tensor) -> int:
    return gpu_of_storage(storage_of(tensor))


def pose_storage(storage: torch.UntypedStorage | None, gpu: int) -> None:
    """The index CPU takes the mark away."""
    if storage is not None and storage.device.type == "cpu":
        setattr(storage, _MARK, None if gpu == CPU else _Mark(gpu, storage.nbytes()))


def pose(tensor: torch.Tensor, gpu: int) -> None:
    pose_storage(storage_of(tensor), gpu)


def tensors_in(*values: Any) -> list[torch.Tensor]:
    """Those among an operator's arguments or results, which hold tensors and flat lists of them."""
    found = []
    for value in values:
        if isinstance(value, torch.Tensor):
            found.append(value)
        elif isinstance(value, (list, tuple)):
            found += [item for item in value if isinstance(item, torch.Tensor)]
    return found


def first_gpu(tensors: list[torch.Tensor]) -> int:
    return next((gpu for gpu in map(gpu_of, tensors) if gpu != CPU), CPU)
